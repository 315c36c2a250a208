import json
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from apps.common.errors import InvalidInput
from apps.prompts import schemas
from apps.prompts.schemas import OutputMismatch, check_schema, parse_output
from tests.loopback import Reply, serving


class Line(BaseModel):
    sku: str = Field(pattern=r"^\p{Lu}+-\d+$")
    kind: Literal["bike", "part"] | None = None


class Order(BaseModel):
    lines: list[Line]


ORDER = {"$schema": "http://json-schema.org/draft-07/schema#", **Order.model_json_schema()}
GOOD = '{"lines": [{"sku": "É-1", "note": "```"}]}'


def chained(length, link):
    links = {str(number): link({"$ref": f"#/$defs/{number + 1}"}) for number in range(length)}
    return {"$ref": "#/$defs/0", "$defs": {str(length): {}} | links}


@pytest.mark.parametrize(
    "wrapping", ["%s", " %s\n", "```json\n%s\n```", "```\r\n%s\r\n```\n", "```JSON %s```"]
)
def test_a_matching_reply_is_parsed_with_or_without_a_fence(wrapping):
    assert parse_output(wrapping % GOOD, ORDER) == json.loads(GOOD)


@pytest.mark.parametrize(
    "text",
    [
        *["", "```", "Sure! {}", "{} {}", "NaN", "[-Infinity]", "[1e999]"],
        *[
            '"\\u0000"',
            '{"\\u0000": 1}',
            '"\x00"',
            '"\\ud800"',
            "[" * 5000,
            "9" * 5000,
            "1" + " " * 1_000_000,
        ],
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_reply_that_is_not_plain_json_is_refused(text):
    with pytest.raises(OutputMismatch):
        parse_output(text, {})


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"private": 1}', "'lines' is a required"), ('{"lines": [{"sku": "private"}]}', "sku/pattern")],
)
def test_a_mismatch_names_the_rule_and_not_the_reply(text, cause):
    with pytest.raises(OutputMismatch, match=cause) as raised:
        parse_output(text, ORDER)
    assert "private" not in str(raised.value)


def test_no_reference_is_fetched(tmp_path):
    (tmp_path / "schema.json").write_text("{}")
    with serving(lambda request: Reply({})) as server:
        for address in (f"{server.url}/schema.json", (tmp_path / "schema.json").as_uri()):
            for schema in (
                {"$ref": address},
                {"items": {"anyOf": [{"$ref": address}]}},
                {"$dynamicRef": address},
                {"$id": address, "$ref": "schema.json"},
                {"$ref": "#/default", "default": {"$ref": address}},
            ):
                with pytest.raises(InvalidInput):
                    parse_output("[1]", schema)
            assert parse_output("1", {"$schema": address, "$id": address}) == 1
    assert not server.requests


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ([], "JSON object"),
        ({"type": "text"}, "not valid at #/type"),
        ({"maximum": float("inf")}, "cannot express"),
        ({"title": "\x00"}, "NUL"),
        ({"title": "x" * 50_000}, "over the limit"),
        (json.loads('{"items":' * 40 + "{}" + "}" * 40), "deeper"),
        ({"$ref": "#"}, "refers to itself"),
        ({"$defs": {"a": {"items": {"$ref": "#/$defs/a"}}}}, "refers to itself"),
        ({"$ref": "#/$defs/absent"}, "must name a part"),
        ({"$ref": "#/allOf/x", "allOf": [{}]}, "must name a part"),
        ({"$ref": "#/minimum/x", "minimum": 1}, "must name a part"),
        (chained(12, lambda below: {"allOf": [below, below]}), "parts"),
        (chained(40, lambda below: below), "deeper"),
        ({"anyOf": [{"pattern": str(number)} for number in range(101)]}, "100 patterns"),
        ({"pattern": "(?=a)"}, "RE2"),
        ({"definitions": {"a": {"pattern": r"(a)\1"}}}, "RE2"),
        ({"not": {"patternProperties": {"a": {}}}}, "patternProperties"),
        ({"items": {"$schema": "http://json-schema.org/draft-07/schema#"}}, "not supported"),
    ],
)
def test_an_unsafe_or_wrong_schema_is_refused(schema, cause):
    with pytest.raises(InvalidInput, match=cause):
        check_schema(schema)


def test_a_property_may_have_the_name_of_a_keyword():
    schema = {
        "properties": {"$ref": {"type": "string"}, "pattern": {}, "dependencies": {"const": {"$id": 1}}}
    }
    assert parse_output('{"$ref": "a"}', schema) == {"$ref": "a"}


def test_a_pattern_that_would_backtrack_for_ever_just_fails():
    with pytest.raises(OutputMismatch, match="pattern"):
        parse_output(json.dumps("a" * 5000 + "!"), {"pattern": "^(a+)+$"})


def test_a_large_pattern_is_not_run_on_a_large_text():
    with pytest.raises(OutputMismatch, match="too long"):
        parse_output(json.dumps("a" * 900_000), {"pattern": "a.{1000}b"})


def test_unique_items_follow_json_equality():
    distinct = [1, True, "1", [1], [True], {}, [], *({"n": number} for number in range(20_000))]
    assert parse_output(json.dumps(distinct), {"uniqueItems": True}) == distinct
    with pytest.raises(OutputMismatch, match="uniqueItems"):
        parse_output('[{"a": 1, "b": 2}, {"b": 2.0, "a": 1}]', {"uniqueItems": True})


def test_checking_stops_at_its_deadline(monkeypatch):
    monkeypatch.setattr(schemas, "MAX_CHECKING_SECONDS", -1)
    with pytest.raises(OutputMismatch, match="too long"):
        parse_output(GOOD, ORDER)
