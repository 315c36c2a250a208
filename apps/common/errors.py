"""Errors that a person can act on. REST shows them as problem documents, the CLI as one line."""


class TenetError(Exception):
    """Its message names the cause and is safe to show to the caller."""

    status = 400
    code = "bad-request"
    extra: dict[str, str] = {}
    """More members for its problem document."""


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


class Unavailable(TenetError):
    status = 503
    code = "unavailable"
