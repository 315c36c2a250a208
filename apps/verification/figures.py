"""Reads an English figure: its value however it is written, its unit, and whether it is a limit."""

import unicodedata
from dataclasses import dataclass
from fractions import Fraction

import regex

from apps.common.words import fold


def _table(rows: str) -> dict[str, str]:
    """Each comma-separated row is a name and its other spellings."""
    return {spelling: row.split()[0] for row in rows.split(",") for spelling in row.split()}


_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_VALUES = (
    {word: value for value, word in enumerate(_SMALL.split())}
    | {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
    | {word: value for value, word in enumerate(_ORDINALS.split(), start=3)}
)
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
UNITS = _table("""
    $ dollar dollars usd, € euro euros eur, £ gbp, ¥ yen jpy, ₹ rupees inr, cad, aud, chf, cent cents ¢,
    % percent, second seconds sec secs, minute minutes min mins, hour hours hr hrs h hourly, day days daily,
    night nights, week weeks weekly, month months mo monthly, year years yr yrs annum yearly annually,
    am a.m, pm p.m, mm millimeters millimetres, cm centimeters centimetres, m meter meters metre metres,
    km kilometer kilometers kilometre kilometres, inch inches, foot feet ft, yard yards, mile miles, mph,
    mg milligram milligrams, g gram grams, kg kilo kilos kilogram kilograms, oz ounce ounces,
    lb lbs pound pounds, ton tons tonne tonnes, ml milliliters millilitres, l liter liters litre litres,
    gallon gallons, cup cups, tsp teaspoon teaspoons, tbsp tablespoon tablespoons, kb kilobytes,
    mb megabyte megabytes, gb gigabyte gigabytes, tb terabyte terabytes, kbps, mbps, gbps, v volt volts,
    w watt watts, kw, kwh, mah, f fahrenheit, c celsius centigrade
""")

_DURATIONS = {"second", "minute", "hour", "day", "night", "week", "month", "year"}

_WORD = "(?:{})".format("|".join(sorted([*_VALUES, *_SCALES], key=len, reverse=True)))
_SCALE = "(?:{})".format("|".join(_SCALES))
_DIGITS = r"(?:\d{1,3}(?:,\d{3})++(?!\d)|\d++)(?:[.,]\d++(?![.,]\d))?|(?<![\w.])\.\d++"
NUMBER = rf"""(?i:
    (?:\d{{1,3}}[ ]?)?[¼-¾⅐-⅞] | (?:\d{{1,3}}[ ])?\d{{1,2}}/[1-9]\d?(?![\d/]) | \d{{1,2}}:\d\d(?!\d)
  | (?:(?<![^\s(])[-−])?(?:{_DIGITS}) (?:[ ]{_SCALE}\b|(?:st|nd|rd|th)\b)?
  | \b(?:(?:{_TENS.replace(" ", "|")})[- ])?{_WORD}\b
    (?:(?:(?<={_SCALE})(?:[ ]and)?[ ]|[ ](?={_SCALE})|(?<=ty)[- ]){_WORD}\b){{0,8}}
)"""

MONTH = (
    r"(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?\b(?![:.,]\d)"
_DAY_OF_MONTH = regex.compile(
    rf"(?<=\b(?P<month>{MONTH})\.?\s){_DAY}|{_DAY}\s(?:of\s)?(?!may)(?P<month>{MONTH})\b"
)
_CURRENCY_BEFORE = regex.compile(r"(?ri)([$€£¥₹]|\b(?:usd|eur|gbp|cad|aud|chf))\s?")
_UNIT_AFTER = regex.compile(
    rf"""(?ix) (?:\s?(?:[-–—]|to|or|and)[\s-]?[$€£]?{NUMBER})?  # A range shares the unit at its end.
    [\s-]?(?:[°º]\s?|degrees?\s)? (?:(?P<working>business|working)[\s-]|(?:calendar|full|more|consecutive)\s)?
    (?P<unit>[$€£¥%¢]|per\s?cent|[ap]\.m|\p{{L}}++)?"""
)
_PERIOD = regex.compile(
    r"(?i)(?:\s?\p{L}++){0,3}?(?:\s?/\s?|\s(?:per|an?|each|every)\s|\s(?=\p{L}+ly\b))"
    r"(hour|day|night|week|month|mo|year|yr|annum|hourly|daily|weekly|monthly|yearly|annually)\b"
)
_LIMIT = regex.compile(
    r"(?rix) \b(?: (?P<most>up\sto|at\smost|(?:less|fewer)\sthan|under|below|within|maximum(?:\sof)?"
    r"|not?\s(?:more|later|longer)\sthan) | (?P<least>at\sleast|(?<!not?\s)(?:more|longer)\sthan|over|above"
    r"|minimum(?:\sof)?) ) \s[$€£¥₹]?"
)


@dataclass(frozen=True)
class Measure:
    """What stands around a number. An empty part was not stated."""

    unit: str = ""
    period: str = ""
    limit: str = ""

    def is_comparable(self, other: "Measure") -> bool:
        """Whether one could be mistaken for the other. A day of a month has that month as its unit."""
        if self.unit.isupper() or other.unit.isupper():
            return self.unit.isupper() and other.unit.isupper()
        units = {self.unit.removeprefix("working "), other.unit.removeprefix("working ")}
        return "" in units or len(units) == 1 or units <= _DURATIONS

    def fits(self, other: "Measure") -> bool:
        pairs = ((self.unit, other.unit), (self.period, other.period), (self.limit, other.limit))
        return all(not one or not two or one == two or {one, two} == {"£", "lb"} for one, two in pairs)


def value_of(number: str) -> str:
    """One spelling for each value: "thirty", "30" and "30.00" all give "30"."""
    number = regex.sub(r"(?<=\d)(?:st|nd|rd|th)$|:00$|,(?=\d{3}(?!\d))", "", number.lower().replace("−", "-"))
    # `regex` knows the digits of a newer Unicode than Python does.
    is_readable = all(digit.isdecimal() for digit in regex.findall(r"\d", number))
    if ":" in number or len(number) > 100 or regex.fullmatch(r"0\d{2,}", number) or not is_readable:
        return number
    total = group = Fraction(0)
    for part in regex.findall(r"-?[\d.,/]+|[a-z]+|[¼-¾⅐-⅞]", regex.sub(r"\band\b|(?<=\p{L})-", " ", number)):
        if part not in _SCALES:
            group += _part_value(part)
        elif _SCALES[part] < 1000:
            group = (group or Fraction(1)) * _SCALES[part]
        else:
            total, group = total + (group or 1) * _SCALES[part], Fraction(0)
    return str(total + group)


def _part_value(part: str) -> Fraction:
    if part.isalpha():
        return Fraction(_VALUES.get(part, 0))
    return Fraction(unicodedata.normalize("NFKC", part).replace("⁄", "/").replace(",", "."))


def measure_at(text: str, start: int, end: int) -> Measure:
    """The measure of the number at `text[start:end]`."""
    reach = max(0, start - 24)
    before, after = _CURRENCY_BEFORE.match(text, reach, start), _UNIT_AFTER.match(text, end, end + 60)
    word = before[1] if before else (after and after["unit"]) or ""
    unit = UNITS.get(word.lower().replace(" ", ""), "")
    if after and after["working"] and not before:
        unit = f"working {unit}"
    if not unit and (date := _DAY_OF_MONTH.match(text, start)):
        return Measure(unit=month_key(date["month"]))
    period = _PERIOD.match(text, end, end + 60)
    limit = _LIMIT.match(text, reach, start)
    per = fold(period[1]) if period else ""  # Ignoring case, the pattern takes a Turkish İ for an i.
    return Measure(unit, UNITS.get(per, per), (limit and limit.lastgroup) or "")


def month_key(name: str) -> str:
    return name[:3].upper()
