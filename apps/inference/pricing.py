"""What usage costs: the provider's own prices if it has them, else genai-prices' bundled table."""

from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from apps.common.errors import InvalidInput
from apps.inference.adapters import KINDS
from apps.inference.contract import Usage
from apps.inference.models import Provider

ANY_MODEL = "*"
_MILLION = 1_000_000

Rate = Annotated[Decimal, Field(ge=0, le=_MILLION, decimal_places=8)]


class Price(BaseModel):
    """US dollars for a million tokens. Cached tokens cost the input rate unless theirs is given."""

    model_config = ConfigDict(extra="forbid")

    input: Rate
    output: Rate = Decimal(0)
    cached_input: Rate | None = None
    cache_write: Rate | None = None

    def of(self, usage: Usage) -> Decimal:
        fresh = max(usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens, 0)
        parts = [
            (fresh, self.input),
            (usage.cached_tokens, self.cached_input),
            (usage.cache_write_tokens, self.cache_write),
            (usage.output_tokens, self.output),
        ]
        return (
            sum((count * (self.input if rate is None else rate) for count, rate in parts), Decimal())
            / _MILLION
        )


_price = lru_cache(maxsize=256)(Price)
_PRICES = TypeAdapter(Annotated[dict[str, Price], Field(max_length=200)])


def check_prices(prices: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return dict(_PRICES.dump_python(_PRICES.validate_python(prices), mode="json", exclude_none=True))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInput(f"prices.{'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None


def cost_of(provider: Provider, model: str, usage: Usage) -> Decimal | None:
    """None when the model has no known price, which is not the same as free."""
    if own := provider.prices.get(model) or provider.prices.get(ANY_MODEL):
        return _price(**own).of(usage)
    import genai_prices

    counted = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cached_tokens or None,
        cache_write_tokens=usage.cache_write_tokens or None,
    )
    for vendor in _vendors(provider):
        with suppress(LookupError, ValueError):
            return genai_prices.calc_price(counted, model, **vendor).total_price
    return None


def _vendors(provider: Provider) -> list[dict[str, Any]]:
    """Ways to find the vendor in the table. A compatible server may be a known host, or a proxy for one."""
    if known := KINDS[provider.kind].price_provider:
        return [{"provider_id": known}]
    return [{"provider_api_url": provider.base_url}, {}] if provider.kind == "openai-compatible" else []
