"""The desk's screen, and the parts of it that its script fetches again."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from apps.common.errors import TenetError
from apps.common.lookup import find
from apps.common.mail import can_send_mail
from apps.conversations.handoffs import unclaimed, visible_handoffs
from apps.conversations.inbound import visible_conversations
from apps.conversations.listeners import HandoffChange
from apps.conversations.models import Handoff
from apps.conversations.search import MAX_SEARCH_CHARACTERS
from apps.desk import alerts, queue
from apps.desk.console.actions import act
from apps.desk.console.pane import pane_of
from apps.desk.hours import availability
from apps.desk.models import Activity
from apps.tenants.access import Permission
from apps.tenants.console.pages import Menu
from apps.tenants.console.screens import screen
from apps.tenants.console.sites import actor_of, may, tenant_site
from apps.tenants.models import User

READ, WORK = Permission.READ_CONVERSATIONS, Permission.WORK_HANDOFFS
_ALERTS_AT_ONCE = 5


@screen(tenant_site, "desk/", READ, Menu(_("Support"), 100, "support_agent", _("Desk")))
def desk(request: HttpRequest) -> HttpResponse:
    actor, view = actor_of(request), queue.View.UNASSIGNED
    context = {
        "can_work": may(request, WORK),
        "email_choices": alerts.Email.choices,
        "email_preference": alerts.preference_of(actor.user_id),
        "can_send_mail": can_send_mail(),
    }
    if wanted := request.GET.get("handoff"):
        chosen = find(visible_handoffs(actor).select_related("conversation__customer"), wanted)
        context |= pane_of(request, chosen.conversation)
        view = queue.view_with(chosen, actor)
    return TemplateResponse(request, "desk/desk.html", context | _queue_of(request, view))


@screen(tenant_site, "desk/queue/", READ)
def desk_queue(request: HttpRequest) -> HttpResponse:
    return render(request, "desk/queue.html", _queue_of(request, queue.View.UNASSIGNED))


@screen(tenant_site, "desk/conversations/<str:conversation_id>/", READ)
def desk_conversation(request: HttpRequest, conversation_id: str) -> HttpResponse:
    actor = actor_of(request)
    conversation = find(visible_conversations(actor).select_related("customer"), conversation_id)
    if request.method != "POST":
        return render(request, "desk/pane.html", pane_of(request, conversation, whole="whole" in request.GET))
    try:
        return JsonResponse(asdict(act(conversation, request.POST, actor)))
    except TenetError as error:
        return JsonResponse({"error": str(error)}, status=error.status)


@screen(tenant_site, "desk/alerts/", READ)
def desk_alerts(request: HttpRequest) -> HttpResponse:
    """What waits for this member, for the title and notifications of any console page."""
    if not may(request, WORK):
        return JsonResponse({"count": "0", "alerts": []})
    actor = actor_of(request)
    theirs = visible_handoffs(actor).filter(unclaimed() | Q(assignee=actor.id), status=Handoff.Status.OPEN)
    waiting = theirs.filter(waiting_since__isnull=False)
    latest = waiting.select_related("conversation__customer").order_by("-waiting_since")[:_ALERTS_AT_ONCE]
    given = Activity.objects.filter(handoff__in=theirs.filter(assignee=actor.id), assignee=actor.id)
    given = given.filter(change=HandoffChange.ASSIGNED).exclude(user=actor.id)
    assigned = given.select_related("handoff__conversation__customer").order_by("-id")[:_ALERTS_AT_ONCE]
    found = [_alert(each, each.waiting_since, _("%(customer)s is waiting")) for each in latest]
    found += [
        _alert(each.handoff, each.created_at, _("%(customer)s was assigned to you")) for each in assigned
    ]
    return JsonResponse({"count": queue.bounded_count(waiting), "alerts": found})


@screen(tenant_site, "desk/preferences/", WORK)
@require_POST
def desk_preferences(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    try:
        alerts.set_preference(find(User.objects.all(), actor.id), request.POST.get("email", ""), actor=actor)
    except TenetError as error:
        return JsonResponse({"error": str(error)}, status=error.status)
    return JsonResponse({})


def _alert(handoff: Handoff, at: datetime | None, title: object) -> dict[str, Any]:
    return {
        "at": at,
        "title": str(title) % {"customer": handoff.conversation.customer},
        "body": Truncator(handoff.question).chars(140),
        "url": f"{reverse('admin:desk')}?handoff={handoff.id}",
    }


def _queue_of(request: HttpRequest, default: queue.View) -> dict[str, Any]:
    asked, limit = request.GET.get("view"), request.GET.get("limit", "")[:4]
    view = queue.View(asked) if asked in queue.View.values else default
    search = request.GET.get("q", "").replace("\x00", "")[:MAX_SEARCH_CHARACTERS]
    shown = min(int(limit), queue.MAX_SHOWN) if limit.isdecimal() else queue.PAGE
    found = queue.read_queue(view, search=search, limit=shown, actor=actor_of(request))
    return {
        "view": view,
        "search": search,
        "queue": found,
        "next_limit": shown + queue.PAGE if shown < queue.MAX_SHOWN else None,
        "availability": availability(),
    }
