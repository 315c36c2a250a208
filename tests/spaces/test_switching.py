import threading
from contextvars import copy_context

import pytest
from django.db import connection, transaction

from apps.common.errors import Conflict
from apps.jobs.models import Job
from apps.jobs.runner import drain, run_next
from apps.sources.chunks import set_notes
from apps.sources.documents import change_document, delete_document, put_text
from apps.sources.models import Chunk, Document, Embedding, EmbeddingSpace
from apps.sources.spaces import dense, embedding, filling, removal
from apps.sources.spaces.filling import progress_of
from apps.sources.spaces.registry import active_space, cancel_space, change_space
from apps.sources.stores.pgvector import PgvectorStore
from apps.tenants.access import SYSTEM
from apps.tenants.dead_letters import replay
from tests.scripted import fails
from tests.spaces.steps import (
    OTHER_MODEL,
    PAGES,
    found,
    hnsw_indexes,
    learn_pages,
    retry_until_settled,
    run_daily_job,
    switch,
)
from tests.world import eventually


@pytest.fixture
def pages(hosted, monkeypatch):
    monkeypatch.setattr(filling, "CHUNKS_PER_JOB", 2)
    monkeypatch.setattr(removal, "VECTORS_PER_JOB", 2)
    return learn_pages()


def run(kind):
    return run_next("indexing", only={"kind": kind})


def assert_only(space):
    assert EmbeddingSpace.objects.get() == space and hnsw_indexes() == [f"embedding_space_{space.id.hex}"]
    vectors = Embedding.objects.values_list("chunk_id", "digest", "space_id")
    assert set(vectors) == {(chunk.id, chunk.digest, space.id) for chunk in Chunk.objects.all()}
    assert not Job.objects.exists()


def in_thread(work):
    def run_and_close():
        try:
            work()
        finally:
            connection.close()

    thread = threading.Thread(target=copy_context().run, args=[run_and_close])
    thread.start()
    return thread


def someone_waits_for_the_spaces():
    with connection.cursor() as cursor:
        cursor.execute("SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")
        return cursor.rowcount


def test_the_old_index_serves_until_the_new_one_has_every_change(pages):
    old, new = active_space(), change_space(model=OTHER_MODEL, actor=SYSTEM)
    run("space.fill")
    assert (progress_of(new).embedded, progress_of(new).percent, active_space()) == (2, 66, old)
    delete_document(pages["Refunds"], actor=SYSTEM)
    put_text("Motor", "Brakes", "Squeaky brakes need new pads.")
    put_text("Locks", "Locks", "Every padlock has two keys.")
    while run("document.index"):
        pass
    assert active_space() == old and found("padlock keys")[0] == "Locks"
    drain()
    assert_only(new)
    assert [found(query)[0] for query in ("squeaky brakes", "padlock", "shop")] == [
        "Brakes",
        "Locks",
        "Hours",
    ]


def test_the_switch_waits_for_a_document_that_is_becoming_ready(hosted, monkeypatch):
    new, real, builders = change_space(model=OTHER_MODEL, actor=SYSTEM), embedding.is_embedded, []
    filling._prepare(new)

    def let_the_switch_arrive(document):
        answer = real(document)
        builders.append(in_thread(lambda: run("space.fill")))
        eventually(lambda: someone_waits_for_the_spaces() or not builders[0].is_alive())
        return answer

    monkeypatch.setattr(embedding, "is_embedded", let_the_switch_arrive)
    put_text("Locks", "Locks", "Every padlock has two keys.")
    run("document.index")
    builders[0].join()
    assert Document.objects.get().status == "ready" and active_space() != new
    drain()
    assert_only(new)


def test_a_document_that_the_switch_overtakes_is_embedded_again(hosted, monkeypatch):
    new, real = change_space(model=OTHER_MODEL, actor=SYSTEM), embedding.embed_next_chunks
    monkeypatch.setattr(embedding, "embed_next_chunks", lambda document: real(document) or run("space.fill"))
    put_text("Locks", "Locks", "Every padlock has two keys.")
    run("document.index")
    assert Document.objects.get().status == "pending" and active_space() == new
    drain()
    assert_only(new)
    assert found("padlock") == ["Locks"]


