"""Turns a reference into its value, afresh for each call."""

import os

from apps.common.cipher import SecretUnavailable
from apps.common.database.compiled import Compiled, Given
from apps.common.errors import InvalidInput, TenetError
from apps.common.secret import Secret
from apps.common.tenancy import tenant_or_none
from apps.secrets.aws import read_aws
from apps.secrets.files import read_file
from apps.secrets.models import StoredSecret
from apps.secrets.namespaces import Namespace, Reference, Scheme, parse_reference
from apps.secrets.sealing import unseal
from apps.secrets.values import clean_value

__all__ = ["SecretUnavailable", "check_reference", "resolve"]

_STORED = Compiled(lambda: StoredSecret.objects.filter(id=Given("id")))


def resolve(reference: str) -> Secret:
    """In the current tenant's namespace, or in the platform's outside any tenant."""
    try:
        checked = check_reference(reference)
    except InvalidInput as error:
        raise SecretUnavailable(str(error)) from None
    try:
        return Secret(clean_value(_read(checked), what="Its value"))
    except TenetError as error:
        raise SecretUnavailable(f"Cannot read {checked}. {error}") from None


def check_reference(text: str) -> Reference:
    """Well formed and within the namespace. What it names need not exist yet."""
    reference = parse_reference(text)
    _namespace().check(reference)
    return reference


def _read(reference: Reference) -> str:
    match reference.scheme:
        case Scheme.ENV:
            if reference.target not in os.environ:
                raise SecretUnavailable("The variable is not set.")
            return os.environ[reference.target]
        case Scheme.FILE:
            return read_file(_namespace().path_of(reference))
        case Scheme.AWS:
            return read_aws(reference.target)
        case Scheme.STORE:
            secret = _STORED.first(id=reference.target)
            if secret is None:
                raise SecretUnavailable("There is no such stored secret here.")
            return unseal(secret)


def _namespace() -> Namespace:
    tenant = tenant_or_none()
    return Namespace(tenant.slug if tenant else None)
