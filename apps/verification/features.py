"""What the support scorer looks at."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import regex

from apps.verification.claims import Statement
from apps.verification.evidence import Library, Match
from apps.verification.tokens import Token

if TYPE_CHECKING:
    from apps.inference.local.tasks import Entailment

Features = dict[str, float]

_PERSONAL = regex.compile(r"\b(?:[Ii](?!\.e)|[Mm]y|me)\b")


def features(
    statement: Statement, match: Match, library: Library, question: Sequence[Token], entailment: "Entailment"
) -> Features:
    keys = {token.key for token in statement.tokens}
    size = max(len(keys), 1)
    covered = keys & {key for span in match.chosen for key in span.keys}
    unknown = {key for key in keys if key not in library.frequency}
    asked = {token.key for token in question}
    pairs = _pairs(statement.tokens)
    source_pairs = {pair for span in match.candidates for pair in _pairs(span.tokens)}
    run = best = 0
    for t in statement.tokens:
        run = run + 1 if t.key in unknown - asked else 0
        best = max(best, run)
    import itertools

    cl = [[t.key for t in g] for _, g in itertools.groupby(statement.tokens, key=lambda t: t.clause)]
    return {
        "covered": len(covered) / size,
        "covered_by_best": len(keys & match.chosen[0].keys) / size if match.chosen else 0.0,
        "unknown_share": len(unknown - asked) / size,
        "unknown_count": math.log1p(len(unknown - asked)),
        "only_asked": len(unknown & asked) / size,
        "word_pairs": len(pairs & source_pairs) / max(len(pairs), 1),
        "length": math.log(size),
        "spans": len(match.chosen),
        "entailed": _log_odds(entailment.entailed),
        "p_entailed": math.exp(entailment.entailed),
        "contradicted": _log_odds(entailment.contradicted),
        "p_contradicted": math.exp(entailment.contradicted),
        "personal": float(bool(_PERSONAL.search(statement.body)) and not _PERSONAL.search(match.premise)),
        "run": math.log1p(best),
        "worst_clause": max([sum(k in unknown - asked for k in c) / (len(c) + 1) for c in cl], default=0),
        "asked": len(keys & asked) / size,
        "lib": math.log(len(library.frequency) + 1),
        "topic": float(statement.is_topic),
        "neg": float(any(t.after_negation for t in statement.tokens)),
        "meta": float(bool(regex.search(r"(?i)\b(passages?|sources?|question|answer)\b", statement.body))),
    }


def _pairs(tokens: Sequence[Token]) -> set[tuple[str, str]]:
    return set(pairwise(token.key for token in tokens))


def _log_odds(log_probability: float) -> float:
    probability = min(max(math.exp(log_probability), 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))
