"""What holds for every format: the refusals, and the title of last resort."""

from dataclasses import replace
from pathlib import Path, PureWindowsPath

from apps.common.errors import InvalidInput
from apps.sources.readers.extraction import read_fields
from apps.sources.readers.formats import format_of
from apps.sources.readers.isolation import run_in_child
from apps.sources.readers.limits import Limits
from apps.sources.readers.zip import Member
from apps.sources.values import Extracted

MAX_TITLE_LENGTH = 200
# Nothing parses such a file, and starting a process would take most of the time that it needs.
_SMALL_TEXT_BYTES = 256_000


def read_file(path: Path, *, name: str, limits: Limits) -> Extracted:
    """Reads `path` in the format that `name` says. Raises `InvalidInput` or `TooLarge` with the cause."""
    suffix = format_of(name).suffixes[0]
    _check_readable(path)
    if suffix in (".txt", ".md") and path.stat().st_size <= _SMALL_TEXT_BYTES:
        title, text, page_starts, entry_starts = read_fields(limits, str(path), suffix)
    else:
        title, text, page_starts, entry_starts = run_in_child("read", limits, path=str(path), suffix=suffix)
    extracted = Extracted(title, text, tuple(page_starts), tuple(entry_starts))
    if not extracted.text.strip():
        raise InvalidInput("The file has no readable text.")
    # Some browsers send the whole path as the name, with either kind of slash.
    title = extracted.title.strip() or PureWindowsPath(name).stem
    return replace(extracted, title=" ".join(title.split())[:MAX_TITLE_LENGTH])


def unpack_file(path: Path, folder: Path, *, limits: Limits) -> list[Member]:
    """Writes a ZIP archive's readable files into `folder`, and says what became of each of its files."""
    _check_readable(path)
    return [Member(*fields) for fields in run_in_child("unpack", limits, path=str(path), folder=str(folder))]


def _check_readable(path: Path) -> None:
    try:
        if path.exists() and not path.is_file():
            raise InvalidInput("The file cannot be read: it is not a regular file.")
        with path.open("rb") as file:
            if not file.read(1):
                raise InvalidInput("The file is empty.")
    except OSError as error:
        raise InvalidInput(f"The file cannot be read: {error.strerror}.") from error
