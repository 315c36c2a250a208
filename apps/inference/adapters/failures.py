"""Turns a vendor's complaint into a `ProviderError` that says what to fix."""

import json
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from apps.inference.contract import Failure, ProviderError

STATUSES = {
    401: Failure.AUTHENTICATION,
    403: Failure.AUTHENTICATION,
    404: Failure.NOT_FOUND,
    408: Failure.TIMEOUT,
    424: Failure.SERVER,  # Bedrock: the model itself failed.
    429: Failure.RATE_LIMITED,
}
ADVICE = {
    Failure.AUTHENTICATION: "The provider refused the credential",
    Failure.NOT_FOUND: "The provider knows no such model, or the base URL is wrong",
    Failure.REJECTED: "The provider rejected the request",
    Failure.RATE_LIMITED: "The provider's rate limit or quota was reached",
    Failure.SERVER: "The provider failed",
    Failure.TIMEOUT: "The provider did not finish in time",
    Failure.CONNECTION: "Cannot reach the provider at its base URL",
    Failure.BROKEN_REPLY: "The provider's reply cannot be read",
}


def failed(failure: Failure, detail: object, *, retry_after: float | None = None) -> ProviderError:
    return ProviderError(failure, f"{ADVICE[failure]}: {detail}", retry_after=retry_after)


def broken(detail: str) -> ProviderError:
    return failed(Failure.BROKEN_REPLY, detail)


def failure_of(status: int) -> Failure:
    return STATUSES.get(status, Failure.SERVER if status >= 500 else Failure.REJECTED)


def refusal(status: int, headers: Mapping[str, str], body: bytes) -> ProviderError:
    """For any HTTP status but success."""
    if status < 400:
        target = headers.get("location", "another address")
        return failed(Failure.REJECTED, f"it redirects to {target}, and Tenet follows no redirects.")
    # Google answers a bad key with 400.
    failure = Failure.AUTHENTICATION if b'"API_KEY_INVALID"' in body else failure_of(status)
    detail = f"HTTP {status}"
    with suppress(ValueError, RecursionError):
        detail = f"{detail}. {complaint(json.loads(body))}".strip()
    return failed(failure, detail, retry_after=_retry_after(headers.get("retry-after", "")))


def complaint(body: object) -> str:
    """The sentence in an error's body, wherever this vendor keeps it."""
    if isinstance(body, dict):
        return complaint(next(filter(None, map(body.get, ("error", "message", "Message", "detail"))), ""))
    return body if isinstance(body, str) else json.dumps(body)


def _retry_after(header: str) -> float | None:
    try:
        seconds = float(header)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(header).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
