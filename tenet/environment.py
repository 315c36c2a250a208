"""Reads settings from the environment, and names the variable when one is wrong."""

import os
from urllib.parse import urlsplit

from apps.common.errors import InvalidInput


def whole_number(variable: str, default: int) -> int:
    value = os.environ.get(variable, "").strip() or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise InvalidInput(f"{variable} must be a whole number above zero, not {value!r}.")
    return int(value)


def words(variable: str) -> list[str]:
    return [word.strip().lower() for word in os.environ.get(variable, "").split(",") if word.strip()]


def public_url() -> str:
    value = os.environ.get("TENET_PUBLIC_URL", "").strip().rstrip("/") or "http://127.0.0.1:8000"
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path:
        raise InvalidInput(f"TENET_PUBLIC_URL must look like https://support.example.com, not {value!r}.")
    return value
