"""What a credential may look like, wherever it comes from. No message repeats one."""

from apps.common.errors import InvalidInput

MAX_CHARACTERS = 16_000
_EDGES = " \t\r\n\u00a0\u200b\ufeff"


def trimmed(value: str) -> str:
    """Without what editors and web pages put around a copied key."""
    return value.strip(_EDGES)


def clean_value(value: str, *, what: str = "The credential") -> str:
    value = trimmed(value)
    if not value:
        raise InvalidInput(f"{what} is empty.")
    if len(value) > MAX_CHARACTERS:
        raise InvalidInput(f"{what} is longer than the limit of {MAX_CHARACTERS:,} characters.")
    # HTTP clients refuse such a header with an error that quotes it.
    if not value.isprintable():
        raise InvalidInput(f"{what} contains a line break, or a control or invisible character.")
    return value
