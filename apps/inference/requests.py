"""Builds a `Call` from what a tenant's software asks for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from apps.budgets.features import Feature
from apps.common.errors import InvalidInput, TooLarge
from apps.inference.calls import Call
from apps.inference.contract import Message, Tool
from apps.prompts.registry import ResolvedPrompt
from apps.prompts.schemas import check_schema

MAX_CHARACTERS = 1_000_000
_TOOL_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def chat_call(
    messages: Sequence[Message],
    *,
    prompt: ResolvedPrompt | None = None,
    variables: Mapping[str, object] | None = None,
    schema: Mapping[str, Any] | None = None,
    tools: Sequence[Tool] = (),
    **options: Any,
) -> Call:
    """With a prompt, `messages` are the history between its system text and its template."""
    if schema is not None:
        check_schema(schema)
    for tool in tools:
        if not _TOOL_NAME.fullmatch(tool.name):
            raise InvalidInput("A tool's name has up to 64 letters, digits, dots, hyphens and underscores.")
        check_schema(tool.parameters)
    call = Call(Feature.CHAT, tuple(messages), schema=schema, tools=tuple(tools), **options)
    if prompt:
        call = _with_prompt(call, prompt, variables or {})
    elif variables:
        raise InvalidInput("Variables need a prompt to go into.")
    if not any(
        message.role != "system" and (message.content.strip() or message.tool_calls)
        for message in call.messages
    ):
        raise InvalidInput("There is nothing to reply to. Give messages, or a prompt that has a template.")
    if (size := sum(len(message.content) for message in call.messages)) > MAX_CHARACTERS:
        raise TooLarge(f"The messages have {size:,} characters; the limit is {MAX_CHARACTERS:,}.")
    return call


def _with_prompt(call: Call, prompt: ResolvedPrompt, variables: Mapping[str, object]) -> Call:
    if unlisted := [tool.name for tool in call.tools if tool.name not in prompt.tools]:
        raise InvalidInput(
            f"The tool {unlisted[0]!r} is not on the allow-list of the prompt {prompt.name!r}."
        )
    if call.schema is not None and prompt.output_schema is not None:
        raise InvalidInput(f"The prompt {prompt.name!r} has its own output schema.")
    rendered = prompt.render(variables)
    before = [Message("system", rendered.system)] if rendered.system else []
    after = [Message("user", rendered.user)] if rendered.user else []
    schema = call.schema if prompt.output_schema is None else prompt.output_schema
    inputs = tuple(str(value) for value in variables.values())
    return replace(
        call, messages=(*before, *call.messages, *after), prompt=prompt, schema=schema, inputs=inputs
    )
