from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from apps.surfaces.widget.colors import clean_color
from apps.surfaces.widget.origins import clean_origin

SIGNING_SECRET = "signing_secret"  # noqa: S105 - its name
MIN_SECRET_CHARACTERS = 32  # RFC 7518 asks for a key as long as the hash.


class WidgetSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: str = Field("", max_length=80)
    greeting: str = Field("", max_length=1000)
    suggestions: list[Annotated[str, Field(min_length=1, max_length=120)]] = Field([], max_length=4)
    color: Annotated[str, AfterValidator(clean_color)] = "#0f766e"
    position: Literal["right", "left"] = "right"
    allowed_origins: list[Annotated[str, AfterValidator(clean_origin)]] = Field([], max_length=100)
    allow_anonymous: bool = True
