import pytest

from apps.common.errors import Conflict
from apps.conversations import handoffs
from apps.conversations.drafts import approve_draft, discard_draft
from apps.conversations.inbound import start_conversation
from apps.conversations.models import Conversation, Draft, Handoff, Turn
from apps.conversations.questions import question_of
from apps.conversations.wording import Wording
from apps.jobs.runner import drain
from apps.sources.documents import change_document, delete_document, put_text
from apps.surfaces.configuration import change_surface
from apps.surfaces.models import Surface
from apps.tenants.access import SYSTEM
from tests.desk.steps import ANSWERABLE, WANTS_PERSON, agent, at_once, post, said, say

NOTICE = [str(Wording.BEING_CHECKED)]


def roll_out(rollout):
    change_surface(Surface.objects.get(kind="api"), rollout=rollout, actor=SYSTEM)


@pytest.fixture
def document(in_acme):
    return in_acme.learn()


@pytest.fixture
def conversation(in_acme):
    return start_conversation("api", actor=SYSTEM)


@pytest.fixture
def draft(document, conversation):
    roll_out("draft_only")
    return say(conversation, ANSWERABLE).draft


def test_a_held_answer_reaches_nobody_until_it_is_approved_and_then_arrives_once(acme, conversation, draft):
    path = f"/conversations/{conversation.id}"
    [turn] = acme.api.get(f"{path}/turns").json()["items"]
    assert (turn["result"], [turn["text"]], turn["citations"]) == ("held", NOTICE, [])
    assert "30 days" in draft.text and "30 days" not in acme.api.get(f"{path}/messages").text

    actor = agent(acme)
    [sent] = set(at_once(acme, lambda _: approve_draft(Draft.objects.get(), actor=actor), range(4)))
    assert said(conversation, "assistant") == [*NOTICE, draft.text]
    assert sent.citations == draft.citations != [] and sent.turn_behind == draft.turn
    assert Handoff.objects.get().status == "closed"
    history = question_of(post(conversation, "Is it free?")).history
    assert [each.text for each in history] == [ANSWERABLE, draft.text]


def test_an_edit_is_sent_as_staffs_own_words_and_drafting_goes_on(acme, conversation, draft):
    edited = acme.api.post(f"/drafts/{draft.id}/approve", {"text": "You have 90 days."}).json()
    sent = conversation.messages.get(id=edited["message_id"])
    assert (edited["status"], edited["text"], sent.role, sent.citations) == (
        "edited",
        draft.text,
        "staff",
        [],
    )
    assert acme.api.post(f"/drafts/{draft.id}/approve").status_code == 409
    assert say(conversation, ANSWERABLE).result == "held"


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda document: delete_document(document, actor=SYSTEM),
        lambda document: change_document(document, url="", scopes=["staff"], actor=SYSTEM),
        lambda document: put_text(document.external_id, "Returns", "We take no returns."),
    ],
)
def test_a_draft_whose_source_was_withdrawn_is_refused(conversation, document, draft, withdraw):
    withdraw(document)
    with pytest.raises(Conflict, match="changed or deleted"):
        approve_draft(draft, actor=SYSTEM)
    assert said(conversation, "assistant") == NOTICE


def test_a_newer_message_replaces_the_draft_with_one_for_both(acme, conversation, draft):
    handoffs.claim_handoff(draft.handoff, actor=agent(acme))
    newer = say(conversation, "Thanks")
    with pytest.raises(Conflict, match="written again"):
        approve_draft(draft, actor=SYSTEM)
    assert question_of(newer).parts == (ANSWERABLE, "Thanks")
    assert "30 days" in newer.draft.text and said(conversation, "assistant") == NOTICE
    assert [each["id"] for each in acme.api.get("/drafts?status=pending").json()["items"]] == [
        str(newer.draft.id)
    ]


@pytest.mark.parametrize(
    "drop",
    [
        lambda draft: discard_draft(draft, actor=SYSTEM),
        lambda draft: handoffs.reply_to_handoff(draft.handoff, "Let me see.", actor=SYSTEM),
        lambda draft: handoffs.close_handoff(draft.handoff, actor=SYSTEM),
    ],
)
def test_a_dropped_draft_cannot_be_sent(draft, drop):
    drop(draft)
    with pytest.raises(Conflict, match="discarded"):
        approve_draft(draft, actor=SYSTEM)


@pytest.mark.parametrize("also", [lambda draft: discard_draft(draft, actor=SYSTEM), None])
def test_approving_closes_nothing_for_which_the_customer_still_waits(document, conversation, also):
    roll_out("draft_only")
    first = say(conversation, ANSWERABLE if also else WANTS_PERSON)
    if also:
        also(first.draft)
    approve_draft(say(conversation, ANSWERABLE).draft, actor=SYSTEM)
    assert Handoff.objects.values_list("status", "waiting_since").get() == ("open", first.created_at)


def test_a_paused_surface_passes_on_every_message_with_no_worker_and_says_so_once(conversation):
    roll_out("paused")
    turns = [post(conversation, text) for text in ("Hello", ANSWERABLE, WANTS_PERSON)]
    assert [turn.result for turn in turns] == ["handed_off", "with_staff", "with_staff"]
    assert {turn.handoff.reason for turn in turns} == {"paused"}
    assert said(conversation, "assistant") == [str(Wording.PAUSED)]
    roll_out("live")
    assert say(conversation, "Hello").result == "smalltalk"


@pytest.mark.parametrize(("rollout", "result"), [("paused", "handed_off"), ("draft_only", "held")])
def test_a_change_of_rollout_stops_a_turn_that_had_begun(document, conversation, rollout, result):
    post(conversation, ANSWERABLE)
    roll_out(rollout)
    drain("turns")
    assert Turn.objects.get().result == result and "30 days" not in said(conversation, "assistant")[0]


def test_a_trial_is_never_held_or_paused(conversation):
    roll_out("paused")
    Conversation.objects.update(is_trial=True)
    assert say(conversation, "Hello").result == "smalltalk"
    assert say(conversation, WANTS_PERSON).handoff is None
