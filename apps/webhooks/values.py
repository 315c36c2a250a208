"""Addresses, secrets and answers."""

import base64
import secrets
from dataclasses import dataclass

import httpx

from apps.common.errors import InvalidInput
from apps.common.validation import check_text

MAX_URL_CHARACTERS = 2000


@dataclass(frozen=True)
class Answer:
    status: int | None = None
    response: str = ""
    error: str = ""
    retry_after: int = 0


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def check_url(text: str) -> str:
    """Only its form. Where it leads is checked as each connection is made."""
    text = check_text(text, "address", limit=MAX_URL_CHARACTERS).strip()
    try:
        url = httpx.URL(text)
        has_host = url.host and "%" not in url.host  # What no host name may hold is percent-encoded.
        usable = url.scheme in ("http", "https") and has_host and (url.port is None or 0 < url.port < 2**16)
    except (httpx.InvalidURL, UnicodeError):
        usable = False
    if not usable or len(text.split()) > 1:
        raise InvalidInput("The address must be a URL that starts with https:// or http://.")
    if url.userinfo:
        raise InvalidInput("The address cannot hold a password. Have the receiver check the signature.")
    return text
