"""All that is kept about one customer, as one JSON document. It names no member of staff."""

from typing import Any

from django.db.models import Prefetch
from django.utils import timezone

from apps.common.tenancy import current_tenant
from apps.conversations.models import Message
from apps.inference.archives import archives_held, list_archives
from apps.inference.models import Trace
from apps.operations.customers.clues import Clues, ids_of, names_user
from apps.operations.customers.finding import Person, WhichCustomer, find_person
from apps.operations.customers.removal import note_conversations
from apps.operations.customers.shapes import CustomerExport
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, is_allowed
from apps.tenants.models import Tenant
from apps.tools.models import Step


def export_customer(which: WhichCustomer, *, actor: Actor) -> bytes:
    person, tenant = find_person(which, actor=actor), current_tenant()
    is_admin = is_allowed(actor, Permission.MANAGE_TENANT)
    messages = Message.objects.select_related("turn", "thumb", "emailed").defer("turn__stages")
    conversations = person.conversations().select_related("outcome").order_by("created_at")
    parts = ("handoffs__drafts", "handoffs__reply_address", "notes", "tickets__surface")
    export = CustomerExport.model_validate(
        {
            "tenant": tenant.slug,
            "exported_at": timezone.now(),
            "complete": is_admin,
            "customers": person.customers,
            "conversations": conversations.prefetch_related(Prefetch("messages", messages), *parts),
            "memories": person.memories(),
            "runs": person.runs().order_by("created_at").prefetch_related("steps__approvals"),
            "approved_answers": [*person.answers(), *person.answers_to_their_gaps()],
            "test_cases": person.test_cases(),
            "model_calls": _model_calls(person) if is_admin else [],
        }
    )
    ids = [*map(str, person.customer_ids)]
    audit.record("customer.exported", Tenant(id=tenant.id), label=tenant.slug, actor=actor, customer_ids=ids)
    return f"{export.model_dump_json(indent=2)}\n".encode()


def _model_calls(person: Person) -> list[dict[str, Any]]:
    clues = Clues(
        external_id=person.external_id, traces=ids_of(Step.objects.filter(run__in=person.runs()), "trace_id")
    )
    note_conversations(person.conversations().values_list("id", flat=True), clues)
    with archives_held():
        traces = [trace for archive in list_archives() for trace in clues.linked_among(archive.rows())]
        traces += Trace.objects.filter(clues.traces_linked()).order_by("created_at").values()
    by_id = {str(trace["id"]): trace for trace in traces}  # A crash can leave one in both places.
    return [trace | {"messages": _their_messages(trace, person)} for trace in by_id.values()]


def _their_messages(trace: dict[str, Any], person: Person) -> list[dict[str, Any]]:
    """A turn's hold the tenant's prompts and documents, and otherwise only repeat the conversation."""
    if not names_user(trace["metadata"], person.external_id):
        return []
    said = (each for each in trace["messages"] if each["role"] != "system")
    return [{"role": each["role"], "content": each["content"]} for each in said]
