"""The terms under which a text is indexed, and those by which each word of a question is looked for."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

import regex

from apps.common.words import MAX_TERM_LENGTH, STOP_WORDS, UNSPACED, forms, stem, terms, tokens
from apps.sources.function_words import FRAMING, STOP, UNSPACED_FRAMING
from apps.sources.languages import ENGLISH, SCRIPTS, question_language

# Words that frame a question, which its answer need not repeat.
_ENGLISH_FRAMING = """
    need want wanna like know tell get got give go make take find help ask question wonder look try mean say
    able possible way thing something anything someone anyone information info detail more much many long
    far still really actually exactly now today there happen okay ok yes hi hello thanks thank sorry learn
    explain understand let see offer provide available come use work kind type sort may must one im ive id
    dont doesnt cant wont isnt hasnt havent didnt whats hows u ur pls out up over from regarding
    policy option often include
"""
FRAMING_TERMS = frozenset(terms(_ENGLISH_FRAMING))
FRAMING_WEIGHT = 0.2

# A name's parts together count for less than the name, so that the whole ranks first.
NAME_WEIGHT, PARTS_WEIGHT = 1.5, 1.0
NEAR_MATCH = 0.6
"""What a shared start or end of a word, or one shared character, is worth beside the word."""

# Snowball knows these by their codes.
_SNOWBALL = "ar ca cs da de el es et eu fa fi fr ga hi hu hy id it lt ne nl no pl pt ro ru sr sv ta tr"
_STEMMED = frozenset(_SNOWBALL.split())
_COMPOUNDING = frozenset(["da", "de", "et", "fi", "hu", "nl", "no", "sv"])
_START_LETTERS, _END_LETTERS = 5, 4

_HUMP = regex.compile(r"(?<=\p{L}\p{Ll})(?=\p{Lu})|(?<=[\p{Lu}\d])(?=\p{Lu}\p{Ll}{2})")
_PATH_STEP = regex.compile(r"(?<=[a-z][a-z\d]|[a-z]_)(?:\.|::)(?=[a-z_][a-z\d_])", regex.IGNORECASE)
_STEP = "_\u02b9_"
"""Stands for the dot of a name. Its middle counts as a letter, so the name stays one word."""
_HEBREW_PREFIX = regex.compile(r"[והבלמשכ](?=\p{Hebrew}{3})")
_UNSPACED = regex.compile(UNSPACED, regex.V1)
_IDEOGRAPH = regex.compile(r"\p{Han}")
_SYLLABIC = regex.compile(r"[\p{Han}\p{Hangul}]")
_ALPHABETIC_RUN = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_UNSPACED_FRAMING = {code: regex.compile(pattern) for code, pattern in UNSPACED_FRAMING.items()}


@dataclass(frozen=True)
class Keyword:
    """A word of a question or, in a script without spaces, one character."""

    text: str
    matches: Mapping[str, float]
    """The terms that stand for it, each with how well it does. Only the best one found counts."""
    weight: float = 1.0
    frames: bool = False
    """Whether it only frames the question."""

    @property
    def identity(self) -> tuple[str, ...]:
        """Equal for two forms of one word."""
        return (self.text, *self.matches) if _UNSPACED.match(self.text) else tuple(self.matches)[:1]

    def found_in(self, said: Set[str]) -> float:
        return max((worth for term, worth in self.matches.items() if term in said), default=0.0)


def index_terms(text: str, language: str = "") -> list[str]:
    """In order, repeats kept."""
    found: list[str] = []
    text = _with_names_joined(text)
    may_have_flags = "--" in text or not text.isascii()
    for token in tokens(text):
        if token[1]:
            found.extend(_run_terms(token[1]))
        else:
            found.extend(_word_terms(token[0][: 4 * MAX_TERM_LENGTH], language or ENGLISH))
            if may_have_flags:
                found.extend(_flag(token))
    return found


def is_variant(term: str) -> bool:
    """Whether it is only a further way to find a word, and so adds nothing to a text's length."""
    return "*" in term or _SYLLABIC.fullmatch(term) is not None


def keywords(question: str, languages: Sequence[str]) -> list[Keyword]:
    """A question is too short to tell its language for sure, so each word is read in all of `languages`."""
    likeliest = question_language(question, languages)
    found: list[Keyword] = []
    for token in tokens(_with_names_joined(question)):
        found.extend(_characters(token[1], likeliest) if token[1] else _words(token, languages, likeliest))
    return found


def sole_name(question: str) -> str:
    """If the question is nothing but a name or code that has parts: that name, written as one word."""
    found = list(islice(tokens(_with_names_joined(question)), 2))
    if len(found) != 1 or found[0][1]:
        return ""
    whole, *parts = _forms(found[0][0][: 4 * MAX_TERM_LENGTH], ENGLISH) or [""]
    return whole if parts else ""


def _with_names_joined(text: str) -> str:
    """`maxRetries` and `max.retries` become `max_retries`, which is read whole and in parts."""
    if not text.isascii():
        stretches = (text[at : at + 512].replace("™", " ") for at in range(0, len(text), 512))
        text = "".join(unicodedata.normalize("NFKC", stretch) for stretch in stretches)
    return _PATH_STEP.sub(_STEP, _HUMP.sub("_", text))


