"""National identity numbers: by a shape of their own, or by the name that the writer gives them."""

from collections.abc import Iterator
from importlib import import_module

import regex

from apps.policies.personal_data.context import (
    END,
    NUMBER_END,
    NUMBER_START,
    Span,
    is_reference_or_price,
)

# Each shape, with the module of python-stdnum that checks it where the shape alone is too common.
_SHAPES = {
    r"\d{3}-\d\d-\d{4}": None,  # US SSN and ITIN
    r"(?<!\d )\d{3}([ .])\d\d\1\d{4}(?! \d)": "us.ssn",
    r"[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]": None,  # UK National Insurance
    r"\d{8}-?[A-Z]": "es.dni",
    r"[XYZ]-?\d{7}-?[A-Z]": "es.nie",
    r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]": "it.codicefiscale",
    r"[12] \d\d \d\d \d[\dAB] \d{3} \d{3} \d\d": "fr.nir",
    r"\d{3}\.\d{3}\.\d{3}-\d\d": "br.cpf",
    r"[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d": "mx.curp",
    r"\d{6}(?:19|20)\d{9}[\dX]": "cn.ric",
    r"\d{6}-[1-4]\d{6}": "kr.rrn",
    r"(?:19|20)?\d{6}-\d{4}": "se.personnummer",
    r"\d{6}[A-]\d{3}[A-Z\d]": "fi.hetu",
    r"756\.\d{4}\.\d{4}\.\d\d": "ch.ssn",
    r"[A-Z]{5}\d{4}[A-Z]": "in_.pan",
}
_SHAPED = [
    (regex.compile(f"{NUMBER_START}{shape}{NUMBER_END}", regex.IGNORECASE | regex.ASCII), module)
    for shape, module in _SHAPES.items()
]
_NAMES = r"""ssn|ss\#|social\ (?:security|insurance)|(?-i:SIN|NIE|NIR)|itin|passport|tax\ (?:id|file)|nhs
    |national\ (?:id|identity|insurance)|driv(?:er'?s?|ing)\ licen[cs]e|aadhaa?r|bsn|pesel|cpf|dni
    |personnummer|steuer-?id\w{0,20}|sozialversicherungsnummer|s[eé]curit[eé]\ sociale|seguridad\ social"""
_PUNCTUATION = r"""[\s:\#.=(),"'-]{0,4}"""
_NAMED = regex.compile(
    rf"""(?i:\b(?:{_NAMES})(?![a-z])|マイナンバー|個人番号)
    (?i:{_PUNCTUATION}(?:number|num|no|nr|id|card|is|was|it's|es|est|ist|lautet|は)){{0,4}}{_PUNCTUATION}
    (?P<number>[A-Z]{{0,5}}(?:[0-9]{{6,18}}[A-Z0-9]{{0,6}}|[0-9]{{2,4}}(?:[ .-][0-9]{{2,7}}){{2,4}})){END}""",
    regex.VERBOSE,
)
_DATE_OR_PHONE = regex.compile(r"\d{4}-\d\d-\d\d|\d\d[.-]\d\d[.-]\d{4}|(?:1-)?8\d\d-\d{3}-\d{4}")
_ENOUGH_DIGITS = regex.compile(r"[0-9](?:[ .]?[0-9]){2}")


def find_national_ids(text: str) -> Iterator[Span]:
    if not _ENOUGH_DIGITS.search(text):
        return
    for found in _NAMED.finditer(text):
        if not _DATE_OR_PHONE.fullmatch(found["number"]):
            yield found.span("number")
    for shape, module in _SHAPED:
        for found in shape.finditer(text):
            if _checks(module, found[0]) and not is_reference_or_price(text, *found.span()):
                yield found.span()


def _checks(module: str | None, number: str) -> bool:
    if module == "us.ssn":
        number = regex.sub("[ .]", "-", number)
    return module is None or bool(import_module(f"stdnum.{module}").is_valid(number))
