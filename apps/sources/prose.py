"""Guesses about unmarked text: which line breaks are only wrapping, and which lines are headings."""

import regex

from apps.common.words import count_words

_DANGLING = regex.compile(
    r"(?:,|\b(?:a|an|the|and|or|but|of|to|for|with|within|by|from|at|than|is|are|your|our))$"
)
_STOPPED = regex.compile(r"""[\p{Sentence_Terminal}…:：;]["'’”)\]*_」』）]{0,3}$""")
_QUESTION = regex.compile(r"[^.!。]*(?:\.\S[^.!。]*|(?<=\.\w)\.[^.!。]*)*[?？؟]")
_FIELD = regex.compile(r"[*_]{0,2}\p{Lu}[\w -]{0,24}[*_]{0,2}:[*_]{0,2}\s+\S")
_DATA = regex.compile(r"://|@|\]\(|[$€£¥]\s?\d|\d\s?[%€]|[:：].*\d|\d{3}[- ]\d{4}|[=;{}<>]")
_BOLD = regex.compile(r"(\*\*|__)[^*_]{1,120}(?<![.!:])\1")
_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_MINOR = ("with", "from", "into", "your", "about")

# Editors and mail programs wrap lines between these widths.
_NARROWEST_WRAP = 36
_WIDEST_WRAP = 160


def is_wrapped(line: str, following: str) -> bool:
    """Whether `following` carries on from `line`, rather than starting something of its own."""
    if following[0].islower() or _DANGLING.search(line[-12:]):
        return True
    if len(line) > _WIDEST_WRAP or _FIELD.match(following):
        return False
    return _width(line) >= max(_NARROWEST_WRAP, 0.6 * _width(following[: 2 * _WIDEST_WRAP]))


def is_stopped(line: str) -> bool:
    return _STOPPED.search(line[-4:]) is not None


def is_prose(line: str) -> bool:
    return is_stopped(line) or len(line) >= _NARROWEST_WRAP


def is_evident_heading(line: str) -> bool:
    """A line that is one question, or all in bold."""
    if len(line) > 200 or line[0].islower():
        return False
    return bool(_BOLD.fullmatch(line) or (line[-1] in "?？؟" and _QUESTION.fullmatch(line)))


def could_be_heading(line: str) -> bool:
    """Short, unpunctuated, and not a price, an address or another fact that stands on its own."""
    if len(line) > 120 or not line[0].isalnum() or line[0].islower() or is_stopped(line):
        return False
    if _DANGLING.search(line) or _DATA.search(line) or not any(map(str.isalpha, line)):
        return False
    return count_words(line) <= (16 if is_title_case(line) else 10)


def is_title_case(line: str) -> bool:
    long_words = [word for word in line.split() if len(word) > 3 and word[0].isalpha()]
    return len(long_words) > 1 and all(word[0].isupper() or word in _MINOR for word in long_words)


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(_WIDE.findall(line))
