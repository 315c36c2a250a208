"""Budgets as REST takes and gives them. Money is a JSON number, in US dollars."""

from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal
from uuid import UUID

from ninja import Schema
from pydantic import BaseModel, Field, WithJsonSchema

from apps.budgets.features import Feature
from apps.budgets.models import Budget, Mode, Unit
from apps.budgets.periods import Period
from apps.budgets.standing import Standing
from apps.common.errors import InvalidInput
from apps.common.rest.shapes import Body


class _Limit(Body):
    # An `int` would take `true` for 1, and a strict one would refuse 1e6.
    tokens: Annotated[Decimal, WithJsonSchema({"type": "integer"})] | None = None
    usd: Decimal | None = None

    def limit(self) -> tuple[Unit, Decimal]:
        if self.tokens is not None and self.usd is None:
            return Unit.TOKENS, self.tokens
        if self.usd is not None and self.tokens is None:
            return Unit.USD, self.usd
        raise InvalidInput("Give the limit in exactly one of 'tokens' and 'usd'.")


class NewBudget(_Limit):
    period: Period
    feature: Feature | None = Field(None, description="Without one, it covers every feature together.")
    mode: Mode = Mode.REJECT


class NewCap(_Limit):
    period: Period
    feature: Feature | None = None
    mode: Literal["reject"] = "reject"


class BudgetChange(_Limit):
    mode: Mode | None = None
    period: Period | None = Field(None, description="It cannot change.")
    feature: Feature | None = Field(None, description="It cannot change.")

    def limit_for(self, budget: Budget) -> Decimal | None:
        unit, limit = (None, None) if self.tokens is None and self.usd is None else self.limit()
        for name, given in {"period": self.period, "unit": unit, "feature": self.feature}.items():
            if given not in (None, getattr(budget, name)):
                raise InvalidInput(f"A budget's {name} cannot change. Create another budget instead.")
        return limit


class BudgetOut(BaseModel):
    id: UUID
    period: Period
    tokens: int | None
    usd: float | None
    feature: Feature | None
    mode: Mode
    platform_cap: bool
    spent: int | float = Field(description="In the unit of the limit, as are `held` and `remaining`.")
    held: int | float = Field(description="Reserved for calls that are under way.")
    remaining: int | float
    resets_at: datetime

    @classmethod
    def of(cls, standing: Standing) -> "BudgetOut":
        budget = standing.budget
        in_tokens = budget.unit == Unit.TOKENS
        number = int if in_tokens else float
        return cls(
            id=budget.id,
            period=Period(budget.period),
            tokens=int(budget.limit) if in_tokens else None,
            usd=None if in_tokens else float(budget.limit),
            feature=Feature(budget.feature) if budget.feature else None,
            mode=Mode(budget.mode),
            platform_cap=budget.platform_cap,
            spent=number(standing.spent),
            held=number(standing.held),
            remaining=number(standing.remaining),
            resets_at=standing.resets_at,
        )


class LedgerEntryOut(Schema):
    id: UUID
    day: date = Field(description="The day it counts towards, which is the day the call began.")
    feature: Feature
    tokens: int
    usd: float | None = Field(description="Null if the model has no price.")
    estimated: bool
    trace_id: UUID | None = Field(description="Null if the call's process never reported back.")
    created_at: datetime
