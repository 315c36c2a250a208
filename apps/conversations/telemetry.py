"""A turn as a span and a metric."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from apps.common.telemetry import metrics, names
from apps.common.telemetry.spans import Attributes, content, note, span, text_message
from apps.conversations.models import Turn
from apps.inference.metering import counted_for
from apps.inference.telemetry import prompt_version
from apps.policies.redaction import Redactor

_running: ContextVar[UUID | None] = ContextVar("running_turn", default=None)


@contextmanager
def observed(turn: Turn) -> Iterator[None]:
    attributes = {
        names.OPERATION: "invoke_agent",
        names.PROVIDER: "tenet",
        names.AGENT_NAME: "tenet",
        names.CONVERSATION_ID: str(turn.conversation_id),
        names.TURN_ID: str(turn.id),
        names.SURFACE: turn.conversation.surface,
        names.INPUT_MESSAGES: content(lambda: _messages("user", turn.message.text)),
    }
    token = _running.set(turn.id)
    with span("invoke_agent tenet", attributes), counted_for(turn.id) as traces:
        try:
            yield
        finally:
            _running.reset(token)
            costs = [trace.usd for trace in traces]
            note(
                {
                    names.COST: None if None in costs else float(sum(filter(None, costs))),
                    names.PROMPT_VERSION: sorted({*filter(None, map(prompt_version, traces))}) or None,
                }
            )


def about_stage(record: Mapping[str, Any]) -> Attributes:
    verdict = {True: "supported", False: "unsupported", None: None}[record.get("supported")]
    found = {names.INTENT: record.get("intent"), names.VERDICT: verdict}
    return {name: value for name, value in found.items() if isinstance(value, str)}


def report_result(turn: Turn) -> None:
    about = {
        names.SURFACE: turn.conversation.surface,
        names.OUTCOME: str(turn.result),
        names.REASON: str(turn.reason),
    }
    if turn.finished_at and not turn.conversation.is_trial:
        metrics.TURN_DURATION.record_on_commit(
            max(0, (turn.finished_at - turn.created_at).total_seconds()), about
        )
    if _running.get() == turn.id:  # A request that supersedes a turn ends it too, under another span.
        for record in turn.stages:
            note(about_stage(record))
        note(about)
        if reply := turn.reply:
            note(
                {
                    names.OUTPUT_MESSAGES: content(
                        lambda: _messages("assistant", reply.text, finish_reason="stop")
                    )
                }
            )


def _messages(role: str, text: str, **more: str) -> list[dict[str, Any]]:
    return [text_message(role, Redactor().redact(text), **more)]
