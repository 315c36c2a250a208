"""Finds personal data and secrets. Every pattern is bounded or possessive, so the work is linear."""

import unicodedata
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple

import regex

from apps.policies.legible import legible
from apps.policies.personal_data import accounts, contacts, national_ids, tokens
from apps.policies.personal_data.context import Span


class Kind(StrEnum):
    EMAIL = "email"
    PHONE = "phone"
    CARD = "card"
    IBAN = "iban"
    NATIONAL_ID = "national_id"
    TOKEN = "token"  # noqa: S105


class Finding(NamedTuple):
    start: int
    end: int
    kind: Kind


_OTHER_DIGIT = regex.compile(r"[^\P{Nd}0-9]")
# The surest first: what one finds is hidden from the rest, so part of an IBAN is never a phone number.
_FINDERS: tuple[tuple[Kind, Callable[[str], Iterable[Span]]], ...] = (
    (Kind.TOKEN, tokens.find_tokens),
    (Kind.EMAIL, contacts.find_emails),
    (Kind.IBAN, accounts.find_ibans),
    (Kind.NATIONAL_ID, national_ids.find_national_ids),
    (Kind.CARD, accounts.find_cards),
    (Kind.PHONE, contacts.find_phones),
)


def find_personal_data(original: str) -> list[Finding]:
    """In order, and never overlapping."""
    text, places = legible(original)
    text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], 0)), text)
    findings: list[Finding] = []
    for kind, find in _FINDERS:
        if spans := _merged(find(text)):
            findings += (Finding(places[start], places[end - 1] + 1, kind) for start, end in spans)
            text = _hidden(text, spans)
    return sorted(findings)


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _hidden(text: str, spans: list[Span]) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "\x00" * (end - start)
    return "".join(characters)
