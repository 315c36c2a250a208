"""Schemas and stop sequences, without a server."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.inference.adapters.schemas import strict_schema
from apps.inference.adapters.stop_sequences import cut_stream
from apps.inference.contract import Completion, Stop

TEXT = {"type": "string"}


def holding(field, **more):
    return {"type": "object", "properties": {"field": field}, "required": ["field"], **more}


def closed(field, **more):
    return holding(field, additionalProperties=False, **more)


@pytest.mark.parametrize(
    ("schema", "strict"),
    [
        (
            holding({"type": "array", "items": holding(TEXT)}),
            closed({"type": "array", "items": closed(TEXT)}),
        ),
        (holding({"oneOf": [TEXT, holding(TEXT)]}), closed({"anyOf": [TEXT, closed(TEXT)]})),
        (holding({"enum": ["a"]}), closed({"enum": ["a"], **TEXT})),
        (
            holding({**TEXT, "description": "A code.", "maxLength": 3}),
            closed({**TEXT, "description": 'A code. {"maxLength": 3}'}),
        ),
        (
            holding({"$ref": "#/$defs/a", "title": "A"}, **{"$defs": {"a": holding(TEXT)}, "$schema": "x"}),
            closed({"$ref": "#/$defs/a"}, **{"$defs": {"a": closed(TEXT)}}),
        ),
    ],
)
def test_a_strict_schema_has_closed_objects_and_no_bounds(schema, strict):
    assert strict_schema(schema) == strict


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"type": "array", "items": TEXT},
        holding(True),
        holding({}),
        holding({"type": "object"}),
        holding({"type": "array"}),
        holding({"allOf": [TEXT]}),
        holding(TEXT, additionalProperties=True),
        holding(TEXT, required=["unlisted"]),
        holding({"$ref": "#/properties/other"}),
    ],
)
@pytest.mark.parametrize("recursive", [False, True])
def test_a_schema_that_allows_more_has_no_strict_form(schema, recursive):
    assert strict_schema(schema, recursive=recursive) is None


def test_optional_fields_and_recursion_depend_on_the_vendor():
    optional = holding(TEXT, required=[])
    tree = holding(
        {"$ref": "#/$defs/a"}, **{"$defs": {"a": {"type": "array", "items": {"$ref": "#/$defs/a"}}}}
    )

    assert strict_schema(optional) == closed(TEXT, required=[])
    assert strict_schema(optional, all_required=True) is None
    assert strict_schema(tree, recursive=True)
    assert strict_schema(tree) is None


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("ab", max_size=4)), st.lists(st.text("ab", min_size=1, max_size=4), max_size=3))
def test_a_stream_ends_before_a_stop_sequence_however_it_is_split(pieces, sequences):
    text = "".join(pieces)

    *sent, reply = cut_stream(iter([*pieces, Completion(text, Stop.STOP, None)]), sequences)

    assert "".join(sent) == reply.text == min([text, *(text.split(each)[0] for each in sequences)], key=len)
