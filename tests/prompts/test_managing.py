"""Prompts through REST and the console."""

import re

import pytest

from apps.prompts.models import Prompt
from apps.prompts.registry import resolve_prompt
from apps.tenants.models import Role
from tests.belongings import HOSTILE
from tests.world import Api, UserFactory, operator_api, signed_in

SCHEMA = {"type": "object", "properties": {"reasoning": {}, "answer": {}}}
FIRST = {"name": "summary", "system": "Be brief.\nBe kind.", "template": "{{text}}", "variables": ["text"]}


@pytest.mark.parametrize("of_platform", [False, True])
def test_a_prompts_life_over_rest(acme, of_platform):
    api = Api(operator_api().key, "/api/v1/platform") if of_platform else acme.api
    created = api.post("/prompts", FIRST)
    assert (created.status_code, created.json()["published"]) == (201, None)
    assert created.json()["origin"] == ("platform" if of_platform else "tenant")
    assert api.post("/prompts", FIRST).status_code == 409
    second = FIRST | {"system": "Be brief.\nBe fair.", "output_schema": SCHEMA, "tools": ["find_order"]}
    assert api.post("/prompts/summary/versions", second).json()["number"] == 2
    assert [item["number"] for item in api.get("/prompts/summary/versions").json()["items"]] == [2, 1]

    parts = api.get("/prompts/summary/versions/2/diff").json()["parts"]
    assert list(parts) == ["system", "output_schema", "tools"]
    assert [tuple(line.values()) for line in parts["system"]] == [
        ("same", "Be brief."),
        ("removed", "Be kind."),
        ("added", "Be fair."),
    ]
    assert api.get("/prompts/summary/versions/1/diff").json()["against"] is None
    assert api.get("/prompts/summary/versions/2/diff?against=2").json()["parts"] == {}

    for number in (1, 2):
        assert api.post(f"/prompts/summary/versions/{number}/publish").json()["published"] == number
    resolved = api.get("/prompts/summary/resolved").json()
    assert (list(resolved["output_schema"]["properties"]), resolved["tools"]) == (
        ["reasoning", "answer"],
        ["find_order"],
    )
    assert api.post("/prompts/summary/rollback").json()["published"] == 1
    assert api.call("PUT", "/prompts/summary/labels/beta", {"version": 2}).json()["labels"] == {"beta": 2}
    assert api.call("PUT", "/prompts/summary/labels/latest", {"version": 2}).status_code == 422
    assert api.get("/prompts/summary/resolved?label=beta").json()["version"] == 2
    assert api.delete("/prompts/summary/labels/beta").status_code == 204
    assert (
        api.call("PATCH", "/prompts/summary", {"description": "Sums up."}).json()["description"] == "Sums up."
    )
    assert api.post("/prompts/summary/versions/2/retire").status_code == 200
    assert api.get("/prompts/summary/versions/2").json()["retired_at"]
    assert api.get(f"/prompts/summary/versions/{10**40}").status_code == 404
    assert api.post("/prompts/summary/retire").json()["retired_at"]
    assert api.get("/prompts/summary/resolved").status_code == 404


def test_a_wrong_prompt_is_explained_and_nothing_is_stored(acme):
    for fields, cause in [
        ({"name": "My prompt"}, "lower-case"),
        ({"name": "a\n"}, "lower-case"),
        ({"system": " ", "template": ""}, "needs system text"),
        ({"system": "x" * 100_001}, "limit"),
        ({"variables": []}, "uses 'text', which the variables do not declare"),
        ({"variables": ["text", "tone"]}, "declare 'tone', which the text does not use"),
        ({"variables": ["text", "text"]}, "twice"),
        ({"tools": ["a tool"]}, "tool name"),
        ({"output_schema": {"type": "text"}}, "not valid"),
        ({"note": "x" * 1001}, "limit"),
    ]:
        response = acme.api.post("/prompts", FIRST | fields)
        assert response.status_code in (413, 422) and cause in response.json()["detail"], fields
    with acme.enter():
        assert not Prompt.objects.exists()


def test_a_tenant_reads_the_platforms_prompts_and_cannot_change_them(acme):
    operator = operator_api()
    for name in ("summary", "unfinished"):
        operator.post("/platform/prompts", FIRST | {"name": name})
    operator.post("/platform/prompts/summary/versions/1/publish")
    assert [(item["name"], item["origin"]) for item in acme.api.get("/prompts").json()["items"]] == [
        ("summary", "platform")
    ]
    assert acme.api.get("/prompts/summary").json()["origin"] == "platform"
    assert acme.api.get("/prompts/summary/resolved").json()["system"] == FIRST["system"]
    for change in ("versions", "retire", "rollback", "versions/1/retire"):
        assert acme.api.post(f"/prompts/summary/{change}", FIRST).status_code == 403
    assert acme.api.post("/prompts", FIRST).json()["origin"] == "tenant"


@pytest.mark.parametrize("of_platform", [False, True])
def test_a_prompts_life_in_the_console(acme, of_platform):
    console = signed_in(UserFactory(is_operator=True)) if of_platform else acme.console_as(Role.ADMIN)
    pages = "/admin/prompts/prompt/" if of_platform else acme.console_path("prompts/prompt/")
    for wrong, cause in (({"output_schema": "{"}, "not valid JSON"), ({"variables": ""}, "do not declare")):
        assert cause in console.post(f"{pages}do/create/", FIRST | wrong).text
    page = console.post(f"{pages}do/create/", FIRST | {"system": "Be brief.\r\nBe kind."}).url

    def press(button, **fields):
        assert console.post(page.replace("change/", f"do/{button}/"), fields).status_code == 302
        with acme.enter():
            return resolve_prompt("summary")

    assert press("publish", number=1).system == FIRST["system"]
    assert press("add_version", **FIRST | {"system": "Be brief.\nBe fair.", "tools": "a, b"}).version == 1
    shown = console.get(page).text
    assert re.search(r">\s*Version 1 published\s*<", shown)
    assert "Be <mark>kind</mark>." in shown and "Be <mark>fair</mark>." in shown
    assert "Be kind." in console.get(page.replace("change/", "do/add_version/?version=1")).text
    assert press("publish", number=2).tools == ("a", "b")
    assert press("roll_back").version == 1
    for query in ("version=9", "version=%00", "against=x"):
        assert console.get(f"{page}?{query}").status_code == 404


def test_the_override_button_starts_from_the_platforms_text(acme, greeting):
    greeting.sync()
    operator = operator_api()
    operator.post("/platform/prompts", {"name": "other", "system": HOSTILE, "description": HOSTILE})
    operator.post("/platform/prompts/other/versions/1/publish")
    console, pages = acme.console_as(Role.ADMIN), acme.console_path("prompts/prompt/")
    button = f"{pages}do/override/?name={greeting.name}"
    listed = console.get(pages).text
    assert button in listed and greeting.system in listed and HOSTILE not in listed
    form = console.get(button).context["form"]
    assert form["system"].value() == greeting.system and "tools" not in form.fields

    page = console.post(button, {"system": "Speak for {{shop}}.", "variables": "shop"}).url
    console.post(page.replace("change/", "do/publish/"), {"number": 1})
    with acme.enter():
        assert greeting.resolve().system == "Speak for {{shop}}."
    assert button not in console.get(pages).text
    console.post(page.replace("change/", "do/retire/"))
    assert console.post(button, {"system": "Once more."}).url == page
