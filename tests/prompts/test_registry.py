import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError, connection

from apps.common.errors import Conflict, InvalidInput, NotFound
from apps.common.tenancy import outside_tenants
from apps.prompts import changes
from apps.prompts.content import Content
from apps.prompts.models import PromptVersion
from apps.prompts.registry import resolve_prompt
from apps.tenants.access import SYSTEM
from apps.tenants.models import AuditEvent, Event

RESOLVER = """
import sys
from tenet.cli.shared import application_in

with application_in("acme"):
    from apps.prompts.registry import resolve_prompt

    for line in sys.stdin:
        print(resolve_prompt(line.strip()).system, flush=True)
"""


def make(*texts, published=()):
    prompt = changes.create_prompt("summary", Content(texts[0]), actor=SYSTEM)
    for text in texts[1:]:
        changes.add_version(prompt, Content(text), actor=SYSTEM)
    for number in published:
        changes.publish(prompt, number, actor=SYSTEM)
    return prompt


def text(**which):
    return resolve_prompt("summary", **which).system


def test_a_version_is_found_by_name_label_or_number(in_acme):
    prompt = make("one", "two", "three")
    with pytest.raises(NotFound, match="no published prompt"):
        text()
    changes.publish(prompt, 1, actor=SYSTEM)
    assert (text(), text(label="published"), text(label="latest"), text(version=2)) == (
        "one",
        "one",
        "three",
        "two",
    )
    for number, expected in ((2, "two"), (3, "three")):
        changes.set_label(prompt, "staging", number, actor=SYSTEM)
        assert text(label="staging") == expected
    changes.retire_version(prompt, 3, actor=SYSTEM)
    assert text(label="latest") == "two"
    for which in (
        {"label": "staging"},
        {"label": "\x00"},
        {"version": 3},
        {"version": 0},
        {"version": 10**40},
    ):
        with pytest.raises(NotFound):
            text(**which)
    with pytest.raises(InvalidInput, match="not both"):
        text(label="latest", version=1)


def test_rollback_retraces_the_publications_and_skips_retired_versions(in_acme):
    prompt = make("one", "two", "three", "four", published=[2, 1, 3, 1, 4, 4])
    changes.retire_version(prompt, 3, actor=SYSTEM)
    for expected in ("one", "two"):
        changes.roll_back(prompt, actor=SYSTEM)
        assert text() == expected
    with pytest.raises(Conflict, match="no earlier"):
        changes.roll_back(prompt, actor=SYSTEM)
    with pytest.raises(Conflict, match="is retired"):
        changes.publish(prompt, 3, actor=SYSTEM)
    with pytest.raises(Conflict, match="is published"):
        changes.retire_version(prompt, 2, actor=SYSTEM)


def test_an_override_applies_to_its_tenant_while_it_is_published(acme, neighbour):
    make("shared", "shared draft", published=[1])
    with acme.enter():
        prompt = make("own")
        assert text() == "shared"
        changes.publish(prompt, 1, actor=SYSTEM)
        assert (text(), resolve_prompt("summary").origin) == ("own", "tenant")
        with pytest.raises(NotFound):
            text(version=2)
        with neighbour.enter():
            assert (text(), resolve_prompt("summary").origin) == ("shared", "platform")
        changes.retire_prompt(prompt, actor=SYSTEM)
        assert text() == text(version=1) == "shared"
        changes.publish(prompt, 1, actor=SYSTEM)
        assert text() == "own"


def test_a_platform_prompt_is_shared_only_once_it_is_published(acme):
    make("draft")
    with acme.enter(), pytest.raises(NotFound):
        text(label="latest")


def test_the_first_call_after_a_publish_or_rollback_uses_it_in_another_process(acme):
    make("shared", published=[1])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with acme.enter(), subprocess.Popen([sys.executable, "-c", RESOLVER], **pipes) as other:

        def seen():
            print("summary", file=other.stdin, flush=True)
            return other.stdout.readline().strip()

        prompt = make("one", "two")
        assert seen() == "shared"
        for number, expected in ((1, "one"), (2, "two")):
            changes.publish(prompt, number, actor=SYSTEM)
            assert seen() == expected
        changes.roll_back(prompt, actor=SYSTEM)
        assert seen() == "one"
        changes.retire_prompt(prompt, actor=SYSTEM)
        assert seen() == "shared"


@pytest.mark.parametrize("of_platform", [False, True])
def test_the_database_keeps_versions_immutable(acme, of_platform):
    with outside_tenants() if of_platform else acme.enter():
        make("one", published=[1])
        for change in ({"system": "other"}, {"number": 2}, {"tools": ["refund"]}, {"schema_text": "{}"}):
            with pytest.raises(IntegrityError, match="immutable"):
                PromptVersion.objects.update(**change)
        with pytest.raises(IntegrityError, match="immutable"):
            PromptVersion.objects.all().delete()
        assert text() == "one"


def test_versions_added_at_once_get_their_own_numbers(in_acme):
    prompt = make("one")

    def add(number):
        try:
            with in_acme.enter():
                return changes.add_version(prompt, Content(f"text {number}"), actor=SYSTEM).number
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(add, range(12))) == list(range(2, 14))


def test_every_change_is_audited_and_raises_an_event(in_acme):
    prompt = make("one", "two", published=[1, 2])
    changes.roll_back(prompt, actor=SYSTEM)
    changes.set_label(prompt, "staging", 2, actor=SYSTEM)
    changes.remove_label(prompt, "staging", actor=SYSTEM)
    changes.describe_prompt(prompt, "Sums up.", actor=SYSTEM)
    changes.retire_version(prompt, 2, actor=SYSTEM)
    changes.retire_prompt(prompt, actor=SYSTEM)
    once = ["rolled_back", "label_set", "label_removed", "described", "version_retired", "retired"]
    expected = [f"prompt.{change}" for change in [*["version_added"] * 2, *["published"] * 2, *once]]
    events = Event.objects.filter(tenant=in_acme.tenant).order_by("id")
    assert [event.name for event in events] == expected
    assert [entry.action for entry in AuditEvent.objects.filter(target="summary").order_by("id")] == expected
    assert events.get(name="prompt.rolled_back").data == {"prompt": "summary", "version": 1, "previous": 2}
