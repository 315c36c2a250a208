"""Voyage AI's embeddings."""

import io
from typing import Any

import requests
import voyageai
from voyageai.api_resources.embedding import Embedding

from apps.inference.adapters.base import Embedder
from apps.inference.adapters.call import PLACEHOLDER_KEY, Call, current_call
from apps.inference.adapters.replies import dig, usage
from apps.inference.contract import Embeddings, Purpose


class Voyage(Embedder):
    default_url = "https://api.voyageai.com/v1"
    batch_texts = 128
    batch_bytes = 110_000

    def _embed(self, call: Call, model: str, texts: list[str], purpose: Purpose) -> Embeddings:
        # Not `voyageai.Client`, which for some names downloads the model and runs it on this machine.
        with call.as_current():
            reply = Embedding.create(  # type: ignore[no-untyped-call]
                api_key=PLACEHOLDER_KEY,
                base_url=self.base_url,
                model=model,
                input=texts,
                input_type=purpose,
                truncation=False,
            )
        rows = sorted(reply["data"], key=lambda row: row["index"])
        return Embeddings([row["embedding"] for row in rows], usage(dig(reply, "usage", "total_tokens"), 0))


class _Session(requests.Session):
    def request(self, method: Any, url: Any, *args: Any, **kwargs: Any) -> requests.Response:
        answer = current_call.get().post(url, kwargs["data"])
        response = requests.Response()
        response.status_code, response.raw = answer.status, io.BytesIO(b"".join(answer.body))
        response.headers.update(answer.headers)
        return response


voyageai.requestssession = _Session  # The SDK takes a transport in no other way.

ADAPTER = Voyage
