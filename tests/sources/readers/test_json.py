import json

import pytest

from apps.common.errors import InvalidInput
from apps.sources.chunking import chunk

FAQ = [
    {"question": "Free?", "answer": "Yes."},
    {"Answer": "<p>In <b>five</b> days.</p>", "Question": "When?"},
]
BODY = "<h1>Costs</h1><p>Returns are free.</p>"


def entries(read):
    return [piece.text for piece in chunk(read.text, entry_starts=read.entry_starts)]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(FAQ, indent=2).encode("utf-16"),
        "\r\n\r\n".join(map(json.dumps, FAQ)),
        json.dumps({"Free?": "Yes.", "When?": "In five days."}),
    ],
)
def test_each_question_is_an_entry(parse, name, content):
    assert entries(parse(name, content)) == ["## Free?\n\nYes.", "## When?\n\nIn five days."]


@pytest.mark.parametrize(
    "article",
    [
        {"id": 1, "name": "Returns", "title": "Returns", "body": BODY, "draft": False, "author_id": 7},
        {"title": "Returns", "description": BODY, "description_text": "Costs Returns", "created_at": "2025"},
        {"title": {"rendered": "Returns"}, "content": {"rendered": BODY, "protected": False}},
        {"title": "Returns", "text": "# Costs\n\nReturns are free."},
    ],
)
def test_a_help_desk_export_gives_its_published_articles(parse, article):
    export = {"articles": [article, {"title": "Soon", "body": "Secret.", "draft": True}]}
    assert entries(parse("a.json", json.dumps(export))) == [
        "## articles\n\n### Returns\n\n#### Costs\n\nReturns are free."
    ]


def test_an_open_fence_does_not_take_in_the_next_article(parse):
    articles = [{"title": "One", "body": "```\nls"}, {"title": "Two", "body": "Fine."}]
    assert chunk(parse("a.json", json.dumps(articles)).text, words=3)[-1].headings == ("Two",)


def test_other_shapes_are_labelled_and_numbers_stay_as_written(parse):
    content = """{"fee": 1.10, "open": true, "none": null, "zones": ["EU", "UK"],
        "plans": [{"name": "Plus", "id": 12345678901234567890123}, {"name": "Pro", "limit": 1E3}],
        "shops": [{"name": "Ghent", "hours": {"Monday": "9 to 5"}}]}"""
    assert parse("a.json", content).text.split("\n\n") == [
        "- fee: 1.10\n- open: true\n- zones: EU, UK",
        "## plans",
        "| name | id | limit |\n| --- | --- | --- |\n| Plus | 12345678901234567890123 |  |\n| Pro |  | 1E3 |",
        "## shops > Ghent",
        "- name: Ghent",
        "## shops > Ghent > hours",
        "- Monday: 9 to 5",
    ]


def test_a_fault_is_named_with_its_line(parse):
    with pytest.raises(InvalidInput, match="Line 2, column 9"):
        parse("a.jsonl", '{"a": 1}\n{"a": 1 "b"}\n')


def test_characters_that_cannot_be_stored_are_replaced(read):
    assert read("a.json", r'{"note": "a\u0000b\ud83d"}').text == "- note: a\ufffdb\ufffd"
