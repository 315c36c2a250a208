"""What is observed during a run. Times are `time.monotonic()` in the drills' own process."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class Exchange:
    """One message, as its customer saw it."""

    surface: str
    text: str
    sent_at: float
    replied_at: float | None = None
    reply: str = ""
    is_answer: bool = False
    """The reply cites a source, which a handoff does not."""


@dataclass(frozen=True)
class Call:
    """One request, as the provider bills it."""

    tokens: int
    is_lie: bool


@dataclass
class Arrival:
    """One message that a chat platform took from Tenet."""

    surface: str
    chat: int
    text: str
    buttons: tuple[str, ...]
    acknowledged_at: float = float("inf")

    @property
    def identity(self) -> object:
        """An answer's buttons name the stored reply. A customer leaves after any other reply."""
        return self.surface, self.chat, self.text, self.buttons


@dataclass
class Strike:
    """One fault."""

    name: str
    at: float
    caught: int
    """How much of the work that it aims at was under way."""
    what: str
    forgets_until: float | None = None
    """For a fault that can keep Tenet from recording a send: when it ended."""
    mended_at: float | None = 0
    """When work that is no customer's message was finished. None until it is."""


@dataclass(frozen=True)
class Said:
    role: str
    text: str


@dataclass(frozen=True)
class Entry:
    tokens: int
    is_estimate: bool


@dataclass(frozen=True)
class Indexed:
    """A document whose indexing was interrupted."""

    is_ready: bool
    expected_chunks: Sequence[str]
    chunks: Sequence[str]
    vectors: int
    is_found: bool


@dataclass(frozen=True)
class Stored:
    """The database, once everything has come to rest."""

    conversations: Sequence[Sequence[Said]]
    ledger: Sequence[Entry]
    budget_spent: int
    reservations: int
    unfinished_jobs: int
    documents: Sequence[Indexed]


@dataclass(frozen=True)
class Run:
    exchanges: Sequence[Exchange]
    calls: Sequence[Call]
    arrivals: Sequence[Arrival]
    strikes: Sequence[Strike]
    stored: Stored
    fixed_wording: Sequence[str]
