import json
import shutil
from copy import deepcopy

import click
import pytest

from contract import breaks, keeping
from contract.current import command_line, current_files

GONE = object()
THING = {"$ref": "#/components/schemas/Thing"}
TEXT, NULL = {"type": "string"}, {"type": "null"}
ROUTE = {
    "operationId": "add_thing",
    "parameters": [{"in": "query", "name": "limit", "schema": {"type": "integer", "default": 10}}],
    "requestBody": {"content": {"json": {"schema": {"$ref": "#/components/schemas/In"}}}},
    "responses": {"201": {"content": {"json": {"schema": THING}}}},
}
FIELDS = {
    "name": TEXT | {"minLength": 2, "maxLength": 10},
    "count": {"type": "integer"},
    "note": {"anyOf": [TEXT, NULL]},
    "mode": TEXT | {"enum": ["a", "b"]},
    "tags": {"type": "array", "items": TEXT},
    "prices": {"type": "object", "additionalProperties": {"type": "number"}},
    "id": TEXT | {"format": "uuid"},
}
SHAPE = {"type": "object", "properties": FIELDS, "required": ["name"]}
NESTED = SHAPE | {"properties": FIELDS | {"parent": {"anyOf": [THING, NULL]}}}
DOCUMENT = json.dumps(
    {"paths": {"things": {"post": ROUTE}}, "components": {"schemas": {"In": SHAPE, "Thing": NESTED}}}
)
PLACES = {"route": "paths.things.post", "in": "components.schemas.In", "out": "components.schemas.Thing"}


def breaks_after(place, value):
    first, _, rest = place.partition(".")
    *path, last = [
        int(key) if key.isdigit() and key < "1" else key
        for key in f"{PLACES.get(first, first)}.{rest}".strip(".").split(".")
    ]
    changed = holder = json.loads(DOCUMENT)
    for key in path:
        holder = holder[key]
    if value is GONE:
        del holder[last]
    else:
        holder[last] = deepcopy(value)
    return list(breaks.in_openapi(DOCUMENT, json.dumps(changed)))


@pytest.fixture(scope="module")
def current():
    return current_files()


def test_the_code_keeps_the_released_contract(current):
    assert keeping.find_breaks(current) == []


@pytest.mark.parametrize(
    ("place", "value", "said"),
    [
        ("paths.things", GONE, "POST things is gone"),
        ("route", GONE, "POST things is gone"),
        ("route.operationId", "other", "operationId"),
        ("route.security", [{"Key": []}], "credentials"),
        ("route.parameters", [], "query limit is gone"),
        ("route.parameters.0.required", True, "query limit is now required"),
        ("route.parameters.0.schema.default", 20, "default was 10"),
        ("route.parameters.0.schema.maximum", 5, "maximum is now 5"),
        ("route.requestBody.required", True, "body is now required"),
        ("route.requestBody.content", {"toml": {}}, "json is gone"),
        ("route.responses", {"200": {}}, "status 201 is gone"),
        ("route.responses.201.content", GONE, "201: json is gone"),
        ("in.properties.count", GONE, "body: count is gone"),
        ("in.required", ["name", "count"], "count is now required"),
        ("in.additionalProperties", False, "unknown fields"),
        ("in.properties.count", TEXT, "was integer, and is string"),
        ("in.properties.note", TEXT, "was string or null"),
        ("in.properties.name.maxLength", 9, "maxLength is now 9"),
        ("in.properties.name.minLength", 3, "minLength is now 3"),
        ("in.properties.name.pattern", "^a", "pattern is now"),
        ("in.properties.name.enum", ["ab"], "now takes only"),
        ("in.properties.mode.enum", ["a"], "no longer takes 'b'"),
        ("in.properties.tags.items", {"type": "integer"}, "tags > each"),
        ("in.properties.prices.additionalProperties", {"type": "integer"}, "prices > each"),
        ("out.properties.count", GONE, "201: count is gone"),
        ("out.required", [], "name may now be missing"),
        ("out.properties.name", {"anyOf": [TEXT, NULL]}, "is string or null"),
        ("out.properties.count", {"type": "number"}, "was integer, and is number"),
        ("out.properties.id.format", GONE, "no longer uuid"),
        ("out.properties.mode.enum", ["a", "c"], "no longer ever 'b'"),
        ("out.properties.tags.items", {}, "is anything"),
    ],
)
def test_a_break_in_a_route_is_named(place, value, said):
    assert said in "\n".join(breaks_after(place, value))


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("paths.others", {"get": ROUTE}),
        ("paths.things.put", ROUTE),
        ("route.description", "New words."),
        ("route.parameters", [*ROUTE["parameters"], {"in": "query", "name": "offset", "schema": TEXT}]),
        ("route.responses.202", {}),
        ("route.requestBody.content.json.schema", SHAPE),
        ("in.properties.colour", TEXT),
        ("in.required", []),
        ("in.properties.name", {"anyOf": [TEXT | {"maxLength": 11}, NULL]}),
        ("in.properties.count", {"type": "number"}),
        ("in.properties.mode.enum", ["a", "b", "c"]),
        ("out.properties.colour", TEXT),
        ("out.properties.note", TEXT),
        ("out.properties.mode.enum", ["a", "b", "c"]),
    ],
)
def test_an_addition_to_a_route_passes(place, value):
    assert breaks_after(place, value) == []


