from apps.common.errors import Unavailable


class SecretUnavailable(Unavailable):
    """Its message says what to fix, and never holds the value."""

    code = "secret-unavailable"
