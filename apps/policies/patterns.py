"""A tenant's phrase or regular expression, compiled by RE2, which never backtracks."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

import re2

from apps.common.errors import InvalidInput
from apps.policies.legible import FULL_WIDTH, legible

_MAX_MEMORY = 2 << 20
_MAX_INSTRUCTIONS = 30_000

# RE2's syntax, just far enough to tell what matches a character from what arranges the matches.
_NAMED_CLASS = r"\\[pP](?:\{[^}]*\}|.)|\\[dDsSwW]"
_ESCAPE = r"\\x\{\w+\}|\\x..|\\[0-7]{1,3}|\\."
_IN_CLASS = rf"(?:{_ESCAPE}|[^\]\\])"
_COUNT = r"(?:0|[1-9][0-9]{0,8})"
_TOKEN = re.compile(
    rf"""\\Q(?P<quoted>.*?)(?:\\E|\Z)
    | (?P<structure> \(\?P?<[^>]+> | \(\?[a-zA-Z-]*[:)] | [()|*+?] | \{{{_COUNT}(?:,{_COUNT}?)?\}} )
    | (?P<set> \[\^?+\]?+ (?: \[:\^?[a-z]+:\] | {_NAMED_CLASS} | {_IN_CLASS}(?:-{_IN_CLASS})? )*+ \] )
    | (?P<special> {_NAMED_CLASS} | {_ESCAPE} | [.^$] )
    | (?P<literal> . )""",
    re.VERBOSE | re.DOTALL,
)
_WIDE_LETTERS = {code: plain for code, plain in FULL_WIDTH.items() if plain.isalnum()}
_NEIGHBOURS = ("", "a", " ", "\n")


@dataclass(frozen=True)
class Pattern:
    whole: Any
    unfinished: Any
    """Matches from the first place where more text could still make, extend or undo a match of `whole`."""


@lru_cache(maxsize=512)
def compile_pattern(source: str, *, is_regex: bool, case_sensitive: bool = False) -> Pattern:
    """Raises `InvalidInput`, with the cause, for a pattern that cannot be a rule."""
    expression = source if is_regex else _phrase_expression(source)
    _compile(expression, case_sensitive)  # So that an error quotes the tenant's own words.
    tokens = list(_tokens(expression))
    whole = _compile("".join(text for text, _ in tokens), case_sensitive)
    if _matches_nothing(whole):
        raise InvalidInput("The pattern matches the empty string, so it would apply to every text.")
    or_the_end = "".join(text if arranges else rf"(?:{text}|\z)" for text, arranges in tokens)
    return Pattern(whole, _compile(rf"(?:{or_the_end})\z", case_sensitive))


def _compile(expression: str, case_sensitive: bool) -> Any:
    options = re2.Options()
    options.case_sensitive, options.max_mem = case_sensitive, _MAX_MEMORY
    options.never_capture, options.log_errors = True, False
    try:
        compiled = re2.compile(expression, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise InvalidInput(
            f"The pattern is not a regular expression that RE2 takes ({cause}). "
            "RE2 has no look-around or back-references."
        ) from None
    if compiled.programsize > _MAX_INSTRUCTIONS:
        raise InvalidInput("The pattern is too large. Use smaller repeat counts, or split it into two rules.")
    return compiled


def _phrase_expression(phrase: str) -> str:
    words = unicodedata.normalize("NFC", legible(phrase).text).split()
    if not words:
        return ""
    body = r"\s+".join("".join(map(_composed_or_not, word)) for word in words)
    return _word_edge(words[0][0]) + body + _word_edge(words[-1][-1])


def _composed_or_not(character: str) -> str:
    apart = unicodedata.normalize("NFD", character)
    return _literal(character) if apart == character else f"(?:{character}|{_literal(apart)})"


def _word_edge(character: str) -> str:
    # RE2 knows the edges of ASCII words only, and languages written without spaces have none.
    return r"\b" if character.isascii() and character.isalnum() else ""


def _literal(text: str) -> str:
    return str(re2.escape(text))


def _tokens(expression: str) -> Iterator[tuple[str, bool]]:
    """Each token, folded as the text will be, and whether it only arranges the others."""
    for token in _TOKEN.finditer(expression):
        if token[0] == r"\C":
            raise InvalidInput(r"The pattern uses \C, which can match half of a character. Use a dot.")
        if token.lastgroup in ("quoted", "literal"):
            yield from ((_literal(character), False) for character in legible(token[token.lastgroup]).text)
        else:
            yield token[0].translate(_WIDE_LETTERS), token.lastgroup == "structure"


def _matches_nothing(whole: Any) -> bool:
    return any(
        whole.fullmatch(before + after, len(before), len(before))
        for before, after in product(_NEIGHBOURS, repeat=2)
    )