@pytest.mark.parametrize(
    ("old", "new", "is_a_break"),
    [
        ("  string quote = 7;", "", True),
        ("string quote = 7;", "string quote = 8;", True),
        ("string quote = 7;", "string words = 7;", True),
        ("string quote = 7;", "int32 quote = 7;", True),
        ("string quote = 7;", "repeated string quote = 7;", True),
        ("rpc Verify(", "rpc Check(", True),
        ("(stream AskEvent)", "(AskEvent)", True),
        ("package tenet.v1", "package tenet.v2", True),
        ("string quote = 7;", "not a field", True),
        ("string quote = 7;", "string quote = 7; string more = 999;", False),
        ("rpc Verify(", "rpc Again(AskRequest) returns (Turn); rpc Verify(", False),
    ],
)
def test_a_change_to_the_proto(current, old, new, is_a_break):
    proto = current["tenet.proto"]
    assert old in proto
    assert bool(breaks.in_proto(proto, proto.replace(old, new))) is is_a_break


def a_command_line(name="ask", settings=("TENET_HOME",), **changed):
    parameters = {
        "file": click.Argument(["file"]),
        "port": click.Option(["--port", "-p"], default=8000),
        "mode": click.Option(["--mode"], type=click.Choice(["a", "b"]), multiple=True),
    }
    command = click.Command(name, params=[each for each in (parameters | changed).values() if each])
    return command_line(click.Group(commands=[command]), settings)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"name": "question"}, "ask is gone"),
        ({"settings": ["TENET_FOLDER"]}, "TENET_HOME is gone"),
        ({"file": None}, "argument 1 is gone"),
        ({"more": click.Argument(["more"])}, "argument 2 is now required"),
        ({"port": click.Option(["--port"], default=8000)}, "-p is gone"),
        ({"port": click.Option(["--port", "-p"], default=80)}, "default was 8000"),
        ({"port": click.Option(["--port", "-p"], is_flag=True)}, "is boolean"),
        ({"mode": click.Option(["--mode"], type=click.Choice(["a"]), multiple=True)}, "no longer takes 'b'"),
        ({"mode": click.Option(["--mode"], type=click.Choice(["a", "b"]))}, "maxItems is now 1"),
        ({"more": click.Option(["--more"], required=True)}, "--more is now required"),
    ],
)
def test_a_break_in_the_command_line_is_named(change, said):
    assert said in "\n".join(breaks.in_command_line(a_command_line(), a_command_line(**change)))


def test_an_addition_to_the_command_line_passes():
    grown = a_command_line(settings=["TENET_HOME", "TENET_MORE"], more=click.Option(["--more"]))
    assert breaks.in_command_line(a_command_line(), grown) == []


def test_a_refresh_takes_an_addition_and_never_a_break(current, tmp_path):
    released = shutil.copytree(keeping.RELEASED, tmp_path / "released")
    grown = current | {"tenet.proto": current["tenet.proto"] + "message More {}\n"}
    assert keeping.refresh(grown, released) == []
    assert "More" in keeping.refresh(current, released)[0]
    assert {path.name: path.read_text() for path in released.iterdir()} == grown

    (released / "tenet.proto").unlink()
    assert "missing" in keeping.refresh(current, released)[0]
    assert not (released / "tenet.proto").exists()
