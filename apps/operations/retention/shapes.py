from typing import Annotated, Any

from ninja import Field
from pydantic import BaseModel, BeforeValidator, ConfigDict

from apps.operations.retention.setting import DEFAULT, Period, periods_of
from apps.policies.models import Retention
from apps.policies.periods import Kept, days_in_effect


def _whole_or_default(value: Any) -> Any:
    """Pydantic's own error would name only one of the two forms."""
    if type(value) is not int and value != DEFAULT:
        raise ValueError('give a whole number of days, or "default"')
    return value


Days = Annotated[Period, BeforeValidator(_whole_or_default)]


def _days(description: str) -> Any:
    """A factory is not shown in the schema, where a default would have clients reset what they leave out."""
    return Field(default_factory=lambda: DEFAULT, description=description)


class Periods(BaseModel):
    """Each is a number of days, or `default` for the installation's."""

    model_config = ConfigDict(extra="forbid")  # A misspelt name would keep data that was meant to go.

    conversation_days: Days = _days("From the last message.")
    memory_days: Days = _days("From when it was last said.")
    trace_days: Days = _days("Until a trace is archived.")
    archive_days: Days = _days("From the call until its trace is deleted.")
    run_days: Days = _days("From the end of the run.")
    delivery_days: Days = _days("Of webhook deliveries.")
    event_days: Days = _days("Of events.")
    audit_days: Days = _days("Of the audit log. At least 30.")


class RetentionOut(Periods):
    in_effect: dict[str, int | None] = Field(description="With the defaults filled in. Null is for good.")

    @classmethod
    def of(cls, retention: Retention) -> "RetentionOut":
        in_effect = {kept.value: days_in_effect(kept, retention) for kept in Kept}
        return cls(**periods_of(retention), in_effect=in_effect)
