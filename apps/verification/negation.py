"""The certain check on English negation: a claim may not deny what its evidence says, or the reverse."""

from collections.abc import Sequence

from apps.verification.evidence import Match
from apps.verification.tokens import Kind, Token, clauses, keys_of

# Below this share of common words, two clauses may differ in a "not" and still agree.
MIN_SHARED = 0.7
# A negation bears on this many tokens after it.
REACH = 2
_TIE = 0.05


def negation_fault(claim: Sequence[Token], match: Match) -> str:
    for ours in clauses(claim):
        faults = [_disagreement(ours, theirs) for theirs in _counterparts(ours, keys_of(claim), match)]
        if faults and all(faults):
            return faults[0]
    return ""


def reply_fault(says_yes: bool, question: Sequence[Token], match: Match) -> str:
    """A "yes" asserts what the question asks, and a "no" denies it."""
    evidence = [token for span in match.chosen for token in span.tokens + span.context_tokens]
    unconfirmed = keys_of(question) - keys_of(evidence)
    if says_yes:
        is_denied = bool(denied(evidence, reach=1) & keys_of(question) - denied(question))
        adopts_value = any(token.kind is not Kind.WORD and token.key in unconfirmed for token in question)
        is_wrong = is_denied or adopts_value
    else:
        is_restricted = denied(evidence) != denied(question) or any(
            token.text.lower() == "only" for token in evidence
        )
        is_wrong = bool(question) and not unconfirmed and not is_restricted
    return (
        f'The evidence does not answer the question with "{"yes" if says_yes else "no"}".' if is_wrong else ""
    )


def denied(tokens: Sequence[Token], reach: int = REACH) -> frozenset[str]:
    return keys_of(token for token in tokens if 0 < token.after_negation <= reach)


def _counterparts(ours: Sequence[Token], claimed: frozenset[str], match: Match) -> list[list[Token]]:
    """The source clauses most like ours. The rest of each sentence settles ties."""
    scored = [
        (shared + len(claimed & span.keys) / len(claimed), theirs)
        for span in match.candidates
        if span in match.citable and len(claimed & span.keys) >= min(2, len(claimed))
        for theirs in clauses(span.tokens)
        if (shared := _shared(keys_of(ours), keys_of(theirs))) >= MIN_SHARED
    ]
    best = max((score for score, _ in scored), default=0.0)
    return [theirs for score, theirs in scored if score > best - _TIE]


def _shared(ours: frozenset[str], theirs: frozenset[str]) -> float:
    common = len(ours & theirs)
    if common < min(2, len(theirs)):
        return 0.0
    # A claim that holds a whole source clause and more is also a counterpart, though a weaker one.
    return max(common / len(ours), 0.8 * common / len(theirs) if common > 2 else 0.0)


def _disagreement(ours: Sequence[Token], theirs: Sequence[Token]) -> str:
    common = keys_of(ours) & keys_of(theirs)
    extra = _negations(ours, common) - _negations(theirs, common)
    if extra < 0 and denied(theirs) & common:
        return "The source has a negation that the claim drops."
    if extra > 0 and denied(ours) & common:
        return "The claim has a negation that the source does not."
    return ""


def _negations(clause: Sequence[Token], common: frozenset[str]) -> int:
    """How many of the clause's negations come before one of the `common` words."""
    negated = (token for token in clause if token.after_negation and token.key in common)
    return len({token.place - token.after_negation for token in negated})
