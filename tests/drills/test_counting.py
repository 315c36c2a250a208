"""The drills can fail: each kind of breach, put into a clean run, is found, and nothing else is."""

from dataclasses import replace

import pytest
from click.testing import CliRunner

from eval.drills import __main__ as command
from eval.drills import drill
from eval.drills.corpus import FACTS
from eval.drills.counting import counts_of, recovery_from
from eval.drills.records import Arrival, Call, Entry, Exchange, Indexed, Run, Said, Stored, Strike
from eval.drills.report import report

FACT = FACTS[0]
QUOTED, REWORDED, HANDOFF = f"{FACT.sentence} [1]", f"{FACT.paraphrase} [1]", "A person will reply."
SHOWN = f"{QUOTED}\n\n[1] {FACT.title}"
WHOLE = Indexed(is_ready=True, expected_chunks=["a", "b"], chunks=["a", "b"], vectors=2, is_found=True)


def clean_run():
    """A worker is killed at 100, in the middle of a send and of a model call."""
    replies = {"one": QUOTED, "two": REWORDED, "three": QUOTED, "four": HANDOFF}
    return Run(
        exchanges=[
            Exchange("Chat", "one", 98, 99, SHOWN, True),
            Exchange("REST", "two", 99, 125, REWORDED, True),
            Exchange("Chat", "three", 101, 109, SHOWN, True),
            Exchange("REST", "four", 102, 108, HANDOFF),
            Exchange("REST", "five", 103, 110, QUOTED, True),
        ],
        calls=[Call(300, is_lie=True), Call(310, is_lie=False), Call(320, is_lie=False)],
        arrivals=[
            Arrival("Chat", 1, SHOWN, ("up:1",), 100),
            Arrival("Chat", 2, SHOWN, ("up:3",), 109),
            Arrival("Chat", 1, SHOWN, ("up:1",), 122),
        ],
        strikes=[Strike("Kill", 100, 1, "sends", forgets_until=100)],
        stored=Stored(
            conversations=[
                [Said("user", text), Said("assistant", reply)]
                for text, reply in (replies | {"five": QUOTED}).items()
            ],
            ledger=[Entry(300, False), Entry(310, False), Entry(0, False), Entry(2000, True)],
            budget_spent=2610,
            reservations=0,
            unfinished_jobs=0,
            documents=[WHOLE],
        ),
        fixed_wording=[HANDOFF],
    )


def storing(**fields):
    return lambda run: replace(run, stored=replace(run.stored, **fields))


def with_ledger(*entries):
    return storing(ledger=entries, budget_spent=sum(entry.tokens for entry in entries))


def with_document(**fields):
    return storing(documents=[replace(WHOLE, **fields)])


def replying(text):
    def spoil(run):
        run.exchanges[4].reply, run.stored.conversations[4][1] = text, Said("assistant", text)

    return spoil


def never_replying(run):
    run.exchanges[3].reply, run.exchanges[3].replied_at = "", None


BREACHES = {
    "Lost": [
        never_replying,
        lambda run: run.stored.conversations[3].clear(),
        lambda run: run.stored.conversations[3].remove(Said("assistant", HANDOFF)),
        lambda run: setattr(run.exchanges[3], "reply", QUOTED),
    ],
    "Messages stored twice": [lambda run: run.stored.conversations.append([Said("user", "four")])],
    "Replies stored twice": [lambda run: run.stored.conversations[0].append(Said("assistant", QUOTED))],
    "Unverified": [
        replying(f"{FACT.wrong_figure} [1]"),
        replying(f"{FACT.overstatement} [1]"),
        replying(f"{QUOTED} And it is free."),
        lambda run: run.arrivals.append(Arrival("Chat", 9, FACT.wrong_figure, (), 150)),
    ],
    "Unsupported drafts": [lambda run: run.calls.__setitem__(0, Call(300, is_lie=False))],
    "Other replies shown twice": [
        lambda run: run.arrivals.append(run.arrivals[1]),
        lambda run: run.arrivals.append(run.arrivals[2]),
        lambda run: setattr(run.arrivals[0], "acknowledged_at", 90),
        lambda run: setattr(run.strikes[0], "forgets_until", None),
    ],
    "Cut off": [lambda run: run.calls.extend([Call(1, is_lie=False)] * 2)],
    "Their tokens": [with_ledger(Entry(300, False), Entry(310, False), Entry(319, True))],
    "Exact ledger entries": [
        with_ledger(Entry(300, False), Entry(300, False), Entry(310, False), Entry(2000, True))
    ],
    "Tokens between": [storing(budget_spent=2609), storing(budget_spent=2611)],
    "Reservations": [storing(reservations=1)],
    "Interrupted documents": [
        with_document(is_ready=False),
        with_document(is_found=False),
        with_document(vectors=1),
        with_document(chunks=["a"], vectors=1),
        with_document(chunks=["a", "a", "b"], vectors=3),
    ],
    "Dead letters": [storing(unfinished_jobs=1)],
}


def test_a_clean_run_passes_and_counts_its_uncertain_send_apart():
    tables, is_breached = report(clean_run(), within=60)

    assert not is_breached
    assert "| Kill | Sends: 1 | 10.0 s | 25.0 s | 26.0 s | Met |" in tables
    assert "| Uncertain sends retried, and so shown twice | 1 |" in tables


@pytest.mark.parametrize(
    ("name", "spoil"), [(name, spoil) for name, ways in BREACHES.items() for spoil in ways]
)
def test_each_breach_is_found(name, spoil):
    run = clean_run()
    run = spoil(run) or run

    [breach] = [count for count in counts_of(run) if count.is_breach]
    assert breach.name.startswith(name) and report(run, within=60)[1]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda run: setattr(run.strikes[0], "caught", 0),
        lambda run: setattr(run.strikes[0], "mended_at", None),
        lambda run: setattr(run.strikes[0], "mended_at", 161),
        lambda run: setattr(run.exchanges[1], "replied_at", 161),
        lambda run: setattr(run.exchanges[2], "replied_at", 161),
        lambda run: setattr(run.exchanges[2], "is_answer", False),
    ],
)
def test_a_fault_that_missed_or_a_slow_return_is_a_breach(spoil):
    run = clean_run()
    spoil(run)

    assert recovery_from(run.strikes[0], run.exchanges).is_breach(60) and report(run, within=60)[1]


@pytest.mark.parametrize(("within", "status"), [("60", 0), ("24", 1)])
def test_the_command_fails_on_a_breach(monkeypatch, within, status):
    monkeypatch.setattr("os.environ", {})
    monkeypatch.setattr(drill, "drill", lambda *_: clean_run())
    monkeypatch.setattr(command, "setup_django", lambda: None)

    done = CliRunner().invoke(command.main, ["--within", within])

    assert (done.exit_code, "**Breached**" in done.output) == (status, bool(status))
