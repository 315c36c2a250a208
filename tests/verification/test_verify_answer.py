import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.common.errors import TooLarge
from apps.verification import inquiry, limits
from apps.verification.values import Source
from apps.verification.verifier import verify_answer

RETURNS = """# Returns

Thank you for shopping with us. You can return unused items within 30 days of delivery. Sale items cannot be
returned. Refunds take 5 business days. Return labels are free for members only.
Repairs are free if the fault is ours. Deposits are non-refundable.

We do not accept:

- Cheques
- Cash on delivery
"""
PLANS = """| Plan | Price | Seats |
|---|---|---|
| Starter | $12 per month | 3 |
| Team | $40 per month | 15 |

Extra storage costs $4 per month, and you can order it at https://example.com/storage.
Small parcels cost $6 and large parcels cost $14. Uploads can be up to 250 MB.
We ship to France, Italy and Spain. Orders to Norway are sent from Oslo.
The sale runs from March 3 to April 9. The shop is closed on Sundays.
Error E-4021 means that the card was declined. Error E-4022 means that the card has expired.
Send invoices to billing@example.com. Send job applications to jobs@example.com.
Read the terms at https://example.com/terms. Call us on 555-010-4477.
"""
SOURCES = [Source(RETURNS), Source(PLANS)]


@pytest.mark.parametrize(
    "answer",
    [
        "You can return unused items within thirty days of delivery.",
        "Unused items can be sent back within 30 days of delivery.",
        "A refund takes five working days.",
        "You can't return sale items.",
        "Deposits are not refundable.",
        "The Team plan costs $40 per month.",
        "The Starter plan is 12 dollars a month.",
        "The Team plan has 15 seats.",
        "Large parcels cost $14.00.",
        "We ship to Spain.",
        "The sale runs from 3 March to 9 April.",
        "Error E4022 means your card has expired.",
        "You can order extra storage [here](https://example.com/storage).",
        "You can call us on (555) 010-4477.",
        "Repairs are free if the fault is ours.",
        "We do not accept cheques.",
        "We do not accept:\n- Cheques\n- Cash on delivery",
        "Sure! Based on the passages, refunds take 5 business days [1]. I hope this helps!",
        "Here is how to return items:\n1. Return unused items within 30 days of delivery.",
        "| Plan | Price |\n|---|---|\n| Team | $40 per month |",
    ],
)
def test_a_fair_answer_passes(answer):
    report = verify_answer(answer, SOURCES)
    assert report.supported, report.claims


@pytest.mark.parametrize(
    "answer",
    [
        "You can return unused items within 60 days of delivery.",
        "You can return unused items within sixty days of delivery.",
        "You can return unused items within 30 weeks of delivery.",
        "Refunds take 5 days.",
        "Extra storage costs $2 per month, and you can order it at https://example.com/storage.",
        "Extra storage costs €4 per month.",
        "Extra storage costs $4 per year.",
        "Uploads can be up to 250 GB.",
        "Uploads must be at least 250 MB.",
        "The Starter plan costs $40 per month.",
        "The Team plan has 3 seats.",
        "Sale items can be returned.",
        "You cannot return unused items within 30 days of delivery.",
        "Deposits are refundable.",
        "We accept cheques.",
        "We ship to France, Italy and Portugal.",
        "Orders to Norway are sent from Spain.",
        "The passages state that Iceland orders are sent from Oslo.",
        "The sale runs from April 3 to April 9.",
        "The shop is closed on Mondays.",
        "Error E-4023 means that the card was declined.",
        "Send invoices to jobs@example.com.",
        "Send invoices to accounts@example.com.",
        "Read the terms at https://example.com/terms-2.",
        "Read the terms at https://example.com/term.",
        "Read the terms at https://example.com/storage.",
        "Read [the terms](https://example.com/other) at https://example.com/terms.",
        "Read the terms at https://example.com/terms ![](https://example.com/pixel.png).",
        "Call us on 555-010-4478.",
    ],
)
def test_a_changed_value_or_negation_fails_for_certain(answer):
    report = verify_answer(answer, SOURCES)
    (claim,) = report.claims
    assert not report.supported
    assert claim.reason
    assert not claim.unsure, claim.reason


@pytest.mark.parametrize(
    "answer",
    [
        "Refunds take 30 days.",
        "Small parcels cost $14 and large parcels cost $6.",
        "Error E-4021 means that the card has expired.",
        "| Plan | Discount | Guests |\n|---|---|---|\n| Team | $40 per month | 15 |",
        "| Plan | Lifetime warranty |\n|---|---|\n| Team | |",
        "Return labels are free.",
        "Repairs are free.",
        "We accept:\n- Cheques",
        "Refunds take 5 business days. Every order comes with a gift.",
        "Refunds take 5 business days and come with a voucher.",
        "Sure, shipping is insured! Refunds take 5 business days.",
        "Based on the passages, tents have a lifetime warranty.",
        "Here is how to claim your lifetime warranty:\n- Refunds take 5 business days.",
        "Lifetime warranty:\nRefunds take 5 business days.",
        "Sale items are refundable:\n\nRefunds take 5 business days.",
        "The passages do not mention it, but tents are waterproof. Refunds take 5 business days.",
        "Refunds take 5 business days. Let me know if you need the 20% discount.",
        "Refunds take 5 business days. Did you know that tents are waterproof?",
        "Refunds take 5 business days. 所有商品终身保修。",
    ],
)
def test_nothing_unsupported_slips_in(answer):
    assert not verify_answer(answer, SOURCES).supported


