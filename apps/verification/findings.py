"""Examines statements against their sources, and turns what was found into verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from apps.common.words import terms
from apps.inference.local import entailer
from apps.verification.claims import Statement
from apps.verification.doubts import dropped_condition, is_english
from apps.verification.evidence import Library, Match, Span
from apps.verification.features import Features, features
from apps.verification.grounding import ground_values
from apps.verification.negation import negation_fault, reply_fault
from apps.verification.report import Claim, Evidence
from apps.verification.scorer import Scorer
from apps.verification.tokens import tokenize

MAX_CLAIM_CHARACTERS = 1_000
_PRESENTATION = frozenset(
    terms(
        "step way method option example instruction direction tip answer question summary follow detail list"
    )
)


@dataclass(frozen=True)
class Finding:
    text: str
    evidence: tuple[Evidence, ...] = ()
    fault: str = ""
    """A certain check failed. That is final."""
    doubt: str = ""
    """Why the scorer may not pass it."""
    features: Features | None = None
    """None when there is nothing for the scorer to decide."""
    is_topic: bool = False

    def verdict(self, scorer: Scorer) -> Claim:
        score = scorer.score(self.features) if self.features else float(not self.fault)
        # Scaling keeps the order within each verdict, and every failure below every pass.
        if self.fault:
            return Claim(self.text, False, score * scorer.unsure_at, self.evidence, self.fault)
        if self.doubt:
            return Claim(
                self.text, False, score * scorer.passes_at * 0.99, self.evidence, self.doubt, unsure=True
            )
        if score >= scorer.passes_at:
            return Claim(self.text, True, score, self.evidence)
        unsure = score >= scorer.unsure_at
        reason = "The sources do not clearly support this." if unsure else "The sources do not support this."
        return Claim(self.text, False, score, self.evidence, reason, unsure)


class Examiner:
    """Holds what the statements of one answer share."""

    def __init__(self, library: Library, *, question: str, answer: str) -> None:
        self.library = library
        self.question = tokenize(question[-MAX_CLAIM_CHARACTERS:])
        self.stated = frozenset(terms(answer)) | {token.key for token in self.question}

    def examine(self, statement: Statement, quoted: Sequence[Span] | None = None) -> Finding:
        if len(statement.body) > MAX_CLAIM_CHARACTERS:
            return Finding(
                statement.text, fault=f"A claim may have at most {MAX_CLAIM_CHARACTERS:,} characters."
            )
        match = self.library.match(statement.tokens, quoted)
        grounding = ground_values(statement.tokens, match, self.library)
        finding = Finding(
            statement.text,
            _evidence(statement, match, grounding.spans),
            grounding.fault or negation_fault(statement.tokens, match) or self.reply_fault(statement, match),
            is_topic=statement.is_topic,
        )
        if statement.is_topic and self._is_known_topic(statement):
            return finding
        if not match.chosen:
            return replace(finding, fault=finding.fault or "Nothing in the sources bears on this.")
        (entailment,) = entailer().judge([(match.premise, statement.body)])
        found = features(statement, match, self.library, self.question, entailment) | {
            "rival": grounding.doubt
        }
        return replace(finding, doubt=self._doubt(statement, match), features=found)

    def reply_fault(self, statement: Statement, match: Match) -> str:
        return "" if statement.says_yes is None else reply_fault(statement.says_yes, self.question, match)

    def _is_known_topic(self, statement: Statement) -> bool:
        return all(
            token.key in self.library.frequency or token.key in _PRESENTATION for token in statement.tokens
        )

    def _doubt(self, statement: Statement, match: Match) -> str:
        if not is_english(f"{statement.body} {match.chosen[0].wording}"):
            return "Outside English, only a source's whole sentences can be verified."
        if condition := dropped_condition(statement, match, self.stated):
            return f'The source adds a condition: "{condition}".'
        return ""


def _evidence(statement: Statement, match: Match, with_values: Sequence[Span]) -> tuple[Evidence, ...]:
    """The best span, and those that add a value or more than a stray word."""
    wanted = {token.key for token in statement.tokens}
    spans: list[Span] = []
    for span in match.chosen:
        if not spans or len(span.keys & wanted) > 1:
            spans.append(span)
            wanted -= span.keys
    return tuple(span.evidence for span in dict.fromkeys((*spans, *with_values)))
