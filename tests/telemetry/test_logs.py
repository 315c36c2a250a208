import json
import logging.config

import pytest

from apps.common.errors import InvalidInput
from apps.common.telemetry.spans import entrance
from apps.conversations.inbound import ask
from apps.jobs.runner import drain
from apps.tenants.access import SYSTEM
from tenet.logs import logging_settings

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


@pytest.fixture
def crash_log(acme, monkeypatch, capsys):
    """What a worker logs of a turn that crashes. No collector is set."""

    def logged(style, parent=f"00-{TRACE}-00f067aa0ba902b7-01"):
        monkeypatch.setenv("TENET_LOG_FORMAT", style)
        monkeypatch.setattr("apps.conversations.turn.classify", lambda text: 1 / 0)
        monkeypatch.setattr(logging.root, "handlers", [])
        monkeypatch.setattr(logging.getLogger("django.request"), "filters", [])
        logging.config.dictConfig(logging_settings())
        with entrance("request", {}, parent=parent), acme.enter():
            ask("Hello", surface="api", actor=SYSTEM)
        drain("turns")
        return capsys.readouterr().err

    return logged


def test_a_json_line_has_the_tenant_and_the_requests_trace(crash_log):
    line = json.loads(crash_log("json"))
    assert (line["level"], line["logger"], line["tenant"], line["trace_id"]) == (
        "ERROR",
        "apps.jobs.runner",
        "acme",
        TRACE,
    )
    assert "ZeroDivisionError" in line["exception"] and line["time"].endswith("+00:00")


def test_so_has_a_text_line(crash_log):
    assert f"ERROR apps.jobs.runner tenant=acme trace_id={TRACE}: turn.run #" in crash_log("text")


def test_a_request_with_an_unreadable_trace_gets_a_new_one(crash_log):
    assert len(json.loads(crash_log("json", parent="00-nonsense"))["trace_id"]) == 32


@pytest.mark.parametrize("variable", ["TENET_LOG_FORMAT", "TENET_LOG_LEVEL"])
def test_a_wrong_setting_is_named(monkeypatch, variable):
    monkeypatch.setenv(variable, "loud")
    with pytest.raises(InvalidInput, match=f"{variable} must be one of"):
        logging_settings()
