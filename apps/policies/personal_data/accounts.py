"""Payment cards and IBANs."""

from collections.abc import Iterator

import regex

from apps.policies.personal_data.context import (
    END,
    START,
    Span,
    after,
    before,
    digits_of,
    is_reference_or_price,
)

_CARD = regex.compile(
    rf"""{START}(?<!\+|[0-9]\.)(?:
        [0-9]{{12,19}}(?!\.[0-9])
      | (?<![A-Za-z0-9]-)[0-9]{{4}}(?P<gap>[ ]{{1,2}}|[ ]?-[ ]?|\.)
        (?:[0-9]{{6}}(?P=gap)[0-9]{{4,5}} | [0-9]{{4}}(?P=gap)[0-9]{{4}}(?:(?P=gap)[0-9]{{1,4}}){{0,2}})
    ){END}""",
    regex.VERBOSE,
)
_CARD_WORD = regex.compile(
    r"\b(?:cards?|cc|credit|debit|visa|mastercard|maestro|amex|discover|diners|jcb|tarjeta|carte)\b|karte|カード",
    regex.IGNORECASE,
)
_ISSUER = regex.compile(r"5[06-8]|6[37]|(?=\d{13})(?:[3-6]|2[2-7]|2131|1800|8[12])")  # Only Maestro has 12.
_GROUP = regex.compile(r"[A-Za-z0-9]+")

_IBAN = regex.compile(rf"{START}[A-Za-z]{{2}}[0-9]{{2}}(?:[ -]?[A-Za-z0-9]){{11,30}}{END}")
_IBAN_WORD = regex.compile(r"\biban\b", regex.IGNORECASE)
_MISTYPED_IBAN = regex.compile(r"\w{15,34}|\w{4}(?:[ -](?:[A-Z]{4}|(?=\w{0,3}\d)\w{1,4})\b){3,8}")


def find_cards(text: str) -> Iterator[Span]:
    for found in _CARD.finditer(text, overlapped=True):
        start = found.start()
        # An expiry date or a security code may follow as one more group.
        if end := next((end for end in _group_ends(found) if _is_card(text, start, end)), None):
            yield start, end


def _is_card(text: str, start: int, end: int) -> bool:
    from stdnum import luhn

    digits = digits_of(text[start:end])
    if not 12 <= len(digits) <= 19:
        return False
    grouped, checks = len(digits) < end - start, luhn.is_valid(digits)
    issued = checks and bool(_ISSUER.match(digits))
    if is_reference_or_price(text, start, end):
        return issued and grouped and len(digits) in (15, 16) and " " in text[start:end]
    if issued:
        return True
    if grouped and text[max(start - 2, 0) : start].strip(" .-").isdigit():
        return False
    named = _CARD_WORD.search(before(text, start))
    # A mistyped card number gives away nearly as much as a right one.
    return (
        bool(named or _CARD_WORD.search(after(text, end)))
        if checks
        else bool(named) and len(digits) in (15, 16)
    )


def find_ibans(text: str) -> Iterator[Span]:
    for found in _IBAN.finditer(text, overlapped=True):
        start = found.start()
        # The pattern runs on into the words that follow, so each shorter reading is tried too.
        if end := next((end for end in _group_ends(found) if _is_iban(text[start:end])), None):
            yield start, end
        elif _IBAN_WORD.search(before(text, start)) and (mistyped := _MISTYPED_IBAN.match(found[0])):
            yield start, start + mistyped.end()


def _is_iban(candidate: str) -> bool:
    from stdnum import iban
    from stdnum.iso7064 import mod_97_10

    compact = "".join(_GROUP.findall(candidate)).upper()
    if len(compact) < 15 or not mod_97_10.is_valid(compact[4:] + compact[:4]):
        return False
    # Unbroken, the check digits are enough, which covers countries that the registry does not list.
    return candidate == compact or iban.is_valid(compact, check_country=False)


def _group_ends(found: regex.Match[str]) -> list[int]:
    return [found.start() + group.end() for group in _GROUP.finditer(found[0])][::-1]
