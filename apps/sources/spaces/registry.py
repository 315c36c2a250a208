"""Choosing a tenant's embedding model and vector store."""

import re
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import QuerySet

from apps.common.database.connections import release_connection
from apps.common.errors import Conflict, InvalidInput, Unavailable
from apps.common.lookup import find
from apps.common.secret import Secret
from apps.common.tenancy import tenant_or_none
from apps.common.validation import check_text
from apps.inference.local import DEFAULT_DIMENSION, DEFAULT_EMBEDDER
from apps.inference.local.catalogue import DEFAULT_PRESET, embedder_presets
from apps.inference.models import Provider
from apps.inference.providers import LOCAL, lock_providers
from apps.inference.targets import Target
from apps.secrets.namespaces import Scheme, is_meant_as_reference
from apps.secrets.references import resolve
from apps.secrets.store import keep_credential
from apps.secrets.values import clean_value, trimmed
from apps.sources.models import EmbeddingSpace
from apps.sources.spaces.filling import FILL, settle_dimension
from apps.sources.spaces.removal import delete_row, retire
from apps.sources.spaces.state import Status, active_space, lock_spaces, request
from apps.sources.stores import KINDS, check_dimension, check_installed, index_name, open_store, store_of
from apps.sources.stores.contract import Place
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize

__all__ = [
    "active_space",
    "can_cancel",
    "cancel_space",
    "change_space",
    "check_provider_unused",
    "create_default_space",
    "visible_spaces",
]


def create_default_space() -> EmbeddingSpace:
    space = EmbeddingSpace.objects.create(
        model=DEFAULT_PRESET,
        local_model=DEFAULT_EMBEDDER,
        dimension=DEFAULT_DIMENSION,
        status=Status.ACTIVE,
        prepared=True,
    )
    store_of(space).create()
    return space


def visible_spaces(actor: Actor) -> QuerySet[EmbeddingSpace]:
    authorize(actor, Permission.MANAGE_TENANT)
    return EmbeddingSpace.objects.all()


def change_space(
    *,
    model: str | None = None,
    dimension: int | None = None,
    store: str | None = None,
    url: str = "",
    credential: str = "",
    actor: Actor,
) -> EmbeddingSpace:
    """Start building a space beside the active one, whose model or store it takes if none is given.

    Call it outside any transaction: it tries a hosted model, and a store's server, before it accepts them.
    """
    authorize(actor, Permission.MANAGE_TENANT)
    _check_none_is_building()
    active = active_space()
    space = EmbeddingSpace(
        **{name: getattr(active, name) for name in ("model", "local_model", "dimension", "store", "url")}
    )
    if store is not None:
        credential = _choose_store(space, store, url, credential)
    elif url or credential:
        raise InvalidInput("Name the store that the address or credential is for.")
    else:
        credential = active.credential
    if model is not None:
        _choose_model(space, model, dimension or 0)
    elif dimension not in (None, active.dimension):
        raise InvalidInput(f"{active.model} gives {active.dimension:,} dimensions, not {dimension:,}.")
    if _is_same(space, active) and credential == active.credential:
        raise Conflict(f"The tenant already uses {active}. Give another model or store.")
    check_dimension(space)
    if space.url:
        try:
            _try_server(space, credential)
        except Unavailable as error:
            raise InvalidInput(str(error)) from None
    return _start_building(space, credential, active, actor)


@transaction.atomic
def cancel_space(space: EmbeddingSpace, *, actor: Actor) -> None:
    """Stop a build, or give up on removing an old index from a store that no longer answers."""
    spaces = visible_spaces(actor)
    lock_spaces()
    space = find(spaces, space.id)
    if not can_cancel(space):
        raise Conflict(
            "The active space can only be replaced by another."
            if space.status == Status.ACTIVE
            else "This space is already being removed."
        )
    audit.record("space.cancelled", space, actor=actor)
    if space.status == Status.BUILDING:
        retire(space)
    else:
        delete_row(space)


