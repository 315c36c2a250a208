from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

_NAMED_AT_MOST = 5


@dataclass(frozen=True)
class Finding:
    level: Literal["problem", "note"]
    message: str
    fix: str


def problem(message: str, fix: str) -> Finding:
    return Finding("problem", message, fix)


def note(message: str, fix: str) -> Finding:
    """Worth knowing, but Tenet works."""
    return Finding("note", message, fix)


def some_of(names: Sequence[str]) -> str:
    more = len(names) - _NAMED_AT_MOST
    return ", ".join(names[:_NAMED_AT_MOST]) + (f" and {more:,} more" if more > 0 else "")


@dataclass(frozen=True)
class Entry:
    check: str
    tenant: str | None
    finding: Finding


Check = Callable[[], Iterable[Finding]]


@dataclass
class Report:
    entries: list[Entry] = field(default_factory=list)
    checked: set[str] = field(default_factory=set)

    def add(self, name: str, findings: Iterable[Finding], *, tenant: str | None = None) -> None:
        self.checked.add(name)
        for finding in findings:
            self.entries.append(Entry(name, tenant, finding))

    def run(self, name: str, check: Check, *, tenant: str | None = None) -> None:
        with self.guarding(name, tenant=tenant):
            self.add(name, check(), tenant=tenant)

    @contextmanager
    def guarding(self, name: str, *, tenant: str | None = None) -> Iterator[None]:
        """Whatever is broken enough to stop one check must not hide what the others find."""
        try:
            yield
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            stopped = f"This check could not finish: {type(error).__name__}: {cause}"
            self.add(name, [problem(stopped, "Mend that cause, and run this again.")], tenant=tenant)

    def problems(self, name: str | None = None) -> int:
        return sum(each.finding.level == "problem" and name in (None, each.check) for each in self.entries)
