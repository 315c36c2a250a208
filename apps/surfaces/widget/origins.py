"""Which sites may show a widget. This stops other sites' pages; a program can claim any origin."""

import re
from collections.abc import Sequence

_ORIGIN = re.compile(
    r"(?P<scheme>https?)://(?P<any>\*\.)?(?P<host>[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:]+\])(?::(?P<port>\d{1,5}))?/?"
)
_USUAL_PORTS = {"http": 80, "https": 443}


def clean_origin(typed: str) -> str:
    """As a browser would send it. `https://*.example.com` stands for every subdomain."""
    found = _ORIGIN.fullmatch(typed.strip().lower())
    try:
        host = found["host"].encode("idna").decode() if found else ""
    except UnicodeError:
        host = ""
    port = int(found["port"] or _USUAL_PORTS[found["scheme"]]) if found else 0
    if not (found and host and 0 < port < 2**16):
        raise ValueError(
            f"{typed[:100]!r} is not an origin. Give the scheme and host, with no path: https://shop.example.com"
        )
    suffix = "" if port == _USUAL_PORTS[found["scheme"]] else f":{port}"
    return f"{found['scheme']}://{found['any'] or ''}{host}{suffix}"


def is_among(origin: str, allowed: Sequence[str]) -> bool:
    patterns = (re.escape(each).replace(r"\*\.", r"(?:[\w-]+\.)+") for each in allowed)
    return any(re.fullmatch(pattern, origin) for pattern in patterns)
