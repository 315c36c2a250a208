"""The backup's file: a ZIP archive, written and read a piece at a time."""

import hashlib
import io
import os
import tempfile
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pydantic import ValidationError

from apps.common.errors import InvalidInput
from apps.operations.backups.manifest import (
    MANIFEST,
    SHARED_FOLDER,
    VERSION,
    Heading,
    Manifest,
    Part,
    files_entry,
)

PIECE_BYTES = 1024 * 1024
_MAX_MANIFEST_BYTES = 256 * 1024 * 1024  # Enough for 10,000 tenants.
_ZIP_START = b"PK\x03\x04"
# RuntimeError is for an entry that is encrypted, or packed in an unknown way.
_ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError, OSError)


class Damaged(InvalidInput):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The backup is damaged: {cause}. Copy it again, or use another.")


class Writer:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._digests: dict[str, dict[str, str]] = defaultdict(dict)

    @contextmanager
    def entry(self, name: str) -> Iterator[IO[bytes]]:
        with self._archive.open(_private(name), "w", force_zip64=True) as entry:
            hashing = _Hashing(entry)
            with io.BufferedWriter(hashing, PIECE_BYTES) as buffered:  # Rows come one at a time.
                yield buffered
        self._digests[_folder_of(name)][name] = hashing.digest.hexdigest()

    def finish(self, manifest: Manifest) -> None:
        for part in (manifest.shared, *manifest.tenants):
            part.sha256 = _checksum(self._digests[part.folder])
        self._archive.writestr(_private(MANIFEST), manifest.model_dump_json(indent=1))


@contextmanager
def writing(path: Path) -> Iterator[Writer]:
    """Only its owner can read the file, and it gets its name once it is whole and on the disk."""
    descriptor, draft = tempfile.mkstemp(prefix=".tenet-backup-", suffix=".partial", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            with ZipFile(file, "w") as archive:
                yield Writer(archive)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


class Backup:
    def __init__(self, archive: ZipFile, path: Path) -> None:
        self._archive = archive
        self.manifest = self._read_manifest(path)
        self._names: dict[str, list[str]] = defaultdict(list)
        for entry in archive.infolist():
            _check_name(entry.orig_filename)
            if not entry.is_dir():
                self._names[_folder_of(entry.filename)].append(entry.filename)

    def verify(self, part: Part) -> None:
        digests = {name: self.digest_of(name) for name in self._names[part.folder]}
        if _checksum(digests) != part.sha256:
            raise Damaged(f"what it holds in {part.folder}/ is not what was written there")

    def files_of(self, part: Part) -> dict[str, str]:
        """Entries' names, by the file's path in its tenant's folder."""
        start = files_entry(part.folder)
        return {name.removeprefix(start): name for name in self._names[part.folder] if name.startswith(start)}

    def digest_of(self, name: str) -> str:
        digest = hashlib.sha256()
        for piece in self.pieces(name):
            digest.update(piece)
        return digest.hexdigest()

    def pieces(self, name: str) -> Iterator[bytes]:
        try:
            if self._archive.getinfo(name).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise Damaged(f"{name!r} is not packed with Deflate")
            with self._archive.open(name) as entry:
                while piece := entry.read(PIECE_BYTES):
                    yield piece
        except (KeyError, *_ZIP_ERRORS):
            raise Damaged(f"{name!r} cannot be read") from None

    def _read_manifest(self, path: Path) -> Manifest:
        foreign = InvalidInput(f"{path} is a ZIP archive, but not one that `tenet backup` made.")
        if MANIFEST not in self._archive.namelist():
            raise foreign
        if self._archive.getinfo(MANIFEST).file_size > _MAX_MANIFEST_BYTES:
            raise foreign
        text = b"".join(self.pieces(MANIFEST))
        try:
            heading = Heading.model_validate_json(text)
        except ValidationError:
            raise foreign from None
        if heading.version > VERSION:
            raise too_new(heading, f"is in format {heading.version}")
        try:
            return Manifest.model_validate_json(text)
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise Damaged(f"{place!r} in its manifest is missing or wrong") from None


@contextmanager
def reading(path: Path) -> Iterator[Backup]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    with file:
        if not file.seekable():
            raise InvalidInput(f"Cannot restore from a pipe. Save what {path} gives as a file first.")
        is_zip = file.read(len(_ZIP_START)) == _ZIP_START
        try:
            archive = ZipFile(file)
        except _ZIP_ERRORS:
            if is_zip:
                raise Damaged("its end is missing or unreadable, so it may have been cut short") from None
            raise InvalidInput(
                f"{path} is not a Tenet backup. If you compressed or encrypted one, undo that first."
            ) from None
        with archive:
            yield Backup(archive, path)


def too_new(heading: Heading, reason: str) -> InvalidInput:
    return InvalidInput(
        f"The backup was made by a newer Tenet ({heading.release}): it {reason}, which this one does not "
        "know. Upgrade Tenet, then restore it."
    )


class _Hashing(io.RawIOBase):
    def __init__(self, entry: IO[bytes]) -> None:
        self._entry, self.digest = entry, hashlib.sha256()

    def writable(self) -> bool:
        return True

    def write(self, piece: Any) -> int:
        self.digest.update(piece)
        return self._entry.write(piece)


def _private(name: str) -> ZipInfo:
    """So that it is private when it is unpacked by hand too."""
    entry = ZipInfo(name, time.gmtime()[:6])
    entry.compress_type, entry.external_attr = ZIP_DEFLATED, 0o100600 << 16
    return entry


def _check_name(name: str) -> None:
    steps = name.removesuffix("/").split("/")
    if "\\" in name or "\0" in name or any(step in ("", ".", "..") for step in steps):
        raise InvalidInput(f"The backup is refused: the path {name!r:.200} in it leads out of its folder.")


def _folder_of(name: str) -> str:
    steps = name.split("/")
    return SHARED_FOLDER if steps[0] == SHARED_FOLDER else "/".join(steps[:2])


def _checksum(digests: Mapping[str, str]) -> str:
    """Of the lines that `sha256sum` prints for these entries, in the order of their names."""
    whole = hashlib.sha256()
    for name in sorted(digests):
        whole.update(f"{digests[name]}  {name}\n".encode())
    return whole.hexdigest()
