"""API keys of the current tenant, or of the platform's operators when there is none."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.common.database.compiled import Compiled, Given
from apps.common.errors import Unauthenticated
from apps.common.tenancy import tenant_id_or_none
from apps.common.validation import check_text, clean_scopes
from apps.tenants import audit
from apps.tenants.access import Actor, authorize, managing_permission
from apps.tenants.models import ApiKey, Invitation, Role

_SHOWN_CHARACTERS = 12
_BY_DIGEST = Compiled(
    lambda: ApiKey.objects.select_related("tenant").filter(digest=Given("digest")), on_shared_tables=True
)


@dataclass(frozen=True)
class IssuedKey:
    key: ApiKey
    secret: str = field(repr=False)


@transaction.atomic
def issue_key(name: str, *, role: Role = Role.ADMIN, scopes: Iterable[str] = (), actor: Actor) -> IssuedKey:
    authorize(actor, managing_permission())
    secret = f"tenet_{secrets.token_hex(24)}"
    key = ApiKey.objects.create(
        tenant_id=tenant_id_or_none(),
        name=check_text(name, "name", limit=200),
        prefix=secret[:_SHOWN_CHARACTERS],
        digest=_digest(secret),
        role=role,
        scopes=clean_scopes(scopes),
    )
    audit.record("key.issued", key, actor=actor, role=key.role, scopes=key.scopes)
    return IssuedKey(key, secret)


@transaction.atomic
def revoke_key(key: ApiKey, *, actor: Actor) -> None:
    if visible_keys(actor).filter(id=key.id, revoked_at=None).update(revoked_at=timezone.now()):
        Invitation.objects.pending().filter(inviter_id=key.id).update(revoked_at=timezone.now())
        audit.record("key.revoked", key, actor=actor)


def visible_keys(actor: Actor) -> QuerySet[ApiKey]:
    authorize(actor, managing_permission())
    return ApiKey.objects.filter(tenant=tenant_id_or_none())


def authenticate_key(secret: str) -> ApiKey:
    key = _BY_DIGEST.first(digest=_digest(secret))
    if key is None:
        raise Unauthenticated("The API key is not recognised.")
    if key.revoked_at:
        raise Unauthenticated("The API key has been revoked.")
    return key


def _digest(secret: str) -> str:
    # A key is 192 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
