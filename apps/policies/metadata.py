"""What a caller attaches to a request, made fit to store."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from apps.policies.redaction import Redactor

# A key is denied if it ends in one of these, such as `db_password` or `X-Api-Key`; `max_tokens` is not.
DENIED_KEYS = (
    *("password", "passwords", "passwd", "pwd", "passphrase", "password_hash", "password_confirmation"),
    *("authorization", "cookie", "cookies", "credential", "credentials", "secret", "secrets", "token", "jwt"),
    *("api_key", "api_keys", "access_key", "secret_key", "private_key", "session_key"),
    *("card_number", "credit_card", "cvv", "cvc", "iban", "ssn", "social_security_number"),
)


def spelling(key: str) -> str:
    """`API-Key`, `apiKey` and `api_key` are one key."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", key).casefold())


_ENDINGS = tuple(map(spelling, DENIED_KEYS))


def clean_metadata(
    metadata: Mapping[str, Any], denied: Iterable[str] = ()
) -> tuple[dict[str, Any], list[str]]:
    """The cleaned copy, and the path of each key that was dropped, such as `user.password`."""
    own, redactor = set(map(spelling, denied)), Redactor()
    removed: dict[str, None] = {}

    def clean(value: Any, path: str) -> Any:
        if isinstance(value, str):
            return redactor.redact(value)
        if isinstance(value, list | tuple):
            return [clean(item, path) for item in value]
        if not isinstance(value, Mapping):
            return value
        kept = {}
        for key, item in value.items():
            spelt, name = spelling(str(key)), redactor.redact(str(key))
            if spelt in own or spelt.rstrip("0123456789").endswith(_ENDINGS):
                removed[path + name] = None
            else:
                kept[name] = clean(item, f"{path}{name}.")
        return kept

    return clean(metadata, ""), list(removed)
