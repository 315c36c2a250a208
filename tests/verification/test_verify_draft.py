import copy
import dataclasses
import pickle

import pytest

from apps.verification import findings
from apps.verification.rendering import render
from apps.verification.values import Draft, Quote, Sentence, Source
from apps.verification.verifier import Rejected, Verified, verify_draft

TEXT = """## Returns for members

You have **30 days** to return a tent. See [the form](https://example.com/a_b_c). It is not true that
returns are free. Labels are free if you are a member. We do not
Express-ship fuel.

1. Pack the tent.
2. Print the label.

| Plan | Price |
|---|---|
| Starter | $12 |
| Team | $40 |

| Size | Fee |
|---|---|
| Small | $6 |

Las ofertas no se pueden devolver. 特价商品不能退货。运费是十元。
"""
SOURCES = [Source(TEXT)]


def verify(text, *quotes, sources=SOURCES):
    return verify_draft(Draft((Sentence(text, tuple(Quote(0, quote) for quote in quotes)),)), sources)


@pytest.mark.parametrize(
    ("text", "quotes"),
    [
        ("You have 30 days to return a tent.", ["You have **30 days** to return a tent."]),
        ("See the form (https://example.com/a_b_c).", ["See [the form](https://example.com/a_b_c)."]),
        ("It is not true that returns are free.", ["It is not true that\nreturns are free."]),
        ("Returns for members", ["Returns for members"]),
        ("Pack the tent. Print the label.", ["Pack the tent.", "Print the label."]),
        ("Plan: Team; Price: $40", ["| Plan | Price |", "| Team | $40 |"]),
        ("Las ofertas no se pueden devolver.", ["Las ofertas no se pueden devolver."]),
        ("特价商品不能退货。", ["特价商品不能退货。"]),
    ],
)
def test_whole_sentences_pass_without_a_model(text, quotes, monkeypatch):
    monkeypatch.delattr(findings, "entailer")
    assert render(quotes) == text
    (sentence,) = verify(text, *quotes).sentences
    assert sentence.text == text
    assert [TEXT[one.start : one.end] for one in sentence.evidence] == quotes


def test_a_row_and_its_header_may_be_separate_excerpts(monkeypatch):
    monkeypatch.delattr(findings, "entailer")
    header, row = "| Plan | Price |", "| Team | $40 |"
    draft = Draft((Sentence(render([header, row]), (Quote(0, header), Quote(1, row))),))
    assert isinstance(verify_draft(draft, [Source(header), Source(row)]), Verified)


@pytest.mark.parametrize(
    "quotes",
    [
        ["returns are free."],
        ["Labels are free"],
        ["Express-ship fuel."],
        ["se pueden devolver."],
        ["能退货。"],
        ["| Starter | $12 |", "| Team | $40 |"],
        ["| Size | Fee |", "| Team | $40 |"],
    ],
    ids=str,
)
def test_a_fragment_or_a_row_under_another_header_is_not_exact(quotes):
    assert isinstance(verify(render(quotes), *quotes), Rejected)


def test_a_paraphrase_passes_on_its_quote_and_shows_the_whole_sentence():
    (sentence,) = verify("A tent can be returned within thirty days.", "**30 days** to return").sentences
    assert [one.quote for one in sentence.evidence] == ["You have **30 days** to return a tent."]


@pytest.mark.parametrize(
    ("text", "quotes"),
    [
        ("You have 60 days to return a tent.", ["You have **30 days** to return a tent."]),
        ("You have 60 days to return a tent.", ["You have 60 days to return a tent."]),
        ("You have 30 days to return a tent.", ["Pack the tent."]),
        ("The Starter plan costs $40.", ["| Team | $40 |"]),
        ("The Starter plan costs $40.", ["| Starter | $12 |", "| Team | $40 |"]),
        ("Pack the tent. Shipping is insured.", ["Pack the tent."]),
        ("Pack the tent.", []),
        ("Pack the tent.", [""]),
        ("", ["Pack the tent."]),
        ("Sure!", ["Pack the tent."]),
        ("Pack the tent. " * 200, ["Pack the tent."]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_sentence_must_stand_on_its_own_quotes(text, quotes):
    result = verify(text, *quotes)
    assert isinstance(result, Rejected)
    assert not result.report.supported


@pytest.mark.parametrize("source", [-1, 1])
def test_a_quote_from_no_source_is_rejected(source):
    draft = Draft((Sentence("Pack the tent.", (Quote(source, "Pack the tent."),)),))
    assert verify_draft(draft, SOURCES).report.claims[0].reason == "A quote does not occur in its source."


def test_a_bare_yes_cannot_ride_on_the_next_sentence():
    quotes = (Quote(0, "Pack the tent."),)
    draft = Draft((Sentence("Yes.", quotes), Sentence("Pack the tent.", quotes)))
    assert isinstance(verify_draft(draft, SOURCES, question="Is it free?"), Rejected)


def test_context_cannot_be_quoted():
    assert isinstance(
        verify("Tents", "Tents", sources=[Source("They are green.", context="Tents")]), Rejected
    )


def test_an_empty_draft_is_rejected():
    assert isinstance(verify_draft(Draft(()), SOURCES), Rejected)


@pytest.mark.parametrize(
    "forge",
    [
        lambda real: Verified(),
        lambda real: Verified(real.sentences, real.report),
        lambda real: Verified.__new__(Verified),
        lambda real: dataclasses.replace(real, sentences=()),
        copy.copy,
        copy.deepcopy,
        pickle.dumps,
        lambda real: type("Forged", (Verified,), {}),
        lambda real: setattr(real, "sentences", ()),
        lambda real: delattr(real, "sentences"),
    ],
)
def test_only_the_verifier_makes_a_verified(forge):
    real = verify("Pack the tent.", "Pack the tent.")
    assert isinstance(real, Verified)
    with pytest.raises(TypeError):
        forge(real)
