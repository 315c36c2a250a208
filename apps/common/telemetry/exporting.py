"""OTLP export. The SDK is not even loaded unless the standard variables name a collector."""

import atexit
import logging
import os
import threading
import time
from collections.abc import Callable
from importlib import import_module, metadata
from typing import Any

from opentelemetry.metrics import Meter
from opentelemetry.trace import Tracer

from apps.common.errors import InvalidInput
from apps.common.telemetry.names import SCHEMA_URL

_PROTOCOLS = {"http/protobuf": "http", "grpc": "grpc"}
# The SDK would wait for a dead collector for half a minute.
_SECONDS_TO_FLUSH = 1.5

tracer: Tracer | None = None
meter: Meter | None = None
captures_content = False

_shutdowns: list[Callable[[], object]] = []


def start() -> None:
    """Once for each process. The providers are not global, so no library can send spans through them."""
    global tracer, meter, captures_content
    if tracer or meter or _variable("OTEL_SDK_DISABLED") == "true":
        return
    if exporter := _exporter("TRACES", "trace_exporter", "OTLPSpanExporter"):
        tracer = _tracer(exporter)
        capture = _variable("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT")
        captures_content = capture in ("true", "span_only", "span_and_event")
    if exporter := _exporter("METRICS", "metric_exporter", "OTLPMetricExporter"):
        meter = _meter(exporter)


@atexit.register
def stop() -> None:
    """Sends what is left, if the collector takes it promptly."""
    global tracer, meter, captures_content
    tracer, meter, captures_content = None, None, False
    deadline = time.monotonic() + _SECONDS_TO_FLUSH
    flushing = [threading.Thread(target=shutdown, daemon=True) for shutdown in _shutdowns]
    _shutdowns.clear()
    for thread in flushing:
        thread.start()
    for thread in flushing:
        thread.join(max(0, deadline - time.monotonic()))


def _exporter(signal: str, module: str, name: str) -> Any:
    def setting(part: str) -> str:
        return _variable(f"OTEL_EXPORTER_OTLP_{signal}_{part}") or _variable(f"OTEL_EXPORTER_OTLP_{part}")

    if not setting("ENDPOINT") or _variable(f"OTEL_{signal}_EXPORTER") == "none":
        return None
    protocol = setting("PROTOCOL") or "http/protobuf"
    if protocol not in _PROTOCOLS:
        raise InvalidInput(f"OTEL_EXPORTER_OTLP_PROTOCOL must be grpc or http/protobuf, not {protocol!r}.")
    # It warns of every retry. Giving up on a batch is an error, and is still logged.
    logging.getLogger("opentelemetry.exporter").setLevel(logging.ERROR)
    exporters = import_module(f"opentelemetry.exporter.otlp.proto.{_PROTOCOLS[protocol]}.{module}")
    return getattr(exporters, name)()


def _tracer(exporter: Any) -> Tracer:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=_resource(), shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    _shutdowns.append(provider.shutdown)
    return provider.get_tracer("tenet", schema_url=SCHEMA_URL)


def _meter(exporter: Any) -> Meter:
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader

    provider = MeterProvider([PeriodicExportingMetricReader(exporter)], _resource(), shutdown_on_exit=False)
    _shutdowns.append(provider.shutdown)
    return provider.get_meter("tenet", schema_url=SCHEMA_URL)


def _resource() -> Any:
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource

    ours = Resource.create({"service.name": "tenet", "service.version": metadata.version("tenet")})
    return ours.merge(OTELResourceDetector().detect())


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip().lower()
