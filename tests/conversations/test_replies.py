"""What a reply brings with the line that answers. No model is needed to decide that."""

import pytest

from apps.conversations.answerer.asked import Asked
from apps.conversations.answerer.drafting import write_draft
from apps.conversations.answerer.page import Page
from apps.conversations.answerer.replies import can_answer, complete
from apps.sources.chunking import chunk
from apps.sources.values import Passage
from apps.verification.values import Source
from apps.verification.verifier import Verified, verify_draft

PLANS = "| Plan | Price |\n|---|---|\n| Starter | $12 |\n| Team | $49 |\n"
STEPS = "To reset it:\n\n1. Open **Settings**.\n2. Select Reset. Wait a moment.\n3. Sign in.\n"


def reply(text, words, question="What now?", *, chunk_words=100, surrounded=True):
    """The verified sentences of the reply around the line that holds `words`."""
    piece = next(piece for piece in chunk(text, words=chunk_words) if words in piece.text)
    around = {"before": text[: piece.start], "after": text[piece.end :]} if surrounded else {}
    page = Page(Passage(1, "id", "help", "Help", "", piece, **around))
    line = next(line for line in page.own_lines if words in line.text)
    lines = complete(page, line, Asked.of(question, "")) if can_answer(page, line) else ()
    if not lines:
        return []
    answer = write_draft(page, lines, 1.0)
    assert all(text[excerpt.start :].startswith(excerpt.text) for excerpt in answer.excerpts)
    assert isinstance(
        verify_draft(answer.draft, [Source(excerpt.text) for excerpt in answer.excerpts]), Verified
    )
    marks = {"prose": "", "item": "- ", "step": "# ", "code": ""}
    return [marks[sentence.layout] + sentence.text for sentence in answer.draft.sentences]


@pytest.mark.parametrize("words", ["To reset it", "Select Reset"])
@pytest.mark.parametrize("chunk_words", [100, 6])
def test_a_how_to_brings_all_its_steps_even_from_other_chunks(words, chunk_words):
    assert reply(STEPS, words, chunk_words=chunk_words) == [
        *("To reset it:", "# Open Settings.", "# Select Reset. Wait a moment.", "# Sign in.")
    ]


def test_an_item_keeps_the_lead_in_that_negates_it():
    text = "We do not take back:\n\n- Helmets\n- Gift cards\n"
    assert reply(text, "Helmets") == ["We do not take back:", "- Helmets", "- Gift cards"]


def test_a_list_with_no_lead_in_keeps_its_heading():
    assert reply("## What is not covered\n\n- Tyres\n- Theft\n", "Theft")[0] == "What is not covered:"


@pytest.mark.parametrize("opening", ["It costs $5", "This costs $5", "Otherwise it costs $5"])
def test_a_sentence_brings_what_it_points_back_to(opening):
    text = f"We are in Leeds. Collection can be booked. {opening}."
    assert reply(text, "$5") == ["Collection can be booked.", f"{opening}."]


@pytest.mark.parametrize("words", ["Yes.", "one guest"])
def test_a_yes_comes_with_its_question_and_what_follows(words):
    text = "Can I bring a guest?\nYes. Members may bring one guest.\n\nIs there a pool?\nNo.\n"
    assert reply(text, words) == ["Can I bring a guest?", "Yes.", "Members may bring one guest."]


def test_an_exception_follows_its_rule_however_long():
    rule = f"Returns are free for {'very ' * 60}many items."
    assert reply(f"{rule} However, sofas cost $40.", "Returns") == [rule, "However, sofas cost $40."]


@pytest.mark.parametrize("heading", ["Members only", "Outside the EU", "Yearly plans", "Germany"])
def test_a_sentence_keeps_the_heading_that_governs_it(heading):
    text = f"## {heading}\n\nWe pack with care.\n\nShipping is free.\n"
    assert reply(text, "Shipping") == [f"{heading}:", "Shipping is free."]


def test_a_condition_is_kept_from_above_a_subheading_and_a_mere_label_is_not():
    text = "## Members only\n\n### How it works\n\nShipping is free.\n"
    assert reply(text, "Shipping") == ["Members only:", "Shipping is free."]


def test_a_sentence_whose_condition_cannot_be_quoted_is_not_used():
    text = "## Members only\n\n" + "We pack with care.\n\n" * 9 + "Shipping is free.\n"
    assert reply(text, "Shipping", chunk_words=10, surrounded=False) == []


def test_a_value_keeps_its_row_and_header():
    assert reply(PLANS, "$49", "How much is the Team plan?") == ["Plan: Team; Price: $49."]


def test_a_question_that_names_no_row_gets_the_whole_small_table():
    assert reply(PLANS, "$49", "What are the prices?") == [
        *("- Plan: Starter; Price: $12.", "- Plan: Team; Price: $49.")
    ]


def test_a_row_far_below_its_header_still_has_it():
    text = PLANS + "".join(f"| Tier{number} | ${number} |\n" for number in range(100, 160))
    assert reply(text, "$150", "How much is Tier150?", surrounded=False) == ["Plan: Tier150; Price: $150."]


def test_a_sentence_that_only_repeats_the_question_brings_the_answer():
    text = "Find out how to check a claim.\n\nSign in and open Claims.\n"
    assert reply(text, "Find out", "How do I check a claim?")[-1] == "Sign in and open Claims."


@pytest.mark.parametrize(
    ("text", "words"),
    [("## Refunds\n\nAsk us.", "Refunds"), ("Need a refund? Ask us.", "Need"), ("You will need:", "You")],
)
def test_a_heading_a_question_or_a_dangling_lead_in_is_no_reply(text, words):
    assert reply(text, words) == []


def test_what_is_nested_in_a_step_does_not_restart_the_numbers():
    text = "To install:\n\n1. Run:\n\n   ```\n   make\n   make test\n   ```\n"
    text += "2. Pick one:\n   - Fast\n   - Safe\n3. Wait.\n"
    assert reply(text, "Wait") == [
        *("To install:", "# Run:\n```\n   make\n   make test\n   ```", "# Pick one:\nFast\nSafe", "# Wait.")
    ]


@pytest.mark.parametrize(
    "code", ["ls | wc", "# Count\ndef __len__(*args):\n\n    return a[0] * b\\n", "- a: 1"]
)
@pytest.mark.parametrize("lead", ["To count, run:", "This is how to count."])
def test_code_is_sent_exactly_as_written(lead, code):
    assert reply(f"{lead}\n\n```sh\n{code}\n```\n", "o count") == [lead, f"```sh\n{code}\n```"]


def test_code_that_lost_a_fence_is_not_sent():
    assert reply("To count, run:\n\n```\nls | wc\n", "To count") == []
