from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.common.errors import Conflict, InvalidInput
from apps.prompts import changes
from apps.prompts.built_in import sync_built_in_prompts
from apps.prompts.content import Content
from apps.prompts.models import Prompt
from apps.tenants.access import SYSTEM
from tenet.bootstrap import prepare_database

VALUES = {"customer": "a visitor", "shop": "Acme"}


def override(declared, content):
    prompt = changes.create_prompt(declared.name, content, actor=SYSTEM)
    return changes.publish(prompt, 1, actor=SYSTEM)


def test_the_first_uses_at_once_store_one_version_in_the_platforms_tables(greeting, acme):
    def use(_):
        try:
            with acme.enter():
                prompt, rendered = greeting.render(VALUES)
                assert not Prompt.objects.exists()
            return prompt.origin, prompt.version, rendered.system
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(use, range(6))) == {("platform", 1, "Greet a visitor for Acme.")}
    assert Prompt.objects.get(name=greeting.name).versions.count() == 1


def test_starting_up_syncs_and_then_costs_one_query(greeting):
    prepare_database()
    assert Prompt.objects.get(name=greeting.name).published == 1
    with CaptureQueriesContext(connection) as queries:
        sync_built_in_prompts()
    assert len(queries) == 1


def test_new_shipped_wording_is_published_unless_the_operator_published_their_own(greeting):
    greeting.sync()
    prompt = Prompt.objects.get(name=greeting.name)
    replace(greeting, system="Welcome {{customer}} to {{shop}}.")
    sync_built_in_prompts()
    assert greeting.resolve().version == 2

    changes.roll_back(prompt, actor=SYSTEM)
    sync_built_in_prompts()
    assert greeting.resolve().version == 1

    changes.publish(
        prompt, changes.add_version(prompt, Content("Be brief."), actor=SYSTEM).number, actor=SYSTEM
    )
    upgraded = replace(greeting, system="Thank {{customer}} for {{shop}}.")
    sync_built_in_prompts()
    assert upgraded.resolve().system == "Be brief."
    assert (prompt.versions.first().number, prompt.versions.first().system) == (4, upgraded.system)


def test_an_override_may_leave_variables_out(greeting, in_acme):
    prompt = override(greeting, Content("Speak for {{shop}}.", variables=["shop"]))
    resolved, rendered = greeting.render(VALUES)
    assert (resolved.origin, rendered.system) == ("tenant", "Speak for Acme.")
    changes.retire_prompt(prompt, actor=SYSTEM)
    assert greeting.resolve().origin == "platform"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (Content("{{mood}}", variables=["mood"]), "'customer', 'shop', not 'mood'"),
        (Content("Hello", output_schema={}), "only its system text"),
        (Content("Hello", tools=["refund"]), "only its system text"),
        (Content("Hello", "A template"), "only its system text"),
    ],
)
def test_an_override_cannot_change_what_the_code_fixes(greeting, in_acme, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        override(greeting, content)
    assert not Prompt.objects.exists()


def test_an_override_that_an_upgrade_broke_gives_way_to_the_shipped_wording(greeting, in_acme, caplog):
    override(greeting, Content("Speak for {{shop}}.", variables=["shop"]))
    upgraded = replace(greeting, system="Greet {{customer}}.", variables=("customer",))
    resolved, rendered = upgraded.render({"customer": "a visitor"})
    assert (resolved.origin, rendered.system) == ("platform", "Greet a visitor.")
    assert "not 'shop'" in caplog.text


def test_the_operator_cannot_retire_what_tenet_needs(greeting):
    greeting.sync()
    prompt = Prompt.objects.get(name=greeting.name)
    changes.publish(
        prompt, changes.add_version(prompt, Content("Be brief."), actor=SYSTEM).number, actor=SYSTEM
    )
    with pytest.raises(Conflict, match="Tenet needs"):
        changes.retire_prompt(prompt, actor=SYSTEM)
    with pytest.raises(Conflict, match="Tenet ships"):
        changes.retire_version(prompt, 1, actor=SYSTEM)
