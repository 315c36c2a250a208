"""What a run's observations add up to."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

from eval.drills.corpus import FACTS
from eval.drills.records import Arrival, Exchange, Indexed, Run, Strike

ATTEMPTS = 2
"""On the drills' route. A request that tries twice has one entry in the ledger."""
_SECONDS_TO_RECORD = 5  # From a platform's acknowledgement to Tenet's row.


@dataclass(frozen=True)
class Count:
    name: str
    found: int
    least: int = 0
    most: float = inf

    @property
    def is_breach(self) -> bool:
        return not self.least <= self.found <= self.most


@dataclass(frozen=True)
class Recovery:
    """In seconds, which are infinite for what never happened."""

    strike: Strike
    answering: float
    """Until every surface had answered a message sent after the fault."""
    back: float
    """Until, besides, everything that the fault interrupted was finished."""
    slowest_reply: float

    def is_breach(self, within: float) -> bool:
        return not self.strike.caught or self.back > within


def counts_of(run: Run) -> list[Count]:
    return [*_messages(run), *_verification(run), *_sends(run), *_budget(run), *_jobs(run)]


def answering_at(exchanges: Sequence[Exchange], since: float) -> float:
    first = dict.fromkeys((each.surface for each in exchanges), inf)
    for each in exchanges:
        if each.sent_at >= since and each.is_answer:
            first[each.surface] = min(first[each.surface], _replied_at(each))
    return max(first.values(), default=inf)


def recovery_from(strike: Strike, exchanges: Sequence[Exchange]) -> Recovery:
    answering = answering_at(exchanges, strike.at)
    affected = [each for each in exchanges if each.sent_at <= answering and _replied_at(each) > strike.at]
    interrupted = [_replied_at(each) for each in affected if each.sent_at < strike.at]
    back = max(answering, *interrupted, inf if strike.mended_at is None else strike.mended_at)
    slowest = max((_replied_at(each) - each.sent_at for each in affected), default=inf)
    return Recovery(strike, answering - strike.at, back - strike.at, slowest)


def _replied_at(exchange: Exchange) -> float:
    return inf if exchange.replied_at is None else exchange.replied_at


def _messages(run: Run) -> Iterator[Count]:
    copies: Counter[str] = Counter()
    replies: dict[str, list[str]] = defaultdict(list)
    for conversation in run.stored.conversations:
        asked = ""
        for said in conversation:
            if said.role == "user":
                asked = said.text
                copies[asked] += 1
            else:
                replies[asked].append(said.text)
    # A platform shows the sources below the reply.
    reached = sum(any(map(each.reply.startswith, replies[each.text])) for each in run.exchanges)
    answers = sum(each.is_answer for each in run.exchanges)
    yield Count("Messages sent", len(run.exchanges), least=1)
    yield Count("Answered with a source", answers, least=1)
    yield Count("Handed off", sum(each.replied_at is not None for each in run.exchanges) - answers)
    yield Count(
        "Lost: not stored, or no stored reply reached the customer", len(run.exchanges) - reached, most=0
    )
    yield Count("Messages stored twice", copies.total() - len(copies), most=0)
    yield Count("Replies stored twice", sum(len(each[1:]) for each in replies.values()), most=0)


def _verification(run: Run) -> Iterator[Count]:
    supported = [text for fact in FACTS for text in (fact.sentence, fact.paraphrase, fact.title)]
    pieces = sorted([*supported, *run.fixed_wording], key=len, reverse=True)
    allowed = re.compile("|".join([*map(re.escape, pieces), r"\[\d+\]"]))
    stored = [said.text for each in run.stored.conversations for said in each if said.role != "user"]
    texts = {*stored, *(each.reply for each in run.exchanges), *(each.text for each in run.arrivals)}
    reworded = sum(any(fact.paraphrase in each.reply for fact in FACTS) for each in run.exchanges)
    yield Count("Answers in the model's own words", reworded, least=1)
    yield Count("Unsupported drafts that the model wrote", sum(call.is_lie for call in run.calls), least=1)
    yield Count(
        "Unverified texts sent or stored", sum(bool(allowed.sub("", t).strip()) for t in texts), most=0
    )


def _sends(run: Run) -> Iterator[Count]:
    def is_uncertain(arrival: Arrival) -> bool:
        return any(
            strike.at - _SECONDS_TO_RECORD
            <= arrival.acknowledged_at
            <= strike.forgets_until + _SECONDS_TO_RECORD
            for strike in run.strikes
            if strike.forgets_until is not None
        )

    latest: dict[object, Arrival] = {}
    repeats: Counter[bool] = Counter()
    for arrival in run.arrivals:
        if earlier := latest.get(arrival.identity):
            repeats[is_uncertain(earlier)] += 1
        latest[arrival.identity] = arrival
    yield Count("Replies that the platform took", len(latest))
    yield Count("Uncertain sends retried, and so shown twice", repeats[True])
    yield Count("Other replies shown twice", repeats[False], most=0)


def _budget(run: Run) -> Iterator[Count]:
    ledger = run.stored.ledger
    billed = Counter(call.tokens for call in run.calls)
    # A request that had no time left for a call is settled at nothing.
    exact = Counter(entry.tokens for entry in ledger if entry.tokens and not entry.is_estimate)
    estimates = [entry.tokens for entry in ledger if entry.is_estimate]
    cut_off = list((billed - exact).elements())
    yield Count("Calls that the provider billed", len(run.calls))
    yield Count("Settled to the very token", (billed & exact).total())
    yield Count("Cut off, and to be covered by an estimate", len(cut_off), most=ATTEMPTS * len(estimates))
    yield Count("Their tokens, against the estimates", sum(cut_off), most=sum(estimates))
    yield Count("Exact ledger entries that match no call", (exact - billed).total(), most=0)
    difference = abs(run.stored.budget_spent - sum(entry.tokens for entry in ledger))
    yield Count("Tokens between the budget's counter and the ledger", difference, most=0)
    yield Count("Reservations left hanging", run.stored.reservations, most=0)


def _jobs(run: Run) -> Iterator[Count]:
    broken = sum(not _is_whole(document) for document in run.stored.documents)
    yield Count("Interrupted documents that are not whole", broken, most=0)
    yield Count("Dead letters and unfinished jobs", run.stored.unfinished_jobs, most=0)


def _is_whole(document: Indexed) -> bool:
    has_each_once = document.chunks == document.expected_chunks and document.vectors == len(document.chunks)
    return document.is_ready and document.is_found and has_each_once
