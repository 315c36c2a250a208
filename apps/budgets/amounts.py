from dataclasses import dataclass
from decimal import ROUND_UP, Decimal

USD_PLACES = 12
SMALLEST_USD = Decimal(1).scaleb(-USD_PLACES)

_MOST_FOR_A_CALL = 10**12


@dataclass(frozen=True)
class Amount:
    tokens: int
    usd: Decimal | None
    """`None` when the model has no price."""

    def storable(self) -> "Amount":
        """Providers report usage, so it may be nonsense. It must neither refund a budget nor overflow."""
        tokens = min(max(self.tokens, 0), _MOST_FOR_A_CALL)
        if self.usd is None:
            return Amount(tokens, None)
        usd = min(max(self.usd, Decimal(0)), Decimal(_MOST_FOR_A_CALL))
        return Amount(tokens, usd.quantize(SMALLEST_USD, ROUND_UP))


def plain(number: Decimal) -> Decimal:
    """The same number without the trailing zeros that its column gives it."""
    return Decimal(f"{number.normalize():f}")


def in_dollars(usd: Decimal) -> str:
    return f"${usd:,.2f}" if usd == round(usd, 2) else f"${plain(usd):,f}"
