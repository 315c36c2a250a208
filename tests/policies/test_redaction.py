import random

import pytest

from apps.policies.metadata import clean_metadata
from apps.policies.redaction import Kind, Redactor

# Joined here so that scanners for leaked secrets pass over this file.
KEY = "sk-" + "proj-" + "a1B2" * 6
JWT = ".".join(["eyJ" + "hbGciOiJIUzI1NiJ9", "eyJzdWIiOiIxIn0", "c2lnbmF0dXJl"])
PEM = "\n".join(["-----BEGIN " + "PRIVATE KEY-----", "TUlJRXZR", "-----END PRIVATE KEY-----"])

FOUND = {
    "EMAIL": [
        "a.b+c@mail.example.co.uk",
        "o'x@example.com",
        "zoë@example.de",
        "ａ＠example.com",
        "a\u200b@example.com",
    ],
    "CARD": ["4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "3782 822463 10005"],
    "IBAN": ["DE89370400440532013000", "GB82 WEST 1234 5698 7654 32", "be68 5390 0754 7034"],
    "NATIONAL_ID": ["123-45-6789", "536 90 4399", "AB 12 34 56 C", "12345678Z", "390.533.447-05"],
    "PHONE": [
        *("+44 20 7946 0958", "+12025550143", "(202) 555-0143", "202.555.0143", "1-202-555-0143 x12"),
        *(
            "+49 (0)30 123456",
            "030/1234567",
            "01.23.45.67.89",
            "０３-１２３４-５６７８",
            "612 345 678",
            "+٢٠ ١٠٠ ١٢٣ ٤٥٦٧",
            "555-0143",
        ),
    ],
    "TOKEN": [KEY, JWT, PEM, "AKIA" + "A1" * 8, "ghp_" + "x9" * 18, "aB3dE5fG7hI9" * 3],
}


@pytest.mark.parametrize(("label", "value"), [(label, value) for label in FOUND for value in FOUND[label]])
@pytest.mark.parametrize("sentence", ["{}", "It is {}.", "Use ({}) then", "'{}', and 2 more", "これは{}です"])
def test_personal_data_becomes_a_placeholder(label, value, sentence):
    redactor = Redactor()
    assert redactor.redact(sentence.format(value)) == sentence.format(f"[{label}_1]")
    assert redactor.counts == {label.lower(): 1}


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("call me on 2025550143", "call me on [PHONE_1]"),
        ("202-555-0143 202-555-0144", "[PHONE_1] [PHONE_2]"),
        ("202-555-0143/202-555-0144,202-555-0145", "[PHONE_1]/[PHONE_2],[PHONE_3]"),
        ("+44 20 7946 0958 24 hours a day", "[PHONE_1] 24 hours a day"),
        ("my SSN is 536904399", "my SSN is [NATIONAL_ID_1]"),
        ("passport no. X1234567", "passport no. [NATIONAL_ID_1]"),
        ("4111 1111 1111 1111 12/29", "[CARD_1] 12/29"),
        ("my card 4111 1111 1111 1112", "my card [CARD_1]"),
        ("IBAN DE00 3704 0044 0532 0130 00 fails", "IBAN [IBAN_1] fails"),
        ("Authorization: Bearer abc123def456", "Authorization: Bearer [TOKEN_1]"),
        ("api_key=0123456789abcdef0123", "api_key=[TOKEN_1]"),
        ("my password is hunter22.", "my password is [TOKEN_1]."),
        ("postgres://app:pw@db.example.com/x", "postgres://app:[TOKEN_1]@db.example.com/x"),
    ],
)
def test_the_words_around_a_value_count(text, redacted):
    assert Redactor().redact(text) == redacted


@pytest.mark.parametrize("lead", ["", "I called about ", "My card failed: "])
@pytest.mark.parametrize(
    "text",
    [
        *("order 1234567890", "order #4111111111111111", "112-1234567-1234567", "ORD-2024-001234", "#100234"),
        *("invoice no. 555-0143", "tracking number 9400 1000 0000 0000 0000 00", "1Z999AA10123456784"),
        *(
            "$1,234,567.89",
            "1 234 567 €",
            "€ 12 345 678",
            "1234567.89",
            "1000-2000",
            "03/2024",
            "1.234.567,89",
        ),
        *("2024-01-15", "15.01.2024", "01/15/2024", "2024-01-15 10:30:00", "2019-2024", "09:00-17:00"),
        *(
            "error 0x80070057",
            "error code 80070057",
            "E-1234567",
            "10.0.19045.3803",
            "v1.2.3",
            "120.0.6099.109",
        ),
        *("94103", "94103-1234", "SW1A 1AA", "192.168.100.200", "ISBN 978-0-306-40615-7", "logo@2x.png"),
        *("123e4567-e89b-12d3-a456-426614174000", "the bearer instrument", "my password is incorrect"),
    ],
)
def test_what_the_model_needs_survives(lead, text):
    assert Redactor().redact(lead + text) == lead + text


def test_a_value_keeps_its_placeholder_and_kinds_can_be_left_out():
    redactor = Redactor([Kind.EMAIL, Kind.PHONE])
    assert redactor.redact("a@example.com b@example.com") == "[EMAIL_1] [EMAIL_2]"
    assert redactor.redact("b@example.com 4111 1111 1111 1111") == "[EMAIL_2] 4111 1111 1111 1111"
    assert redactor.restore("[EMAIL_2] [EMAIL_3]") == "b@example.com [EMAIL_3]"
    assert redactor.counts == {"email": 2}


def test_restoring_undoes_redacting_whole_or_in_pieces():
    chance = random.Random(3)
    parts = [value for values in FOUND.values() for value in values]
    parts += [
        "[EMAIL_1]",
        "[EMAIL_2]",
        "[TEXT_1]",
        "[PHONE_1",
        "[",
        "]",
        " ",
        " ",
        "password: 1",
        "\ud800",
    ] * 4
    for _ in range(300):
        redactor = Redactor()
        texts = ["".join(chance.choices(parts, k=chance.randint(0, 8))) for _ in range(3)]
        for text, redacted in [(text, redactor.redact(text)) for text in texts]:
            assert redactor.restore(redacted) == text
            stream, size = redactor.restoring_stream(), chance.randint(1, 9)
            pieces = [redacted[start : start + size] for start in range(0, len(redacted), size)]
            assert "".join(map(stream.feed, pieces)) + stream.finish() == text


def test_a_stream_holds_back_only_the_start_of_a_placeholder():
    redactor = Redactor()
    redactor.redact("a@example.com")
    pieces = ["See [1", "], [EMA", "IL_1", "]."]
    assert list(map(redactor.restoring_stream().feed, pieces)) == ["See [1", "], ", "", "a@example.com."]


def test_metadata_loses_denied_keys_at_any_depth_and_its_personal_data():
    metadata = {
        "PassWord": "x",
        "max_tokens": 5,
        "user": {"X-Api-Key": "x", "note": "a@example.com", "logins": [{"accessToken": "x", "ok": True}]},
        "Date of birth": "x",
        "b@example.com": None,
    }
    assert clean_metadata(metadata, ["date_of_birth"]) == (
        {"max_tokens": 5, "user": {"note": "[EMAIL_1]", "logins": [{"ok": True}]}, "[EMAIL_2]": None},
        ["PassWord", "user.X-Api-Key", "user.logins.accessToken", "Date of birth"],
    )
    assert metadata["PassWord"] == "x"
