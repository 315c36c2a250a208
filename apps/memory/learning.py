"""Learns from a conversation in the background, after its turns."""

import logging
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from apps.budgets.features import Feature
from apps.common.database.connections import release_connection
from apps.common.errors import TenetError
from apps.conversations.models import Conversation, Message, Turn
from apps.conversations.recall import RECENT_MESSAGES, has_memory
from apps.inference.local import embedder
from apps.inference.routes import route_for
from apps.inference.traces import traced_for
from apps.jobs.outbox import JobKind, Postponed, Queue
from apps.memory import prompts
from apps.memory.extracting import extract_lessons
from apps.memory.keeping import keep
from apps.memory.models import Bookmark, Memory, lock_memory_of, usable_in
from apps.memory.reading import Unread, bookmark_of, unread_in
from apps.memory.summarising import write_lessons
from apps.memory.values import Lessons, Said
from apps.policies.policy import Policy, current_policy

logger = logging.getLogger(__name__)

PAUSE = timedelta(minutes=2)


def note_turn(turn: Turn) -> None:
    if turn.reason not in Turn.PASSED_OVER and has_memory(turn.conversation):
        LEARN.enqueue({"turn_id": str(turn.id)})


def _learn(turn_id: str) -> None:
    turn = Turn.objects.select_related("conversation__customer").defer("stages").filter(id=turn_id).first()
    if turn is None or not has_memory(turn.conversation):
        return
    conversation, policy = turn.conversation, current_policy()
    later = conversation.turns.filter(created_at__gt=turn.created_at)
    if later.exclude(result="").exclude(reason__in=Turn.PASSED_OVER).exists():
        return  # That turn's job reads this one too.
    unread = unread_in(conversation, policy)
    if not (policy.memory and any(each.role == Message.Role.USER for each in unread.said)):
        with transaction.atomic():
            _move_bookmark(conversation, unread)
        return
    known = list(usable_in(conversation))
    summary = next((each for each in known if each.is_summary_of(conversation)), None)
    so_far = summary.text if summary else ""
    if route_for(Feature.MEMORY, prompts.MEMORY.name):
        _wait_for_pause(conversation, unread)
        with traced_for(conversation.id):
            lessons = _from_model(so_far, unread.said, known, policy)
    else:
        lessons = extract_lessons(so_far, unread.said)
    release_connection()
    vectors = embedder().embed_passages([lessons.summary, *(fact.text for fact in lessons.facts)])
    with transaction.atomic():
        _move_bookmark(conversation, unread)
        if summary and not Memory.objects.filter(id=summary.id).exists():
            raise Postponed(0)  # Staff have just deleted it, and the new one holds its words.
        keep(lessons, vectors, conversation, since=summary.learnt_at if summary else unread.said[0].at)


def _wait_for_pause(conversation: Conversation, unread: Unread) -> None:
    """One call does for several turns, so long as none has slipped out of the recent messages."""
    left = conversation.updated_at + PAUSE - timezone.now()
    if left > timedelta(0) and unread.through - unread.after < RECENT_MESSAGES:
        raise Postponed(left.total_seconds())


def _from_model(summary: str, said: Sequence[Said], known: Sequence[Memory], policy: Policy) -> Lessons:
    try:
        return write_lessons(summary, said, [each for each in known if each.kind == Memory.Kind.FACT], policy)
    except TenetError as error:
        logger.warning("Remembering without a model: %s", error)
        return extract_lessons(summary, said)


def _move_bookmark(conversation: Conversation, unread: Unread) -> None:
    lock_memory_of(conversation.customer_id)
    is_gone = not Conversation.objects.filter(id=conversation.id).exists()
    if is_gone or bookmark_of(conversation) != unread.after:
        raise Postponed(0)  # Another job, or a deletion, came first. Start again from there.
    Bookmark.objects.update_or_create(conversation=conversation, defaults={"position": unread.through})


LEARN = JobKind("memory.learn", Queue.INDEXING, _learn)
