"""Reshapes a conversation for vendors that are particular about one."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from apps.inference.contract import Message

OPENING = Message("user", "(The conversation begins.)")


def split_system(messages: Sequence[Message]) -> tuple[str, list[Message]]:
    system = "\n\n".join(each.content for each in messages if each.role == "system" and each.content.strip())
    return system, [each for each in messages if each.role != "system"]


def alternating(messages: Sequence[Message]) -> tuple[str, list[tuple[str, list[Message]]]]:
    """The system text, and turns that start with the user's, alternate and are never blank."""
    system, rest = split_system(messages)
    said = [each for each in rest if each.content.strip() or each.tool_calls or each.role == "tool"]
    if not said or said[0].role == "assistant":
        said.insert(0, OPENING)
    turns = groupby(said, lambda each: "assistant" if each.role == "assistant" else "user")
    return system, [(role, list(turn)) for role, turn in turns]


def with_call_ids(messages: Sequence[Message], pattern: str) -> tuple[Message, ...]:
    """After a fallback, the ids of earlier tool calls may be another vendor's."""

    def fitted(call_id: str) -> str:
        fits = not call_id or re.fullmatch(pattern, call_id)
        return call_id if fits else hashlib.sha256(call_id.encode()).hexdigest()[:9]

    return tuple(
        replace(
            message,
            tool_call_id=fitted(message.tool_call_id),
            tool_calls=tuple(replace(call, id=fitted(call.id)) for call in message.tool_calls),
        )
        for message in messages
    )


def tool_names(messages: Sequence[Message]) -> dict[str, str]:
    """By call id, for vendors that match a result to its call by the tool's name."""
    return {call.id: call.name for message in messages for call in message.tool_calls}
