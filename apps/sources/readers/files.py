"""What holds for every format: the refusals, and the title of last resort."""

from dataclasses import replace
from pathlib import Path, PureWindowsPath

from apps.common.errors import InvalidInput
from apps.sources.readers.formats import format_of
from apps.sources.readers.isolation import read_in_child
from apps.sources.values import Extracted

MAX_TITLE_LENGTH = 200


def read_file(path: Path, *, name: str, max_pages: int, seconds: float) -> Extracted:
    """Reads `path` in the format that `name` says. Raises `InvalidInput` or `TooLarge` with the cause."""
    file_format = format_of(name)
    _check_readable(path)
    if file_format.isolated:
        extracted = read_in_child(path, file_format, max_pages=max_pages, seconds=seconds)
    else:
        extracted = file_format.read(path, max_pages)
    if not extracted.text.strip():
        raise InvalidInput("The file has no readable text.")
    # Some browsers send the whole path as the name, with either kind of slash.
    title = extracted.title.strip() or PureWindowsPath(name).stem
    return replace(extracted, title=" ".join(title.split())[:MAX_TITLE_LENGTH])


def _check_readable(path: Path) -> None:
    try:
        if path.exists() and not path.is_file():
            raise InvalidInput("The file cannot be read: it is not a regular file.")
        with path.open("rb") as file:
            if not file.read(1):
                raise InvalidInput("The file is empty.")
    except OSError as error:
        raise InvalidInput(f"The file cannot be read: {error.strerror}.") from error
