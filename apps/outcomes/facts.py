"""Reads from a conversation what its outcome depends on."""

import re

from django.db.models import Q
from django.utils import timezone

from apps.conversations.intent import Intent, classify
from apps.conversations.models import Conversation, Turn
from apps.outcomes.definitions import DISSATISFIED, QUIET, SATISFIED, Facts
from apps.outcomes.models import Outcome

# "No thanks" and "thanks anyway" are polite, and confirm nothing.
_RESIGNED = re.compile(
    r"\b(?:no(?! problem| worries)|nope|nah|anyways?|though|never ?mind|nein|trotzdem|non|igual\w*|нет)\b"
    r"|いいえ|👎",
    re.IGNORECASE,
)


def facts_of(conversation: Conversation, outcome: Outcome) -> Facts:
    if conversation.handoffs.exists():
        return Facts(handed_off=True)
    quiet = timezone.now() - conversation.updated_at >= QUIET
    turns = conversation.turns.exclude(reason__in=Turn.PASSED_OVER)
    # A running turn may prove to be small talk, so it counts only if it has never finished.
    passed_over = Q(result=Turn.Result.SMALLTALK) if quiet else Q(result__in=[Turn.Result.SMALLTALK, ""])
    last = turns.exclude(passed_over).values("result", "reply_id", "created_at", "finished_at").last()
    if last is None or last["result"] != Turn.Result.ANSWERED:
        return Facts(quiet=quiet)
    thumbs = conversation.thumbs.filter(message=last["reply_id"]).values_list("helpful", flat=True)
    thumb = thumbs.first() if outcome.thumbs_up or outcome.thumbs_down else None
    rated_since = outcome.rated_at and outcome.rated_at >= (last["finished_at"] or last["created_at"])
    rating = outcome.rating if rated_since else None
    said_since = turns.filter(result=Turn.Result.SMALLTALK, created_at__gt=last["created_at"])
    thanked = any(map(_is_thanks, said_since.values_list("message__text", flat=True)[:20]))
    return Facts(
        answered=True,
        praised=thumb is True or rating in SATISFIED or thanked,
        faulted=thumb is False or rating in DISSATISFIED,
        ever_faulted=outcome.thumbs_down > 0 or outcome.rating in DISSATISFIED,
        quiet=quiet,
    )


def _is_thanks(text: str) -> bool:
    return classify(text) is Intent.THANKS and not _RESIGNED.search(text)
