"""The allow-list, and what it lets a model's reply hold."""

import pytest

from apps.conversations.inbound import ask
from apps.conversations.models import Turn
from apps.jobs.runner import drain
from apps.sources.addresses import addresses_in
from apps.tenants.access import SYSTEM
from tests.scripted import drafts

WINDOW = "You can return any bike within 30 days of delivery."
FORM = "https://shop.example/returns/form"
CONTACT = f"Our [return form]({FORM}) takes a minute to fill in."


@pytest.fixture
def sends(in_acme, model):
    in_acme.learn(url="https://shop.example/help/returns")
    model.serve(in_acme, "answer")

    def sends(link, scopes=()):
        model.will(draft=drafts((f"{WINDOW[:-1]} ({link}).", WINDOW)))
        question = "How long do I have to return a bike" + "?" * (1 + Turn.objects.count())  # Past the cache.
        turn = ask(question, surface="api", scopes=scopes, actor=SYSTEM)
        drain("turns")
        return link in Turn.objects.get(id=turn.id).reply.text

    return sends


def test_addresses_are_found_with_the_words_that_link_to_them():
    text = f"See {FORM}. {CONTACT} Or <https://a.example/?x=1&y=2>, (https://b.example/a_b)."
    assert addresses_in(text) == {
        FORM: "return form",
        "https://a.example/?x=1&y=2": "",
        "https://b.example/a_b": "",
    }


def test_an_own_entry_is_offered_and_allowed_until_it_is_deleted(in_acme, model, sends):
    assert not sends(FORM)
    link = in_acme.api.post("/links", {"url": FORM, "label": "Start a return"}).json()
    assert sends(FORM)
    assert "Start a return" in model.calls("draft")[-1]["messages"][1]["content"]
    assert in_acme.api.delete(f"/links/{link['id']}").status_code == 204
    assert not sends(FORM)


@pytest.mark.parametrize("link", [f"{FORM}/2", f"{FORM}?to=evil", FORM[:-2], FORM.replace("https", "http")])
def test_another_address_on_an_allowed_host_is_never_sent(in_acme, sends, link):
    in_acme.api.post("/links", {"url": FORM, "label": "Start a return"})
    assert not sends(link)


def test_the_cited_page_itself_is_allowed(sends):
    assert sends("https://shop.example/help/returns")


def test_a_documents_links_follow_its_scopes_and_its_state(in_acme, sends):
    document = in_acme.learn(CONTACT, title="Paperwork", scopes=["members"])
    [listed] = in_acme.api.get("/links?own=false").json()["items"]
    assert (listed["url"], listed["label"], listed["scopes"]) == (FORM, "return form", ["members"])
    assert in_acme.api.delete(f"/links/{listed['id']}").status_code == 409
    assert in_acme.api_as("agent").get("/links").json()["count"] == 0
    assert sends(FORM, ["members"]) and not sends(FORM)
    in_acme.api.call("PATCH", f"/documents/{document.id}", {"enabled": False})
    assert not sends(FORM, ["members"])


def test_an_own_entry_keeps_to_its_scopes(in_acme, model, sends):
    in_acme.api.post("/links", {"url": FORM, "label": "Start a return", "scopes": ["members"]})
    assert not sends(FORM) and FORM not in model.calls("draft")[0]["messages"][1]["content"]
    assert sends(FORM, ["members"])


@pytest.mark.parametrize("url", ["", "javascript:alert(1)", "shop.example", "https://a.example/\x00"])
def test_only_web_addresses_can_be_added(acme, url):
    assert acme.api.post("/links", {"url": url, "label": "A page"}).status_code == 422
