"""The certain check on English negation: a claim may not deny what its evidence says, or the reverse."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from apps.verification.evidence import Match
from apps.verification.tokens import Kind, Token

# Below this share of common words, two clauses may differ in a "not" and still agree.
MIN_SHARED = 0.7
# A negation bears on this many tokens after it.
REACH = 3

Clause = list[Token]


def negation_fault(tokens: Sequence[Token], match: Match) -> str:
    theirs = [(clause, span.keys) for span in match.candidates for clause in _clauses(span.tokens)]
    everything = {token.key for token in tokens}
    for ours in _clauses(tokens):
        # Likeness within the clause counts most, and the rest of the sentence settles ties.
        scored = [
            (shared + len(everything & around) / len(everything), clause)
            for clause, around in theirs
            if (shared := _shared(ours, clause)) >= MIN_SHARED
            and len(everything & around) >= min(2, len(everything))
        ]
        best = max((score for score, _ in scored), default=0.0)
        faults = [_disagreement(ours, clause) for score, clause in scored if score > best - 0.05]
        if faults and all(faults):
            return faults[0]
    return ""


def reply_fault(says_yes: bool, question: Sequence[Token], match: Match) -> str:
    """A "yes" asserts what the question asks, and a "no" denies it."""
    evidence = [token for span in match.chosen for token in span.tokens + span.context_tokens]
    keys = {token.key for token in evidence}
    unconfirmed = [token for token in question if token.key not in keys]
    is_denied = bool(
        _denied(evidence, reach=1) & {token.key for token in question} - _denied(question, REACH)
    )
    if says_yes and (is_denied or any(token.kind is not Kind.WORD for token in unconfirmed)):
        return 'The evidence does not answer the question with "yes".'
    is_plain = not any(token.after_negation or token.key == "onli" for token in evidence)
    if not says_yes and question and not unconfirmed and is_plain:
        return 'The evidence does not answer the question with "no".'
    return ""


def _clauses(tokens: Sequence[Token]) -> Iterator[Clause]:
    return (list(clause) for _, clause in groupby(tokens, key=lambda token: token.clause))


def _shared(ours: Clause, theirs: Clause) -> float:
    one, other = {token.key for token in ours}, {token.key for token in theirs}
    common = len(one & other)
    return max(common / len(one), 0.9 * common / len(other) if common > 2 else 0.0)


def _disagreement(ours: Clause, theirs: Clause) -> str:
    common = {token.key for token in ours} & {token.key for token in theirs}
    if _denied(theirs, REACH) & common and _negations(theirs, common) > _negations(ours, common):
        return "The source has a negation that the claim drops."
    if _denied(ours, REACH) & common and _negations(ours, common) > _negations(theirs, common):
        return "The claim has a negation that the source does not."
    return ""


def _negations(clause: Clause, common: set[str]) -> int:
    """How many of the clause's negations come before one of the `common` words."""
    return len(
        {
            token.place - token.after_negation
            for token in clause
            if token.after_negation and token.key in common
        }
    )


def _denied(tokens: Sequence[Token], reach: int) -> set[str]:
    return {token.key for token in tokens if 0 < token.after_negation <= reach}
