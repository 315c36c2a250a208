"""The terms that keyword search and word overlap compare."""

import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex
import Stemmer

MAX_TERM_LENGTH = 64

_STOP_WORDS = """
    a about again all also am an and any are as at be because been being both but by can cannot could did do
    does doing each for from had has have having he her here hers herself him himself his how i if in into is
    it its itself just me might my myself no nor not of on or other our ours ourselves own please s shall she
    should so some such t than that the their theirs them themselves then there these they this those to too
    very was we were what when where which while who whom whose why will with would you your yours yourself
    ll re ve aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't shouldn't wasn't weren't
    won't wouldn't
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]&&[\p{L}\p{M}]]"
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]"
_TOKEN = regex.compile(
    rf"({UNSPACED}++)|{_LETTERS}++(?:(?:[-_']|(?<=\d)\.(?=\d)){_LETTERS}++){{0,12}}", regex.V1
)
_UNSPACED_RUN = regex.compile(rf"{UNSPACED}++", regex.V1)
# Marks are dropped only where people leave them out when they type; in other scripts they are letters.
_OPTIONAL_MARKS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}\u0640])(?!(?<=и)\u0306)\p{Mn}++"
    r"|[\u00ad\u0640\u200c-\u200f\u2060\ufeff]"
)
_LOOKALIKES = str.maketrans(
    {"’": "'", "ʼ": "'", "‐": "-", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
    | {chr(zero + digit): str(digit) for zero in map(ord, "٠۰०๐") for digit in range(10)}
)
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_CLITIC = regex.compile(r"'(?:s|m|d|re|ve|ll)$|^(?:[cdjlmnst]|qu)'")
_JOINER = regex.compile(r"[-_]")
_FIGURES_OR_LETTERS = regex.compile(r"\d[\d.]*|[^\d.]+")
_ALPHABETIC = regex.compile(r"[\p{L}\p{M}]++")

_thread = threading.local()


def terms(text: str) -> list[str]:
    """Folded English stems in order, repeats kept. `E-4021` gives `e4021`, `e` and `4021`, like `E4021`."""
    found: list[str] = []
    for match in tokens(text):
        if run := match[1]:
            found.extend(run[at : at + 2] for at in range(max(1, len(run) - 1)))
        else:
            found.extend(_word_terms(match[0][: 4 * MAX_TERM_LENGTH]))
    return found


def tokens(text: str) -> Iterator[regex.Match[str]]:
    """The folded words of a text. Group 1 is set for a run in a script without spaces."""
    return _TOKEN.finditer(_THOUSANDS.sub("", fold(text)))


def fold(text: str) -> str:
    """Lower case, without accents, ligatures or full-width forms."""
    if text.isascii():
        return text.lower()
    # Normalising sorts each run of marks in quadratic time, so it is given short stretches.
    stretches = (text[at : at + 512] for at in range(0, len(text), 512))
    return "".join(map(_fold_stretch, stretches)).translate(_LOOKALIKES)


def folded_words(text: str) -> list[str]:
    """Every word, to compare two wordings whatever their case and punctuation."""
    return list(regex.findall(r"\w+", fold(text)))


def count_words(text: str) -> int:
    """Words between spaces; in a script without spaces, two characters count as one."""
    count = len(text.split())
    if not text.isascii():
        count += sum((len(run) - 1) // 2 for run in _UNSPACED_RUN.findall(text))
    return count


def _fold_stretch(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.replace("™", " ")).casefold()
    return unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", decomposed))


@lru_cache(maxsize=50_000)
def _word_terms(word: str) -> tuple[str, ...]:
    return tuple(stem(form) for form in forms(word) if form not in STOP_WORDS)


def forms(word: str) -> list[str]:
    """A folded word written as one, then its parts."""
    parts = _JOINER.split(_CLITIC.sub("", word))
    found = ["".join(parts)]
    for part in parts:
        found += [part, *_FIGURES_OR_LETTERS.findall(part)]
    return [form[:MAX_TERM_LENGTH] for form in dict.fromkeys(found) if form]


def stem(word: str, algorithm: str = "english") -> str:
    if not _ALPHABETIC.fullmatch(word):
        return word
    # A stemmer keeps state between calls, so threads cannot share one.
    if not hasattr(_thread, algorithm):
        setattr(_thread, algorithm, Stemmer.Stemmer(algorithm))
    return str(getattr(_thread, algorithm).stemWord(word)) or word
