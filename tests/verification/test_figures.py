import pytest

from apps.verification.tokens import Kind, tokenize


def values(text):
    return [(token.key, token.measure) for token in tokenize(text) if token.kind is not Kind.WORD]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("thirty days", "30 days"),
        ("a 30-day trial", "30 calendar days"),
        ("twenty-one days", "21 days"),
        ("two hundred and fifty dollars", "$250.00"),
        ("1.5 million", "1,500,000"),
        ("ten per cent", "10%"),
        ("1½ hours", "1.5 hrs"),
        ("9:00 a.m.", "9am"),
        ("$5/mo", "5 USD per month"),
        ("12,50 €", "€12.50"),
        ("2026-03-05", "March 5th, 2026"),
        ("3-5 days", "three to five days"),
        ("no more than 2 kg", "up to two kilos"),
    ],
)
def test_spellings_of_one_value_agree(one, other):
    assert values(one) == values(other) != []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("-5 °C", "5 °C"),
        ("5 °C", "5 °F"),
        ("1.5", "15"),
        ("9:30 am", "9:30 pm"),
        ("v1.2.3", "v1.2.4"),
        ("007", "7"),
    ],
)
def test_different_values_differ(one, other):
    assert values(one) != values(other)


@pytest.mark.parametrize(
    ("text", "value", "period"), [("$5 DAİLY", "5", "day"), ("\U00011f55 a week", "\U00011f55", "week")]
)
def test_a_figure_in_unusual_letters_or_digits_is_read(text, value, period):
    figure = tokenize(text)[0]
    assert figure.key in (value, "5") and figure.measure.period == period  # A later Python knows that digit.
