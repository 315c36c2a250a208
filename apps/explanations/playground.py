"""A question that staff put to the agent, to see what a customer would get."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.conversations.inbound import check_question, post_message
from apps.conversations.models import Conversation, Turn
from apps.conversations.trials import TURN_PROMPTS, discard_trials, start_trial
from apps.explanations.explain import visible_turns
from apps.jobs.outbox import JobKind, Queue
from apps.prompts.models import PromptVersion
from apps.sources.values import Utterance
from apps.tenants.access import Actor, Permission, is_allowed

SURFACE = "playground"
KEPT = timedelta(days=30)


@transaction.atomic
def try_question(
    question: str,
    *,
    history: Sequence[Utterance] = (),
    scopes: Iterable[str] = (),
    prompt_versions: Mapping[str, int] | None = None,
    actor: Actor,
) -> Turn:
    check_question(question)
    trial = start_trial(SURFACE, history=history, scopes=scopes, prompt_versions=prompt_versions, actor=actor)
    return post_message(trial, question, actor=actor)


def playground_turns(actor: Actor) -> QuerySet[Turn]:
    return visible_turns(actor).filter(conversation__is_trial=True, conversation__surface=SURFACE)


def versions_to_try(actor: Actor) -> QuerySet[PromptVersion]:
    """The tenant's own wordings of the turn's prompts."""
    if not is_allowed(actor, Permission.MANAGE_TENANT):
        return PromptVersion.objects.none()
    own = PromptVersion.objects.filter(
        prompt__name__in=TURN_PROMPTS, prompt__retired_at=None, retired_at=None
    )
    return own.select_related("prompt").order_by("prompt__name", "-number")


def _prune() -> None:
    """A repeated turn is a copy of a customer's words, which should not outlive its use."""
    discard_trials(Conversation.objects.filter(surface=SURFACE, updated_at__lt=timezone.now() - KEPT))


PRUNE = JobKind("playground.prune", Queue.INDEXING, _prune)
