"""Which reader serves which kind of file."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PurePosixPath

from apps.common.errors import InvalidInput
from apps.sources.readers.limits import Limits
from apps.sources.values import Extracted


@dataclass(frozen=True)
class Format:
    reader: str
    """A module of this package with `read(path, limits) -> Extracted`, imported on first use."""
    suffixes: tuple[str, ...]
    content_types: tuple[str, ...]

    def read(self, path: Path, limits: Limits) -> Extracted:
        extracted: Extracted = import_module(f"{__package__}.{self.reader}").read(path, limits)
        return extracted


_OFFICE = "application/vnd.openxmlformats-officedocument"

FORMATS = (
    Format("text", (".txt", ".text"), ("text/plain",)),
    Format("markdown", (".md", ".markdown"), ("text/markdown", "text/x-markdown")),
    Format("html", (".html", ".htm", ".xhtml"), ("text/html", "application/xhtml+xml")),
    Format("pdf", (".pdf",), ("application/pdf",)),
    Format("docx", (".docx",), (f"{_OFFICE}.wordprocessingml.document",)),
    Format("pptx", (".pptx",), (f"{_OFFICE}.presentationml.presentation",)),
    Format("xlsx", (".xlsx", ".xlsm"), (f"{_OFFICE}.spreadsheetml.sheet",)),
    Format("delimited", (".csv",), ("text/csv",)),
    Format("delimited", (".tsv",), ("text/tab-separated-values",)),
    Format("json", (".json",), ("application/json",)),
    Format("json", (".jsonl", ".ndjson"), ("application/jsonl", "application/x-ndjson")),
)
ARCHIVE_SUFFIX = ".zip"
SAVE_AS = {
    **dict.fromkeys((".doc", ".docm", ".odt", ".rtf", ".pages"), ".docx"),
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), ".xlsx"),
    **dict.fromkeys((".ppt", ".pps", ".ppsx", ".pptm", ".odp"), ".pptx"),
}
"""Documents that Tenet cannot read, and what their own programs can save them as."""

_BY_SUFFIX = {suffix: entry for entry in FORMATS for suffix in entry.suffixes}
_BY_CONTENT_TYPE = {
    content_type: entry.suffixes[0] for entry in FORMATS for content_type in entry.content_types
}
_BY_CONTENT_TYPE |= dict.fromkeys(("application/zip", "application/x-zip-compressed"), ARCHIVE_SUFFIX)

SUFFIXES = (*_BY_SUFFIX, ARCHIVE_SUFFIX)


def suffix_of(name: str) -> str:
    return PurePosixPath(name.strip()).suffix.lower()


def format_of(name: str) -> Format:
    suffix = suffix_of(name)
    if suffix in SAVE_AS:
        raise InvalidInput(
            f"{suffix!r} files are not supported. Open the file, save it as {SAVE_AS[suffix]} and add that."
        )
    if suffix not in _BY_SUFFIX:
        kind = f"{suffix[:20]!r} files" if suffix else "Files with no extension"
        raise InvalidInput(f"{kind} are not supported. Use one of: {', '.join(SUFFIXES)}.")
    return _BY_SUFFIX[suffix]


def check_supported(name: str) -> None:
    if suffix_of(name) != ARCHIVE_SUFFIX:
        format_of(name)


def suffix_for(content_type: str) -> str | None:
    return _BY_CONTENT_TYPE.get(content_type.partition(";")[0].strip().lower())
