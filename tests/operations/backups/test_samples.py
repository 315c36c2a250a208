"""Every release must restore the backups of every earlier one."""

import pytest
from django.contrib.auth import authenticate

from apps.conversations.models import Conversation
from apps.inference.providers import find_provider
from apps.jobs.runner import drain
from apps.secrets.references import resolve
from apps.sources.models import Document
from apps.sources.retrieval import retrieve
from apps.tenants import history
from apps.tenants.login.seeds import open_seed
from apps.tenants.models import Tenant
from apps.tenants.schemas import applied_migrations, tenants_behind
from tests.operations.backups import make_sample as sample
from tests.operations.backups.asking import answer_to
from tests.operations.installations import empty_installation, succeeds
from tests.world import Api, World

FOLDERS = sorted(sample.SAMPLES.iterdir())
each_release = pytest.mark.parametrize("folder", FOLDERS, ids=[folder.name for folder in FOLDERS])


def check_shop():
    shop, api = World(Tenant.objects.get(slug="shop")), Api(sample.API_KEY)
    assert not tenants_behind()
    assert applied_migrations(shop.tenant.schema_name) == history.everything()

    agent = authenticate(username="agent@example.com", password=sample.PASSWORD)
    assert agent.memberships.get().role == "agent"
    assert open_seed(agent, agent.second_factor.key_id, agent.second_factor.ciphertext) == sample.SEED
    assert [each["tokens"] for each in api.get("/budgets").json()["items"]] == [50_000]
    assert api.get("/prompts/greeter").status_code == 200
    assert api.get("/webhooks").json()["count"] == 1
    assert [each["reason"] for each in api.get("/handoffs").json()["items"]] == ["requested"]
    assert [each["title"] for each in api.get("/documents?status=pending").json()["items"]] == ["Warranty"]
    drain("indexing")
    assert api.get("/documents?status=ready").json()["count"] == 3

    with shop.enter():
        assert retrieve("frames").passages[0].title == "Warranty"
        reply = Conversation.objects.get(customer__external_id="c-1").messages.get(role="staff")
        assert (reply.text, reply.author) == ("How can I help?", agent)
        assert resolve(find_provider("own").credential).reveal() == "shop-key"
        with Document.objects.get(file_name="hours.md").original.open() as original:
            assert original.read().decode() == sample.HOURS
        for question, words in sample.ANSWERS.items():
            answer = answer_to(question)
            assert (answer["result"], words in answer["text"]) == ("answered", True), answer


@each_release
def test_a_whole_backup_becomes_an_installation_of_this_release(services, tmp_path, folder):
    with empty_installation(tmp_path, SECRET_KEY=sample.SECRET_KEY):
        succeeds("restore", folder / "everything.zip")
        check_shop()
        assert authenticate(username="operator@example.com", password=sample.PASSWORD).is_operator
        assert resolve(find_provider("house").credential).reveal() == "platform-key"
        with World(Tenant.objects.get(slug="garden")).enter():
            assert "March" in answer_to("When are roses pruned?")["text"]


@each_release
def test_a_tenants_backup_joins_an_installation_of_this_release(database, settings, folder):
    settings.SECRET_KEY_FALLBACKS = [sample.SECRET_KEY]
    succeeds("restore", folder / "shop.zip")
    check_shop()
    assert [tenant.slug for tenant in Tenant.objects.all()] == ["acme", "neighbour", "shop"]
