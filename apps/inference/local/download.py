"""Fetches a model's files from Hugging Face."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
from tqdm import tqdm

from apps.common.errors import Unavailable

MEGABYTE = 1_000_000
REPORT_EVERY = 50 * MEGABYTE


def download(model: str, files: Sequence[str], folder: Path, report: Callable[[str], None]) -> None:
    report(f"Downloading {model}")
    try:
        # A download retries for most of a minute. This does not, so having no network fails at once.
        get_hf_file_metadata(hf_hub_url(model, files[0]), token=False)
        for name in files:
            hf_hub_download(model, name, local_dir=folder, token=False, tqdm_class=_progress(model, report))
    # The hub passes on the errors of whichever transport it chose, and they share no base class.
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise Unavailable(
            f"Cannot download the model {model} from Hugging Face ({cause}). "
            "Check the network, or set TENET_CACHE to a folder that already has it."
        ) from error


def _progress(model: str, report: Callable[[str], None]) -> type[Any]:
    class Progress(tqdm):  # type: ignore[type-arg]
        def __init__(self, **options: Any) -> None:
            super().__init__(
                total=options.get("total"), initial=options.get("initial", 0), file=io.StringIO()
            )

        def update(self, n: float | None = 1) -> None:
            before = self.n // REPORT_EVERY
            self.n += n or 0
            if self.total and self.n // REPORT_EVERY > before:
                report(f"Downloading {model}: {self.n / MEGABYTE:.0f} of {self.total / MEGABYTE:.0f} MB")

    return Progress
