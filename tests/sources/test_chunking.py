from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.sources.chunking import MAX_CHARACTERS_PER_WORD, chunk
from apps.sources.structure import units

SENTENCE = "This sentence has exactly ten words from start to end."
FRAGMENTS = [
    "# ",
    "## ",
    "\n",
    "\n\n",
    "\r\n",
    "  ",
    "- ",
    "1. ",
    "> ",
    "| a | b |",
    "|---|---|",
    "```",
    "---",
]
FRAGMENTS += [
    "===",
    "Title",
    "Why?",
    "Bring:",
    f"{SENTENCE} ",
    "x" * 90,
    "退货。",
    "\ufeff",
    "\x0c",
    "#",
    "-",
    "|",
]

documents = st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def prose(sentences):
    return " ".join([SENTENCE] * sentences)


def assert_covers(text, pieces, words):
    for piece in pieces:
        assert piece.text == text[piece.start : piece.end] == piece.text.rstrip().lstrip("\r\n") != ""
        assert len(piece.text) <= words * MAX_CHARACTERS_PER_WORD
        assert text[: piece.start].startswith(piece.lead_in, piece.lead_in_start)
    assert all(left.end <= right.start for left, right in pairwise(pieces))
    assert "".join("".join(piece.text for piece in pieces).split()) == "".join(text.split())


@seeded
@given(documents | st.text(), st.sampled_from([1, 5, 20, 100]))
def test_chunks_are_exact_bounded_and_cover_the_text(text, words):
    assert_covers(text, chunk(text, words=words), words)


@seeded
@given(documents)
def test_a_unit_that_fits_is_never_cut(text):
    pieces = chunk(text, words=50)
    for unit in units(text):
        assert unit.start < unit.end
        if len(text) < 500:
            assert any(piece.start <= unit.start and unit.end <= piece.end for piece in pieces)


@pytest.mark.parametrize("repeated", ["x", "> ", ">", "[", "word ", "字", ". ", "-", "`"])
def test_one_endless_line_is_still_cut_to_size(repeated):
    text = repeated * 20_000 + "end"
    assert_covers(text, chunk(text), 100)


def test_each_section_has_its_heading_line_and_path():
    text = "# Returns\n\n## Costs\n\n{0}\n\n### **Outside** the EU\n\n{0}\n\n## Steps\n\n{0}".format(prose(3))
    assert [(piece.text.splitlines()[0], piece.headings) for piece in chunk(text)] == [
        ("# Returns", ("Returns", "Costs")),
        ("### **Outside** the EU", ("Returns", "Costs", "Outside the EU")),
        ("## Steps", ("Returns", "Steps")),
    ]


def test_tiny_sections_share_a_chunk_and_claim_only_the_headings_of_both():
    (piece,) = chunk("# Shipping\n\n## Members\n\nFree.\n\n## Guests\n\n€5.")
    assert piece.headings == ("Shipping",)


@pytest.mark.parametrize(("sentences", "sizes"), [(11, [110]), (16, [80, 80]), (21, [110, 100])])
def test_a_section_is_shared_evenly_and_leaves_no_orphan(sentences, sizes):
    assert [len(piece.text.split()) for piece in chunk(prose(sentences))] == sizes


@pytest.mark.parametrize(
    ("opening", "lead_in", "entry"),
    [
        ("", "| Plan | Price |\r\n|---|---|", "| Care Plus | €19 a month |"),
        ("Returns are easy. ", "You will need:", f"- {SENTENCE}"),
        ("You will need:\r\n", "- Outside the EU:", f"  - {SENTENCE}"),
    ],
)
def test_a_chunk_inside_a_list_or_table_has_its_lead_in(opening, lead_in, entry):
    first, *rest = chunk(opening + "\r\n".join([lead_in, *[entry] * 40]))
    assert first.lead_in == ""
    assert {(piece.lead_in, piece.lead_in_start) for piece in rest} == {(lead_in, len(opening))}
    assert all(piece.text.startswith(entry.strip()) for piece in rest)


def test_a_list_does_not_borrow_the_introduction_of_an_earlier_section():
    text = "You will need:\n- A key\n\n## Other\n\n" + f"- {SENTENCE}\n" * 30
    assert {piece.lead_in for piece in chunk(text)} == {""}


@seeded
@given(documents, st.lists(st.integers(0, 300), max_size=5))
def test_no_chunk_reaches_across_the_start_of_an_entry(text, starts):
    starts = [start for start in starts if start <= len(text)]
    pieces = chunk(text, words=20, entry_starts=starts)
    assert_covers(text, pieces, 20)
    assert not any(piece.start < start < piece.end for piece in pieces for start in starts)


def test_short_entries_stay_apart_under_the_heading_that_they_share():
    text = "# Help\n\n## Free?\n\nYes.\n\n## Fast?\n\nNo."
    pieces = chunk(text, entry_starts=[0, text.index("## Fast")])
    assert [piece.headings for piece in pieces] == [("Help", "Free?"), ("Help", "Fast?")]


def code(lines):
    return "```python\n" + "".join(f"    # Step {n}. Add.\n\n\tx = f(x, {n})\n" for n in range(lines)) + "```"


def test_a_code_block_of_several_chunks_worth_of_words_stays_whole():
    assert any(code(50) in piece.text for piece in chunk(f"{prose(8)}\n\n{code(50)}\n\n{prose(8)}"))


def test_code_that_no_chunk_can_hold_is_cut_between_lines_and_keeps_its_fence():
    pieces = chunk(code(400))
    lines = [line for piece in pieces for line in piece.text.splitlines() if line]
    assert lines == [line for line in code(400).splitlines() if line]
    assert {piece.lead_in for piece in pieces[1:]} == {"```python"}
    assert_covers(code(400), pieces, 100)
