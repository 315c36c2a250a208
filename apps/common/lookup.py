from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet

from apps.common.errors import NotFound

M = TypeVar("M", bound=Model)


def find(rows: QuerySet[M], identifier: Any, *, field: str = "pk") -> M:
    """One row, or `NotFound`: for a missing id, a malformed one and somebody else's alike."""
    try:
        found = None if "\x00" in str(identifier) else rows.filter(**{field: identifier}).first()
    except (ValidationError, ValueError):
        found = None
    if found is None:
        raise not_found(rows.model, identifier)
    return found


def not_found(model: type[Model], identifier: object) -> NotFound:
    return NotFound(f"There is no {model._meta.verbose_name} {str(identifier)[:100]!r}.")
