"""Works down a route's chain: bounded retries on each model, then the next."""

import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from types import TracebackType
from typing import Any

from apps.common.database.connections import release_connection
from apps.common.errors import TenetError
from apps.inference.contract import Failure, ProviderError, Usage
from apps.inference.targets import Target

_FIRST_WAIT_SECONDS = 0.25
MAX_WAIT_SECONDS = 5
"""A provider that asks for a longer wait is passed over instead."""


def estimate_tokens(*texts: str) -> int:
    """On the high side for English, and about right for code and for scripts without spaces."""
    return sum(len(text.encode()) // 3 + 1 for text in texts)


@dataclass
class Attempt:
    """As a context manager, it records a failure and lets the chain go on."""

    target: Target
    seconds: float
    prompt_tokens: int
    started: float = field(default_factory=time.monotonic)
    ms: int = 0
    usage: Usage = field(default_factory=Usage)
    stop_reason: str = ""
    error: TenetError | None = None
    is_final: bool = False
    """Some of its text has been passed on, so no other model can take over."""

    def adapter(self) -> Any:
        adapter = self.target.adapter()
        release_connection()
        return adapter

    def count(self, reported: Usage | None, text: str = "") -> None:
        guessed = Usage(self.prompt_tokens, estimate_tokens(text) if text else 0, estimated=True)
        self.usage = reported if reported and reported.total_tokens else guessed

    @property
    def usd(self) -> Decimal | None:
        return self.target.cost(self.usage) if self.usage.total_tokens else Decimal(0)

    @property
    def failure(self) -> str | None:
        return str(getattr(self.error, "failure", self.error.code)) if self.error else None

    def record(self) -> dict[str, Any]:
        return {
            "model": self.target.name,
            "ms": self.ms,
            "usage": dict(vars(self.usage)),
            "stop_reason": self.stop_reason,
            "failure": self.failure,
            "error": str(self.error or ""),
        }

    def __enter__(self) -> "Attempt":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        self.ms = round((time.monotonic() - self.started) * 1000)
        if not isinstance(error, TenetError):
            return False
        self.error = error
        # The vendor may have read the prompt, and may bill for it.
        cut_off = isinstance(error, ProviderError) and error.failure in (
            Failure.TIMEOUT,
            Failure.BROKEN_REPLY,
        )
        if cut_off and not self.usage.total_tokens:
            self.count(None)
        return True


@dataclass
class Chain:
    targets: Sequence[Target]
    seconds: float
    retries: int
    deadline: float
    made: list[Attempt] = field(default_factory=list)

    @property
    def longest_seconds(self) -> float:
        tries = len(self.targets) * (self.retries + 1)
        return max(min(tries * (self.seconds + MAX_WAIT_SECONDS), self.deadline - time.monotonic()), 0)

    def attempts(self, prompt_tokens: int) -> Iterator[Attempt]:
        """Ends once an attempt has worked, and raises when none is left."""
        for target in self.targets:
            for retry in range(self.retries + 1):
                if (left := self.deadline - time.monotonic()) <= 0:
                    raise self._failure()
                attempt = Attempt(target, min(self.seconds, left), prompt_tokens)
                self.made.append(attempt)
                yield attempt
                if attempt.error is None:
                    return
                if attempt.is_final:
                    raise self._failure()
                if retry == self.retries or not self._waited_for_retry(attempt.error, retry):
                    break
        raise self._failure()

    def _waited_for_retry(self, error: TenetError, retry: int) -> bool:
        if not (isinstance(error, ProviderError) and error.failure.is_passing):
            return False
        wait = error.retry_after or _FIRST_WAIT_SECONDS * 2**retry * random.uniform(0.5, 1)  # noqa: S311 - jitter
        if wait > min(MAX_WAIT_SECONDS, self.deadline - time.monotonic()):
            return False
        time.sleep(wait)
        return True

    def _failure(self) -> ProviderError:
        errors = {attempt.target.name: attempt.error for attempt in self.made}
        if not errors:
            return ProviderError(Failure.TIMEOUT, "No time was left to call a model.")
        failure = getattr(self.made[-1].error, "failure", Failure.REJECTED)
        return ProviderError(failure, " ".join(f"{name}: {error}" for name, error in errors.items()))