def _forms(word: str, language: str) -> list[str]:
    if language != ENGLISH:
        # An apostrophe sets off an article in French or Italian, and an ending in Turkish.
        pieces = word.split("'")
        word = pieces[0] if language == "tr" else max(reversed(pieces), key=len)
    steps = word.split(_STEP)
    if len(steps) == 1:
        return forms(word)
    return list(
        dict.fromkeys([*forms("_".join(steps))[:1], *(form for step in steps for form in forms(step))])
    )


@lru_cache(maxsize=50_000)
def _word_terms(word: str, language: str) -> tuple[str, ...]:
    return tuple(term for form in _forms(word, language) for term in _matches(form, language))


@lru_cache(maxsize=50_000)
def _matches(form: str, language: str) -> Mapping[str, float]:
    """Its stem first. Nothing for a stop word."""
    if language == ENGLISH or (form.isascii() and SCRIPTS.get(language) != "Latin"):
        return {} if form in STOP_WORDS else {stem(form): 1.0}
    if form in STOP.get(language, ()):
        return {}
    root = stem(form, language) if language in _STEMMED else form
    found = {root: 1.0}
    if language == "he":
        for _ in range(2):
            form = form[1:] if _HEBREW_PREFIX.match(form) else form
            found.setdefault(form, 1.0)
    # These catch what a stemmer leaves apart: "devolver" and "devolución", "Kosten" and "Versandkosten".
    if form.isalpha() and len(form) >= _START_LETTERS and language != "ar":
        found[f"{form[:_START_LETTERS]}*"] = NEAR_MATCH
    if language in _COMPOUNDING and root.isalpha() and len(root) >= _END_LETTERS:
        found[f"*{root[-_END_LETTERS:]}"] = NEAR_MATCH / 2
    return found


def _flag(token: regex.Match[str]) -> list[str]:
    """`--all` is a term although "all" is none."""
    before = token.string[max(0, token.start() - 3) : token.start()]
    is_flag = before.endswith("--") and not (len(before) == 3 and (before[0].isalnum() or before[0] == "-"))
    return [f"--{form}"[:MAX_TERM_LENGTH] for form in _forms(token[0], ENGLISH)[:1]] if is_flag else []


def _words(token: regex.Match[str], languages: Sequence[str], likeliest: str) -> Iterator[Keyword]:
    word = token[0][: 4 * MAX_TERM_LENGTH]
    flag = _flag(token)
    yield from (Keyword(term, {term: 1.0}) for term in flag)
    found = [_keyword(form, languages, likeliest) for form in _forms(word, likeliest)]
    if len(found) > 1 and (flag or "_" in word or (word.count("-") > 1 and word[-1].isalpha())):
        whole, *parts = found
        share = PARTS_WEIGHT / max(2, len(parts))
        found = [replace(whole, weight=NAME_WEIGHT), *(replace(part, weight=share) for part in parts)]
    yield from (keyword for keyword in found if keyword.matches)


def _keyword(form: str, languages: Sequence[str], likeliest: str) -> Keyword:
    matches: dict[str, float] = {}
    for language in (likeliest, *languages):
        matches |= _matches(form, language)
    frames = stem(form) in FRAMING_TERMS if likeliest == ENGLISH else form in FRAMING.get(likeliest, ())
    # "Die" is a word of English, but hardly in a question that looks German.
    return Keyword(form, matches, frames=frames or not _matches(form, likeliest))


def _run_terms(run: str) -> Iterator[str]:
    """Pairs of characters, and the single ones that can be words."""
    yield from _windows(run, 2) if len(run) > 1 else [run]
    if _ALPHABETIC_RUN.match(run):
        yield from _windows(run, 3)
    elif len(run) > 1:
        # A Korean word's endings follow it, so a word of one syllable opens its run.
        yield from run[0] if _SYLLABIC.match(run) else ""
        yield from _IDEOGRAPH.findall(run, 1)


def _windows(run: str, size: int) -> list[str]:
    return [run[at : at + size] for at in range(len(run) - size + 1)]


def _characters(run: str, language: str) -> Iterator[Keyword]:
    """Each character is matched by the pairs that it is in, within the stretch that names a subject."""
    pattern = _UNSPACED_FRAMING.get(language)
    subjects = pattern.split(run) if pattern else [run]
    for subject in subjects:
        yield from _subject(subject)
    # What was cut may have been part of a word after all.
    pairs = (pair for pair in _windows(run, 2) if not any(pair in subject for subject in subjects))
    yield from (Keyword(pair, {pair: 1.0}, weight=0.5, frames=True) for pair in pairs)


def _subject(stretch: str) -> Iterator[Keyword]:
    if len(stretch) == 1:
        yield Keyword(stretch, {stretch: 1.0}, weight=0.5)
        return
    size = 3 if _ALPHABETIC_RUN.match(stretch) and len(stretch) > 2 else 2
    for at, character in enumerate(stretch):
        around = _windows(stretch[max(0, at - size + 1) : at + size], size)
        alone = {character: NEAR_MATCH / 2} if _IDEOGRAPH.match(character) else {}
        weight = 0.5 if _SYLLABIC.match(character) else 0.25
        yield Keyword(character, dict.fromkeys(around, 1.0) | alone, weight)
