"""Errors that a person can act on. REST shows them as problem documents, the CLI as one line."""

import math
from datetime import UTC, datetime


class TenetError(Exception):
    """Its message names the cause and is safe to show to the caller."""

    status = 400
    code = "bad-request"
    extra: dict[str, str] = {}
    """More members for its problem document."""

    @property
    def headers(self) -> dict[str, str]:
        """For its response over HTTP."""
        return {}


class Unauthenticated(TenetError):
    status = 401
    code = "unauthenticated"


class Forbidden(TenetError):
    status = 403
    code = "forbidden"


class NotFound(TenetError):
    status = 404
    code = "not-found"


class Conflict(TenetError):
    status = 409
    code = "conflict"


class TooLarge(TenetError):
    status = 413
    code = "too-large"


class InvalidInput(TenetError):
    status = 422
    code = "invalid-input"


class RateLimited(TenetError):
    status = 429
    code = "rate-limited"
    resets_at: datetime | None = None

    def __init__(self, message: str, *, resets_at: datetime | None = None) -> None:
        super().__init__(message)
        self.resets_at = resets_at or self.resets_at

    @property
    def headers(self) -> dict[str, str]:
        if self.resets_at is None:
            return {}
        return {"Retry-After": str(max(1, math.ceil((self.resets_at - datetime.now(UTC)).total_seconds())))}


class Unavailable(TenetError):
    status = 503
    code = "unavailable"
