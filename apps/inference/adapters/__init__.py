"""One adapter for each kind of provider. A vendor's SDK is imported only when its kind is first used."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from apps.common.errors import InvalidInput, Unavailable
from apps.inference.contract import Connection


@dataclass(frozen=True)
class Option:
    accepts: Callable[[Any], bool]
    expected: str


@dataclass(frozen=True)
class Kind:
    label: str
    abilities: frozenset[str]
    needs_credential: bool
    needs_base_url: bool
    price_provider: str | None
    """The vendor's id in genai-prices."""
    options: Mapping[str, Option] = field(default_factory=dict)
    extra: str = ""
    """The extra that installs its SDK, unless every installation has it."""


_REGION = Option(
    lambda value: (
        isinstance(value, str) and bool(re.fullmatch(r"[a-z]{2,4}(-[a-z]{2,12}){1,2}-[1-9]", value))
    ),
    "an AWS region, such as eu-west-1",
)
_CONTEXT_TOKENS = Option(
    lambda value: type(value) is int and 256 <= value <= 10_000_000, "a whole number from 256 to 10,000,000"
)
_CHAT, _EMBED, _RERANK = frozenset({"chat"}), frozenset({"embed"}), frozenset({"rerank"})

KINDS: dict[str, Kind] = {
    "anthropic": Kind("Anthropic", _CHAT, True, False, "anthropic"),
    "openai": Kind("OpenAI", _CHAT | _EMBED, True, False, "openai"),
    "openai-compatible": Kind("OpenAI-compatible server", _CHAT | _EMBED, False, True, None),
    # The operator's own may use the machine's role. The adapter refuses any other without a credential.
    "bedrock": Kind("Amazon Bedrock", _CHAT | _EMBED, False, False, "aws", {"region": _REGION}),
    "google": Kind("Google Gemini", _CHAT, True, False, "google", extra="google"),
    "mistral": Kind("Mistral", _CHAT, True, False, "mistral", extra="mistral"),
    "ollama": Kind("Ollama", _CHAT | _EMBED, False, True, None, {"context_tokens": _CONTEXT_TOKENS}),
    "voyage": Kind("Voyage AI", _EMBED, True, False, "voyageai", extra="voyage"),
    "cohere": Kind("Cohere", _RERANK, True, False, "cohere", extra="cohere"),
}


def adapter_for(kind: str, connection: Connection) -> Any:
    """A `ChatAdapter`, `EmbeddingAdapter` or `RerankAdapter`, as the kind's abilities say. Cheap to call."""
    found = _kind(kind)
    check_options(kind, connection.options)
    if found.needs_base_url and not connection.base_url:
        raise InvalidInput(f"A provider of kind {kind} needs a base URL.")
    try:
        module = import_module(f"{__name__}.{kind.replace('-', '_')}")
    except ImportError as error:
        if not found.extra:
            raise
        raise Unavailable(
            f"The SDK for {found.label} is not installed. "
            f"The operator adds it with `./run install {found.extra}`, and restarts Tenet."
        ) from error
    return module.ADAPTER(connection)


def check_options(kind: str, options: Mapping[str, Any]) -> dict[str, Any]:
    known = _kind(kind).options
    if not isinstance(options, Mapping):
        raise InvalidInput("The options must be an object of names and values.")
    for name, value in options.items():
        if name not in known:
            offered = f"It has: {', '.join(known)}." if known else "It has no options."
            raise InvalidInput(f"A provider of kind {kind} has no option {name!r:.60}. {offered}")
        if not known[name].accepts(value):
            raise InvalidInput(f"The option {name} must be {known[name].expected}.")
    return dict(options)


def _kind(name: str) -> Kind:
    if name not in KINDS:
        raise InvalidInput(f"There is no provider kind {name!r:.60}. Choose from: {', '.join(KINDS)}.")
    return KINDS[name]