def can_cancel(space: EmbeddingSpace) -> bool:
    return space.status == Status.BUILDING or (space.status == Status.RETIRED and bool(space.error))


def check_provider_unused(provider: Provider) -> None:
    users = EmbeddingSpace.objects.exclude(status=Status.RETIRED).filter(
        model__startswith=f"{provider.name}/"
    )
    if tenant_or_none() and (space := users.first()):
        raise Conflict(f"Documents are embedded by {space.model}. Change the embedding model first.")


def _choose_model(space: EmbeddingSpace, model: str, dimension: int) -> None:
    model, presets = check_text(model, "model", limit=300).strip(), embedder_presets()
    space.model, space.local_model, space.dimension = model, "", dimension
    if model in presets:
        space.local_model = presets[model].name
        known = presets[model].dimension
        if known and dimension not in (0, known):
            raise InvalidInput(f"{model} gives {known:,} dimensions, not {dimension:,}.")
        space.dimension = known or dimension
    elif "/" in model and not model.startswith(f"{LOCAL}/"):
        Target.find(model, "embed")
        settle_dimension(space)
    else:
        raise InvalidInput(f"The model must be one of {', '.join(presets)}, or be written as provider/model.")


def _choose_store(space: EmbeddingSpace, store: str, url: str, credential: str) -> str:
    if store not in KINDS:
        raise InvalidInput(f"The store must be one of: {', '.join(KINDS)}.")
    check_installed(store)
    kind, credential = KINDS[store], trimmed(credential)
    space.store, space.url = store, _clean_url(url)
    if kind.server == "never" and (space.url or credential):
        raise InvalidInput(f"{kind.label} runs inside Tenet, and takes no address or credential.")
    if kind.server == "required" and not (space.url and credential):
        raise InvalidInput(f"{kind.label} needs the address of an index, and a credential.")
    if credential and not space.url:
        raise InvalidInput("Give the address of the server that the credential is for.")
    if credential.lower().startswith(f"{Scheme.STORE}://"):
        # Otherwise any stored key could be sent to any address.
        raise InvalidInput("A stored key belongs to what it was given for. Paste it again.")
    return credential


def _clean_url(url: str) -> str:
    url = check_text(url, "address", limit=2000, required=False).strip().rstrip("/")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if url and (not usable or re.search(r"[\s@?#]", url)):
        raise InvalidInput(
            "The address must look like https://vectors.example.com, with no password or query."
        )
    return url


def _is_same(space: EmbeddingSpace, active: EmbeddingSpace) -> bool:
    names = ("model", "local_model", "store", "url")
    same = all(getattr(space, name) == getattr(active, name) for name in names)
    return same and space.dimension in (0, active.dimension)


def _try_server(space: EmbeddingSpace, credential: str) -> None:
    key = None
    if credential:
        key = resolve(credential) if is_meant_as_reference(credential) else Secret(clean_value(credential))
    release_connection()
    open_store(space.store, Place(index_name(space), space.dimension, space.url, key)).check()


@transaction.atomic
def _start_building(
    space: EmbeddingSpace, credential: str, replaced: EmbeddingSpace, actor: Actor
) -> EmbeddingSpace:
    lock_providers()
    lock_spaces()
    _check_none_is_building()
    if active_space() != replaced:
        raise Conflict("The active space has just changed. Look at it, and try again.")
    if not space.local_model:
        Target.find(space.model, "embed")
    label = f"Vector store {KINDS[space.store].label}"
    space.credential = credential and keep_credential(credential, label=label, actor=actor)
    space.save()
    request(FILL, space)
    audit.record("space.added", space, actor=actor, dimension=space.dimension, url=space.url)
    return space


def _check_none_is_building() -> None:
    if building := EmbeddingSpace.objects.filter(status=Status.BUILDING).first():
        raise Conflict(f"The space for {building} is still being built. Wait for it, or cancel it.")
