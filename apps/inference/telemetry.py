"""A request to a model as spans and metrics.

The spans are written once it has ended, because a stream starts on one thread and ends on another.
"""

import time
from collections.abc import Sequence
from typing import Any

from opentelemetry.context import Context
from opentelemetry.trace import SpanKind, set_span_in_context

from apps.budgets.features import Feature
from apps.common.telemetry import exporting, metrics, names
from apps.common.telemetry.spans import Attributes, content, labelled, mark_failed, text_message
from apps.inference.attempts import Attempt
from apps.inference.models import Trace

_OPERATIONS: dict[str, str] = {Feature.EMBEDDINGS: "embeddings", Feature.RERANK: "rerank"}
_PROVIDERS = {"bedrock": "aws.bedrock", "google": "gcp.gemini", "mistral": "mistral_ai"}


def report(
    trace: Trace, made: Sequence[Attempt], *, asked: Attributes, parent: Context, started: float
) -> None:
    if exporting.meter:
        _measure(trace, made)
    if exporting.tracer is None:
        return
    attributes = labelled(_about_request(trace))
    request = exporting.tracer.start_span(
        f"model {trace.feature}", parent, attributes=attributes, start_time=_wall_clock(started)
    )
    for attempt in made:
        about = _about_model(trace, attempt)
        call = exporting.tracer.start_span(
            f"{about[names.OPERATION]} {attempt.target.model}",
            set_span_in_context(request),
            SpanKind.CLIENT,
            labelled({**about, **asked, **_about_reply(trace, attempt)}),
            start_time=_wall_clock(attempt.started),
        )
        if attempt.failure:
            mark_failed(call, attempt.failure)
        call.end(_wall_clock(attempt.started + attempt.ms / 1000))
    if trace.status in (Trace.Status.FAILED, Trace.Status.OVER_BUDGET):
        mark_failed(request, str(trace.status))
    request.end()


def prompt_version(trace: Trace) -> str | None:
    return f"{trace.prompt['name']}@{trace.prompt['version']}" if trace.prompt else None


def _measure(trace: Trace, made: Sequence[Attempt]) -> None:
    if trace.cache:
        metrics.CACHE_LOOKUPS.record(1, {names.FEATURE: str(trace.feature), names.CACHE: trace.cache})
    for attempt in made:
        about = _about_model(trace, attempt)
        metrics.MODEL_DURATION.record(attempt.ms / 1000, about | {names.ERROR_TYPE: attempt.failure})
        for kind, tokens in (("input", attempt.usage.input_tokens), ("output", attempt.usage.output_tokens)):
            if tokens:
                metrics.TOKEN_USAGE.record(tokens, about | {names.TOKEN_TYPE: kind})
        if attempt.usd:
            metrics.COST.record(float(attempt.usd), about)


def _about_request(trace: Trace) -> Attributes:
    return {
        names.FEATURE: str(trace.feature),
        names.TRACE_ID: str(trace.id),
        names.OUTCOME: str(trace.status),
        names.CACHE: trace.cache,
        names.COST: None if trace.usd is None else float(trace.usd),
        names.PROMPT_VERSION: prompt_version(trace),
    }


def _about_model(trace: Trace, attempt: Attempt) -> dict[str, Any]:
    kind = attempt.target.provider.kind if attempt.target.provider else "tenet"
    return {
        names.OPERATION: _OPERATIONS.get(trace.feature, "chat"),
        names.PROVIDER: _PROVIDERS.get(kind, kind),
        names.MODEL: attempt.target.model,
        names.FEATURE: str(trace.feature),
    }


def _about_reply(trace: Trace, attempt: Attempt) -> Attributes:
    """Messages come from the stored trace, in which personal data is already redacted."""
    usage, stop = attempt.usage, str(attempt.stop_reason)
    said = [text_message(message["role"], message["content"]) for message in trace.messages]
    replied = [text_message("assistant", trace.reply, finish_reason=stop)]
    return {
        names.PROMPT_NAME: trace.prompt["name"] if trace.prompt else None,
        names.PROMPT_VERSION: prompt_version(trace),
        names.FINISH_REASONS: [stop] if stop else None,
        names.INPUT_TOKENS: usage.input_tokens,
        names.OUTPUT_TOKENS: usage.output_tokens,
        names.CACHE_READ_TOKENS: usage.cached_tokens or None,
        names.CACHE_CREATION_TOKENS: usage.cache_write_tokens or None,
        names.REASONING_TOKENS: usage.reasoning_tokens or None,
        names.INPUT_MESSAGES: content(lambda: said) if said else None,
        names.OUTPUT_MESSAGES: content(lambda: replied) if stop and not attempt.failure else None,
    }


def _wall_clock(monotonic: float) -> int:
    return time.time_ns() - round((time.monotonic() - monotonic) * 1e9)
