"""Collects the questions that went unanswered, and groups them in the background."""

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from pgvector.django import MaxInnerProduct

from apps.common.words import folded_words
from apps.conversations.models import Handoff, Turn
from apps.conversations.questions import question_of
from apps.gaps.likeness import Likeness, likeness_of
from apps.gaps.models import Gap, Unanswered
from apps.gaps.wordings import wordings_of
from apps.jobs.outbox import JobKind, Queue
from apps.sources.indexing import MAX_TITLE_CHARACTERS
from apps.sources.inquiry import inquire

_FOR_WANT_OF_KNOWLEDGE = (Handoff.Reason.NO_ANSWER, Handoff.Reason.UNSUPPORTED)
_CANDIDATES = 3


def note_turn(turn: Turn) -> None:
    if turn.reason in _FOR_WANT_OF_KNOWLEDGE and Unanswered.objects.get_or_create(turn=turn)[1]:
        GROUP.enqueue({"turn_id": str(turn.id)}, ordering_key="gaps")


def _group(turn_id: str) -> None:
    waiting = Unanswered.objects.filter(turn__pk=turn_id, gap=None)
    unanswered = waiting.select_related("turn__conversation", "turn__message").first()
    if unanswered is None:
        return
    asked = question_of(unanswered.turn)
    wording = " ".join(inquire(" ".join(asked.parts), asked.history).in_context.split())[
        :MAX_TITLE_CHARACTERS
    ]
    unanswered.wording, unanswered.folded = wording, " ".join(folded_words(wording))
    likeness, scopes = likeness_of(wording), unanswered.turn.conversation.scopes
    # A fixed gap takes no more: if its subject comes back unanswered, that is news.
    unfixed = Gap.objects.filter(scopes=scopes, measure=likeness.measure).exclude(status=Gap.Status.FIXED)
    found = unfixed.filter(questions__folded=unanswered.folded).first() or _nearest(unfixed, likeness)
    with transaction.atomic():
        if waiting.select_for_update().exists():
            gap = unfixed.select_for_update().filter(id=found.id).first() if found else None
            _join(gap or _new_gap(unanswered, likeness), unanswered, likeness)


def _nearest(gaps: QuerySet[Gap], likeness: Likeness) -> Gap | None:
    measured = gaps.alias(distance=MaxInnerProduct("centre", likeness.vector))
    near = list(measured.filter(distance__lte=-likeness.near_enough).order_by("distance")[:_CANDIDATES])
    return next((gap for gap in near if likeness.agrees_with(gap.question)), None)


def _new_gap(unanswered: Unanswered, likeness: Likeness) -> Gap:
    return Gap.objects.create(
        scopes=unanswered.turn.conversation.scopes,
        measure=likeness.measure,
        centre=likeness.vector,
        last_asked_at=unanswered.turn.created_at,
    )


def _join(gap: Gap, unanswered: Unanswered, likeness: Likeness) -> None:
    turn, members = unanswered.turn, gap.questions.count()
    gap.centre = (np.asarray(gap.centre) * members + likeness.vector) / (members + 1)
    gap.volume += not gap.questions.filter(turn__conversation=turn.conversation_id).exists()
    gap.last_asked_at = max(gap.last_asked_at, turn.created_at)
    unanswered.gap = gap
    unanswered.save()
    gap.question = wordings_of(gap, at_most=1)[0].text
    gap.save()


# The indexing worker does not load the entailer.
GROUP = JobKind("gap.group", Queue.TURNS, _group)
