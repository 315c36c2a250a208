"""How many jobs one process runs at once.

A provider or a platform that hangs holds a thread for each call. With shares, it cannot hold those that
the other queues and the other tenants need.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db.models import Q

from apps.jobs.models import Queue
from apps.jobs.outbox import Postponed


class Share:
    def __init__(self, *, in_all: int, for_a_tenant: int) -> None:
        self.in_all, self.for_a_tenant = in_all, for_a_tenant
        self._running: Counter[UUID | None] = Counter()
        self._lock = threading.Lock()

    def room_for(self) -> Q | None:
        """The jobs that could start now, if any could."""
        with self._lock:
            if self._running.total() >= self.in_all:
                return None
            full = [tenant for tenant, count in self._running.items() if count >= self.for_a_tenant]
        return ~Q(tenant__in=full) if full else Q()

    @contextmanager
    def place_for(self, tenant_id: UUID | None) -> Iterator[None]:
        """Postpones a job whose room another thread took while it was being claimed."""
        place = Counter([tenant_id])
        with self._lock:
            is_tenant_full = tenant_id and self._running[tenant_id] >= self.for_a_tenant
            if is_tenant_full or self._running.total() >= self.in_all:
                raise Postponed(0)
            self._running += place
        try:
            yield
        finally:
            with self._lock:
                self._running -= place


SHARES: dict[str, Share] = {
    Queue.TURNS: Share(in_all=48, for_a_tenant=32),  # Most of them wait on providers.
    Queue.SENDS: Share(in_all=24, for_a_tenant=16),
    Queue.INDEXING: Share(in_all=2, for_a_tenant=2),  # One slow file leaves the other place free.
}
