"""What a judge may change. It can fail any claim, and pass only one that the local checks were unsure of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from apps.verification.report import Claim, Report


@dataclass(frozen=True)
class Ruling:
    objections: Sequence[str]
    """One for each claim, in order. It is empty for a claim that the judge upholds."""
    breaches: Sequence[str] = ()
    """The principles that the answer as a whole breaks."""


Judge = Callable[[Sequence[Claim]], Ruling]


def needs_judge(report: Report) -> bool:
    """A claim that has certainly failed settles the matter, and saves the judge's calls."""
    undecided = [claim.unsure for claim in report.claims if not claim.supported]
    return report.supported or (bool(undecided) and all(undecided))


def apply_ruling(report: Report, ruling: Ruling) -> Report:
    claims = tuple(
        replace(
            claim,
            supported=not objection and (claim.supported or claim.unsure),
            reason=objection,
            unsure=False,
        )
        for claim, objection in zip(report.claims, ruling.objections, strict=True)
    )
    supported = all(claim.supported for claim in claims) and not ruling.breaches
    return replace(report, supported=supported, claims=claims, breaches=tuple(ruling.breaches))
