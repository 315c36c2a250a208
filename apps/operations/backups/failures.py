from collections.abc import Iterator
from contextlib import contextmanager

from botocore.exceptions import BotoCoreError, ClientError
from django.db import Error

from apps.common.errors import Unavailable
from apps.tenants.schemas import cause_of

STORAGE_ERRORS = (OSError, BotoCoreError, ClientError)


@contextmanager
def explaining(outcome: str) -> Iterator[None]:
    """A full disk, a bucket's refusal or a lost database becomes one line, which says where things stand."""
    try:
        yield
    except (Error, *STORAGE_ERRORS) as error:
        raise Unavailable(f"{outcome}: {cause_of(error)}") from error
