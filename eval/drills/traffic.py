"""Messages at a steady rate, to each surface in turn, for as long as not too many await a reply."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle

import click

from eval.drills.corpus import FACTS, numbered
from eval.drills.customers import Customer
from eval.drills.records import Exchange

QUESTIONS_EACH = 3


@dataclass
class _Visit:
    customer: Customer
    questions_left: int = QUESTIONS_EACH


class Traffic:
    def __init__(
        self, surfaces: Mapping[str, Callable[[int], Customer]], *, per_second: float, most_waiting: int
    ) -> None:
        """Each surface makes a new customer from a number that no other has."""
        self.exchanges: list[Exchange] = []
        self._surfaces, self._gap = surfaces, 1 / per_second
        self._most_waiting = most_waiting
        self._idle: dict[str, list[_Visit]] = {name: [] for name in surfaces}
        self._room = threading.Semaphore(most_waiting)
        self._stopping, self._is_abandoned = threading.Event(), False

    @contextmanager
    def flowing(self) -> Iterator[None]:
        """Leaving the block in the ordinary way waits for every reply."""
        pacer = threading.Thread(target=self._keep_pace, daemon=True)
        pacer.start()
        try:
            yield
        except BaseException:
            self._is_abandoned = True
            raise
        finally:
            self._stopping.set()
        pacer.join()
        self._wait_for_room(self._most_waiting)
        for visits in self._idle.values():
            for visit in visits:
                visit.customer.leave()

    def catch_up(self) -> None:
        """Enough that new messages will go on coming while a fault waits for its moment."""
        self._wait_for_room(self._most_waiting // 2)

    def _wait_for_room(self, places: int) -> None:
        for _ in range(places):
            self._room.acquire()
        self._room.release(places)

    def _keep_pace(self) -> None:
        due = time.monotonic()
        for number, surface in enumerate(cycle(self._surfaces), 1):
            due = max(due + self._gap, time.monotonic())
            if self._stopping.wait(due - time.monotonic()):
                return
            self._room.acquire()
            idle = self._idle[surface]
            visit = idle.pop() if idle else _Visit(self._surfaces[surface](number))
            exchange = Exchange(surface, numbered(FACTS[number % len(FACTS)], number), time.monotonic())
            self.exchanges.append(exchange)
            threading.Thread(target=self._ask, args=[visit, exchange], daemon=True).start()

    def _ask(self, visit: _Visit, exchange: Exchange) -> None:
        try:
            exchange.reply, exchange.is_answer = visit.customer.ask(exchange.text)
            exchange.replied_at = time.monotonic()
        except Exception as error:  # It is counted as lost.
            if not self._is_abandoned:
                click.echo(f"No reply on {exchange.surface} to {exchange.text!r}: {error!r}", err=True)
        finally:
            visit.questions_left -= 1
            if exchange.is_answer and visit.questions_left:
                self._idle[exchange.surface].append(visit)
            else:
                visit.customer.leave()
            self._room.release()
