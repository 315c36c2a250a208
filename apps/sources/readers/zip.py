"""A ZIP archive's files. They are written under numbers, so no name in it ever reaches the disk."""

import re
import shutil
import stat
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from apps.common.errors import InvalidInput, TooLarge
from apps.sources.readers.formats import ARCHIVE_SUFFIX, SAVE_AS, SUFFIXES, check_supported, suffix_of
from apps.sources.readers.limits import Limits

DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_UNICODE_PATH = re.compile(rb"up(..)\x01", re.DOTALL)


@dataclass(frozen=True)
class Member:
    path: str
    unpacked_as: str = ""
    failure: str = ""
    skipped: str = ""
    """Why it is no document at all."""


@contextmanager
def open_zip(path: Path, damaged: str) -> Iterator[ZipFile]:
    try:
        archive = ZipFile(path)
    except (*DAMAGE, OSError):
        raise InvalidInput(damaged) from None
    with archive:
        yield archive


def unpack(path: Path, folder: Path, limits: Limits) -> list[Member]:
    with open_zip(path, "The file is not a ZIP archive, or it is damaged.") as archive:
        # A file that was added again replaces the earlier one, as it does in any unpacker.
        named = {_name(info): info for info in archive.infolist()}
        files = [(_inside(name), info) for name, info in named.items() if not _is_litter(name)]
        if len(files) > limits.archive_files:
            raise TooLarge(
                f"The archive has {len(files):,} files, and the limit is {limits.archive_files:,}."
            )
        # No more than its stated size is ever read of a file, so the sum holds even if the sizes lie.
        limits.check_unpacked(sum(info.file_size for _, info in files))
        members: dict[str, Member] = {}
        for number, (name, info) in enumerate(files):
            place, copy = PurePosixPath(name), 1
            while name in members:
                copy += 1
                name = str(place.with_stem(f"{place.stem} ({copy})"))
            members[name] = _member(archive, info, name, folder / str(number), limits)
        return sorted(members.values(), key=lambda member: member.path)


def _member(archive: ZipFile, info: ZipInfo, name: str, target: Path, limits: Limits) -> Member:
    if stat.S_ISLNK(info.external_attr >> 16):
        return Member(name, skipped="a link to another file")
    if suffix_of(name) not in (*SUFFIXES, *SAVE_AS):
        return Member(name, skipped="not a format that Tenet reads")
    try:
        _check(info, name, limits)
        _write(archive, info, target)
    except (InvalidInput, TooLarge) as error:
        return Member(name, failure=str(error))
    return Member(name, unpacked_as=target.name)


def _check(info: ZipInfo, name: str, limits: Limits) -> None:
    check_supported(name)
    if suffix_of(name) == ARCHIVE_SUFFIX:
        raise InvalidInput("An archive inside an archive is not unpacked. Add it on its own.")
    if info.flag_bits & _ENCRYPTED:
        raise InvalidInput("The file is encrypted. Make the archive again without a password.")
    # Python unpacks the other methods with no bound on their output.
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InvalidInput("The file's compression is not supported. Make the archive again with Deflate.")
    if info.file_size > limits.file_bytes:
        raise TooLarge(f"The file is larger than the limit of {limits.file_bytes:,} bytes.")


def _write(archive: ZipFile, info: ZipInfo, target: Path) -> None:
    try:
        if info.header_offset < 0:
            raise BadZipFile
        with archive.open(info) as packed, target.open("wb") as file:
            shutil.copyfileobj(packed, file)
    except DAMAGE:
        raise InvalidInput("The file is damaged in the archive, or is not of its stated size.") from None


def _name(info: ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_NAME and not name.isascii():
        name = _unflagged_name(info)
    return re.sub(r"[\x00-\x1f]", " ", unicodedata.normalize("NFC", name)).replace("\\", "/")


def _unflagged_name(info: ZipInfo) -> str:
    """macOS writes UTF-8 without saying so, and Windows its own code page, at best with a UTF-8 copy."""
    raw = info.orig_filename.encode("cp437")
    if copy := _UNICODE_PATH.search(info.extra):
        raw = info.extra[copy.end() + 4 : copy.end() - 1 + int.from_bytes(copy[1], "little")] or raw
    with suppress(UnicodeDecodeError):
        return raw.decode()
    western = raw.decode("cp850")
    if not re.search(r"[^\x00-\x7f]{4}|[\u2500-\u259f]", western):
        return western
    # A name is too short for statistics. A wrong guess only misnames a file, whose text is read as ever.
    for encoding, script in [
        ("cp866", "А-яЁё№"),
        ("cp932", "\u3000-\u30ff\u4e00-\u9fff"),
        ("gbk", "\u3000-\uffef"),
    ]:
        with suppress(UnicodeDecodeError):
            if re.fullmatch(f"[ -~{script}]+", name := raw.decode(encoding)) and _is_wordlike(name):
                return name
    return western


def _is_wordlike(name: str) -> bool:
    """Japanese that is read as Cyrillic changes case in mid-word."""
    return not re.search("[а-я][А-Я]|[А-я][A-Za-z]", name)


def _inside(name: str) -> str:
    return "/".join(
        part for part in re.sub(r"^[A-Za-z]:/", "", name).split("/") if part not in ("", ".", "..")
    )


def _is_litter(name: str) -> bool:
    parts = _inside(name).split("/")
    is_hidden = any(part.startswith((".", "~$")) or part == "__MACOSX" for part in parts)
    return is_hidden or name.endswith("/") or parts[-1].lower() in ("", "thumbs.db", "desktop.ini")
