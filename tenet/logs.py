"""Log lines, as text or JSON. Each names the tenant and the trace that it was written in."""

import logging
import os
from typing import Any

from opentelemetry.trace import format_span_id, format_trace_id, get_current_span

from apps.common.errors import InvalidInput
from apps.common.outage import is_outage
from apps.common.tenancy import tenant_or_none

_FORMATS: dict[str, dict[str, Any]] = {
    "text": {"()": "tenet.logs.TextFormatter"},
    "json": {
        "()": "pythonjsonlogger.json.JsonFormatter",
        "fmt": ["levelname", "name", "message"],
        "rename_fields": {"levelname": "level", "name": "logger", "exc_info": "exception"},
        "timestamp": "time",
    },
}
# What Django and Celery attach to a record: a request's address and a task's arguments.
_PRIVATE = ("request", "data")


def logging_settings() -> dict[str, Any]:
    level = _choice("TENET_LOG_LEVEL", "warning", ["debug", "info", "warning", "error", "critical"])
    # Below WARNING, libraries log tokens, queries and whole messages.
    is_verbose = level in ("debug", "info")
    own = {"level": level.upper() if is_verbose else "NOTSET"}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"chosen": dict(_FORMATS[_choice("TENET_LOG_FORMAT", "text", list(_FORMATS))])},
        "handlers": {
            "stderr": {"class": "logging.StreamHandler", "formatter": "chosen", "filters": [_add_context]}
        },
        "root": {"handlers": ["stderr"], "level": "WARNING" if is_verbose else level.upper()},
        "loggers": {
            "apps": dict(own),
            "tenet": dict(own),
            "django": {"handlers": []},
            "django.request": {"level": "ERROR", "filters": [_is_crash, _shorten_outage]},
        },
    }


class TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        context = [f" {name}={vars(record)[name]}" for name in ("tenant", "trace_id") if name in vars(record)]
        return (
            f"{self.formatTime(record)} {record.levelname} {record.name}{''.join(context)}: {record.message}"
        )


def _add_context(record: logging.LogRecord) -> bool:
    for name in _PRIVATE:
        vars(record).pop(name, None)
    if tenant := tenant_or_none():
        # A migration's stand-in for a tenant has only a schema.
        record.tenant = getattr(tenant, "slug", tenant.schema_name)
    if (span := get_current_span().get_span_context()).is_valid:
        record.trace_id, record.span_id = format_trace_id(span.trace_id), format_span_id(span.span_id)
    return True


def _is_crash(record: logging.LogRecord) -> bool:
    """Django logs every error status, such as /readyz while starting."""
    return bool(record.exc_info)


def _shorten_outage(record: logging.LogRecord) -> bool:
    """Every request meets it, and its traceback tells nothing."""
    if record.exc_info and is_outage(error := record.exc_info[1]):
        record.msg, record.args, record.exc_info = "The database cannot be reached: %s", (error,), None
    return True


def _choice(variable: str, default: str, choices: list[str]) -> str:
    value = os.environ.get(variable, "").strip().lower() or default
    if value not in choices:
        raise InvalidInput(f"{variable} must be one of {', '.join(choices)}, not {value!r}.")
    return value
