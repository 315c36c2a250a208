"""The certain checks: a source's own sentence passes, and fails once a fact in it is changed."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.verification.values import Source
from apps.verification.verifier import verify_answer

NUMBERS = st.integers(2, 99_999)
NAMES = st.text("bcdfg", min_size=3, max_size=8)
FACTS = {
    "You can return a bike within {} days.": NUMBERS,
    "Delivery costs ${}.": st.decimals(1, 9_999, places=2).map("{:,}".format),
    "Members get {}% off.": st.integers(2, 99),
    "The sale ends on {:%d %B %Y}.": st.dates(date(1990, 1, 1), date(2090, 1, 1)),
    "Error E-{} means that the card was declined.": NUMBERS,
    "Send invoices to {}@example.com today.": NAMES,
    "The terms are at https://example.com/{} for you to read.": NAMES,
}
AROUND = st.lists(
    st.sampled_from(["We are glad to help.", "Our shop is in the old town.", "\n\n"]), max_size=3
)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=15)


@pytest.mark.parametrize("sentence", FACTS)
@seeded
@given(data=st.data(), before=AROUND, after=AROUND)
def test_only_the_sources_own_value_passes(sentence, data, before, after):
    right, wrong = map(
        sentence.format, data.draw(st.lists(FACTS[sentence], min_size=2, max_size=2, unique=True))
    )
    sources = [Source(" ".join([*before, right, *after]))]

    report = verify_answer(right, sources)

    assert report.supported and [each.quote for each in report.claims[0].evidence] == [right]
    assert not verify_answer(wrong, sources).supported
    assert not verify_answer(wrong, sources, question=wrong).supported, (
        "The customer's figure is no evidence."
    )
    assert not verify_answer(f"{right} {wrong}", sources).supported


@seeded
@given(st.lists(NUMBERS, min_size=2, max_size=2, unique=True))
def test_a_figure_from_another_row_fails(prices):
    table = "| Plan | Price |\n|---|---|\n| Starter | ${} |\n| Team | ${} |".format(*prices)
    assert not verify_answer(f"The Team plan costs ${prices[0]}.", [Source(table)]).supported
