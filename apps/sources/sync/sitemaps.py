"""Reads a sitemap or an index of sitemaps: XML or one address a line, gzipped or not."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NoReturn
from xml.parsers import expat

from apps.common.errors import InvalidInput, TooLarge
from apps.sources.sync.fetching import gunzip

# The protocol's own limits for one file.
MAX_SITEMAP_BYTES = 50 * 1024 * 1024
MAX_ADDRESSES = 50_000

_MAX_DEPTH = 20
_MAX_ADDRESS_CHARACTERS = 2048
_BOM = b"\xef\xbb\xbf"


@dataclass
class Sitemap:
    is_index: bool = False
    addresses: list[str] = field(default_factory=list)

    def add(self, address: str) -> None:
        if len(self.addresses) == MAX_ADDRESSES:
            raise TooLarge(f"The sitemap lists more than the limit of {MAX_ADDRESSES:,} addresses.")
        self.addresses.append(address.strip()[:_MAX_ADDRESS_CHARACTERS])


def read_sitemap(path: Path) -> Sitemap:
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    if is_packed:
        gunzip(path, MAX_SITEMAP_BYTES)
    with path.open("rb") as file:
        # XML allows nothing before its declaration, but templates often leave a blank line there.
        opening = file.read(1024)
        content = opening.removeprefix(_BOM).lstrip()
        file.seek(len(opening) - len(content))
        return _read_lines(file) if content.lower().startswith(b"http") else _XmlReader().read(file)


def _read_lines(file: IO[bytes]) -> Sitemap:
    sitemap = Sitemap()
    for line in filter(bytes.strip, file):
        sitemap.add(line.decode(errors="replace"))
    return sitemap


class _XmlReader:
    def __init__(self) -> None:
        self._sitemap = Sitemap()
        self._open: list[str] = []
        self._text = ""

    def read(self, file: IO[bytes]) -> Sitemap:
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = _refuse  # With no DTD there are no entities to expand or fetch.
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        try:
            while block := file.read(1024 * 1024):
                parser.Parse(block)
            parser.Parse(b"", True)
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise InvalidInput(f"The sitemap is cut short or is not XML ({str(error)[:100]}).") from None
        return self._sitemap

    def _start(self, name: str, attributes: object) -> None:
        self._open.append(name.rpartition(" ")[2])
        self._text = ""
        if self._open[0] not in ("urlset", "sitemapindex") or len(self._open) > _MAX_DEPTH:
            _refuse()
        self._sitemap.is_index = self._open[0] == "sitemapindex"

    def _characters(self, text: str) -> None:
        self._text = (self._text + text).lstrip()[:_MAX_ADDRESS_CHARACTERS]

    def _end(self, name: str) -> None:
        if self._open[1:] in (["url", "loc"], ["sitemap", "loc"]):
            self._sitemap.add(self._text)
        self._open.pop()


def _refuse(*_: object) -> NoReturn:
    raise InvalidInput("This is not a sitemap: that is a <urlset> or a <sitemapindex>, with no DOCTYPE.")
