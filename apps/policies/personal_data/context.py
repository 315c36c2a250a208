"""What the words around a number say that it is."""

import regex

Span = tuple[int, int]

# Not `\b`: in languages written without spaces, a number touches the words on both sides.
START = r"(?<![A-Za-z0-9_])"
END = r"(?![A-Za-z0-9_])"
NUMBER_START = rf"{START}(?<![0-9]\.|[A-Za-z0-9]-)"
NUMBER_END = rf"{END}(?!\.[0-9]|-[0-9])"

_REACH = 48
_REFERENCE = regex.compile(
    r"""(?:\b(?:orders?|invoices?|tracking|shipment|parcel|package|ticket|case|ref|reference|confirmation|booking
    |reservation|receipt|transaction|serial|sku|part|item|model|product|isbn|imei|ean|upc|error|code|version|build
    |release|firmware|zip|postcode|rma|po|form|section|pages?|pedido|factura|commande|facture|bestellung
    |(?:bestell|rechnungs|auftrags|sendungs)(?:nummer|nr))|注文番号|伝票番号|エラーコード)
    (?:[\s:\#.=(-]{0,3}(?:numbers?|num|no|nr|id|code|is|was|es|est|ist|n[°º]|は)){0,3}[\s:\#.=("'-]{0,4}\Z""",
    regex.VERBOSE | regex.IGNORECASE,
)
_CURRENCY = r"(?:\p{Sc}|\b(?:usd|eur|gbp|jpy|chf|inr|kr|dollars?|euros?|pounds|yen)\b|円)"
_CURRENCY_BEFORE = regex.compile(rf"{_CURRENCY} ?\Z", regex.IGNORECASE)
_CURRENCY_AFTER = regex.compile(rf"(?:,\d\d)? ?(?:{_CURRENCY}|%)", regex.IGNORECASE)


def before(text: str, start: int) -> str:
    return text[max(0, start - _REACH) : start]


def after(text: str, end: int) -> str:
    return text[end : end + _REACH]


def is_reference_or_price(text: str, start: int, end: int) -> bool:
    """An order number, an error code or an amount, which the model needs in order to help."""
    lead = before(text, start)
    return bool(
        _REFERENCE.search(lead) or _CURRENCY_BEFORE.search(lead) or _CURRENCY_AFTER.match(after(text, end))
    )


def digits_of(text: str) -> str:
    return "".join(filter(str.isdigit, text))
