"""Creating, changing and deleting surfaces."""

from collections.abc import Mapping
from datetime import timedelta
from secrets import token_urlsafe
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.common.errors import Conflict, InvalidInput
from apps.common.lookup import find
from apps.common.validation import check_text
from apps.conversations.rollout import Rollout
from apps.secrets.store import forget_credential
from apps.surfaces.bridge import connecting
from apps.surfaces.bridge.registry import ADAPTERS, adapter_for
from apps.surfaces.bridge.settings import ADDRESSES
from apps.surfaces.credentials import check_given_again, put_secrets
from apps.surfaces.kinds import KINDS, WIDGET
from apps.surfaces.models import Surface
from apps.surfaces.widget.settings import SIGNING_SECRET
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize

ROTATION_GRACE = timedelta(hours=24)


def visible_surfaces(actor: Actor) -> QuerySet[Surface]:
    authorize(actor, Permission.MANAGE_TENANT)
    return Surface.objects.all()


def create_first_surfaces() -> None:
    Surface.objects.create(kind=WIDGET, name="Website widget")
    for name, kind in KINDS.items():
        if kind.built_in_name:
            Surface.objects.create(kind=name, name=kind.built_in_name)


def is_built_in(surface: Surface) -> bool:
    return bool(KINDS[surface.kind].built_in_name)


@transaction.atomic
def create_surface(
    kind: str,
    name: str,
    *,
    enabled: bool = True,
    rollout: str = Rollout.LIVE,
    settings: Mapping[str, Any] | None = None,
    secrets: Mapping[str, str] | None = None,
    actor: Actor,
) -> Surface:
    authorize(actor, Permission.MANAGE_TENANT)
    offered = [each for each in KINDS if not KINDS[each].built_in_name]
    if kind not in offered:
        raise InvalidInput(f"A surface of the kind {kind[:40]!r} cannot be added. Use: {', '.join(offered)}.")
    surface = Surface(kind=kind, name=_clean_name(name), enabled=enabled, rollout=_clean_rollout(rollout))
    _put_settings(surface, settings or {})
    put_secrets(surface, secrets or {}, actor)
    surface.save(force_insert=True)
    _bring_into_line(surface)
    audit.record("surface.created", surface, actor=actor, kind=kind, rollout=surface.rollout)
    return surface


@transaction.atomic
def change_surface(
    surface: Surface,
    *,
    name: str | None = None,
    enabled: bool | None = None,
    rollout: str | None = None,
    settings: Mapping[str, Any] | None = None,
    secrets: Mapping[str, str] | None = None,
    actor: Actor,
) -> Surface:
    """Settings and secrets left out stay. A setting of None is reset, and an empty secret removed."""
    surface = _locked(surface, actor)
    if enabled is False and is_built_in(surface):
        raise Conflict(f"{surface} cannot be turned off. Pause its rollout, or revoke the keys that use it.")
    surface.name = surface.name if name is None else _clean_name(name)
    was_enabled, surface.enabled = surface.enabled, surface.enabled if enabled is None else enabled
    surface.rollout = surface.rollout if rollout is None else _clean_rollout(rollout)
    changed = _put_settings(surface, settings or {})
    if moved := sorted(ADDRESSES.intersection(changed)):
        check_given_again(surface, secrets or {}, moved[0])
    put_secrets(surface, secrets or {}, actor)
    surface.save()
    if changed or secrets or surface.enabled != was_enabled:
        _bring_into_line(surface)
    audit.record(
        "surface.changed",
        surface,
        actor=actor,
        enabled=surface.enabled,
        rollout=surface.rollout,
        changed=[*changed, *(secrets or {})],
    )
    return surface


@transaction.atomic
def reconnect_surface(surface: Surface, *, actor: Actor) -> None:
    """For when something was mended on the platform, or Tenet's own address has changed."""
    surface = _locked(surface, actor)
    if surface.kind not in ADAPTERS:
        raise Conflict(f"{surface} has no connection to an outside platform.")
    connecting.reconnect(surface)
    audit.record("surface.reconnected", surface, actor=actor)


@transaction.atomic
def rotate_signing_secret(surface: Surface, *, keep_previous: bool = False, actor: Actor) -> str:
    """The new secret, which is never given out again. The one before it may work for another day."""
    surface = _locked(surface, actor)
    secret = token_urlsafe(32)
    previous = surface.secrets.pop(SIGNING_SECRET, None) if keep_previous else None
    put_secrets(surface, {SIGNING_SECRET: secret}, actor)
    if previous:
        surface.previous_secrets[SIGNING_SECRET] = previous
        surface.previous_secrets_until = timezone.now() + ROTATION_GRACE
    surface.save()
    audit.record("surface.secret_rotated", surface, actor=actor, kept_previous=bool(previous))
    return secret


@transaction.atomic
def delete_surface(surface: Surface, *, actor: Actor) -> None:
    """Its conversations stay."""
    surface = _locked(surface, actor)
    if is_built_in(surface):
        raise Conflict(f"{surface} is built in, and cannot be deleted.")
    if surface.kind in ADAPTERS:
        connecting.let_go(surface)
    else:
        for reference in [*surface.secrets.values(), *surface.previous_secrets.values()]:
            forget_credential(reference)
    audit.record("surface.deleted", surface, actor=actor, kind=surface.kind)
    surface.delete()


def _bring_into_line(surface: Surface) -> None:
    if surface.kind not in ADAPTERS:
        return
    adapter = adapter_for(surface)
    needed = adapter.secrets.keys() - adapter.settings.unneeded_secrets()
    if missing := sorted(needed - surface.secrets.keys()):
        raise InvalidInput(f"The secret {missing[0]!r} is required.")
    changeable = [name for name, limit in adapter.limits().limits.items() if not limit.is_the_operators]
    if unknown := sorted(adapter.settings.limits.keys() - changeable):
        raise InvalidInput(
            f"The setting 'limits' is not valid: {unknown[0][:60]!r} is not one of {', '.join(changeable)}."
        )
    connecting.reconnect(surface)


def _locked(surface: Surface, actor: Actor) -> Surface:
    return find(visible_surfaces(actor).select_for_update(), surface.id)


def _clean_name(name: str) -> str:
    return check_text(name, "name", limit=200).strip()


def _clean_rollout(rollout: str) -> Rollout:
    if rollout not in Rollout.values:
        raise InvalidInput(f"There is no rollout {rollout[:40]!r}. Use: {', '.join(Rollout.values)}.")
    return Rollout(rollout)


def _put_settings(surface: Surface, settings: Mapping[str, Any]) -> list[str]:
    """Returns the names of those that changed."""
    kind = KINDS[surface.kind]
    before = {} if surface._state.adding else kind.clean_settings(surface.settings)
    wanted = {name: value for name, value in {**before, **settings}.items() if value is not None}
    surface.settings = kind.clean_settings(wanted)
    return [name for name, value in surface.settings.items() if value != before.get(name)]
