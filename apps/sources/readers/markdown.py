"""Markdown, kept as it is written but for its front matter."""

import re
from pathlib import Path

from apps.sources.readers.decoding import decode
from apps.sources.readers.limits import Limits
from apps.sources.readers.text import first_heading
from apps.sources.values import Extracted

# It must open with a key, since a document may also just start with a rule.
_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+) *\n(?P<fields>(?:#.*+\n)*+[\w-]++ *[:=].*\n(?:.*+\n){0,500}?)(?:\1|\.\.\.) *(?:\n+|\Z)"
)
_TITLE = re.compile(r"^title *[:=] *(?:[>|][-+]?\n)?(.*(?:\n +\S.*)*)", re.MULTILINE | re.IGNORECASE)


def read(path: Path, limits: Limits) -> Extracted:
    text, title = decode(path.read_bytes()), ""
    if front_matter := _FRONT_MATTER.match(text):
        text, title = text[front_matter.end() :], _title(front_matter["fields"])
    return Extracted(title or first_heading(text), text)


def _title(fields: str) -> str:
    match = _TITLE.search(fields)
    value = match[1].strip() if match else ""
    if value[:1] in ("'", '"') and value[0] in value[1:]:
        return value[1 : value.rindex(value[0])].replace("''", "'").replace('\\"', '"')
    return value.partition(" #")[0]
