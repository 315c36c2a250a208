import pytest

from apps.conversations.inbound import CustomerDetails
from apps.outcomes.feedback import give_thumb
from apps.outcomes.models import LeadRule, Outcome
from apps.tenants.access import VISITOR
from apps.tenants.models import Event, Role
from tests.outcomes.steps import events, exchange, outcome, start


@pytest.fixture
def rules(in_acme):
    for rule in (
        {"name": "Fleet", "pattern": r"\d{2,} bikes", "match": "regex"},
        {"name": "Homework", "pattern": "school project", "lead": "disqualified"},
        {"name": "Rival", "pattern": "@rival.example", "looks_at": "email", "lead": "disqualified"},
        {"name": "Off", "pattern": "hello", "enabled": False},
    ):
        assert in_acme.api.post("/lead-rules", rule).status_code == 201


def lead(conversation):
    return Outcome.objects.values_list("lead", "lead_rule").get(conversation=conversation)


def test_a_rule_qualifies_once_and_the_conversation_can_still_be_resolved(rules):
    conversation = start()
    exchange(conversation, "hello, I want 2 bikes")
    assert lead(conversation) == ("", "")
    exchange(conversation, "Make that ４０ BIKES")
    give_thumb(exchange(conversation, "or 50 bikes"), True, actor=VISITOR)
    assert (lead(conversation), outcome(conversation)) == (("qualified", "Fleet"), "confirmed")
    assert events() == ["qualified", "resolved"]
    assert Event.objects.get(name="outcome.qualified").data["rule"] == "Fleet"


def test_disqualification_wins_and_is_final(rules):
    conversation, rival = start(), start(customer=CustomerDetails(email="Buyer@Rival.example"))
    for text in ("40 bikes", "for a school  project", "50 bikes"):
        exchange(conversation, text)
    exchange(rival, "40 bikes")
    assert [lead(conversation), lead(rival)] == [("disqualified", "Homework"), ("disqualified", "Rival")]
    assert events() == ["qualified", "disqualified", "disqualified"]


def test_a_pattern_that_would_backtrack_for_ever_holds_up_no_message(in_acme):
    in_acme.api.post("/lead-rules", {"name": "Nested", "pattern": "^(a+)+$", "match": "regex"})
    conversation = start()
    exchange(conversation, "a" * 15_000 + "!")
    assert lead(conversation) == ("", "")


def test_a_bad_rule_is_refused_with_its_cause(in_acme, rules):
    for fields, status, cause in [
        ({"pattern": "(?=x)", "match": "regex"}, 422, "look-around"),
        ({"pattern": "x*", "match": "regex"}, 422, "empty string"),
        ({"pattern": " "}, 422, "pattern is empty"),
        ({"lead": "warm"}, 422, "lead"),
        ({"name": "Fleet"}, 409, "already"),
    ]:
        response = in_acme.api.post("/lead-rules", {"name": "New", "pattern": "x"} | fields)
        assert (response.status_code, cause in response.text) == (status, True), fields
    assert LeadRule.objects.count() == 4


def test_rules_are_managed_in_the_console_and_by_rest(in_acme):
    console, base = in_acme.console_as(Role.ADMIN), in_acme.console_path("outcomes/leadrule/")
    fields = {
        "name": "Bulk",
        "pattern": "bulk",
        "looks_at": "message",
        "match": "phrase",
        "lead": "qualified",
    }
    assert console.post(f"{base}do/create/", fields).status_code == 302
    path = f"/lead-rules/{LeadRule.objects.get().id}"
    assert in_acme.api.call("PATCH", path, {"enabled": False}).json().items() >= fields.items()
    assert not LeadRule.objects.get().enabled
    assert in_acme.api.delete(path).status_code == 204 and not LeadRule.objects.exists()
