"""What each outcome means. Where the evidence is mixed, the agent does not get the credit."""

from dataclasses import dataclass
from datetime import timedelta

from apps.outcomes.models import Resolution, Status

QUIET = timedelta(hours=24)
SATISFIED = (4, 5)
DISSATISFIED = (1, 2)


@dataclass(frozen=True)
class Facts:
    handed_off: bool = False
    """There has been a handoff, whether or not it is still open."""
    answered: bool = False
    """The customer's last question got an answer."""
    praised: bool = False
    """That answer got a thumbs-up, thanks or a good rating."""
    faulted: bool = False
    """That answer got a thumbs-down or a bad rating."""
    ever_faulted: bool = False
    quiet: bool = False


def outcome_for(facts: Facts) -> tuple[Status, str]:
    """The status and, if it is resolved, how that is known."""
    if facts.handed_off:
        return Status.HANDED_OFF, ""
    if facts.answered and facts.praised and not facts.faulted:
        return Status.RESOLVED, Resolution.CONFIRMED
    if not facts.quiet:
        return Status.OPEN, ""
    if facts.answered and not facts.ever_faulted:
        return Status.RESOLVED, Resolution.ASSUMED
    return Status.ABANDONED, ""
