import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Count, Sum
from django.utils import timezone

from apps.jobs.models import Job
from apps.jobs.runner import drain, run_next
from apps.sources import indexing
from apps.sources.documents import delete_document, put_file, put_text
from apps.sources.models import Chunk, Document, Embedding, Posting, Term
from apps.sources.spaces import embedders, embedding
from apps.tenants.access import SYSTEM
from apps.tenants.dead_letters import replay
from tests.world import RETURNS

LONG = "\n\n".join(
    f"## Part {n}\n\n" + f"Part {n} weighs {n} grams and fits frame {n}. " * 4 for n in range(5)
)

pytestmark = pytest.mark.usefixtures("in_acme")


def status():
    return Document.objects.get().status


def test_an_unchanged_document_is_not_indexed_again(in_acme):
    in_acme.learn()
    assert put_text("Returns", "Returns", RETURNS, scopes=["staff"]).status == "ready"
    assert Document.objects.get().scopes == ["staff"] and not Job.objects.exists()


def test_a_long_document_resumes_with_no_duplicate_chunks(monkeypatch):
    monkeypatch.setattr(embedding, "CHUNKS_PER_JOB", 2)
    document = put_text("long", "Parts", LONG)
    run_next("indexing")
    assert (status(), Embedding.objects.count()) == ("pending", 2)
    indexing.index_document(str(document.id), document.revision)
    drain()
    assert (status(), Chunk.objects.count(), Embedding.objects.count()) == ("ready", 5, 5)


def test_term_counts_stay_true_through_replacing_and_deleting(in_acme):
    kept, dropped = in_acme.learn(), in_acme.learn(LONG, title="Parts")
    in_acme.learn("A bike weighs 20 kilos.", external_id=kept.external_id)
    delete_document(dropped, actor=SYSTEM)
    counted = Posting.objects.values_list("term").annotate(Count("chunk"), Sum("frequency"))
    assert set(Term.objects.values_list("term", "chunks", "occurrences")) == set(counted) != set()
    delete_document(kept, actor=SYSTEM)
    assert not (Term.objects.exists() or Posting.objects.exists() or Embedding.objects.exists())


@pytest.mark.parametrize(("module", "step"), [(indexing, "chunk"), (embedders, "embedder")])
def test_a_running_job_does_not_bring_deleted_text_back(monkeypatch, module, step):
    document, real = put_text("a", "Returns", RETURNS), getattr(module, step)
    monkeypatch.setattr(
        module, step, lambda *given, **named: delete_document(document, actor=SYSTEM) or real(*given, **named)
    )
    drain()
    assert not any(model.objects.exists() for model in (Document, Chunk, Posting, Embedding, Job))


def test_an_original_goes_when_it_is_replaced():
    first = put_file(ContentFile(b"We open at nine.", "hours.txt")).original.name
    second = put_file(ContentFile(b"We open at ten.", "hours.txt")).original.name
    drain()
    assert (default_storage.exists(first), default_storage.exists(second)) == (False, True)
    assert Document.objects.get().text.strip() == "We open at ten."


def test_a_dead_letter_fails_the_document_until_it_is_replayed(monkeypatch):
    put_text("a", "Returns", RETURNS)
    with monkeypatch.context() as broken:
        broken.setattr(embedders, "embedder", lambda name: 1 / 0)
        while not Job.objects.get().dead_at:
            Job.objects.update(due_at=timezone.now())
            run_next("indexing")
    assert status() == "failed"
    replay(Job.objects.get(), actor=SYSTEM)
    drain()
    assert status() == "ready"
