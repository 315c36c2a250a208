"""What the stores that run inside Tenet share: a folder for each space."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from apps.common.errors import TenetError, Unavailable
from apps.sources.stores.contract import Place

logger = logging.getLogger(__name__)


@contextmanager
def explaining(label: str) -> Iterator[None]:
    try:
        yield
    except TenetError:
        raise
    except Exception as error:  # The libraries raise plain errors, which name the server's paths.
        logger.exception("%s failed", label)
        raise Unavailable(f"{label} cannot use its files. The worker's log has the cause.") from error


def existing_folder(place: Place) -> Path:
    """Both libraries would make a missing one, so a late search would leave it behind."""
    if not place.folder.is_dir():
        raise Unavailable("The store's folder is missing on this machine. The daily job rebuilds it.")
    return place.folder


def remove_folder(place: Place) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(place.folder)