@pytest.mark.parametrize("answer", ["", " \n", "Sure!", "Yes.", "...", "Returns:", "I am unable to answer."])
def test_an_answer_with_no_claim_is_not_supported(answer):
    report = verify_answer(answer, SOURCES)
    assert (report.supported, report.score) == (False, 0)


def test_nothing_is_supported_without_sources():
    assert not verify_answer("Refunds take 5 business days.", []).supported


def test_a_figure_that_only_the_customer_gave_fails():
    report = verify_answer("You can return items within 45 days.", SOURCES, question="Do I have 45 days?")
    assert report.claims[0].reason == 'The figure "45" is not in the evidence.'


@pytest.mark.parametrize(
    ("question", "answer", "supported"),
    [
        ("Can I return unused items?", "Yes. You can return unused items within 30 days of delivery.", True),
        ("Can I return unused items?", "No. You can return unused items within 30 days of delivery.", False),
        ("Can I return sale items?", "No, you can't. Sale items cannot be returned.", True),
        ("Can I return sale items?", "Yes. Sale items cannot be returned.", False),
        ("Do I have 60 days?", "Yes, you can return unused items within 30 days of delivery.", False),
    ],
)
def test_yes_and_no_are_claims_about_the_question(question, answer, supported):
    assert verify_answer(answer, SOURCES, question=question).supported is supported


def test_the_quote_is_the_span_that_supports_the_claim():
    report = verify_answer("A refund takes five business days. The Team plan has 15 seats.", SOURCES)
    found = [[(one.source, one.quote) for one in claim.evidence] for claim in report.claims]
    assert found == [[(0, "Refunds take 5 business days.")], [(1, "| Team | $40 per month | 15 |")]]


def test_a_claim_may_draw_on_the_headings_above_its_source():
    answer, text = "The Aurora stove weighs 300 g.", "It weighs 300 g."
    assert verify_answer(answer, [Source(text, context="Aurora stove")]).supported
    assert not verify_answer(answer, [Source(text, context="Comet stove")]).supported


def test_scores_rank_exact_then_paraphrased_then_wrong():
    answers = ("Refunds take 5 business days.", "A refund takes five business days.", "Refunds take a year.")
    exact, paraphrased, wrong = (verify_answer(answer, SOURCES).score for answer in answers)
    assert 1 == exact > paraphrased > wrong >= 0


@pytest.mark.parametrize(
    ("source", "whole", "changed"),
    [
        (
            "Hola. Las ofertas no se pueden devolver.",
            "Las ofertas no se pueden devolver.",
            "Las ofertas se pueden devolver.",
        ),
        (
            "Die Ware ist nicht versichert. Danke.",
            "Die Ware ist nicht versichert.",
            "Die Ware ist versichert.",
        ),
        ("特价商品不能退货。运费是十元。", "特价商品不能退货。", "特价商品能退货。"),
    ],
)
def test_other_languages_pass_only_as_whole_sentences(source, whole, changed):
    assert verify_answer(whole, [Source(source)]).supported
    assert not verify_answer(changed, [Source(source)]).supported


@pytest.mark.parametrize(
    ("answer", "sources", "limit"),
    [
        ("x" * (limits.MAX_ANSWER_CHARACTERS + 1), [], "16,000"),
        ("Tents are green. " * (limits.MAX_CLAIMS + 1), [], "100 claims"),
        ("Hello.", [Source("")] * (limits.MAX_SOURCES + 1), "1,000 sources"),
        ("Hello.", [Source("x" * (limits.MAX_SOURCE_CHARACTERS + 1))], "200,000"),
        ("Hello.", [Source("- Tent\n" * (limits.MAX_SOURCE_SENTENCES + 1))], "5,000 source sentences"),
    ],
    ids=["answer", "claims", "sources", "characters", "sentences"],
)
def test_a_limit_is_named(answer, sources, limit):
    with pytest.raises(TooLarge, match=limit):
        verify_answer(answer, sources)


def test_work_stops_when_its_time_is_up(monkeypatch):
    monkeypatch.setattr(inquiry, "MAX_SECONDS", -1)
    with pytest.raises(TooLarge, match="seconds"):
        verify_answer("A refund takes five business days.", SOURCES)


PIECES = [
    "tent",
    "Oslo",
    " ",
    " ",
    "\n",
    ". ",
    "|",
    "- ",
    "# ",
    ":",
    "not ",
    "1",
    "0",
    "/",
    ",",
    "½",
    "$",
    "٣",
    "İ",
    "six",
    "ſix",
    "東",
    "\x00",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(answer=TEXTS, source=TEXTS)
def test_any_text_gets_a_report_with_exact_quotes(answer, source):
    report = verify_answer(answer, [Source(source)], question=answer)
    assert 0 <= report.score <= 1
    assert all(one.quote == source[one.start : one.end] for claim in report.claims for one in claim.evidence)
