"""Invariant 3. Each test is a way in which stock django-tenants reads the wrong tenant."""

import asyncio
import contextvars
from concurrent.futures import ThreadPoolExecutor

import pytest
from asgiref.sync import sync_to_async
from django.db import DatabaseError, ProgrammingError, connection, transaction

from apps.common.database.base import DatabaseWrapper
from apps.common.database.compiled import Compiled
from apps.common.tenancy import NoTenant, current_tenant, tenant_key, tenant_or_none
from apps.jobs import tasks
from apps.jobs.outbox import JobKind, Queue
from apps.sources.documents import put_text
from apps.sources.models import Document

DOCUMENTS = Compiled(lambda: Document.objects.all())


@pytest.fixture(params=["reported", "unreported as before PostgreSQL 18"])
def search_path(request, monkeypatch):
    if request.param != "reported":
        connection.close()
        connection.close_pool()
        monkeypatch.setattr(DatabaseWrapper, "_reported_path", lambda self: None)


@pytest.fixture
def both(search_path, acme, neighbour):
    for world in (acme, neighbour):
        with world.enter():
            put_text("only", world.tenant.slug, "Some text.")
    return acme, neighbour


def whose_rows():
    [title] = {Document.objects.get().title, DOCUMENTS.first().title}
    return title


def test_code_with_no_tenant_sees_no_rows(both):
    with pytest.raises(ProgrammingError, match="does not exist"):
        whose_rows()
    with pytest.raises(NoTenant):
        current_tenant()


def test_tenants_alternating_on_one_pooled_connection(both):
    for world in both * 20:
        with world.enter():
            assert whose_rows() == world.tenant.slug
        connection.close()
    with pytest.raises(ProgrammingError):
        whose_rows()


def test_the_path_is_set_once_for_a_run_of_statements(both, monkeypatch):
    with both[0].enter():
        whose_rows()
        monkeypatch.setattr(connection.connection, "execute", pytest.fail)
        with transaction.atomic():
            assert whose_rows() == "acme"
        monkeypatch.undo()


def test_interleaved_coroutines_that_share_a_thread(both):
    async def read_as(world):
        with world.enter():
            await asyncio.sleep(0)
            return await sync_to_async(whose_rows)()

    async def read_all():
        found = await asyncio.gather(*map(read_as, both * 100))
        await sync_to_async(lambda: connection.close())()
        return found

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(asyncio.run, read_all()).result() == ["acme", "neighbour"] * 100


def test_a_new_connection_does_not_reset_the_tenant(both):
    def read_on_a_new_thread():
        try:
            return whose_rows(), current_tenant().slug
        finally:
            connection.close()

    with both[1].enter(), ThreadPoolExecutor(1) as thread:
        found = thread.submit(contextvars.copy_context().run, read_on_a_new_thread).result()
    assert found == ("neighbour", "neighbour")


@pytest.mark.parametrize("inside_another_transaction", [False, True])
def test_a_rollback_cannot_undo_the_switch(both, inside_another_transaction):
    acme, neighbour = both

    def switch_fail_and_read():
        with acme.enter():
            whose_rows()
        with neighbour.enter():
            with pytest.raises(DatabaseError), transaction.atomic():
                whose_rows()
                connection.cursor().execute("SELECT 1 / 0")
            return whose_rows()

    read = transaction.atomic(switch_fail_and_read) if inside_another_transaction else switch_fail_and_read
    assert read() == "neighbour"


def test_an_error_caught_inside_atomic_cannot_undo_the_switch(both):
    acme, neighbour = both
    with acme.enter():
        whose_rows()
    with neighbour.enter():
        with transaction.atomic(), pytest.raises(DatabaseError):
            connection.cursor().execute("SELECT 1 / 0")
        assert whose_rows() == "neighbour"


def test_a_cursor_held_across_a_nested_switch(both):
    acme, neighbour = both
    with acme.enter(), connection.cursor() as cursor:
        with neighbour.enter():
            assert whose_rows() == "neighbour"
        cursor.execute("SELECT title FROM sources_document")
        assert cursor.fetchall() == [("acme",)]


def test_a_task_leaves_no_tenant_on_its_thread(acme):
    seen = []
    careless = JobKind("test.careless", Queue.SENDS, lambda: connection.set_tenant(acme.tenant))
    curious = JobKind("test.curious", Queue.SENDS, lambda: seen.append(tenant_or_none()))
    with transaction.atomic():
        careless.enqueue({})
        curious.enqueue({})

    tasks.work(Queue.SENDS)
    assert tenant_or_none() is None
    with acme.enter():
        tasks.work(Queue.SENDS)
    assert seen == [None]


def test_keys_and_files_carry_the_tenant(acme, neighbour):
    from django.core.files.base import ContentFile

    from apps.sources.documents import put_file

    keys = set()
    for world in (acme, neighbour):
        with world.enter():
            keys.add(tenant_key("widget", 1))
            stored = put_file(ContentFile(b"Some text.", "a.txt")).original.name
        assert stored.startswith(f"{world.tenant.schema_name}/")
    assert len(keys) == 2
