"""PostgreSQL is out of reach, which passes and is no fault of the request's."""

from django.db import OperationalError

from apps.common.errors import Unavailable

# A broken connection, a server that stops or starts, and one with no connection to spare.
_STATES = ("08", "57P", "53300")


class DatabaseOutage(Unavailable):
    def __init__(self) -> None:
        super().__init__("The database cannot be reached. Try again shortly.")

    @property
    def headers(self) -> dict[str, str]:
        return {"Retry-After": "10"}


def is_outage(error: BaseException | None) -> bool:
    """A deadlock or a cancelled statement is an `OperationalError` too, and its traceback is wanted."""
    if not isinstance(error, OperationalError):
        return False
    state = getattr(error.__cause__, "sqlstate", None)
    return state is None or state.startswith(_STATES)
