import textwrap

import pytest

from apps.sources.structure import cells, units

PROSE = "You can return a bike or an accessory within 30 days of delivery for a full refund."


def read(text):
    return [(unit.kind.value, text[unit.start : unit.end]) for unit in units(text)]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_it_reads_markdown(newline):
    text = (
        "# Returns #\n\nCosts\n-----\nIt is free. Bring:\n- A key\n  * [x] A spare\n\n---\n"
        "1. Sign in. Wait.\n2) Pay\n\n| Plan | Price |\n|:--|--:|\n| Plus | €19. Yes. |\n\n"
        "```sh\n# no heading\n```\n> > Quoted."
    )
    assert read(text.replace("\n", newline)) == [
        ("heading", "Returns"),
        ("heading", "Costs"),
        ("sentence", "It is free."),
        ("sentence", "Bring:"),
        ("item", "A key"),
        ("item", "A spare"),
        ("step", "Sign in."),
        ("step", "Wait."),
        ("step", "Pay"),
        ("table_header", "| Plan | Price |"),
        ("row", "| Plus | €19. Yes. |"),
        ("code", "# no heading"),
        ("sentence", "Quoted."),
    ]


def test_the_sentences_of_one_item_share_a_block():
    assert [unit.block for unit in units("Do this:\n1. Sign in. Wait.\n2. Pay.")] == [0, 1, 1, 2]


@pytest.mark.parametrize("gap", [" \n", "\n\n"])
@pytest.mark.parametrize(
    "heading", ["Returning a bike", "Can I return it?", "2. Sending Things Back", "**Members only**"]
)
def test_a_short_line_above_prose_is_a_heading(heading, gap):
    assert read(f"Welcome.\n\n{heading}{gap}{PROSE}")[1:] == [("heading", heading), ("sentence", PROSE)]


@pytest.mark.parametrize("line", ["Phone: 555-0142", "Collection costs €39", "It is free.", "Bring these:"])
def test_a_short_fact_is_not_a_heading(line):
    assert read(f"{line}\n\n{PROSE}")[0] == ("sentence", line)


@pytest.mark.parametrize("indent", ["", "        "])
@pytest.mark.parametrize("width", range(40, 90, 7))
def test_wrapped_and_indented_prose_stays_whole(width, indent):
    expected = ["Every new Larkspur Heron sold in Germany or France has 2 years of cover.", PROSE, PROSE]
    text = textwrap.indent(textwrap.fill(" ".join(expected), width), indent)
    assert [(kind, " ".join(words.split())) for kind, words in read(text)] == [
        ("sentence", sentence) for sentence in expected
    ]


def test_a_wrapped_line_that_starts_with_a_number_is_not_a_step():
    text = "We hold a parcel at the depot for a number of days, up to\n14. After that it comes back."
    assert [kind for kind, _ in read(text)] == ["sentence", "sentence"]


def test_short_lines_stay_apart():
    assert read("Monday: closed\nTuesday: open") == [
        ("sentence", "Monday: closed"),
        ("sentence", "Tuesday: open"),
    ]


def test_rows_are_known_with_or_without_their_header():
    assert read("| Plus | €19 |") == [("row", "| Plus | €19 |")]
    assert read("Plan | Price\n--- | ---\n\nPlus | €19") == [
        ("table_header", "Plan | Price"),
        ("row", "Plus | €19"),
    ]


def test_cells():
    assert cells(r"| a \| b |  | c |") == ["a | b", "", "c"]


def test_an_excerpt_that_starts_inside_code_does_not_take_what_follows_for_code():
    assert read(f"    return x\n```\n\n{PROSE}\n\n```\nls\n```")[1:] == [("sentence", PROSE), ("code", "ls")]
