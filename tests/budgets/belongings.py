from decimal import Decimal
from uuid import uuid4

from apps.budgets.configuration import set_budget
from apps.budgets.spending import Amount, reserve, settle
from apps.tenants.access import SYSTEM


def furnish(world):
    budget = set_budget("month", "tokens", 10**9, actor=SYSTEM)
    used = Amount(1, Decimal("0.000001"))
    settle(reserve("chat", used, seconds=60), used, trace_id=uuid4(), estimated=False)
    return {"budget_id": str(budget.id)}
