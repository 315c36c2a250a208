"""The first page of each console."""

from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.budgets.alerts import budgets_needing_attention
from apps.common.tenancy import tenant_or_none
from apps.conversations.handoffs import visible_handoffs
from apps.conversations.inbound import visible_conversations
from apps.jobs.models import Queue
from apps.jobs.presence import has_worker
from apps.sources.approved import visible_answers
from apps.sources.documents import count_by_status, listed_documents
from apps.sources.sync.sources import failing_sources
from apps.surfaces.widget.embedding import address_of, default_widget, script_tag
from apps.tenants.access import Permission
from apps.tenants.console.sites import actor_of, console_url, may, tenants_of
from apps.tenants.dead_letters import visible_dead_letters

_SHOWN_HANDOFFS = 8


def fill_overview(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    context.update(
        title=_("Overview"), idle_queues=[queue for queue in Queue.values if not has_worker(queue)]
    )
    if tenant_or_none():
        return context | _of_tenant(request)
    return context | {"own_tenants": [(tenant, console_url(tenant)) for tenant in tenants_of(request)]}


def _of_tenant(request: HttpRequest) -> dict[str, Any]:
    actor = actor_of(request)
    waiting = visible_handoffs(actor).filter(status="open")
    documents = count_by_status(listed_documents(actor))
    figures = [
        (_("Open handoffs"), waiting.count(), _list("conversations_handoff", "open")),
        (_("Conversations"), visible_conversations(actor).count(), _list("conversations_conversation")),
        (_("Documents ready"), documents["ready"], _list("sources_document")),
    ]
    troubles = [
        (_("Documents being indexed"), documents["pending"], _list("sources_document", "pending")),
        (_("Documents failed"), documents["failed"], _list("sources_document", "failed")),
    ]
    drafts = visible_answers(actor).filter(status="draft").count()
    troubles.append((_("Sources not in sync"), failing_sources(actor).count(), _list("sources_source")))
    troubles.append((_("Answers to review"), drafts, _list("sources_approvedanswer", "draft")))
    if may(request, Permission.MANAGE_JOBS):
        troubles.append((_("Dead letters"), visible_dead_letters(actor).count(), _list("jobs_job")))
    manages = may(request, Permission.MANAGE_TENANT)
    widget = default_widget() if manages else None
    return {
        "in_tenant": True,
        "figures": figures + [figure for figure in troubles if figure[1]],
        "budgets": budgets_needing_attention() if manages else [],
        "waiting": waiting.order_by("created_at")[:_SHOWN_HANDOFFS],
        "widget": widget and widget.enabled and {"tag": script_tag(widget), "address": address_of(widget)},
    }


def _list(model: str, status: str = "") -> str:
    return reverse(f"admin:{model}_changelist") + (f"?status__exact={status}" if status else "")
