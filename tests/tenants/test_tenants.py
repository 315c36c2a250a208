from pathlib import Path

import pytest
from django.conf import settings
from django.core.files.base import ContentFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.common.errors import Conflict, Forbidden
from apps.jobs.runner import drain
from apps.sources.documents import put_file
from apps.tenants import lifecycle, schemas, users
from apps.tenants.access import SYSTEM, VISITOR, Actor, Permission, authorize
from apps.tenants.models import AuditEvent, Role, Tenant
from tests.world import World, database_dump, signed_in


def tenant_schemas():
    with connection.cursor() as cursor:
        cursor.execute(r"SELECT count(*) FROM pg_namespace WHERE nspname LIKE 't\_%%'")
        return cursor.fetchone()[0]


def test_a_failed_creation_leaves_no_row_and_no_schema(database, monkeypatch):
    monkeypatch.setattr(lifecycle, "new_tenant_steps", [lambda: 1 / 0])
    with pytest.raises(ZeroDivisionError):
        lifecycle.create_tenant("half")
    assert (Tenant.objects.count(), tenant_schemas()) == (2, 2)


def test_deleting_a_tenant_removes_its_schema_and_files(database):
    world = World(lifecycle.create_tenant("brief"))
    with world.enter():
        put_file(ContentFile(b"Some text.", "a.txt"))
    lifecycle.delete_tenant(world.tenant, actor=SYSTEM)
    drain()
    assert tenant_schemas() == 2
    assert not (Path(settings.MEDIA_ROOT) / world.tenant.schema_name).exists()


def test_starting_up_touches_no_tenant_that_is_up_to_date(database):
    with CaptureQueriesContext(connection) as with_two:
        schemas.migrate_everything()
    lifecycle.create_tenant("third")
    with CaptureQueriesContext(connection) as with_three:
        schemas.migrate_everything()
    assert len(with_three) == len(with_two)

    Tenant.objects.filter(slug="third").update(schema_version="older")
    schemas.migrate_everything()
    assert Tenant.objects.get(slug="third").schema_version == schemas.schema_version()


def test_a_role_holds_in_its_own_tenant_only(acme, neighbour):
    actor = Actor.of(acme.member(Role.ADMIN))
    with acme.enter():
        authorize(actor, Permission.MANAGE_TENANT)
        with pytest.raises(Forbidden):
            authorize(actor, Permission.MANAGE_PLATFORM)
        with pytest.raises(Forbidden):
            authorize(VISITOR, Permission.READ_KNOWLEDGE)
    with neighbour.enter(), pytest.raises(Forbidden):
        authorize(actor, Permission.READ_KNOWLEDGE)
    with pytest.raises(Forbidden):
        users.set_member(neighbour.tenant, users.find_user(actor.label), Role.ADMIN, actor=actor)


def test_an_admin_cannot_lock_themselves_out(acme):
    admin = acme.member(Role.ADMIN)
    with pytest.raises(Conflict):
        users.set_member(acme.tenant, admin, Role.VIEWER, actor=Actor.of(admin))


def test_a_change_is_audited_with_its_actor(acme):
    acme.api.post("/documents", {"external_id": "a", "title": "Hours", "text": "We open at nine."})
    event = AuditEvent.objects.first()
    assert (event.action, event.target, event.actor_kind) == ("document.added", "Hours", "key")
    assert event.tenant == acme.tenant


def test_a_database_dump_yields_no_key_password_or_session(acme):
    login = users.create_user("staff@example.com", actor=SYSTEM)
    session = signed_in(users.find_user(login.email)).session.session_key
    secrets = [acme.api.key, login.password, session, settings.SECRET_KEY]
    dump = database_dump()
    assert login.email in dump
    assert not [secret for secret in secrets if secret in dump]
