"""Cohere's reranker."""

import math
from collections.abc import Sequence

import cohere
import httpx

from apps.inference.adapters.base import Adapter
from apps.inference.adapters.call import PLACEHOLDER_KEY, Call, HttpxTransport
from apps.inference.adapters.failures import broken

BATCH_TEXTS = 1000


class Cohere(Adapter):
    default_url = "https://api.cohere.com"

    def rerank(self, model: str, query: str, texts: Sequence[str], *, seconds: float) -> list[float]:
        with self._call(seconds) as call:
            batches = [texts[start : start + BATCH_TEXTS] for start in range(0, len(texts), BATCH_TEXTS)]
            return [score for batch in batches for score in self._scores(call, model, query, batch)]

    def _scores(self, call: Call, model: str, query: str, texts: Sequence[str]) -> list[float]:
        client = cohere.ClientV2(
            PLACEHOLDER_KEY,
            base_url=self.base_url,
            max_retries=0,
            httpx_client=httpx.Client(transport=HttpxTransport(call), trust_env=False),
        )
        results = client.rerank(model=model, query=query, documents=list(texts)).results
        scores = {result.index: float(result.relevance_score) for result in results}
        if scores.keys() != set(range(len(texts))) or not all(map(math.isfinite, scores.values())):
            raise broken("it does not have one score for each text.")
        return [scores[index] for index in range(len(texts))]


ADAPTER = Cohere
