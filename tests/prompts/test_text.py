"""Invariant 8: variables are substituted once, and everything else is just text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.common.errors import InvalidInput, TooLarge
from apps.prompts.content import Content
from apps.prompts.differences import compare
from apps.prompts.registry import Rendered, ResolvedPrompt


def prompt(system, template, *variables):
    Content(system, template, variables).check()
    return ResolvedPrompt("test", 1, "tenant", system, template, variables, None, ())


@pytest.mark.parametrize(
    "value", ["{{b}}", "{{a}}", "{% include 'x' %}", r"\1 \g<0> \n \\", "{0} %s $b", "<b>&", ""]
)
def test_a_value_stays_as_it_is(value):
    rendered = prompt("{{a}}|{{ b }}", "{{b}}|{{a}}", "a", "b").render({"a": value, "b": "B"})
    assert rendered == Rendered(f"{value}|B", f"B|{value}")


def test_values_cannot_join_into_a_placeholder():
    assert prompt("{{a}}{{b}}", "", "a", "b").render({"a": "{{", "b": "a}}"}).system == "{{a}}"


def test_braces_in_a_prompt_are_just_text():
    text = '{"a": {"b": {}}} {{"c": 1}} {% if x %} {# y #} {{a.b}} {{a|upper}} {{7*7}} {a}'
    assert prompt(text + " {{{a}}}", "", "a").render({"a": "A"}).system == text + " {A}"


def test_other_values_are_written_as_json():
    assert prompt("{{größe}}", "", "größe").render({"größe": ["é", 1, True]}).system == '["é", 1, true]'


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({}, "needs a value for 'a'"),
        ({"a": None}, "needs a value for 'a'"),
        ({"a": "", "z": ""}, "does not declare the variable 'z'"),
        ({"a": "\x00"}, "NUL"),
        ({"a": float("inf")}, "JSON value"),
    ],
)
def test_a_wrong_variable_is_named(values, cause):
    with pytest.raises(InvalidInput, match=cause):
        prompt("{{a}}", "", "a").render(values)


def test_a_large_value_in_many_places_is_refused():
    with pytest.raises(TooLarge):
        prompt("{{a}}" * 100, "", "a").render({"a": "x" * 100_000})


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab \n", max_size=30), st.text("ab \n", max_size=30))
def test_a_diff_holds_both_texts(old, new):
    parts = compare({"system": old}, {"system": new})
    assert bool(parts) == (old != new)
    for lines in parts.values():
        assert "\n".join(line.text for line in lines if line.change != "added") == old
        assert "\n".join(line.text for line in lines if line.change != "removed") == new


def test_a_diff_marks_the_changed_words_when_lines_are_added_too():
    old, new = "Use three sentences.\nWrite in English.", "Use two sentences.\nWrite in French.\nBe kind."
    lines = compare({"system": old}, {"system": new})["system"]
    assert [line.change for line in lines] == ["removed"] * 2 + ["added"] * 3
    assert lines[0].pieces == (("Use ", False), ("three ", True), ("sentences.", False))
