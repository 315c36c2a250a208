from typing import Any

from pydantic import BaseModel, model_validator


class Body(BaseModel):
    """A request's body. `null` for an optional field means the same as leaving it out."""

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, fields: Any) -> Any:
        return (
            {name: value for name, value in fields.items() if value is not None}
            if isinstance(fields, dict)
            else fields
        )
