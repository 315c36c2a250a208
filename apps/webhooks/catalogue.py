"""The events that an endpoint can choose."""

from collections.abc import Iterable

from django.utils.translation import gettext_lazy as _

from apps.common.errors import InvalidInput

TEST = "webhook.test"

EVENTS = {
    "outcome.*": _("Every outcome"),
    "outcome.resolved": _("Resolved, whether confirmed or assumed"),
    "outcome.handed_off": _("Ended up with a person"),
    "outcome.abandoned": _("Went quiet with no good answer"),
    "outcome.reopened": _("An outcome was reversed"),
    "outcome.qualified": _("A lead rule qualified the customer"),
    "outcome.disqualified": _("A lead rule disqualified the customer"),
    "handoff.*": _("Every change to a handoff"),
    "handoff.opened": _("A handoff was opened"),
    "handoff.assigned": _("Its assignee changed"),
    "handoff.closed": _("It was closed"),
    "approval.*": _("An action waits for a decision"),
    "run.*": _("An action or a workflow ended"),
    "tool.*": _("A tool changed, and is denied again"),
    "feedback.*": _("All feedback"),
    "feedback.thumb": _("A reply got a thumb"),
    "feedback.rated": _("A conversation was rated"),
    "customer.*": _("A customer was erased"),
    "prompt.*": _("Every change to a prompt"),
    "prompt.published": _("A version was published"),
    "prompt.rolled_back": _("A prompt was rolled back"),
    "budget.*": _("Every budget alert"),
    "budget.warning": _("A budget is 80 percent spent"),
    "budget.exhausted": _("A budget has run out"),
    "test_run.*": _("A test run ended"),
    "source.*": _("A sync did not complete"),
    "search.*": _("Search fell back to keywords"),
    "surface.*": _("A surface stopped sending"),
}


def choices_that_cover(event: str) -> list[str]:
    return [event, f"{event.partition('.')[0]}.*"]


def check_events(events: Iterable[str]) -> list[str]:
    chosen = set(events)
    if unknown := sorted(chosen - EVENTS.keys()):
        raise InvalidInput(f"There is no event {unknown[0][:100]!r}. Choose from: {', '.join(EVENTS)}.")
    if not chosen:
        raise InvalidInput("Choose at least one event.")
    return [name for name in EVENTS if name in chosen]
