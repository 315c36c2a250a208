"""What Word, PowerPoint and Excel files share: a ZIP container, and the ways it can be unreadable."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile

from lxml.etree import XMLSyntaxError

from apps.common.errors import InvalidInput, TenetError
from apps.sources.readers.limits import Limits
from apps.sources.readers.zip import open_zip

MONOSPACE = re.compile(r"courier|consol|menlo|monaco|\bmono\b|\bcode\b", re.IGNORECASE)

_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
_LXML_NO_MEMORY = 2
_FOLDERS = {".docx": "word/", ".pptx": "ppt/", ".xlsx": "xl/"}
# What Office and the libraries that write its files put in the title when nobody has.
_STOCK_TITLES = {"word document", "powerpoint presentation", "presentation", "document", "untitled"}


@contextmanager
def open_office(path: Path, suffix: str, limits: Limits) -> Iterator[BinaryIO]:
    """The file, once its size is known to be safe. What a parser raises inside becomes a refusal."""
    damaged = f"The file is not a {suffix} file, or it is damaged. Open it, save it as {suffix} and add that."
    with path.open("rb") as file:
        if file.read(8) == _COMPOUND_FILE:
            raise InvalidInput(_compound_cause(file.read(), suffix))
        try:
            with open_zip(path, damaged) as container:
                _check_container(container, suffix, limits, damaged)
            file.seek(0)
            with warnings.catch_warnings(action="ignore"):
                yield file
        except (TenetError, MemoryError):
            raise
        except Exception as error:
            if _is_lack_of_memory(error):
                raise MemoryError from None
            raise InvalidInput(damaged) from error


def stated_title(title: str | None) -> str:
    return "" if not title or title.strip().lower() in _STOCK_TITLES else title


def _is_lack_of_memory(error: Exception) -> bool:
    """lxml and expat report it as a fault in the XML."""
    is_lxmls = isinstance(error, XMLSyntaxError) and getattr(error, "code", 0) == _LXML_NO_MEMORY
    return is_lxmls or "out of memory" in str(error)


def _compound_cause(data: bytes, suffix: str) -> str:
    if "EncryptedPackage".encode("utf-16-le") in data:
        return "The file is encrypted. Remove its password or protection label, save it and add it again."
    return f"The file is in an Office format from before 2007. Open it, save it as {suffix} and add that."


def _check_container(container: ZipFile, suffix: str, limits: Limits, damaged: str) -> None:
    limits.check_unpacked(sum(info.file_size for info in container.infolist()))
    # Reading in blocks stops at each stated size, so a size that lies fails its checksum at little cost.
    if container.testzip() is not None:
        raise InvalidInput(damaged)
    if b"purl.oclc.org/ooxml" in container.read("_rels/.rels"):
        raise InvalidInput(f"The file is Strict Open XML. Save it as an ordinary {suffix} file and add that.")
    names = container.namelist()
    kinds = [kind for kind, folder in _FOLDERS.items() if any(name.startswith(folder) for name in names)]
    if kinds and suffix not in kinds:
        raise InvalidInput(f"The file is a {kinds[0]} file. Give it a name that ends in {kinds[0]}.")
