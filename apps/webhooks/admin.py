import json
from datetime import datetime
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from apps.tenants.access import Actor, Permission
from apps.tenants.console.badges import badge
from apps.tenants.console.forms import ConsoleForm
from apps.tenants.console.operations import Shown, operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import tenant_site
from apps.webhooks import endpoints
from apps.webhooks.catalogue import EVENTS
from apps.webhooks.models import Delivery, Webhook

_RECENT = 10


class NewWebhookForm(ConsoleForm):
    url = forms.CharField(label=_("Address"), help_text=_("Such as https://example.com/hooks/tenet."))
    name = forms.CharField(label=_("Name"), required=False)
    events = forms.MultipleChoiceField(
        label=_("Events"),
        choices=[(name, format_lazy("{} ({})", meaning, name)) for name, meaning in EVENTS.items()],
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
    )


class WebhookForm(NewWebhookForm):
    enabled = forms.BooleanField(label=_("Enabled"), required=False)
    field_order = ["url", "name", "enabled"]


def _shown(issued: endpoints.Issued) -> Shown:
    note = _(
        "Copy the secret now. It is not shown again. Any Standard Webhooks library checks requests with it."
    )
    return Shown(note, {_("Signing secret"): issued.secret})


def _is_enabled(webhook: Webhook) -> bool:
    return webhook.enabled


@admin.register(Webhook, site=tenant_site)
class WebhookPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(_("Settings"), 860, "webhook")
    empty = _("A webhook tells your other software of outcomes, handoffs, prompt changes and budget alerts.")
    list_display = ["name", "state", "chosen_events", "error"]
    fields = ["url", "state", "chosen_events", "error", "previous_secret_until", "created_at"]
    change_form_outer_after_template = "webhooks/recent.html"

    def rows(self, actor: Actor) -> QuerySet[Webhook]:
        return endpoints.visible_webhooks(actor)

    def details(self, request: HttpRequest, row: Webhook) -> dict[str, Any]:
        return {"recent": row.deliveries.all()[:_RECENT]}

    @badge(_("status"), {"on": "success", "failing": "danger", "off": "warning"})
    def state(self, webhook: Webhook) -> tuple[str, object]:
        if not webhook.enabled:
            return "off", _("Disabled")
        return ("failing", _("Failing")) if webhook.error else ("on", _("Enabled"))

    @admin.display(description=_("events"))
    def chosen_events(self, webhook: Webhook) -> str:
        return ", ".join(webhook.events)

    @operation(_("Add webhook"), NewWebhookForm, on_row=False)
    def create(self, actor: Actor, **fields: Any) -> Shown:
        return _shown(endpoints.add_webhook(**fields, actor=actor))

    @operation(_("Edit"), WebhookForm)
    def edit(self, actor: Actor, webhook: Webhook, **fields: Any) -> Webhook:
        return endpoints.change_webhook(webhook, **fields, actor=actor)

    @operation(_("Queue a test"), at_once=True, offered=_is_enabled)
    def test(self, actor: Actor, webhook: Webhook) -> Delivery:
        return endpoints.send_test(webhook, actor=actor)

    @operation(
        _("Resend undelivered"),
        offered=_is_enabled,
        note=_("Everything that failed, or waits for a retry, is tried again now."),
    )
    def resend(self, actor: Actor, webhook: Webhook) -> Webhook:
        endpoints.resend_undelivered(webhook, actor=actor)
        return webhook

    @operation(_("Rotate secret"), note=_("For 24 hours, requests are signed with the old secret too."))
    def rotate(self, actor: Actor, webhook: Webhook) -> Shown:
        return _shown(endpoints.rotate_secret(webhook, actor=actor))

    @operation(_("Delete"), dangerous=True, note=_("Its deliveries go too, sent or not."))
    def delete(self, actor: Actor, webhook: Webhook) -> None:
        endpoints.delete_webhook(webhook, actor=actor)


@admin.register(Delivery, site=tenant_site)
class DeliveryPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(_("Settings"), 865, "outbox")
    empty = _("What was sent to your webhooks lately, and what they answered.")
    list_display = ["event", "webhook", "state", "last_answer", "created_at"]
    list_filter = ["status", "webhook"]
    list_select_related = ["webhook"]
    sortable_by = ["created_at"]
    fields = ["webhook", "created_at"]
    change_form_outer_after_template = "webhooks/delivery.html"

    def rows(self, actor: Actor) -> QuerySet[Delivery]:
        return endpoints.visible_deliveries(actor)

    def details(self, request: HttpRequest, row: Delivery) -> dict[str, Any]:
        attempts = [each | {"at": datetime.fromisoformat(each["at"])} for each in reversed(row.attempts)]
        body = json.dumps(row.payload, indent=2, ensure_ascii=False)
        return {"attempts": attempts, "body": body, "now": timezone.now()}

    @badge(_("status"), {"delivered": "success", "failed": "danger", "pending": "warning"})
    def state(self, delivery: Delivery) -> tuple[str, str]:
        return delivery.status, delivery.get_status_display()

    @admin.display(description=_("last answer"))
    def last_answer(self, delivery: Delivery) -> object:
        return (
            delivery.attempts[-1]["error"] or delivery.attempts[-1]["status"] if delivery.attempts else None
        )

    @operation(_("Resend"), at_once=True)
    def resend(self, actor: Actor, delivery: Delivery) -> Delivery:
        return endpoints.resend(delivery, actor=actor)
