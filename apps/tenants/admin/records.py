"""What has happened in a tenant: its audit log, events and dead letters."""

from django.contrib import admin
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from apps.jobs.models import Job
from apps.tenants import audit, dead_letters, events
from apps.tenants.access import Actor, Permission
from apps.tenants.admin.shared import GROUP
from apps.tenants.console.operations import operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import tenant_site
from apps.tenants.models import AuditEvent, Event


@admin.register(AuditEvent, site=tenant_site)
class AuditPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(GROUP, 880, "history")
    empty = _("Every change to settings, knowledge and access is recorded here, with who made it.")
    list_display = ["created_at", "action", "target", "actor"]
    search_fields = ["action", "target", "actor"]
    fields = ["created_at", "action", "target", "actor", "details"]

    def rows(self, actor: Actor) -> QuerySet[AuditEvent]:
        return audit.visible_events(actor)


@admin.register(Event, site=tenant_site)
class EventPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(GROUP, 870, "notifications")
    empty = _("Handoffs, outcomes, prompt changes and budget alerts appear here. Webhooks can send them on.")
    list_display = ["created_at", "name", "summary"]
    search_fields = ["name", "summary"]
    fields = ["created_at", "name", "summary", "data"]

    def rows(self, actor: Actor) -> QuerySet[Event]:
        return events.visible_events(actor)


@admin.register(Job, site=tenant_site)
class DeadLetterPage(Page):
    permission = Permission.MANAGE_JOBS
    menu = Menu(GROUP, 890, "report")
    empty = _("That is good: no job has been given up. One that keeps failing waits here to be replayed.")
    list_display = ["kind", "error", "attempts", "dead_at"]
    fields = ["kind", "queue", "payload", "error", "attempts", "created_at", "dead_at"]

    def rows(self, actor: Actor) -> QuerySet[Job]:
        return dead_letters.visible_dead_letters(actor)

    @operation(_("Replay"), note=_("The job runs again, with a fresh set of attempts."))
    def replay(self, actor: Actor, job: Job) -> None:
        dead_letters.replay(job, actor=actor)

    @operation(_("Discard"), dangerous=True, note=_("Its work will never be done."))
    def discard(self, actor: Actor, job: Job) -> None:
        dead_letters.discard(job, actor=actor)
