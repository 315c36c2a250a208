"""How to know a customer's data where no foreign key leads to it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet
from pydantic import BaseModel

from apps.inference.archives import Archive
from apps.inference.traces import CONVERSATION_KEY, CUSTOMER_KEY, USER_KEY, customer_mark

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_NUMBER = re.compile(r"[1-9][0-9]*")
_ROWS_AT_ONCE = 500


class Clues(BaseModel):
    conversations: set[str] = set()
    turns: set[str] = set()
    traces: set[str] = set()
    other_ids: set[str] = set()
    """Of the messages, runs, steps, approvals and sends that jobs name."""
    gaps: set[str] = set()
    external_id: str = ""
    said: dict[str, str] = {}
    """See `words.beginnings_of`."""
    since: datetime | None = None
    """When their first conversation began."""
    cases: set[tuple[str, str]] = set()
    """The set and the name of each test case that was saved from their conversations."""
    published: set[str] = set()
    """The questions of the approved answers that were in their words, and in use."""
    unread: set[str] = set()
    """The client ids of their chat messages that had come in, and that no worker had stored."""
    period: tuple[datetime, datetime] | None = None
    """If known, the times between which all their traces were made."""

    @property
    def ids(self) -> set[str]:
        return self.conversations | self.turns | self.traces | self.other_ids

    def traces_linked(self) -> Q:
        """The same test as `linked_among`, for the table."""
        marked = Q(**{f"metadata__{CONVERSATION_KEY}__in": sorted(self.conversations)})
        for key, value in self._marks():
            marked |= Q(metadata__contains={key: value})
        within = Q(created_at__range=self.period) if self.period else Q()
        return Q(id__in=self.traces) | Q(turn_id__in=self.turns) | (marked & within)

    def linked_among(self, traces: Iterable[Mapping[str, Any]]) -> list[Any]:
        marks = self._marks()
        return [
            trace
            for trace in traces
            if trace["id"] in self.traces
            or trace["turn_id"] in self.turns
            or str(trace["metadata"].get(CONVERSATION_KEY)) in self.conversations
            or any(trace["metadata"].get(key) == value for key, value in marks)
        ]

    def may_be_in(self, archive: Archive) -> bool:
        if self.period is None:
            return True
        return archive.first_day <= self.period[1].date() and archive.last_day >= self.period[0].date()

    def _marks(self) -> list[tuple[str, object]]:
        if not self.external_id:
            return []
        users = _user_values(self.external_id)
        return [(CUSTOMER_KEY, customer_mark(self.external_id)), *((USER_KEY, user) for user in users)]


def names_user(metadata: Mapping[str, Any], external_id: str) -> bool:
    """Whether the caller gave this id as the `user`, which may since have been redacted."""
    return USER_KEY in metadata and (
        metadata[USER_KEY] in _user_values(external_id)
        or metadata.get(CUSTOMER_KEY) == customer_mark(external_id)
    )


def _user_values(external_id: str) -> list[object]:
    """Many sites' ids are numbers, and their software may send one as such."""
    return [external_id, int(external_id)] if _NUMBER.fullmatch(external_id) else [external_id]


def ids_in(text: str) -> set[str]:
    return set(_UUID.findall(text))


def ids_of(rows: QuerySet[Any], field: str = "pk") -> set[str]:
    return {str(value) for value in rows.order_by().values_list(field, flat=True) if value}


def in_batches(rows: QuerySet[Any], *fields: str) -> Iterator[list[dict[str, Any]]]:
    """Each has `pk` and the fields. A table of any size takes little memory, and no cursor stays open."""
    rest = ordered = rows.order_by("pk").values("pk", *fields)
    while batch := list(rest[:_ROWS_AT_ONCE]):
        yield batch
        rest = ordered.filter(pk__gt=batch[-1]["pk"])
