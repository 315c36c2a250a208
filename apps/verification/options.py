"""Checks the choices of a clarifying question. What is sent is the sources' words, never the model's."""

from collections.abc import Sequence

import regex

from apps.verification.values import Source

MAX_OPTIONS = 4
MAX_WORDS = 6

_NAME = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N} '’&+-]{0,59}")
# A phrase with one of these says something, where an option should only name something.
_ASSERTING = regex.compile(
    r"(?i)\b(?:is|are|was|were|be|has|have|had|can|cannot|could|may|might|must|shall|should|will|would"
    r"|do|does|did|gets?|costs?|takes?|includes?|covers?|you|we|they|it|not|no|never|always|free|within)\b"
)
_FIGURE = regex.compile(r"(?<![\p{L}-])\p{N}")


def named_options(options: Sequence[str], sources: Sequence[Source]) -> list[tuple[int, str]] | None:
    """Each option as a source spells it, with that source's index. None if any is not a name in them."""
    found = [_find(" ".join(option.split()), sources) for option in dict.fromkeys(options)]
    named = [option for option in found if option]
    return named if len(named) == len(found) <= MAX_OPTIONS and len(named) != 1 else None


def _find(option: str, sources: Sequence[Source]) -> tuple[int, str] | None:
    words = option.split()
    if not _NAME.fullmatch(option) or len(words) > MAX_WORDS or _ASSERTING.search(option):
        return None
    # "Model 3" names a thing. "30 days" and "returns in 30 days" state a fact.
    if _FIGURE.search(" ".join(words[:-1])) or not regex.search(r"\p{L}", option):
        return None
    whole_words = regex.compile(rf"(?<!\w){regex.escape(option)}(?!\w)", regex.IGNORECASE)
    for index, source in enumerate(sources):
        if match := whole_words.search(source.context) or whole_words.search(source.text):
            return index, match[0]
    return None
