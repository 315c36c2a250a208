"""What each kind of model is asked, and how its output is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from tokenizers import Encoding

from apps.inference.local.catalogue import ModelSpec
from apps.inference.local.encoder import Encoder, Floats

MAX_ANSWER_TOKENS = 40


class Embedder:
    def __init__(self, encoder: Encoder, spec: ModelSpec) -> None:
        self._encoder = encoder
        self._spec = spec
        self.name = spec.name

    @cached_property
    def dimension(self) -> int:
        return int(self.embed_queries([""]).shape[1])

    def embed_queries(self, texts: Sequence[str]) -> Floats:
        return self._embed(self._spec.query_prefix, texts)

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        return self._embed(self._spec.passage_prefix, texts)

    def _embed(self, prefix: str, texts: Sequence[str]) -> Floats:
        if not texts:
            return np.empty((0, self.dimension), dtype=np.float32)
        outputs = self._encoder.run([self._encoder.tokenize(prefix + text) for text in texts])
        means = np.stack([tokens.mean(axis=0) for tokens in outputs])
        unit_rows: Floats = means / np.linalg.norm(means, axis=1, keepdims=True)
        return unit_rows


class Reranker:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """A logit for each text, from about -11 (unrelated) to 11."""
        outputs = self._encoder.run([self._encoder.tokenize(query, text) for text in texts])
        return [logits.item() for logits in outputs]


@dataclass(frozen=True)
class Entailment:
    """Log-probabilities, in the order of the model's labels."""

    contradicted: float
    entailed: float
    neutral: float


class Entailer:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Entailment]:
        """For each (premise, claim), whether the claim follows from the premise."""
        outputs = self._encoder.run([self._encoder.tokenize(premise, claim) for premise, claim in pairs])
        return [Entailment(*(logits - np.logaddexp.reduce(logits, axis=1))[0].tolist()) for logits in outputs]


@dataclass(frozen=True)
class AnswerSpan:
    start: int
    end: int
    margin: float
    """How far, in logits, `passage[start:end]` beats "this passage has no answer"."""


class Reader:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def read(self, question: str, passages: Sequence[str]) -> list[AnswerSpan]:
        encodings = [self._encoder.tokenize(question, passage) for passage in passages]
        return list(map(_best_span, encodings, self._encoder.run(encodings)))


def _best_span(encoding: Encoding, logits: Floats) -> AnswerSpan:
    tokens = [index for index, text in enumerate(encoding.sequence_ids) if text == 1]
    if not tokens:
        return AnswerSpan(0, 0, -np.inf)
    scores = logits[tokens, 0, None] + logits[None, tokens, 1]
    allowed = np.tri(len(tokens), k=MAX_ANSWER_TOKENS - 1, dtype=bool) & np.tri(len(tokens), dtype=bool).T
    first, last = divmod(int(np.where(allowed, scores, -np.inf).argmax()), len(tokens))
    # The model points at its opening token to say that there is no answer.
    margin = float(scores[first, last] - logits[0].sum())
    return AnswerSpan(encoding.offsets[tokens[first]][0], encoding.offsets[tokens[last]][1], margin)
