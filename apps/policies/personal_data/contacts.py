"""Email addresses and phone numbers."""

from collections.abc import Iterator

import regex

from apps.policies.personal_data.context import (
    NUMBER_END,
    START,
    Span,
    after,
    before,
    digits_of,
    is_reference_or_price,
)

_LETTER = r"\p{Latin}\p{Cyrillic}\p{Greek}\p{Mn}0-9"
_MAILBOX = regex.compile(rf"(?r)[{_LETTER}_][{_LETTER}_.%+'-]{{0,63}}")
_DOMAIN = regex.compile(
    rf"(?:@|%40)(?:[{_LETTER}-]{{1,63}}+\.){{1,8}}(?!(?:png|jpe?g|gif|svg|webp)\b)"
    r"(?:xn--[a-z0-9-]{2,30}|[A-Za-z]{2,24}|\p{Cyrillic}{2,8})"
)

_AREA = r"\(\+?[0-9]{1,5}(?:[ -][0-9]{1,4})?\)"
_GAP = rf"(?:[ .-]|[ ]-[ ]|[ .-]?{_AREA}[ .-]?|(?<=(?<![0-9.-])0[0-9]{{1,4}})[ ]?/[ ]?(?=[0-9]{{3}}))"
_PHONE = regex.compile(
    rf"""{START}(?<![0-9][.:]|\b[0-9]{{1,2}}/|[A-Za-z0-9]-|\+)
    (?!(?<=[0-9],)[0-9]{{2,3}}(?![0-9.-]))
    (?P<number> (?:\+[ ]?)? (?:{_AREA}[ .-]?)? [0-9]{{1,15}}+ (?:{_GAP}[0-9]{{1,12}}+){{0,7}} )
    (?:[ ]?(?i:x|ext\.?|extension)[ ]?[0-9]{{1,6}})?
    {NUMBER_END}(?![:/][0-9]{{1,2}}\b)""",
    regex.VERBOSE,
)
_PHONE_WORD = regex.compile(
    r"""\b(?:(?:tele|cell)?phone|tel|mobile|cell|fax|call(?:ed|ing|s|back)?|ring|dial|text(?:ed|s)?|sms
    |messages?|whatsapp|landline|hotline|(?:reach|contact)(?:ed)?|(?:my|new|her|his)\ number
    |tel[eé]fono|m[oó]vil|celular|ll[aá]m\w{1,6}|telefon\w{0,6}|handy\w{0,6}|rufnummer|anrufen
    |t[eé]l[eé]phone|tél|portable|appel\w{1,3})\b|電話|携帯""",
    regex.VERBOSE | regex.IGNORECASE,
)
_LINE_NAME = regex.compile(r"[ (-]{0,3}(?:office|home|work|fax|mobile|cell)\b", regex.IGNORECASE)
_YEAR = r"(?:1[5-9]|20)\d\d"
_DAY = r"(?:[0-2]?\d|3[01])"
_SOMETHING_ELSE = regex.compile(
    rf"""(?:{_YEAR}([ ./-]){_DAY}\1{_DAY} | {_DAY}([ ./-]){_DAY}\2{_YEAR})(?:[ -].*)?  # dates
    | (?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d
    | {_YEAR}(?:[ -]{{1,3}}{_YEAR})+                  # years
    | (?:\d{{1,5}}[ ])?\d{{5}}-\d{{4}}                # ZIP+4
    | \+?\d+\.\d+(?:[ -].*)?                          # decimals
    | \d{{1,3}}(?:\.\d{{1,3}}){{3}}                   # network addresses
    | \d{{1,3}}\.\d\.[\d.]+ | \d\.[\d.]+              # versions
    | [1-9]\d{{0,2}}(?:[ .]\d{{3}})*[ .]000 | [1-9]\d*00[ ]?-[ ]?\d+00  # round amounts, and ranges of them
    | \d[ -]\d(?:[ -]\d{{1,2}})+                        # lists""",
    regex.VERBOSE,
)
_WRITTEN_AS_A_PHONE = regex.compile(
    r"""(?:\d{1,3}[ .-]?)?\([\d +-]+\).{5,}             # an area code in brackets
    | (?:(?:00)?1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4}       # North America
    | 0\d{1,5}[ ./-]{1,3}\d{2,9}(?:[ .-]\d{2,6}){0,4}   # a trunk prefix
    | \d{1,4}(?:[ ]\d{2,4}){2,4} | \d{1,3}[ ]\d{6,8} | \d{2,3}(?:-\d{2,3}){3,4}""",
    regex.VERBOSE,
)
_LOCAL = regex.compile(r"[2-9]\d{2,3}[ ]\d{4}|[2-9]\d\d-\d{4}")
_PART = regex.compile(r"(?<![^ ])(?:\(\d+\) )?(?:\+\d{8,}|\d+(?:[.-]\d+)+)(?![^ ])")
_NAME_FOLLOWS = regex.compile(r" \p{Lu}\p{L}")


def find_emails(text: str) -> Iterator[Span]:
    for domain in _DOMAIN.finditer(text):
        if mailbox := _MAILBOX.match(text, max(domain.start() - 64, 0), domain.start()):
            yield mailbox.start(), domain.end()


def find_phones(text: str) -> Iterator[Span]:
    place = 0
    while found := _PHONE.search(text, place):
        span = next((reading for reading in _readings(found) if _is_phone(text, *reading)), None)
        if span:
            yield span[:2]
        place = span[1] if span else found.end()


def _readings(found: regex.Match[str]) -> Iterator[tuple[int, int, str]]:
    """The whole run of digits, then its parts: a space may also separate a number from the next."""
    start, number = found.start(), found["number"]
    if number.startswith("+") and not _can_be_dialled(number):
        head = number.rpartition(" ")[0]
        if _can_be_dialled(head):
            yield start, start + len(head), head
    yield start, found.end(), number
    for part in _PART.finditer(number):
        yield start + part.start(), start + part.end(), part[0]


def _is_phone(text: str, start: int, end: int, number: str) -> bool:
    digits = digits_of(number)
    if not 7 <= len(digits) <= 15:
        return False
    if number.startswith("+") and _can_be_dialled(number):
        return True
    if _SOMETHING_ELSE.fullmatch(number) or is_reference_or_price(text, start, end):
        return False
    if _PHONE_WORD.search(before(text, start)) or _LINE_NAME.match(after(text, end)):
        return True
    if number.startswith("+"):
        return len(digits) >= 10
    if _LOCAL.fullmatch(number):
        return not _NAME_FOLLOWS.match(after(text, end))  # A house number, and then its street.
    return len(digits) >= 8 and bool(_WRITTEN_AS_A_PHONE.fullmatch(number))


def _can_be_dialled(number: str) -> bool:
    import phonenumbers

    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(number))
    except phonenumbers.NumberParseException:
        return False
