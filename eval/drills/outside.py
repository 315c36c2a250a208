"""How the drills see and steer their stand-ins, which are in `tests/drills/stand_ins.py`."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from typing import Any, Protocol

from eval.drills.records import Arrival, Call


class Gate:
    """While it is closed, requests wait at it, so that a fault can strike in the middle of them."""

    def __init__(self) -> None:
        self._held: list[str] = []
        self._open = threading.Event()
        self._open.set()

    def pass_through(self, label: str) -> None:
        if not self._open.is_set():
            self._held.append(label)
            self._open.wait()

    @contextmanager
    def closed(self) -> Iterator[list[str]]:
        """Yields the labels of the requests that it holds, as they come."""
        self._held = []
        self._open.clear()
        try:
            yield self._held
        finally:
            self._open.set()


class Provider(Protocol):
    address: str
    gate: Gate
    """A call's label is the customer's message, if the call has it."""
    calls: list[Call]


class Bot(Protocol):
    name: str
    address: str
    arrivals: list[Arrival]

    def fields(self) -> dict[str, Any]: ...

    def is_connected(self) -> bool: ...

    def write(self, chat: int, text: str) -> bool:
        """False if Tenet's webhook did not take it. Writing the same again repeats the same event."""


def stand_ins(send_gate: Gate) -> AbstractContextManager[tuple[Provider, list[Bot]]]:
    """A bot takes each message, and then waits at the gate before it says so."""
    module = import_module("tests.drills.stand_ins")  # By name, since tests have no types to check.
    running: AbstractContextManager[tuple[Provider, list[Bot]]] = module.running(send_gate)
    return running
