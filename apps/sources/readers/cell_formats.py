"""A cell's value as Excel shows it."""

import re
from decimal import Decimal
from functools import lru_cache

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from xlfmt import format_value  # type: ignore[import-untyped]

# Excel shows these in the order of its reader's country. This order means the same everywhere.
_BY_COUNTRY = {BUILTIN_FORMATS[14]: "yyyy-mm-dd", BUILTIN_FORMATS[22]: "yyyy-mm-dd hh:mm"}
# Eras and other calendars, which would come out with the wrong year.
_OTHER_CALENDAR = re.compile(r"g+e|\be+\b|bb|\[\$-\w{5,}\]", re.IGNORECASE)
_QUOTED_OR_STOP = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|\.(?!0)')
_ESCAPED_CHARACTER = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def shown(value: object, code: str, *, date1904: bool) -> str:
    if isinstance(value, str):
        text = _ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1], 16)), value)
        return text.replace("\r\n", "\n").replace("\r", "\n").strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and code.lower() in ("general", "@", ""):
        return _in_full(value)
    try:
        text = " ".join(format_value(value, _corrected(code), date1904=date1904).split())
    except (ArithmeticError, ValueError, TypeError):
        text = "##"
    if text.startswith("##"):
        return _in_full(value) if isinstance(value, int | float) else str(value)
    return text


def _in_full(number: float) -> str:
    """To Excel's 15 digits. Excel shortens a barcode to 4.00638E+12, by which nobody could find it."""
    return f"{Decimal(f'{number:.15g}'):f}" if isinstance(number, float) else str(number)


@lru_cache(maxsize=1000)
def _corrected(code: str) -> str:
    if not is_date_format(code):
        return code
    if code in _BY_COUNTRY or _OTHER_CALENDAR.search(re.sub(r'"[^"]*"|\\.|\[\$-\w{2}-\w+\]', " ", code)):
        return _BY_COUNTRY.get(code, "yyyy-mm-dd")
    # xlfmt takes the stops of "dd.mm.yyyy" for decimal points.
    return _QUOTED_OR_STOP.sub(lambda match: "\\." if match[0] == "." else match[0], code)
