"""What the support scorer looks at. Each feature runs from 0 to 1."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import regex

from apps.verification.claims import Statement
from apps.verification.evidence import Library, Match
from apps.verification.tokens import Token, clauses, keys_of

if TYPE_CHECKING:
    from apps.inference.local.tasks import Entailment

Features = dict[str, float]

# The entailment model is sound on claims of about this many terms, and too strict on much longer ones.
SHORT_CLAIM = 5
_FIRST_PERSON = regex.compile(r"\b(?:[Ii](?!\.e)|[Mm]y|me)\b")


def features(
    statement: Statement, match: Match, library: Library, question: Sequence[Token], entailment: "Entailment"
) -> Features:
    keys, asked = keys_of(statement.tokens), keys_of(question)
    evidence = {key for span in match.chosen for key in span.keys}
    invented = {key for key in keys - asked if key not in library.frequency}
    not_entailed = 1 - math.exp(entailment.entailed)
    shortness = min(1, SHORT_CLAIM / len(keys))
    is_personal = _FIRST_PERSON.search(statement.body) and not _FIRST_PERSON.search(match.premise)
    return {
        "in_evidence": len(keys & evidence) / len(keys),
        "invented": len(invented) / len(keys),
        "most_invented_clause": max(
            len(keys_of(clause) & invented) / (len(clause) + 1) for clause in clauses(statement.tokens)
        ),
        "alike_but_not_entailed": not_entailed * len(keys & match.chosen[0].keys) / len(keys),
        "short_but_not_entailed": not_entailed * shortness,
        "short": shortness,
        "contradicted": math.exp(entailment.contradicted),
        "speaks_of_itself": float(bool(is_personal)),
        "unconfirmed_reply": len(asked - evidence) / len(asked)
        if asked and statement.says_yes is not None
        else 0.0,
    }
