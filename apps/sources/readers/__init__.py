"""Turns a file into Markdown. A new format is one module here and one row in `formats.py`."""

from apps.sources.readers.files import read_file, unpack_file
from apps.sources.readers.formats import SUFFIXES, check_supported, suffix_for
from apps.sources.readers.limits import Limits

__all__ = ["SUFFIXES", "Limits", "check_supported", "read_file", "suffix_for", "unpack_file"]
