"""Which reader serves which kind of file."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PurePosixPath

from apps.common.errors import InvalidInput
from apps.sources.values import Extracted


@dataclass(frozen=True)
class Format:
    reader: str
    """A module of this package with `read(path, max_pages) -> Extracted`, imported on first use."""
    suffixes: tuple[str, ...]
    content_types: tuple[str, ...]
    isolated: bool = True
    """Whether it is parsed in a process of its own, which can be killed."""

    def read(self, path: Path, max_pages: int) -> Extracted:
        extracted: Extracted = import_module(f"{__package__}.{self.reader}").read(path, max_pages)
        return extracted


FORMATS = (
    Format("text", (".txt", ".text"), ("text/plain",), isolated=False),
    Format("markdown", (".md", ".markdown"), ("text/markdown", "text/x-markdown"), isolated=False),
    Format("html", (".html", ".htm", ".xhtml"), ("text/html", "application/xhtml+xml")),
    Format("pdf", (".pdf",), ("application/pdf",)),
)
_BY_SUFFIX = {suffix: entry for entry in FORMATS for suffix in entry.suffixes}
_BY_CONTENT_TYPE = {content_type: entry for entry in FORMATS for content_type in entry.content_types}

SUFFIXES = tuple(_BY_SUFFIX)


def format_of(name: str) -> Format:
    suffix = PurePosixPath(name.strip()).suffix.lower()
    if suffix not in _BY_SUFFIX:
        kind = f"{suffix[:20]!r} files" if suffix else "Files with no extension"
        raise InvalidInput(f"{kind} are not supported. Use one of: {', '.join(SUFFIXES)}.")
    return _BY_SUFFIX[suffix]


def check_supported(name: str) -> None:
    format_of(name)


def suffix_for(content_type: str) -> str | None:
    entry = _BY_CONTENT_TYPE.get(content_type.partition(";")[0].strip().lower())
    return entry.suffixes[0] if entry else None
