from datetime import timedelta

from django.db.models.functions import Now
from django.utils import timezone

from apps.conversations.handoffs import close_handoff, propose_answer, reply_as_staff
from apps.conversations.models import Conversation, Customer, Handoff
from apps.inference import archives, traces
from apps.inference.models import Trace
from apps.jobs.models import Job
from apps.memory.models import Memory
from apps.memory.recalling import bearing_on
from apps.operations.models import Erasure
from apps.operations.retention import sweeping
from apps.operations.retention.setting import set_retention
from apps.outcomes.models import Outcome
from apps.policies import periods
from apps.tenants.access import SYSTEM
from apps.tenants.events import raise_event
from apps.tenants.models import AuditEvent, Event, Role
from apps.tools.models import Run
from apps.webhooks.models import Delivery
from tests.customer_data.steps import a_night_passes, age, archive_traces, places_with
from tests.desk.steps import hand_off, say
from tests.evals.testing import made
from tests.memory.steps import mention, visit
from tests.operations.files import apply, export, faults_of
from tests.tools.steps import asking, define, start


def keep(**days):
    set_retention(days, actor=SYSTEM)


def trace_of(days, **fields):
    return Trace.objects.create(feature="chat", created_at=timezone.now() - timedelta(days=days), **fields)


def archived_replies():
    with archives.archives_held():
        return sorted(row["reply"] for archive in archives.list_archives() for row in archive.rows())


def test_by_default_nothing_goes_that_was_kept_before_there_were_periods(in_acme):
    reply_as_staff(mention("Is it raining?"), "No.", actor=SYSTEM)
    close_handoff(Handoff.objects.get(), actor=SYSTEM)
    raise_event("test.happened", "Long ago.")
    trace_of(9000, reply="old")
    age(Conversation.objects, 9000, "created_at", "updated_at")
    for rows in (Event.objects, AuditEvent.objects):
        age(rows, 9000, "created_at")
    before = [kind.objects.count() for kind in (Conversation, Event, AuditEvent)]
    a_night_passes()
    assert [kind.objects.count() for kind in (Conversation, Event, AuditEvent)] == before and all(before)
    assert archived_replies() == ["old"]
    assert in_acme.api.get("/retention").json()["in_effect"] == {
        **dict.fromkeys(["conversation_days", "archive_days", "event_days", "audit_days"]),
        **{"memory_days": 180, "trace_days": 30, "run_days": 90, "delivery_days": 30},
    }


def test_old_conversations_go_in_batches_with_their_traces_and_their_figures_stay(
    routed, neighbour, monkeypatch
):
    monkeypatch.setattr(sweeping, "CONVERSATIONS_AT_ONCE", 2)
    monkeypatch.setattr(traces, "TRACES_PER_ARCHIVE", 1)
    for external_id in ("7", "8", ""):
        turn = say(visit(external_id), "Do you sell quorzak kayaks?")
        propose_answer(reply_as_staff(turn.conversation, "No quorzak.", actor=SYSTEM), actor=SYSTEM)
        close_handoff(turn.handoff, actor=SYSTEM)
    waiting = hand_off().conversation
    a_night_passes()
    age(Conversation.objects, 41, "created_at", "updated_at")
    for rows in (Trace.objects, Handoff.objects):
        age(rows, 41, "created_at")
    Outcome.objects.update(day=timezone.localdate() - timedelta(days=41))
    archive_traces()
    recent = mention("Is it raining?", learn=False)
    with neighbour.enter():
        theirs = mention("Is it snowing?")
        age(Conversation.objects, 41, "created_at", "updated_at")
    dashboard = f"/dashboard?since={timezone.localdate() - timedelta(days=60)}"
    before = routed.api.get(dashboard).json()
    assert {"file", "memory_memory", "gaps_gap"} < places_with(routed.tenant, "quorzak")

    keep(conversation_days=40)
    assert (
        "3 conversations will be" in routed.console_as(Role.ADMIN).get(routed.console_path("retention/")).text
    )
    a_night_passes()

    assert set(Conversation.objects.all()) == {waiting, recent} and Customer.objects.count() == 2
    # A cached reply lasts a day, and these were made just now.
    assert places_with(routed.tenant, "quorzak") == {"inference_cachedreply"}
    after = routed.api.get(dashboard).json()
    assert (after["days"][:-1], after["handoff_reasons"]) == (before["days"][:-1], before["handoff_reasons"])
    assert before["total"]["handed_off"] == 4
    assert routed.api_as(Role.VIEWER).get(dashboard).json()["total"]["handed_off"] == 4
    assert not Erasure.objects.exists()
    with neighbour.enter():
        assert Conversation.objects.get() == theirs


def test_the_figures_of_a_deleted_conversation_still_obey_scopes(in_acme):
    close_handoff(hand_off(scopes=["trade"]), actor=SYSTEM)
    age(Conversation.objects, 2, "updated_at")
    keep(conversation_days=1)
    a_night_passes()
    for scopes, count in (([], 0), (["trade"], 1)):
        figures = in_acme.api_as(Role.VIEWER, scopes).get("/dashboard").json()
        assert (figures["total"]["conversations"], sum(figures["handoff_reasons"].values())) == (count, count)
    assert not Conversation.objects.exists()


