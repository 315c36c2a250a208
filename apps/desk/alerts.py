"""Emails that tell members of handoffs. A rush of them makes one email every few minutes, not a flood."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from smtplib import SMTPRecipientsRefused
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Max, Q
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.common.errors import InvalidInput
from apps.common.mail import can_send_mail
from apps.common.tenancy import current_tenant
from apps.conversations.handoffs import staff_for, visible_handoffs
from apps.conversations.models import Handoff
from apps.desk.mailing import deliver
from apps.desk.models import Alert, AlertPreference
from apps.jobs.outbox import JobKind, Queue
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize, is_allowed
from apps.tenants.console.sites import console_url
from apps.tenants.models import Tenant, User

QUIET_TIME = timedelta(minutes=2)
_LISTED = 10

Email = AlertPreference.Email


def preference_of(user_id: UUID | None) -> Email:
    chosen = AlertPreference.objects.filter(user__in=[user_id]).first()
    return Email(chosen.email) if chosen else Email.ALL


@transaction.atomic
def set_preference(user: User, email: str, *, actor: Actor) -> None:
    """A member's own, or any member's for an admin."""
    authorize(actor, Permission.WORK_HANDOFFS if actor.user_id == user.id else Permission.MANAGE_TENANT)
    if email not in Email.values:
        raise InvalidInput(f"Email alerts are one of {', '.join(Email.values)}.")
    AlertPreference.objects.update_or_create(user=user, defaults={"email": email})
    audit.record("member.alerts_set", user, actor=actor, email=email)


def alert_of_opening(handoff: Handoff) -> None:
    if can_send_mail():
        unwilling = AlertPreference.objects.exclude(email=Email.ALL).values("user")
        _promise(handoff, staff_for(handoff.conversation.scopes).exclude(id__in=unwilling))


def alert_of_assignment(handoff: Handoff) -> None:
    if can_send_mail() and handoff.assignee and preference_of(handoff.assignee_id) != Email.NONE:
        _promise(handoff, [handoff.assignee])


def _promise(handoff: Handoff, users: Iterable[User]) -> None:
    if Alert.objects.bulk_create(Alert(user=user, handoff=handoff) for user in users):
        last = Alert.objects.aggregate(last=Max("sent_at"))["last"]
        wait = last + QUIET_TIME - timezone.now() if last else timedelta()
        SEND_ALERTS.enqueue_once(delay=max(wait, timedelta()))


def _send_alerts() -> None:
    Alert.objects.filter(sent_at__lt=timezone.now() - QUIET_TIME).delete()
    unsent: dict[User, list[Alert]] = defaultdict(list)
    for alert in Alert.objects.filter(sent_at=None).select_related("user"):
        unsent[alert.user].append(alert)
    failures = []
    for user, alerts in unsent.items():
        handled = Alert.objects.filter(id__in=[alert.id for alert in alerts])
        try:
            was_sent = _email(user, _still_for(user, [alert.handoff_id for alert in alerts]))
        except SMTPRecipientsRefused as error:  # One full mailbox must not hold up the others.
            failures.append(error)
            continue
        if was_sent:
            handled.update(sent_at=timezone.now())
        else:
            handled.delete()
    if failures:
        raise failures[0]


def _still_for(user: User, handoff_ids: list[UUID]) -> list[Handoff]:
    """Since the alert was promised, a colleague may have claimed it, or this member lost a scope."""
    actor, preference = Actor.of(user), preference_of(user.id)
    if preference == Email.NONE or not is_allowed(actor, Permission.WORK_HANDOFFS):
        return []
    theirs = Q(assignee=user) | (Q(assignee=None) if preference == Email.ALL else Q())
    waiting = visible_handoffs(actor).filter(theirs, id__in=handoff_ids, status=Handoff.Status.OPEN)
    return list(waiting.order_by("created_at"))


def _email(user: User, handoffs: list[Handoff]) -> bool:
    if not handoffs:
        return False
    tenant = Tenant.objects.get(id=current_tenant().id)
    desk = f"{settings.TENET_PUBLIC_URL}{console_url(tenant)}desk/"
    subject = ngettext(
        "%(count)d conversation needs a person", "%(count)d conversations need a person", len(handoffs)
    ) % {"count": len(handoffs)}
    parts = [_described(handoff, user, desk) for handoff in handoffs[:_LISTED]]
    parts.append(_("The desk has them all, and under Alerts you can turn these emails off:") + f"\n{desk}")
    return deliver(user.email, f"{tenant.name}: {subject}", parts)


def _described(handoff: Handoff, user: User, desk: str) -> str:
    lines = [_("Assigned to you") if handoff.assignee_id else handoff.get_reason_display()]
    if user.email_confirmed:  # Otherwise the mailbox may be a stranger's.
        lines.append("> " + Truncator(" ".join(handoff.question.split())).chars(200))
    return "\n".join([*lines, f"{desk}?handoff={handoff.id}"])


SEND_ALERTS = JobKind("desk.send_alerts", Queue.SENDS, _send_alerts)
