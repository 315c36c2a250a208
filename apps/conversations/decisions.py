"""How a turn can end. A reply is a `Verified` value or fixed wording, never a bare string."""

from collections.abc import Callable
from dataclasses import dataclass

from apps.conversations.answerer import Excerpt
from apps.conversations.models import Handoff
from apps.conversations.wording import Wording
from apps.sources.ranking import searchable_text
from apps.sources.values import Passage
from apps.verification.verifier import Verified


@dataclass(frozen=True)
class SendAnswer:
    verified: Verified
    excerpts: tuple[Excerpt, ...]
    """What the verifier was given as sources, in the same order."""
    redact: Callable[[str], str] = str

    def __post_init__(self) -> None:
        if not isinstance(self.verified, Verified):
            raise TypeError("Only what the verifier has passed can be sent.")


@dataclass(frozen=True)
class AskToClarify:
    """Fixed wording, with choices that are names in the sources."""

    options: tuple[tuple[Passage, str], ...]
    redact: Callable[[str], str] = str

    def __post_init__(self) -> None:
        for passage, name in self.options:
            whole = passage.before + passage.piece.text + passage.after
            if name not in whole and name not in searchable_text(passage.title, passage.piece):
                raise TypeError("An option must be a source's own words.")


@dataclass(frozen=True)
class SendSmalltalk:
    wording: Wording

    def __post_init__(self) -> None:
        if not isinstance(self.wording, Wording):
            raise TypeError("Small talk is fixed wording.")


@dataclass(frozen=True)
class HandOff:
    reason: Handoff.Reason


@dataclass(frozen=True)
class Block:
    """A rule stopped the message or its reply."""


Decision = SendAnswer | AskToClarify | SendSmalltalk | HandOff | Block
