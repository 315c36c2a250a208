"""One model at one provider, ready to be called."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from apps.budgets.features import Feature
from apps.common.errors import InvalidInput
from apps.common.outbound import outward_only
from apps.common.tenancy import outside_tenants, tenant_or_none
from apps.common.validation import check_text
from apps.inference.adapters import KINDS, adapter_for
from apps.inference.contract import Connection, Embeddings, Purpose, Usage
from apps.inference.local import DEFAULT_EMBEDDER, embedder
from apps.inference.models import Provider
from apps.inference.pricing import cost_of
from apps.inference.providers import LOCAL, find_provider
from apps.jobs.calls import WorkerCall
from apps.secrets.references import resolve

LOCAL_EMBEDDER = f"{LOCAL}/{DEFAULT_EMBEDDER}"


def ability_for(feature: Feature) -> str:
    return {Feature.EMBEDDINGS: "embed", Feature.RERANK: "rerank"}.get(feature, "chat")


@dataclass(frozen=True)
class Target:
    provider: Provider | None
    """None for Tenet's own embedder."""
    model: str

    @classmethod
    def find(cls, name: str, ability: str) -> "Target":
        provider_name, _, model = check_text(name, "model", limit=300).partition("/")
        if name == LOCAL_EMBEDDER and ability == "embed":
            return cls(None, model)
        if not model:
            raise InvalidInput(f"Write the model {name!r} as provider/model.")
        if provider_name == LOCAL:
            raise InvalidInput(f"Only {LOCAL_EMBEDDER} can be routed to. With no route, Tenet works locally.")
        provider = find_provider(provider_name)
        if provider is None:
            raise InvalidInput(f"There is no provider {provider_name!r}.")
        if ability not in KINDS[provider.kind].abilities:
            raise InvalidInput(f"The provider {provider_name!r} ({provider.kind}) has no {ability} models.")
        return cls(provider, model)

    @property
    def name(self) -> str:
        return f"{self.provider.name if self.provider else LOCAL}/{self.model}"

    @property
    def trusted(self) -> bool:
        return self.provider is None or self.provider.shared or tenant_or_none() is None

    def adapter(self) -> Any:
        """The credential is resolved for each call, so rotating it needs no restart."""
        if self.provider is None:
            return _LocalEmbedder()
        with outside_tenants() if self.provider.shared else nullcontext():
            credential = resolve(self.provider.credential) if self.provider.credential else None
        connection = Connection(self.provider.base_url, credential, self.provider.options, self.trusted)
        return adapter_for(self.provider.kind, connection)

    def guard(self) -> AbstractContextManager[None]:
        return nullcontext() if self.trusted else outward_only()

    def cost(self, usage: Usage) -> Decimal | None:
        return cost_of(self.provider, self.model, usage) if self.provider else Decimal(0)


class _LocalEmbedder:
    def embed(self, model: str, texts: Sequence[str], *, purpose: Purpose, seconds: float) -> Embeddings:
        return Embeddings(_EMBED(texts=list(texts), purpose=purpose), usage=None)


def _embed_in_worker(texts: list[str], purpose: Purpose) -> Any:
    model = embedder()
    return (model.embed_queries(texts) if purpose == "query" else model.embed_passages(texts)).tolist()


_EMBED = WorkerCall("inference.embed", _embed_in_worker)
