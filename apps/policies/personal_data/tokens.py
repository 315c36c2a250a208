"""API keys, JWTs, bearer tokens, private keys and passwords that are written as such."""

from collections.abc import Iterator

import regex

from apps.policies.personal_data.context import Span

_EDGE = r"(?<![A-Za-z0-9_-])"
_BODY = r"[A-Za-z0-9_-]"
_HAS_DIGIT = r"(?=[^\s0-9]{0,60}[0-9])"
_VALUE = r"[A-Za-z0-9_~+/=-](?:\.?[A-Za-z0-9_~+/=-])"
_SHAPES = (
    rf"{_EDGE}eyJ{_BODY}{{6,}}+\.{_BODY}{{2,}}+(?:\.{_BODY}++){{0,3}}",
    rf"""{_EDGE}(?:sk|[spr]k_(?:live|test)|whsec|gh[pousr]|github_pat|glpat|xox[a-z]|xapp|hf|npm|pypi|shp[a-z]{{2}}
        |gsk|tenet)[_-](?={_BODY}{{0,60}}[0-9A-Z]){_BODY}{{16,}}+""",
    rf"{_EDGE}(?:(?:AKIA|ASIA)[A-Z0-9]{{16}}(?!{_BODY})|AIza{_BODY}{{30,}}+|(?:ya29|SG)\.{_VALUE}{{20,}}+)",
    rf"(?<![0-9])[0-9]{{8,10}}:AA{_BODY}{{30,}}+",  # A Telegram bot's.
    r"-----BEGIN[A-Z ]{1,20}PRIVATE[ ]KEY-----(?:[A-Za-z0-9+/=\s\\]++(?:-----END[A-Z ]{1,32}-----)?)",
    rf"{_EDGE}(?i:bearer)[ ]{{1,3}}\K(?:{_HAS_DIGIT}{_VALUE}{{7,}}+|{_VALUE}{{23,}}+)",
    rf"(?i:authorization)[\"']?:[ \"']{{0,3}}(?i:basic|token)[ ]\K{_VALUE}{{7,}}+",
    rf"""(?i:(?:api|access|secret|private)[ _-]?key|token|secret)[\"']?(?:[ ]?[:=]|[ ]is:?)?[ \"'`]{{0,3}}
        (?<![A-Za-z])\K{_HAS_DIGIT}(?=[0-9_-]{{0,60}}[A-Za-z]){_VALUE}{{15,}}+""",
    rf"""(?i:password|passwd|passwort|contraseña|mot[ ]de[ ]passe)[\"']?
        (?:[ ]?[:=]|[ ](?:is|ist|es|est)\b:?)[ \"'`]{{0,3}}
        \K{_HAS_DIGIT}[^\s\"'`]{{5,127}}[^\s\"'`.,;)]""",
    r"://[^\s:/@]{0,64}+:\K[^\s/@]{1,128}+(?=@)",
)
_KNOWN = [regex.compile(shape, regex.VERBOSE) for shape in _SHAPES]
# Not after a slash, where it is more often the id of a page or a file.
_LONG_WORD = regex.compile(r"(?<![A-Za-z0-9_/%.+-])[A-Za-z0-9_-]{32,}+")
_CHANGE_OF_CASE = regex.compile(r"[a-z][A-Z0-9]|[0-9][A-Za-z]")


def find_tokens(text: str) -> Iterator[Span]:
    for shape in _KNOWN:
        yield from (found.span() for found in shape.finditer(text))
    yield from (found.span() for found in _LONG_WORD.finditer(text) if _looks_random(found[0]))


def _looks_random(word: str) -> bool:
    """Hashes, UUIDs and tracking numbers keep to one case, and a long name seldom changes it."""
    mixed = word != word.lower() and word != word.upper() and any(map(str.isdigit, word))
    return mixed and len(_CHANGE_OF_CASE.findall(word)) >= len(word) / 4
