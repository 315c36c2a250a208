"""An OTLP receiver on loopback, over gRPC or HTTP, built on the protocol's own definitions."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from types import SimpleNamespace

import grpc
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2 as metrics
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2_grpc import (
    add_MetricsServiceServicer_to_server,
)
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import add_TraceServiceServicer_to_server

from tests.loopback import Reply, serving

_REQUESTS = {
    "/v1/traces": traces.ExportTraceServiceRequest,
    "/v1/metrics": metrics.ExportMetricsServiceRequest,
}


@dataclass
class Span:
    name: str
    trace: str
    id: str
    parent: str
    failed: bool
    attributes: dict
    process: str


class Collector:
    def __init__(self):
        self.received, self.environment = [], {}

    @property
    def everything(self):
        return "\n".join(map(str, self.received))

    def spans(self, trace=None):
        found = [
            Span(
                *(span.name, span.trace_id.hex(), span.span_id.hex(), span.parent_span_id.hex()),
                span.status.code == span.status.STATUS_CODE_ERROR,
                _plain(span.attributes),
                _plain(source.resource.attributes)["service.instance.id"],
            )
            for request in self.received
            for source in getattr(request, "resource_spans", ())
            for scope in source.scope_spans
            for span in sorted(scope.spans, key=lambda span: span.start_time_unix_nano)
        ]
        return [span for span in found if trace in (None, span.trace)]

    def span(self, name):
        [found] = [span for span in self.spans() if span.name == name]
        return found

    def ancestry(self, span):
        """Names from the first span that was received down to this one."""
        parent = next((each for each in self.spans(span.trace) if each.id == span.parent), None)
        return [*(self.ancestry(parent) if parent else []), span.name]

    def points(self, name):
        """Each point's labels and value. A histogram's value is its count and sum."""
        return [
            (_plain(point.attributes), _reading(point))
            for request in self.received
            for source in getattr(request, "resource_metrics", ())
            for scope in source.scope_metrics
            for metric in scope.metrics
            if metric.name == name
            for point in getattr(metric, metric.WhichOneof("data")).data_points
        ]


@contextmanager
def collecting(protocol="http/protobuf"):
    collector = Collector()
    with (_over_grpc if protocol == "grpc" else _over_http)(collector.received) as url:
        collector.environment = {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_EXPORTER_OTLP_PROTOCOL": protocol}
        yield collector


@contextmanager
def _over_http(received):
    def take(request):
        received.append(_REQUESTS[request.path].FromString(request.body))
        return Reply(b"", content_type="application/x-protobuf")

    with serving(take) as server:
        yield server.url


@contextmanager
def _over_grpc(received):
    def taking(response):
        return SimpleNamespace(Export=lambda request, context: received.append(request) or response())

    server = grpc.server(ThreadPoolExecutor(2))
    add_TraceServiceServicer_to_server(taking(traces.ExportTraceServiceResponse), server)
    add_MetricsServiceServicer_to_server(taking(metrics.ExportMetricsServiceResponse), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        server.stop(0)


def _plain(attributes):
    return {each.key: _value(each.value) for each in attributes}


def _value(value):
    kind = value.WhichOneof("value")
    return [*map(_value, value.array_value.values)] if kind == "array_value" else getattr(value, kind)


def _reading(point):
    return (point.count, point.sum) if hasattr(point, "count") else getattr(point, point.WhichOneof("value"))
