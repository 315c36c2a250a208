"""A run as Markdown."""

from collections.abc import Sequence
from math import inf

from eval.drills.counting import Count, Recovery, counts_of, recovery_from
from eval.drills.records import Run


def report(run: Run, *, within: float) -> tuple[str, bool]:
    """The tables, and whether anything was breached."""
    recoveries, counts = [recovery_from(strike, run.exchanges) for strike in run.strikes], counts_of(run)
    faults = _table(
        ["Fault", "Caught", "Answering again", f"Back, within {within:g} s", "Slowest reply", ""],
        [_recovery_row(recovery, within) for recovery in recoveries],
    )
    totals = _table(["Count", "Found", "Allowed", ""], [*map(_count_row, counts)])
    is_breached = any(each.is_breach(within) for each in recoveries) or any(each.is_breach for each in counts)
    return f"{faults}\n\n{totals}", is_breached


def _recovery_row(recovery: Recovery, within: float) -> list[str]:
    strike, times = recovery.strike, (recovery.answering, recovery.back, recovery.slowest_reply)
    return [
        strike.name,
        f"{strike.what[0].upper()}{strike.what[1:]}: {strike.caught}",
        *("Never" if seconds == inf else f"{seconds:.1f} s" for seconds in times),
        _verdict(recovery.is_breach(within)),
    ]


def _count_row(count: Count) -> list[str]:
    if count.most == inf:
        allowed = f"At least {count.least}" if count.least else ""
    else:
        allowed = f"At most {count.most:,}" if count.most else "None"
    return [count.name, f"{count.found:,}", allowed, allowed and _verdict(count.is_breach)]


def _verdict(is_breach: bool) -> str:
    return "**Breached**" if is_breach else "Met"


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    first, *rest = (f"| {' | '.join(cells)} |" for cells in (headings, *rows))
    return "\n".join([first, "|---" * len(headings) + "|", *rest])
