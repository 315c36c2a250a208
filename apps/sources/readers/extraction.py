"""Runs a format's reader, and makes its result fit to be stored."""

import re
from pathlib import Path

from apps.sources.readers.formats import format_of
from apps.sources.readers.limits import Limits

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def read_fields(limits: Limits, path: str, suffix: str) -> tuple[str, str, tuple[int, ...], tuple[int, ...]]:
    read = format_of(f"file{suffix}").read(Path(path), limits)
    limits.check_characters(len(read.text))
    return storable(read.title), storable(read.text), read.page_starts, read.entry_starts


def storable(text: str) -> str:
    """One character for another, so that offsets hold."""
    return _UNSTORABLE.sub("\ufffd", text)