def test_traces_are_archived_and_deleted_by_the_tenants_periods(in_acme, monkeypatch):
    monkeypatch.setattr(traces, "TRACES_PER_ARCHIVE", 2)
    monkeypatch.setattr(archives, "FILES_AT_ONCE", 1)
    for days in (95, 90, 80, 20, 10, 3):
        trace_of(days, reply=str(days))
    keep(trace_days=5)
    a_night_passes()
    assert (archived_replies(), Trace.objects.get().reply) == (["10", "20", "80", "90", "95"], "3")
    keep(archive_days=50)
    a_night_passes()
    assert archived_replies() == ["10", "20"]
    keep(archive_days=1)
    a_night_passes()
    assert archived_replies() == [] and not Trace.objects.exists()


def test_each_other_period_is_the_tenants_own(in_acme, neighbour, monkeypatch):
    monkeypatch.setattr(periods, "ROWS_AT_ONCE", 1)
    mention("I own a Wren.")
    define(in_acme, asking())
    made(in_acme.api.post("/webhooks", {"url": "https://example.com/", "events": ["run.*"]}))
    in_acme.api.post(f"/runs/{start(in_acme.api)['id']}/cancel")
    Job.objects.all().delete()  # Nothing is to be sent.
    undecided = start(in_acme.api)["id"]
    Job.objects.all().delete()
    with neighbour.enter():
        raise_event("test.happened", "Next door.")
    neighbour.api.get("/retention")
    age(Memory.objects, 3, "learnt_at")
    age(Run.objects, 3, "finished_at")
    for rows, days in ((Delivery.objects, 3), (Event.objects, 3), (AuditEvent.objects, 31)):
        age(rows, days, "created_at")
    a_night_passes()
    assert Memory.objects.count() == Run.objects.count() == 2 and Delivery.objects.exists()

    keep(memory_days=4)
    memory = in_acme.api.get(f"/customers/{Customer.objects.get().id}/memories").json()["items"][0]
    assert memory["expires_at"].startswith(str(timezone.localdate() + timedelta(days=1)))
    keep(memory_days=2, run_days=2, delivery_days=2, event_days=2, audit_days=30)
    assert bearing_on(visit(), "Which?") == []  # At once.
    a_night_passes()
    assert not (Memory.objects.exists() or Delivery.objects.exists())
    assert (
        str(Run.objects.get().id) == undecided
        and Event.objects.exclude(tenant=None).get().tenant == neighbour.tenant
    )
    assert {each.action for each in AuditEvent.objects.filter(tenant=in_acme.tenant)} == {"retention.changed"}
    assert AuditEvent.objects.filter(tenant=neighbour.tenant, created_at__lt=Now()).exists()


def test_rest_the_console_and_the_file_set_the_same_periods(in_acme):
    changed = made(in_acme.api.call("PATCH", "/retention", {"conversation_days": 365, "run_days": None}))
    assert (changed["conversation_days"], changed["run_days"]) == (365, "default")
    assert '[retention]\nconversation_days = 365\nmemory_days = "default"\n' in export()

    assert apply('[retention]\nconversation_days = "default"\nmemory_days = 7', dry_run=True).changes
    assert in_acme.api.get("/retention").json() == changed
    apply('[retention]\nconversation_days = "default"\nmemory_days = 7')
    in_effect = in_acme.api.get("/retention").json()["in_effect"]
    assert (in_effect["conversation_days"], in_effect["memory_days"]) == (None, 7)

    console, page = in_acme.console_as(Role.ADMIN), in_acme.console_path("retention/")
    assert console.get(page).context["form"]["memory_days"].value() == 7
    assert console.post(page, {"audit_days": "1"}).context["form"].errors.keys() == {"audit_days"}
    assert console.post(page, {"event_days": "14", "memory_days": ""}).status_code == 302
    last = AuditEvent.objects.filter(action="retention.changed").first()
    assert last.details == {"periods": {"event_days": 14, "memory_days": "default"}}


def test_a_bad_period_is_refused_by_name(in_acme):
    for period in ("0", "-1", "36501", str(10**18), "1.5", "true", '"30"', '"never"', "[]"):
        refused = in_acme.api.call("PATCH", "/retention", f'{{"memory_days": 5, "run_days": {period}}}')
        assert refused.status_code == 422 and "run_days" in refused.json()["detail"], period
        assert "number of days" in faults_of(f"[retention]\nrun_days = {period}")["retention.run_days"]
    assert in_acme.api.call("PATCH", "/retention", {"runs_days": 5}).status_code == 422
    assert in_acme.api.get("/retention").json()["memory_days"] == "default"


def test_a_period_of_the_wrong_kind_is_refused_in_plain_words(acme):
    refused = acme.api.call("PATCH", "/retention", {"conversation_days": "30"})
    assert refused.json()["detail"] == 'conversation_days: give a whole number of days, or "default".'
