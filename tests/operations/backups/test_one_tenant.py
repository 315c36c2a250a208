import uuid
from dataclasses import replace

import pytest
from django.utils import timezone

from apps.common.errors import Unavailable
from apps.conversations.handoffs import reply_as_staff
from apps.conversations.inbound import start_conversation
from apps.conversations.models import Message
from apps.inference.providers import add_provider
from apps.jobs import standing
from apps.jobs.models import Job, StandingJob
from apps.jobs.runner import drain
from apps.operations.backups import shared_rows, tables
from apps.sources.retrieval import retrieve
from apps.sources.spaces.registry import active_space, change_space
from apps.sources.stores import outside_store_of
from apps.tenants import history, users
from apps.tenants.access import SYSTEM, Actor
from apps.tenants.lifecycle import create_tenant, delete_tenant
from apps.tenants.models import AuditEvent, Membership, Role, Tenant, User
from tests.belongings import SECRET_WORD, furnish
from tests.operations.backups.contents import entries_of, own_things, rows_of, stored_files
from tests.operations.installations import empty_installation, refusal, succeeds
from tests.world import World


def reply_by(user, world):
    with world.enter():
        reply_as_staff(start_conversation("api", actor=SYSTEM), user.email, actor=Actor.of(user))


def test_every_shared_table_has_been_considered():
    shared = tables.shapes(history.everything(), shared=True)
    carried = shared_rows.tables_with_tenants_rows(shared)
    assert {shape.name for shape in carried} > shared_rows.BY_TENANT_ID
    left_out = [shared[name] for name in shared_rows.LEFT_OUT]
    assert [shape.name for shape in left_out if "tenant_id" in shape.columns] == ["console_tenantusage"]

    with pytest.raises(Unavailable, match="which rows of jobs_new belong"):
        shared_rows.tables_with_tenants_rows(
            shared | {"jobs_new": replace(shared["jobs_job"], name="jobs_new")}
        )


def test_it_holds_nothing_of_a_neighbour_or_of_the_platform(acme, neighbour, upload, file):
    upload(neighbour, SECRET_WORD)
    furnish(neighbour)
    add_provider(SECRET_WORD, "openai", credential="platform-key", actor=SYSTEM)
    theirs = [str(value) for user in User.objects.all() for value in (user.id, user.email)]
    both, former = acme.member(Role.ADMIN), acme.member(Role.AGENT)
    users.set_member(neighbour.tenant, both, Role.ADMIN, actor=SYSTEM)
    reply_by(former, acme)
    users.remove_member(former.memberships.get(), actor=SYSTEM)
    User.objects.filter(id=former.id).update(password="the-former-members-hash")
    succeeds("backup", file, "--tenant", "acme")

    entries = entries_of(file)
    held = "\n".join([*entries, *(content.decode() for content in entries.values())])
    ids = [str(neighbour.tenant.id), neighbour.tenant.id.hex]
    assert [word for word in [SECRET_WORD, "neighbour", "members-hash", *ids, *theirs] if word in held] == []
    people = entries["shared/tables/tenants_user.tsv"].decode()
    assert both.email in people
    assert former.email in people


def test_it_replaces_itself_only_when_told_and_its_neighbour_is_untouched(acme, neighbour, upload, file):
    furnish(acme)
    api, before = acme.api, own_things(acme.tenant)
    jobs = Job.objects.filter(tenant=acme.tenant).order_by("id").values_list("kind", "payload", "dead_at")
    log = AuditEvent.objects.filter(tenant=acme.tenant).values_list("action", "created_at")
    promised, logged = list(jobs.all()), list(log.all())
    jobs.update(lease=uuid.uuid4(), leased_until=timezone.now())
    succeeds("backup", file)
    Job.objects.filter(tenant=acme.tenant).delete()
    upload(acme)
    upload(neighbour)
    their_api, theirs = neighbour.api, own_things(neighbour.tenant)

    assert "already a tenant 'acme'" in refusal("restore", file, "--tenant", "acme")
    assert "has no tenant 'other'. It has: acme, neighbour." in refusal("restore", file, "--tenant", "other")
    assert stored_files(acme.tenant)
    succeeds("restore", file, "--tenant", "acme", "--replace")

    assert (own_things(acme.tenant), own_things(neighbour.tenant)) == (before, theirs)
    assert list(jobs.filter(lease=None)) == promised
    assert (log[0][0], list(log[1:])) == ("tenant.restored", logged)
    assert api.get("/documents").status_code == their_api.get("/documents").status_code == 200


def test_people_and_bots_that_are_here_already_stay_as_they_are(acme, file, tmp_path):
    newcomer, namesake, squatted = staff = [acme.member(Role.ADMIN) for _ in range(3)]
    User.objects.update(is_operator=True, password="from-the-backup")
    for user in staff:
        reply_by(user, acme)
    with acme.enter():
        standing.want(uuid.uuid4(), exclusive="a bot")
        standing.want(free := uuid.uuid4(), exclusive="another bot")
    succeeds("backup", file)

    with empty_installation(tmp_path / "other"):
        succeeds("migrate")
        with World(create_tenant("local")).enter():
            standing.want(held := uuid.uuid4(), exclusive="a bot")
        here = User.objects.create(email=namesake.email, password="from-here")
        User.objects.create(email=squatted.email, password="a squatter's", email_confirmed=False)
        printed = succeeds("restore", file, "--tenant", "acme")

        members = Membership.objects.values_list("user", "user__password", "user__is_operator")
        assert set(members) == {(newcomer.id, "from-the-backup", False), (here.id, "from-here", False)}
        with acme.enter():
            assert [
                said.author.email for said in Message.objects.filter(role="staff").order_by("created_at")
            ] == [user.email for user in staff]
        assert set(StandingJob.objects.values_list("tenant__slug", "subject")) == {
            ("local", held),
            ("acme", free),
        }
    assert f"{squatted.email} is no longer a member" in printed
    assert "A bot of acme is not connected" in printed


def test_a_deleted_tenant_comes_back_with_its_outside_index_and_is_spared_its_clean_up(
    database, upload, file
):
    world = World(create_tenant("brief"))
    upload(world, "The workshop opens at nine.")
    with world.enter():
        change_space(store="lancedb", actor=SYSTEM)
    drain("indexing")
    before = rows_of(world.tenant.schema_name), stored_files(world.tenant)
    succeeds("backup", file, "--tenant", "brief")
    with world.enter():
        outside_store_of(active_space()).drop()
    delete_tenant(world.tenant, actor=SYSTEM)

    succeeds("restore", file)
    for _ in ("at once", "after the clean-up"):
        assert (rows_of(world.tenant.schema_name), stored_files(world.tenant)) == before
        with world.enter():
            assert [len(page) for page in outside_store_of(active_space()).stamps()] == [1]
            assert len(retrieve("When does it open?", mode="dense", rerank=False).passages) == 1
        Job.objects.update(due_at=timezone.now())
        drain("indexing")
    assert not Job.objects.filter(tenant=None).exists()
    assert Tenant.objects.count() == 3
