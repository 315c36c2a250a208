"""The encrypted store of the current tenant, or of the platform when there is none."""

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from apps.common.errors import InvalidInput
from apps.common.lookup import find
from apps.common.validation import check_text
from apps.secrets.models import StoredSecret
from apps.secrets.namespaces import Scheme, is_meant_as_reference, parse_reference
from apps.secrets.references import check_reference
from apps.secrets.sealing import seal
from apps.secrets.values import clean_value
from apps.tenants import audit
from apps.tenants.access import Actor, authorize, managing_permission


@transaction.atomic
def keep_credential(value: str, *, label: str, actor: Actor) -> str:
    """The reference to save in place of `value`. Match each call with one `forget_credential`."""
    authorize(actor, managing_permission())
    value = clean_value(value)
    if is_meant_as_reference(value):
        return _keep_reference(value)
    secret = StoredSecret(label=check_text(label, "label", limit=500), changed_at=timezone.now())
    seal(secret, value)
    secret.save(force_insert=True)
    audit.record("secret.stored", secret, actor=actor)
    return secret.reference


@transaction.atomic
def forget_credential(reference: str) -> None:
    """Delete a stored secret, unless something else has kept it too. Other references are left alone."""
    if reference.startswith(f"{Scheme.STORE}://"):
        secret = StoredSecret.objects.filter(id=parse_reference(reference).target)
        secret.update(holders=F("holders") - 1)
        secret.filter(holders=0).delete()


@transaction.atomic
def replace_secret(secret: StoredSecret, value: str, *, actor: Actor) -> StoredSecret:
    secret = find(visible_secrets(actor).select_for_update(), secret.id)
    value = clean_value(value, what="The value")
    if is_meant_as_reference(value):
        raise InvalidInput(
            "That looks like a reference. Paste the key itself here, or give the reference to what uses it."
        )
    seal(secret, value)
    secret.changed_at = timezone.now()
    secret.save()
    audit.record("secret.replaced", secret, actor=actor)
    return secret


def visible_secrets(actor: Actor) -> QuerySet[StoredSecret]:
    authorize(actor, managing_permission())
    return StoredSecret.objects.all()


def _keep_reference(text: str) -> str:
    reference = check_reference(text)
    if reference.scheme is Scheme.STORE:
        found = StoredSecret.objects.filter(id=reference.target).update(holders=F("holders") + 1)
        if not found:
            raise InvalidInput("There is no such stored secret here. Paste the key itself.")
    return str(reference)