def test_a_search_that_straddles_the_switch_still_finds(pages, monkeypatch):
    new, real = change_space(model=OTHER_MODEL, actor=SYSTEM), dense.search_vectors
    monkeypatch.setattr(dense, "search_vectors", lambda *given, **named: drain() or real(*given, **named))
    assert found("stalled motor")[0] == "Motor"
    assert_only(new)


def test_failed_disabled_and_waiting_documents_do_not_block_it(hosted, pages):
    change_document(pages["Hours"], enabled=False, actor=SYSTEM)
    Document.objects.filter(id=pages["Motor"].id).update(status="failed")
    put_text("Refunds", "Credit", "Vouchers replace refunds.")
    new = change_space(model=OTHER_MODEL, actor=SYSTEM)
    hosted.server.requests.clear()
    run("space.fill")
    assert active_space() == new and hosted.texts() == []
    change_document(pages["Hours"], enabled=True, actor=SYSTEM)
    drain()
    assert found("shop opens") == ["Hours", "Credit"]


def test_a_build_can_be_cancelled_even_as_its_model_runs(hosted, pages, in_acme):
    old, new = active_space(), change_space(model=OTHER_MODEL, actor=SYSTEM)
    with pytest.raises(Conflict, match="still being built"):
        change_space(model="english", actor=SYSTEM)
    run("space.fill")

    def cancel(request):
        with in_acme.enter():
            cancel_space(new, actor=SYSTEM)
        connection.close()

    hosted.instead = cancel
    drain()
    assert_only(old)


def test_a_build_that_died_shows_why_and_can_be_replayed(hosted, pages):
    old, new = active_space(), change_space(model=OTHER_MODEL, actor=SYSTEM)
    run("space.fill")
    hosted.instead = lambda request: fails(401)
    retry_until_settled()
    new.refresh_from_db()
    assert OTHER_MODEL in new.error and active_space() == old
    hosted.instead = None
    hosted.server.requests.clear()
    replay(Job.objects.get(), actor=SYSTEM)
    drain()
    assert_only(new)
    assert len(hosted.texts()) == 1 and not active_space().error


def test_every_job_can_run_twice(hosted, pages):
    new = change_space(model=OTHER_MODEL, actor=SYSTEM)
    hosted.server.requests.clear()
    while job := Job.objects.order_by("id").first():
        run(job.kind)
        job.save()
        run(job.kind)
    assert_only(new)
    assert len(hosted.texts()) == len(PAGES)


def test_an_index_left_half_made_is_made_again(hosted):
    store, validity = PgvectorStore(active_space()), "FROM pg_index WHERE indexrelid = to_regclass(%s)"
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE pg_index SET indisvalid = false WHERE indexrelid = to_regclass(%s)", hnsw_indexes()
        )
        store.create()
        cursor.execute(f"SELECT indisvalid {validity}", hnsw_indexes())
        assert cursor.fetchall() == [(True,)]


def test_a_new_revision_embeds_only_what_changed(hosted):
    parts = [f"## Part {n}\n\n" + f"Part {n} weighs {n} grams and fits frame {n}. " * 6 for n in range(3)]
    put_text("parts", "Parts", "\n\n".join(parts))
    drain()
    hosted.server.requests.clear()
    put_text("parts", "Parts", "\n\n".join(parts).replace("weighs 1 ", "weighs 9 "))
    drain()
    [text] = hosted.texts()
    assert "weighs 9" in text and Chunk.objects.count() == 3
    assert_only(active_space())


def test_a_vector_serves_while_stale_and_is_redone_after_a_note(hosted, pages):
    with transaction.atomic():
        set_notes(pages["Hours"], {pages["Hours"].chunks.get().id: "Sunday holiday timetable"})
    assert "Hours" in found("shop") and progress_of(active_space()).embedded == 2
    drain()
    assert "Sunday holiday timetable" in hosted.texts()[-1]
    assert_only(active_space())


def test_the_daily_job_redoes_missing_stale_and_older_vectors_only(hosted, pages):
    put_text("Locks", "Locks", "Every padlock has two keys.")
    switch(model=OTHER_MODEL)
    Embedding.objects.filter(chunk__document=pages["Refunds"]).delete()
    Embedding.objects.filter(chunk__document=pages["Motor"]).update(digest="earlier")
    Embedding.objects.filter(chunk__document=pages["Hours"]).update(conversion="int8-v0")
    hosted.server.requests.clear()
    run_daily_job()
    assert [text.splitlines()[0] for text in hosted.texts()] == list(PAGES)
    assert_only(active_space())
