"""Managing documents: disabling, retrying, batches, and the search tester."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.conversations import turn as turn_module
from apps.conversations.inbound import ask
from apps.conversations.models import Turn
from apps.jobs.runner import drain
from apps.sources.documents import change_document, put_text
from apps.sources.models import Chunk, Document
from apps.sources.retrieval import MODES, retrieve
from apps.sources.spaces import embedders
from apps.tenants.access import SYSTEM
from tests.scripted import drafts
from tests.world import RETURNS

QUESTION = "How long do I have to return a bike?"
WINDOW = "You can return any bike within 30 days of delivery."

pytestmark = pytest.mark.usefixtures("in_acme")


def result():
    turn = ask(QUESTION, surface="api", actor=SYSTEM)
    drain("turns")
    return Turn.objects.get(id=turn.id).result


def is_found():
    return [bool(retrieve("return a bike", mode=mode).passages) for mode in MODES]


def upload(world, **files):
    uploads = [SimpleUploadedFile(name.replace("_", "."), content) for name, content in files.items()]
    return world.console_as("admin").post(
        world.console_path("sources/document/do/upload/"), {"uploads": uploads}
    )


def test_no_search_or_cached_answer_brings_disabled_text_back(in_acme, model):
    path = f"/documents/{in_acme.learn().id}"
    model.will(draft=drafts((WINDOW, WINDOW)))
    model.serve(in_acme, "answer")
    assert result() == "answered"
    assert in_acme.api.call("PATCH", path, {"enabled": False}).json()["enabled"] is False
    assert (result(), any(is_found())) == ("handed_off", False)
    in_acme.learn(RETURNS + "\nKeep the box.")
    assert not any(is_found())
    in_acme.api.call("PATCH", path, {"enabled": True})
    assert (result(), all(is_found())) == ("answered", True)


@pytest.mark.parametrize(
    "change",
    [
        lambda document: change_document(document, enabled=False, actor=SYSTEM),
        lambda document: put_text(document.external_id, "Returns", "We take nothing back."),
    ],
    ids=["disabled", "replaced"],
)
def test_a_running_turn_does_not_send_it_either(in_acme, monkeypatch, change):
    document, real = in_acme.learn(), turn_module.commit_turn
    monkeypatch.setattr(turn_module, "commit_turn", lambda *given: [change(document), real(*given)])
    assert result() != "answered"


def test_a_running_job_does_not_enable_it(in_acme):
    change_document(put_text("a", "Returns", RETURNS), enabled=False, actor=SYSTEM)
    drain()
    assert (Document.objects.get().status, any(is_found())) == ("ready", False)


def test_replacing_embeds_only_the_chunks_that_changed(in_acme, monkeypatch):
    text = "\n\n".join(f"## Part {n}\n\n" + f"Part {n} weighs {n} grams. " * 5 for n in range(4))
    in_acme.learn(text)
    model, embedded = type(embedders.embedder()), []
    real = model.embed_passages
    monkeypatch.setattr(
        model, "embed_passages", lambda self, texts: embedded.extend(texts) or real(self, texts)
    )
    assert in_acme.learn(text.replace("weighs 1 grams", "weighs eleven grams")).status == "ready"
    assert len(embedded) == 1 and Chunk.objects.count() == 4


def test_a_replacement_that_cannot_be_read_leaves_no_old_chunk(in_acme):
    upload(in_acme, a_html=b"<p>Returns take 30 days.</p>")
    drain()
    upload(in_acme, a_html=b"<script></script>")
    drain()
    assert (Document.objects.get().status, Chunk.objects.count()) == ("failed", 0)


def test_a_refused_file_fails_and_the_rest_of_the_batch_goes_on(in_acme):
    assert (
        upload(in_acme, a_txt=b"We open at nine.", b_exe=b"MZ", c_txt=b"", d_pdf=b"Not a PDF").status_code
        == 302
    )
    drain()
    assert in_acme.api.get("/documents/progress").json() == {"ready": 1, "pending": 0, "failed": 3}
    errors = dict(Document.objects.values_list("external_id", "error"))
    assert "not supported" in errors["b.exe"] and "empty" in errors["c.txt"] and "PDF" in errors["d.pdf"]


def test_a_refused_file_does_not_replace_a_good_one(in_acme):
    upload(in_acme, a_txt=b"We open at nine.")
    drain()
    assert "would replace a document in use" in upload(in_acme, a_txt=b"").text
    assert Document.objects.get().status == "ready"


def test_a_failure_can_be_retried_once_its_cause_is_gone(in_acme, settings):
    seconds, settings.TENET_READ_SECONDS = settings.TENET_READ_SECONDS, 0
    upload(in_acme, a_html=b"<p>We open at nine.</p>", b_txt=b"")
    drain()
    settings.TENET_READ_SECONDS = seconds
    assert [each["external_id"] for each in in_acme.api.post("/documents/retry").json()] == ["a.html"]
    drain()
    assert dict(Document.objects.values_list("external_id", "status")) == {
        "a.html": "ready",
        "b.txt": "failed",
    }
    never_kept = Document.objects.get(external_id="b.txt")
    assert in_acme.api.post(f"/documents/{never_kept.id}/retry").status_code == 409


def test_reading_again_applies_a_new_chunk_size(in_acme, settings):
    document = in_acme.learn("Each bike is checked before it ships. " * 12)
    settings.TENET_CHUNK_WORDS = 30
    in_acme.api.post(f"/documents/{document.id}/retry")
    assert in_acme.api.get(f"/documents/{document.id}/chunks").json()["count"] == 0
    drain()
    assert in_acme.api.get(f"/documents/{document.id}/chunks").json()["count"] == 3
