"""Properties of substitution, in prompts and in workflows: it happens once, and a value stays as it is."""

from hypothesis import given, settings
from hypothesis import strategies as st

from apps.prompts.placeholders import as_texts, substitute, variables_in
from apps.tools.references import fill

NAMES = ("a", "b", "größe")
TRICKS = [
    "{{a}}",
    "{{ b }}",
    "{{input.a}}",
    "{{",
    "}}",
    "{",
    "{% x %}",
    r"\1",
    r"\g<0>",
    "\\",
    "%s",
    "{0}",
    "$a",
]
VALUES = st.lists(st.sampled_from(TRICKS) | st.text("ab \n😀", max_size=3), max_size=5).map("".join)
ASSIGNMENTS = st.fixed_dictionaries(dict.fromkeys(NAMES, VALUES))
# Each is some words, then a variable. The words may hold braces, and are never a placeholder.
WORDS = st.lists(st.sampled_from(["{", "}", '{"a": 1}', "{{7*7}}", "{% if %}", "\\1", ", ", "\n"])).map(
    "".join
)
TEMPLATES = st.lists(st.tuples(WORDS, st.sampled_from(NAMES), st.sampled_from(["", " "])), max_size=5)
JSON = st.recursive(st.none() | st.booleans() | st.integers() | VALUES, st.lists, max_leaves=4)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def written(template, prefix=""):
    return "".join(f"{words}{{{{{space}{prefix}{name}{space}}}}}" for words, name, space in template)


def expected(template, values):
    return "".join(words + values[name] for words, name, _ in template)


@seeded
@given(TEMPLATES, ASSIGNMENTS)
def test_a_prompt_is_its_words_and_its_values_and_nothing_else(template, values):
    assert substitute(written(template), as_texts(values, NAMES)) == expected(template, values)
    assert variables_in(written(template)) == list(dict.fromkeys(name for _, name, _ in template))


@seeded
@given(TEMPLATES, ASSIGNMENTS)
def test_so_is_a_workflows_text_and_its_keys_are_left_alone(template, values):
    text = written(template, "input.")
    assert fill({text: [text]}, {"input": values}) == {text: [expected(template, values)]}


@seeded
@given(JSON)
def test_a_lone_reference_gives_its_value_untouched(value):
    assert fill("{{input.a}}", {"input": {"a": value}}) == value
