"""The console's pages for finding a customer, and exporting or erasing them."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, Max, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _

from apps.common.errors import Conflict, InvalidInput, TooLarge, Unavailable
from apps.common.validation import storable
from apps.conversations.inbound import visible_conversations
from apps.conversations.models import Customer, Handoff
from apps.conversations.search import MAX_SEARCH_CHARACTERS, matching
from apps.desk.models import ReplyAddress
from apps.operations.customers.erasing import erase_customer, visible_erasures
from apps.operations.customers.exporting import export_customer
from apps.operations.customers.finding import Person, WhichCustomer, find_person
from apps.tenants.access import Actor, Permission
from apps.tenants.console.pages import Menu
from apps.tenants.console.screens import screen
from apps.tenants.console.sites import actor_of, may, tenant_site

READ, MANAGE = Permission.READ_CONVERSATIONS, Permission.MANAGE_TENANT
_SHOWN = 20
_SEARCHED = 200


@screen(tenant_site, "customers/", READ, Menu(_("Support"), 122, "person_search", _("Customer data")))
def customer_data(request: HttpRequest) -> HttpResponse:
    if named := {key: value for key in ("email", "external_id") if (value := request.GET.get(key))}:
        return _one(request, WhichCustomer(**named))
    actor, search = actor_of(request), storable(request.GET.get("q", "")).strip()[:MAX_SEARCH_CHARACTERS]
    erasures = list(visible_erasures(actor)[:_SHOWN]) if may(request, MANAGE) else []
    context = {
        "search": search,
        "found": _matching(search, actor) if search else [],
        "erasures": erasures,
        "is_erasing": any(erasure.finished_at is None for erasure in erasures),
    }
    return TemplateResponse(request, "operations/customers.html", context)


@screen(tenant_site, "customers/<str:customer_id>/", READ)
def one_customer(request: HttpRequest, customer_id: str) -> HttpResponse:
    return _one(request, WhichCustomer(customer_id=customer_id))


def _one(request: HttpRequest, which: WhichCustomer) -> HttpResponse:
    actor = actor_of(request)
    try:
        if "export" in request.POST:
            return _as_file(export_customer(which, actor=actor))
        if "erase" in request.POST and "sure" in request.POST:
            erase_customer(which, actor=actor)
            messages.success(request, _("The customer is being erased."))
            return redirect("admin:customer_data")
        context = _held_of(find_person(which, actor=actor))
    except (Conflict, InvalidInput, TooLarge, Unavailable) as error:
        messages.error(request, str(error))
        return redirect("admin:customer_data")
    context |= {"title": _("Customer data"), "may_erase": may(request, MANAGE)}
    return TemplateResponse(request, "operations/customer.html", context)


def _matching(search: str, actor: Actor) -> list[Customer]:
    visible = visible_conversations(actor)
    left = ReplyAddress.objects.filter(address=search.lower()).values_list("handoff__conversation", flat=True)
    latest = visible.filter(matching(search) | Q(id__in=list(left))).values_list("customer", flat=True)
    found = Customer.objects.filter(id__in=list(latest[:_SEARCHED]), conversations__in=visible)
    counted = found.annotate(count=Count("conversations"), last=Max("conversations__updated_at"))
    return list(counted.order_by("-last")[:_SHOWN])


def _held_of(person: Person) -> dict[str, Any]:
    conversations = person.conversations()
    return {
        "person": person,
        "conversations": conversations[:_SHOWN],
        "counts": {
            _("Conversations"): conversations.count(),
            _("Messages"): conversations.aggregate(count=Count("messages"))["count"],
            _("Memories"): person.memories().count(),
            _("Runs"): person.runs().count(),
        },
        "is_waiting": conversations.filter(handoffs__status=Handoff.Status.OPEN).exists(),
        "answers": person.answers(),
        "answers_to_gaps": person.answers_to_their_gaps(),
        "cases": person.test_cases(),
    }


def _as_file(content: bytes) -> HttpResponse:
    name = f"customer-{timezone.localtime():%Y-%m-%d-%H%M%S}.json"
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return HttpResponse(content, content_type="application/json", headers=headers)
