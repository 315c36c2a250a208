"""Who a visitor is, as the host site signed it. Nothing else that a browser says identifies anyone."""

import time
from dataclasses import dataclass
from datetime import timedelta

import jwt
from pydantic import BaseModel, Field, StrictInt, StrictStr, ValidationError

from apps.common.errors import TenetError, Unauthenticated, Unavailable
from apps.common.validation import check_text, clean_scopes
from apps.conversations.inbound import CustomerDetails
from apps.secrets.references import SecretUnavailable, resolve
from apps.surfaces.credentials import usable_references
from apps.surfaces.models import Surface
from apps.surfaces.widget.settings import MIN_SECRET_CHARACTERS, SIGNING_SECRET

LONGEST_LIFETIME = timedelta(days=30)
_CLOCK_SKEW_SECONDS = 30


class IdentityRefused(Unauthenticated):
    code = "identity-refused"


class IdentityRequired(Unauthenticated):
    code = "identity-required"


@dataclass(frozen=True)
class Identity:
    customer: CustomerDetails
    scopes: tuple[str, ...]


class _Claims(BaseModel):
    sub: StrictStr | StrictInt
    exp: float
    name: str | None = Field(None, max_length=200)
    email: str | None = Field(None, max_length=254)
    scopes: list[str] | None = None


def verify_identity(widget: Surface, signed: str) -> Identity:
    try:
        claims = _Claims.model_validate(_payload(widget, signed))
    except ValidationError as error:
        fault = error.errors()[0]
        raise IdentityRefused(f"The identity's {fault['loc'][0]!r} is not valid: {fault['msg']}.") from None
    if not claims.exp <= time.time() + LONGEST_LIFETIME.total_seconds() + _CLOCK_SKEW_SECONDS:
        raise IdentityRefused(
            f"The identity must expire within {LONGEST_LIFETIME.days} days. 'exp' is in seconds."
        )
    try:
        customer = CustomerDetails(
            check_text(str(claims.sub), "identity's 'sub'", limit=255),
            check_text(claims.name or "", "identity's 'name'", required=False),
            check_text(claims.email or "", "identity's 'email'", required=False),
        )
        return Identity(customer, tuple(clean_scopes(claims.scopes or ())))
    except TenetError as error:
        raise IdentityRefused(str(error)) from None


def _payload(widget: Surface, signed: str) -> object:
    references = usable_references(widget, SIGNING_SECRET)
    if not references:
        raise IdentityRefused("This widget has no signing secret. Make one on its page in the console.")
    for reference in references:
        try:
            return jwt.decode(
                signed,
                _secret(reference),
                algorithms=["HS256"],
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "sub"], "verify_sub": False},  # Many sites' ids are numbers.
            )
        except jwt.InvalidSignatureError:
            continue
        except jwt.ExpiredSignatureError:
            raise IdentityRefused("The identity has expired.") from None
        except (jwt.PyJWTError, OverflowError, TypeError) as error:
            raise IdentityRefused(f"The identity is not a valid JWT signed with HS256: {error}.") from None
    raise IdentityRefused("The identity was not signed with this widget's secret.")


def _secret(reference: str) -> str:
    try:
        secret = resolve(reference).reveal()
    except SecretUnavailable:  # Its message names a file or a variable, which is not for visitors.
        raise Unavailable("This widget's signing secret cannot be read.") from None
    if len(secret) < MIN_SECRET_CHARACTERS:
        raise Unavailable(f"This widget's signing secret is shorter than {MIN_SECRET_CHARACTERS} characters.")
    return secret
