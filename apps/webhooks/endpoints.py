"""What an admin does with webhooks and their deliveries."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta

import httpx
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict, InvalidInput
from apps.common.lookup import find
from apps.common.tenancy import tenant_key
from apps.common.validation import check_text
from apps.jobs.outbox import JobKind, Queue
from apps.policies.periods import Kept, delete_expired
from apps.secrets.store import forget_credential, keep_credential
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize
from apps.webhooks.catalogue import TEST, check_events
from apps.webhooks.models import Delivery, Webhook
from apps.webhooks.sending import nudge, promise
from apps.webhooks.values import check_url, new_secret

MAX_WEBHOOKS = 20
OVERLAP = timedelta(hours=24)


@dataclass(frozen=True)
class Issued:
    """The only time that the secret can be read."""

    webhook: Webhook
    secret: str = field(repr=False)


def visible_webhooks(actor: Actor) -> QuerySet[Webhook]:
    authorize(actor, Permission.MANAGE_TENANT)
    return Webhook.objects.all()


def visible_deliveries(actor: Actor) -> QuerySet[Delivery]:
    authorize(actor, Permission.MANAGE_TENANT)
    return Delivery.objects.all()


@transaction.atomic
def add_webhook(url: str, events: Iterable[str], *, name: str = "", actor: Actor) -> Issued:
    if _locked(actor).count() >= MAX_WEBHOOKS:
        raise InvalidInput(f"There are already {MAX_WEBHOOKS} webhooks, which is the limit.")
    webhook = Webhook(url=check_url(url), events=check_events(events))
    webhook.name = _name_for(webhook, name)
    return _issue_secret(webhook, "webhook.added", actor)


@transaction.atomic
def change_webhook(
    webhook: Webhook,
    *,
    url: str | None = None,
    events: Iterable[str] | None = None,
    name: str | None = None,
    enabled: bool | None = None,
    actor: Actor,
) -> Webhook:
    """What is pending goes to the new address, and waits while the webhook is disabled."""
    webhook = find(_locked(actor), webhook.id)
    if url is not None and check_url(url) != webhook.url:
        webhook.url, webhook.error = check_url(url), ""
    if events is not None:
        webhook.events = check_events(events)
    if name is not None:
        webhook.name = _name_for(webhook, name)
    if enabled is not None:
        webhook.enabled = enabled
    _save(webhook, "webhook.changed", actor)
    nudge(webhook.id)
    return webhook


@transaction.atomic
def rotate_secret(webhook: Webhook, *, actor: Actor) -> Issued:
    """For a day both secrets sign, so that the receiver can be changed at leisure."""
    webhook = find(_locked(actor), webhook.id)
    forget_credential(webhook.previous_secret)
    webhook.previous_secret, webhook.previous_secret_until = webhook.secret, timezone.now() + OVERLAP
    return _issue_secret(webhook, "webhook.secret_rotated", actor)


@transaction.atomic
def delete_webhook(webhook: Webhook, *, actor: Actor) -> None:
    webhook = find(_locked(actor), webhook.id)
    audit.record("webhook.deleted", webhook, actor=actor)
    forget_credential(webhook.secret)
    forget_credential(webhook.previous_secret)
    webhook.delete()


@transaction.atomic
def send_test(webhook: Webhook, *, actor: Actor) -> Delivery:
    """It is tried once, so that its result is there to see."""
    webhook = _enabled(webhook, actor)
    audit.record("webhook.tested", webhook, actor=actor)
    [delivery] = promise([webhook], TEST, "A test from Tenet.", {"webhook_id": str(webhook.id)}, retries=0)
    return delivery


@transaction.atomic
def resend(delivery: Delivery, *, actor: Actor) -> Delivery:
    """Try it now, with the same id and body. One that is pending keeps the retries that it has left."""
    webhook = _enabled(find(visible_webhooks(actor), delivery.webhook_id), actor)
    _make_due(webhook, webhook.deliveries.filter(id=delivery.id))
    audit.record("webhook.resent", webhook, actor=actor, delivery_id=str(delivery.id))
    return find(visible_deliveries(actor), delivery.id)


@transaction.atomic
def resend_undelivered(webhook: Webhook, *, actor: Actor) -> int:
    """After an outage: all that failed or waits for a retry, oldest first. Says how many."""
    webhook = _enabled(webhook, actor)
    count = _make_due(
        webhook, webhook.deliveries.exclude(status=Delivery.Status.DELIVERED).exclude(event=TEST)
    )
    audit.record("webhook.resent", webhook, actor=actor, deliveries=count)
    return count


@transaction.atomic
def prune() -> None:
    lock_until_commit(tenant_key("webhooks"))
    for webhook in Webhook.objects.filter(previous_secret_until__lt=timezone.now()):
        forget_credential(webhook.previous_secret)
        Webhook.objects.filter(id=webhook.id).update(previous_secret="", previous_secret_until=None)
    delete_expired(Delivery.objects.all(), Kept.DELIVERIES, by="created_at", again=PRUNE)


PRUNE = JobKind("webhooks.prune", Queue.INDEXING, prune)


def _make_due(webhook: Webhook, deliveries: QuerySet[Delivery]) -> int:
    finished = deliveries.exclude(status=Delivery.Status.PENDING)
    finished.update(retries_left=0)
    nudge(webhook.id)
    return deliveries.update(status=Delivery.Status.PENDING, next_attempt_at=F("created_at"))


def _locked(actor: Actor) -> QuerySet[Webhook]:
    webhooks = visible_webhooks(actor)
    lock_until_commit(tenant_key("webhooks"))
    return webhooks.select_for_update()


def _enabled(webhook: Webhook, actor: Actor) -> Webhook:
    webhook = find(visible_webhooks(actor), webhook.id)
    if not webhook.enabled:
        raise Conflict("This webhook is disabled. Enable it first.")
    return webhook


def _name_for(webhook: Webhook, name: str) -> str:
    return check_text(name, "name", limit=200, required=False).strip() or httpx.URL(webhook.url).host[:200]


def _issue_secret(webhook: Webhook, action: str, actor: Actor) -> Issued:
    secret = new_secret()
    webhook.secret = keep_credential(secret, label=f"Signing secret of the webhook {webhook}", actor=actor)
    _save(webhook, action, actor)
    return Issued(webhook, secret)


def _save(webhook: Webhook, action: str, actor: Actor) -> None:
    webhook.save()
    host = httpx.URL(webhook.url).host  # A path can hold a token, and the audit log is kept for good.
    audit.record(action, webhook, actor=actor, host=host, events=webhook.events, enabled=webhook.enabled)
