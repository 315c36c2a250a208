"""What Tenet says to any model and hears back. Vendors' shapes stop at the adapters."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, Protocol, runtime_checkable

from apps.common.errors import TenetError
from apps.common.secret import Secret

Role = Literal["system", "user", "assistant", "tool"]
Purpose = Literal["query", "document"]


class Stop(StrEnum):
    """Why the model stopped. Only the first two are a finished reply."""

    STOP = "stop"
    TOOL_CALLS = "tool_calls"
    LENGTH = "length"
    REFUSAL = "refusal"
    CONTENT_FILTER = "content_filter"
    ERROR = "error"
    UNKNOWN = "unknown"

    @property
    def is_clean(self) -> bool:
        return self in (Stop.STOP, Stop.TOOL_CALLS)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    """A proposal. Nothing in this app runs one."""

    id: str
    name: str
    arguments: Mapping[str, Any]
    signature: str = ""
    """What a vendor needs handed back, unchanged, with the call."""


@dataclass(frozen=True)
class Message:
    role: Role
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str = ""
    ends_prefix: bool = False
    """Other calls will start with all that goes up to here, so the provider should cache it."""


@dataclass(frozen=True)
class Request:
    model: str
    messages: tuple[Message, ...]
    max_tokens: int
    seconds: float
    temperature: float | None = None
    schema: Mapping[str, Any] | None = None
    tools: tuple[Tool, ...] = ()
    stop_sequences: tuple[str, ...] = ()


@dataclass(frozen=True)
class Usage:
    """`input_tokens` includes both kinds of cached token, and `output_tokens` includes reasoning."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    estimated: bool = False

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        *counts, estimated = (mine + getattr(other, name) for name, mine in vars(self).items())
        return Usage(*counts, bool(estimated))  # type: ignore[call-arg]


@dataclass(frozen=True)
class Completion:
    text: str
    stop: Stop
    usage: Usage | None
    """None when the vendor reported none."""
    tool_calls: tuple[ToolCall, ...] = ()
    vendor_stop: str = ""


@dataclass(frozen=True)
class Embeddings:
    vectors: Sequence[Sequence[float]]
    usage: Usage | None


@dataclass(frozen=True)
class Connection:
    """All that an adapter may use. It takes no credential or address from the environment or the machine."""

    base_url: str = ""
    credential: Secret | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    trusted: bool = False
    """The operator's own, so it may use the machine's proxy and, on AWS, its role."""


class Failure(StrEnum):
    AUTHENTICATION = "authentication"
    NOT_FOUND = "not_found"
    REJECTED = "rejected"
    RATE_LIMITED = "rate_limited"
    SERVER = "server"
    TIMEOUT = "timeout"
    CONNECTION = "connection"
    BROKEN_REPLY = "broken_reply"

    @property
    def is_passing(self) -> bool:
        """Whether the same call might work a moment later."""
        return self not in (Failure.AUTHENTICATION, Failure.NOT_FOUND, Failure.REJECTED)


class ProviderError(TenetError):
    """The only error that leaves an adapter. Its message says what to fix, and holds no credential."""

    status = 502
    code = "provider-failed"

    def __init__(self, failure: Failure, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.failure, self.retry_after = failure, retry_after


@runtime_checkable
class ChatAdapter(Protocol):
    def complete(self, request: Request) -> Completion: ...

    def stream(self, request: Request) -> Generator[str | Completion, None, None]:
        """Pieces of text, then the whole `Completion`. Closing the generator cancels the call."""


@runtime_checkable
class EmbeddingAdapter(Protocol):
    def embed(self, model: str, texts: Sequence[str], *, purpose: Purpose, seconds: float) -> Embeddings: ...


@runtime_checkable
class RerankAdapter(Protocol):
    def rerank(self, model: str, query: str, texts: Sequence[str], *, seconds: float) -> list[float]:
        """One score for each text, in the order given. Higher is better."""
