"""What the widget sends. Each frame says who is asking, so any process or transport can answer it."""

from typing import Annotated, Literal
from uuid import UUID

from django.conf import settings
from pydantic import BaseModel, Field, StrictBool, StrictInt, TypeAdapter, ValidationError

from apps.common.errors import InvalidInput, TenetError
from apps.common.json_input import parse_json


class _Frame(BaseModel):
    token: str | None = Field(None, max_length=500)
    identity: str | None = Field(None, max_length=16_000)
    language: str = Field("", max_length=35)
    cursor: str = Field("", max_length=40)


class Sync(_Frame):
    type: Literal["sync"]


class Say(_Frame):
    type: Literal["message"]
    text: str
    client_id: str = ""


class GiveThumb(_Frame):
    type: Literal["thumb"]
    message_id: UUID
    helpful: StrictBool


class Rate(_Frame):
    type: Literal["rating"]
    rating: StrictInt
    comment: str = ""


class LeaveEmail(_Frame):
    type: Literal["email"]
    address: str


Frame = Sync | Say | GiveThumb | Rate | LeaveEmail
_FRAME: TypeAdapter[Frame] = TypeAdapter(Annotated[Frame, Field(discriminator="type")])


def read_frame(sent: str | bytes) -> Frame:
    try:
        parse_json(sent, max_depth=settings.TENET_MAX_JSON_DEPTH, check_texts=False)
        return _FRAME.validate_json(sent)
    except TenetError as error:
        raise InvalidInput(str(error)) from None
    except ValidationError as error:
        fault = error.errors()[0]
        field = f" in {fault['loc'][1]!r}" if len(fault["loc"]) > 1 else ""
        raise InvalidInput(f"The frame is not valid{field}: {fault['msg'][:200]}.") from None
