"""What the verifier found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Evidence:
    source: int
    start: int
    end: int
    quote: str
    """Exactly `sources[source].text[start:end]`."""


@dataclass(frozen=True)
class Claim:
    text: str
    supported: bool
    score: float
    evidence: tuple[Evidence, ...] = ()
    """The words that support the claim or, when it failed, the nearest that were found."""
    reason: str = ""
    """Why it failed."""
    unsure: bool = False
    """It failed only for want of confidence, so a better judge could still pass it."""


@dataclass(frozen=True)
class Report:
    supported: bool
    score: float
    """The product of the claims' scores: an estimate of the chance that all of them hold."""
    claims: tuple[Claim, ...]
    breaches: tuple[str, ...] = ()
    """The principles that a judge found broken."""
