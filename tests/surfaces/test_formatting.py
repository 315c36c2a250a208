import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.surfaces.widget.formatting import agent_markup, staff_markup


def p(*children):
    return ["p", {}, *children]


def a(href, text=None):
    return ["a", {"href": href}, text or href]


def elements(nodes):
    for node in nodes:
        if not isinstance(node, str):
            yield node
            yield from elements(node[2:])


def test_an_answer_has_steps_code_links_and_markers():
    text = (
        "Do **this**:\n1. Hold `ON`.\n3. See https://example.com/a_(b)_c. [1]\nThen:\n```\nrun [2]\n```\n[2]"
    )
    assert agent_markup(text) == [
        p("Do ", ["strong", {}, "this"], ":"),
        [
            "ol",
            {},
            ["li", {"value": "1"}, p("Hold ", ["code", {}, "ON"], ".")],
            ["li", {"value": "3"}, p("See ", a("https://example.com/a_(b)_c"), ". ", ["cite", {}, "1"])],
        ],
        p("Then:"),
        ["pre", {}, "run [2]"],
        p(["cite", {}, "2"]),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 cm",
        "__init__ and _x_",
        r"C:\*.bak",
        "~~30~~ days",
        "# of items",
        "> 5 kg",
        "&amp;",
        "[free](/x)",
    ],
)
def test_verified_characters_are_not_lost_to_markdown(text):
    assert agent_markup(text) == [p(text)]


def test_an_address_ends_where_a_reader_would_end_it():
    assert agent_markup("(https://example.com/_a_/)") == [p("(", a("https://example.com/_a_/"), ")")]
    assert agent_markup("https://example.com/helpをご覧ください") == [
        p(a("https://example.com/help"), "をご覧ください")
    ]


def test_staff_have_links_emphasis_quotes_and_tables():
    assert staff_markup("*See* [the form](https://example.com/f)") == [
        p(["em", {}, "See"], " ", a("https://example.com/f", "the form"))
    ]
    tags = {node[0] for node in elements(staff_markup("> quoted\n\n| a |\n|---|\n| b |\n\n# Title"))}
    assert {"blockquote", "table", "td", "strong"} <= tags


@pytest.mark.parametrize("markup", [agent_markup, staff_markup])
def test_hostile_markup_stays_text(markup):
    assert markup("<img src=x onerror=alert(1)>") == [p("<img src=x onerror=alert(1)>")]
    for text in (
        "[x](javascript:alert(1))",
        "[x](data:text/html,1)",
        "<vbscript:x>",
        "![x](//example.com/x.png)",
    ):
        assert {node[0] for node in elements(markup(text))} == {"p"}


@pytest.mark.parametrize("markup", [agent_markup, staff_markup])
@pytest.mark.parametrize("unit", ["> ", "- ", "[", "*a ", "**", "*", "https://("])
def test_deep_nesting_loses_no_words(markup, unit):
    assert "word" in str(markup(unit * 1500 + "word" + unit.strip() * 1500))


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*"[]()<>*_`!|-\n> ", "https://a.example", "javascript:", "1."])).map("".join)
)
def test_any_text_gives_only_safe_addresses(text):
    for node in elements(staff_markup(text) + agent_markup(text)):
        assert node[1].keys() <= {"href", "value"} and node[1].get("href", "https://").startswith("https://")
