from collections.abc import Callable
from typing import Any, TypeVar, cast

from ninja import Field, Schema
from ninja.pagination import LimitOffsetPagination, paginate

View = TypeVar("View", bound=Callable[..., Any])


class _Pages(LimitOffsetPagination):
    class Input(Schema):
        limit: int = Field(100, ge=1, le=10_000)
        offset: int = Field(0, ge=0, le=2**31)


def paged(view: View) -> View:
    """Makes a list route take `limit` and `offset`, and give `items` and `count`."""
    return cast(View, paginate(_Pages)(view))
