"""A surface's secrets, which it holds as references."""

from collections.abc import Mapping

from django.utils import timezone

from apps.common.errors import InvalidInput
from apps.secrets.namespaces import Scheme, is_meant_as_reference
from apps.secrets.store import forget_credential, keep_credential
from apps.secrets.values import trimmed
from apps.surfaces.bridge.registry import ADAPTERS
from apps.surfaces.kinds import KINDS
from apps.surfaces.models import Surface
from apps.tenants.access import Actor

_STORED = f"{Scheme.STORE}://"


def usable_references(surface: Surface, name: str) -> list[str]:
    in_grace = surface.previous_secrets_until and timezone.now() < surface.previous_secrets_until
    held: list[dict[str, str]] = [surface.secrets, surface.previous_secrets if in_grace else {}]
    return [references[name] for references in held if name in references]


def check_given_again(surface: Surface, secrets: Mapping[str, str], setting: str) -> None:
    """Otherwise whoever can edit an address could have a stored secret sent to them."""
    stored = {name: reference for name, reference in surface.secrets.items() if reference.startswith(_STORED)}
    if kept := [repr(name) for name, held in stored.items() if trimmed(secrets.get(name, held)) == held]:
        raise InvalidInput(f"Give the secret {' and '.join(kept)} again when you change {setting!r}.")


def put_secrets(surface: Surface, secrets: Mapping[str, str], actor: Actor) -> None:
    least_lengths = KINDS[surface.kind].secrets
    for name, typed in secrets.items():
        if name not in least_lengths:
            known = ", ".join(least_lengths) or "none"
            raise InvalidInput(f"There is no secret {name[:60]!r}. This kind has: {known}.")
        is_stored = trimmed(typed).lower().startswith(_STORED)
        if is_stored and surface.kind in ADAPTERS and trimmed(typed) != surface.secrets.get(name):
            raise InvalidInput(f"A stored secret stays with what it was given for. Paste {name!r} again.")
        replaced = [surface.secrets.pop(name, ""), surface.previous_secrets.pop(name, "")]
        if value := trimmed(typed):
            if len(value) < least_lengths[name] and not is_meant_as_reference(value):
                raise InvalidInput(f"The secret {name!r} needs at least {least_lengths[name]} characters.")
            surface.secrets[name] = keep_credential(value, label=f"Surface {surface}: {name}", actor=actor)
        for reference in replaced:
            forget_credential(reference)
