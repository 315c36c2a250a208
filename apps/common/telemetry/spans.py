"""Spans. With no collector they record nothing, but work still has a trace id for its log lines."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from random import getrandbits
from typing import Any

from opentelemetry import context, trace
from opentelemetry.trace import INVALID_SPAN, NonRecordingSpan, Span, SpanContext, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from apps.common.errors import TenetError
from apps.common.telemetry import exporting, names
from apps.common.tenancy import tenant_or_none

Attributes = Mapping[str, Any]

_W3C = TraceContextTextMapPropagator()


@contextmanager
def entrance(
    name: str, attributes: Attributes, *, parent: str = "", kind: SpanKind = SpanKind.SERVER
) -> Iterator[Span]:
    """Where work enters a process. `parent` is the `traceparent` of whatever asked for it."""
    asker = _W3C.extract({"traceparent": parent}, context.Context())
    if exporting.tracer is None and not trace.get_current_span(asker).get_span_context().is_valid:
        unrecorded = NonRecordingSpan(SpanContext(getrandbits(128), getrandbits(64), is_remote=False))
        asker = trace.set_span_in_context(unrecorded, asker)
    token = context.attach(asker)
    try:
        with span(name, attributes, kind=kind) as entered:
            yield entered
    finally:
        context.detach(token)


@contextmanager
def span(
    name: str, attributes: Attributes | None = None, *, kind: SpanKind = SpanKind.INTERNAL
) -> Iterator[Span]:
    if exporting.tracer is None:
        yield INVALID_SPAN
        return
    started = exporting.tracer.start_span(name, kind=kind, attributes=labelled(attributes or {}))
    # An exception's message can quote a customer, so only its type is kept.
    with trace.use_span(started, end_on_exit=True, record_exception=False, set_status_on_exception=False):
        try:
            yield started
        except Exception as error:
            is_refusal = kind is SpanKind.SERVER and isinstance(error, TenetError) and error.status < 500
            if not (is_refusal or isinstance(error, Interruption)):
                mark_failed(started, error_type(error))
            raise


class Interruption(Exception):
    """Ends a piece of work that has not failed."""


def mark_failed(failed: Span, cause: str) -> None:
    failed.set_status(StatusCode.ERROR)
    failed.set_attribute(names.ERROR_TYPE, cause)


def error_type(error: BaseException) -> str:
    return error.code if isinstance(error, TenetError) else type(error).__name__


def note(attributes: Attributes) -> None:
    """Adds to the span that is open."""
    if (current := trace.get_current_span()).is_recording():
        current.set_attributes(labelled(attributes))


def content(value: Callable[[], Any]) -> str | None:
    """An attribute that holds what people wrote. It has a value only if the operator asked for that."""
    if not exporting.captures_content:
        return None
    found = value()
    return found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)


def text_message(role: str, text: str, **more: str) -> dict[str, Any]:
    return {"role": role, "parts": [{"type": "text", "content": text}], **more}


def labelled(attributes: Attributes) -> dict[str, Any]:
    """With the tenant, and without what is empty."""
    tenant = tenant_or_none()
    given = {names.TENANT: tenant and tenant.slug, **attributes}
    return {name: value for name, value in given.items() if value is not None and value != ""}


def traceparent() -> str:
    """What another process needs to continue this trace."""
    carrier: dict[str, str] = {}
    _W3C.inject(carrier)
    return carrier.get("traceparent", "")
