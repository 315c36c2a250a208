"""The providers of the current tenant or, outside any, of the platform."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import QuerySet

from apps.common.database.compiled import Compiled, Given
from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict, InvalidInput
from apps.common.lookup import find
from apps.common.tenancy import outside_tenants, tenant_id_or_none, tenant_or_none
from apps.common.validation import check_text
from apps.inference.adapters import KINDS, check_options
from apps.inference.models import Provider, Route
from apps.inference.pricing import check_prices
from apps.secrets.store import forget_credential, keep_credential
from apps.secrets.values import trimmed
from apps.tenants import audit
from apps.tenants.access import Actor, authorize, managing_permission

LOCAL = "local"
"""The name of Tenet's own models in a route."""

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,59}")
_STORED = "store://"

before_deleting_provider: list[Callable[[Provider], None]] = []
"""Higher apps raise `Conflict` here if they still use it."""


@transaction.atomic
def add_provider(
    name: str,
    kind: str,
    *,
    base_url: str = "",
    credential: str = "",
    options: Mapping[str, Any] | None = None,
    prices: Mapping[str, Any] | None = None,
    actor: Actor,
) -> Provider:
    """`credential` is a reference, or a key, which goes to the encrypted store."""
    authorize(actor, managing_permission())
    if not _NAME.fullmatch(name):
        raise InvalidInput("A provider's name has up to 60 letters, digits, dots, hyphens and underscores.")
    if kind not in KINDS:
        raise InvalidInput(f"The kind must be one of: {', '.join(KINDS)}.")
    lock_providers()
    if name == LOCAL or find_provider(name):
        raise Conflict(f"There is already a provider {name!r}.")
    provider = Provider(name=name, kind=kind)
    _configure(provider, base_url, credential, options or {}, prices or {}, actor)
    audit.record("provider.added", provider, actor=actor, kind=kind, base_url=provider.base_url)
    return provider


@transaction.atomic
def change_provider(
    provider: Provider,
    *,
    base_url: str | None = None,
    credential: str | None = None,
    options: Mapping[str, Any] | None = None,
    prices: Mapping[str, Any] | None = None,
    actor: Actor,
) -> Provider:
    """What is not given stays as it is."""
    provider = find(own_providers(actor).select_for_update(), provider.id)
    base_url = provider.base_url if base_url is None else base_url
    moved = _clean_url(base_url) != provider.base_url
    if moved and credential is None and provider.credential.startswith(_STORED):
        # Otherwise whoever can edit the address could have the stored key sent to them.
        raise InvalidInput("Give the credential again when you change the base URL.")
    options = provider.options if options is None else options
    _configure(provider, base_url, credential, options, provider.prices if prices is None else prices, actor)
    audit.record(
        "provider.changed",
        provider,
        actor=actor,
        base_url=provider.base_url,
        new_credential=credential is not None,
    )
    return provider


@transaction.atomic
def delete_provider(provider: Provider, *, actor: Actor) -> None:
    lock_providers()
    provider = find(own_providers(actor), provider.id)
    for route in Route.objects.all():
        if any(model.startswith(f"{provider.name}/") for model in route.all_models):
            raise Conflict(f"The route {route.feature!r} uses this provider. Change the route first.")
    for check in before_deleting_provider:
        check(provider)
    audit.record("provider.deleted", provider, actor=actor)
    forget_credential(provider.credential)
    provider.delete()


def own_providers(actor: Actor) -> QuerySet[Provider]:
    authorize(actor, managing_permission())
    return Provider.objects.all()


def shared_providers(**filters: Any) -> list[Provider]:
    """The platform's, as a tenant may use them. Outside a tenant there are none besides one's own."""
    if tenant_or_none() is None:
        return []
    with outside_tenants():
        found = list(Provider.objects.filter(**filters))
    for provider in found:
        provider.shared = True
    return found


_NAMED = Compiled(lambda: Provider.objects.filter(name=Given("name")))


def find_provider(name: str) -> Provider | None:
    return _NAMED.first(name=name) or next(iter(shared_providers(name=name)), None)


def lock_providers() -> None:
    """So that a provider is not deleted as a route to it is saved."""
    lock_until_commit(f"providers.{tenant_id_or_none()}")


def _configure(
    provider: Provider,
    base_url: str,
    credential: str | None,
    options: Mapping[str, Any],
    prices: Mapping[str, Any],
    actor: Actor,
) -> None:
    kind = KINDS[provider.kind]
    provider.base_url = _clean_url(base_url)
    provider.options, provider.prices = check_options(provider.kind, options), check_prices(prices)
    if kind.needs_base_url and not provider.base_url:
        raise InvalidInput(f"A provider of the kind {provider.kind!r} needs a base URL.")
    if credential is not None:
        _replace_credential(provider, trimmed(credential), actor)
    # On AWS, only the platform's own provider can use the machine's role.
    needs_credential = kind.needs_credential or (provider.kind == "bedrock" and tenant_or_none())
    if needs_credential and not provider.credential:
        raise InvalidInput(f"A provider of the kind {provider.kind!r} needs a credential.")
    provider.save()


def _replace_credential(provider: Provider, credential: str, actor: Actor) -> None:
    if credential.lower().startswith(_STORED):
        raise InvalidInput("A stored key belongs to the provider that it was given for. Paste it again.")
    forget_credential(provider.credential)
    provider.credential = credential and keep_credential(
        credential, label=f"Provider {provider.name}", actor=actor
    )


def _clean_url(url: str) -> str:
    url = check_text(url, "base URL", limit=2000, required=False).strip().rstrip("/")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        raise InvalidInput("The base URL is not a valid address.") from None
    if url and (not usable or re.search(r"\s", url)):
        raise InvalidInput("The base URL must look like https://models.example.com/v1.")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise InvalidInput("The base URL cannot hold a password or a query. Give any key as the credential.")
    return url
