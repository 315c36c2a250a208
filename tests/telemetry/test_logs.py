import json
import logging.config

import pytest

from apps.common.broker import leave_note
from apps.common.errors import InvalidInput
from apps.common.telemetry.spans import entrance
from apps.conversations.inbound import ask
from apps.jobs.runner import drain
from apps.surfaces.telegram.client import bot_at
from apps.tenants.access import SYSTEM
from tenet.logs import logging_settings
from tests.world import eventually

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


@pytest.fixture
def log_everything(monkeypatch, caplog):
    for name in (None, "apps", "tenet"):
        caplog.set_level(logging.getLogger(name).level, name)  # So that it is put back.
    monkeypatch.setenv("TENET_LOG_LEVEL", "debug")
    monkeypatch.setenv("TENET_LOG_FORMAT", "json")
    monkeypatch.setattr(logging.getLogger("django.request"), "filters", [])

    def start():
        monkeypatch.setattr(logging.root, "handlers", [])
        logging.config.dictConfig(logging_settings())

    return start


def test_a_lower_level_gives_more_of_tenets_lines_and_none_of_a_librarys(
    acme, worker, log_everything, capsys
):
    log_everything()
    bot_at("http://127.0.0.1", "123:the-token")
    assert acme.api.post("/search", {"query": "my own words"}).status_code == 200
    logging.getLogger("apps.jobs.runner").debug("A detail")
    logged = capsys.readouterr().err
    assert "A detail" in logged and "the-token" not in logged and "my own words" not in logged


def test_a_task_that_crashes_is_logged_without_its_arguments(
    acme, worker, log_everything, capsys, monkeypatch
):
    log_everything()
    monkeypatch.setattr("apps.jobs.calls.leave_note", lambda *note, **how: (leave_note(*note, **how), 1 / 0))
    acme.api.post("/search", {"query": "my own words"})
    logged = []
    eventually(lambda: logged.append(capsys.readouterr().err) or "ZeroDivisionError" in logged[-1])
    assert "my own words" not in "".join(logged)
