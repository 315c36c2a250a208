"""What the gateway takes and gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any
from uuid import UUID

from apps.budgets.features import Feature
from apps.common.errors import InvalidInput
from apps.inference.contract import Message, Stop, Tool, ToolCall, Usage
from apps.inference.models import Route
from apps.prompts.registry import ResolvedPrompt

DEFAULT_MAX_TOKENS = 1024


class Verbatim(Message):
    """The tenant's own words, such as sources. Every other message is redacted."""


@dataclass(frozen=True)
class Call:
    feature: Feature
    messages: tuple[Message, ...]
    prompt: ResolvedPrompt | None = None
    inputs: tuple[str, ...] = ()
    """The values of the prompt's variables."""
    schema: Mapping[str, Any] | None = None
    tools: tuple[Tool, ...] = ()
    max_tokens: int = DEFAULT_MAX_TOKENS
    temperature: float | None = None
    stop_sequences: tuple[str, ...] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)
    route: Route | None = None
    """In place of the prompt's or the feature's."""
    stronger: bool = False
    seconds: float | None = None
    applies_rules: bool = True
    """A turn applies the tenant's rules itself, and they are not meant for the tenant's own documents."""


@dataclass(frozen=True)
class Result:
    text: str
    stop: Stop
    tool_calls: tuple[ToolCall, ...]
    output: Any
    """The text parsed, when there was a schema."""
    model: str
    usage: Usage
    usd: Decimal | None
    cache: str
    degraded: bool
    trace_id: UUID


class Blocked(InvalidInput):
    code = "blocked"
