"""How a turn can end. A reply is a `Verified` value or fixed wording, never a bare string."""

from dataclasses import dataclass

from apps.conversations.answerer import Excerpt
from apps.conversations.models import Handoff
from apps.conversations.wording import Wording
from apps.verification.verifier import Verified


@dataclass(frozen=True)
class SendAnswer:
    verified: Verified
    excerpts: tuple[Excerpt, ...]
    """What the verifier was given as sources, in the same order."""

    def __post_init__(self) -> None:
        if not isinstance(self.verified, Verified):
            raise TypeError("Only what the verifier has passed can be sent.")


@dataclass(frozen=True)
class SendSmalltalk:
    wording: Wording

    def __post_init__(self) -> None:
        if not isinstance(self.wording, Wording):
            raise TypeError("Small talk is fixed wording.")


@dataclass(frozen=True)
class HandOff:
    reason: Handoff.Reason


Decision = SendAnswer | SendSmalltalk | HandOff
