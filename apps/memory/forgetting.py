"""What staff can see of memory, and the ways in which it goes."""

from collections.abc import Mapping

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from apps.common.lookup import find
from apps.conversations.inbound import visible_conversations
from apps.conversations.models import Conversation, Customer
from apps.jobs.outbox import JobKind, Queue
from apps.memory.models import Bookmark, Memory, lock_memory_of, unexpired
from apps.policies.periods import Kept, delete_expired, period_in_sql
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize


def visible_memories(actor: Actor) -> QuerySet[Memory]:
    """As for the conversation that it came from, reading one takes every scope that it has."""
    visible = unexpired().filter(authorize(actor, Permission.READ_CONVERSATIONS).covering())
    return visible.defer("vector").annotate(expires_at=F("learnt_at") + period_in_sql(Kept.MEMORY))


def visible_customers(actor: Actor) -> QuerySet[Customer]:
    return Customer.objects.filter(id__in=visible_conversations(actor).values("customer"))


@transaction.atomic
def forget(memory: Memory, *, actor: Actor) -> None:
    authorize(actor, Permission.WORK_HANDOFFS).narrow_to(memory.scopes)
    lock_memory_of(memory.customer_id)
    if Memory.objects.filter(id=memory.id).delete()[0]:
        audit.record(
            "memory.deleted", memory, actor=actor, kind=memory.kind, customer=str(memory.customer_id)
        )


@transaction.atomic
def forget_customer(customer: Customer, *, actor: Actor) -> None:
    """All that is within the actor's scopes, and what has been said there but not learnt yet."""
    held = authorize(actor, Permission.WORK_HANDOFFS).covering()
    lock_memory_of(customer.id)
    ends = customer.conversations.filter(held).values_list("id", "message_count")
    Bookmark.objects.bulk_create(
        [Bookmark(conversation_id=conversation, position=end) for conversation, end in ends],
        update_conflicts=True,
        update_fields=["position"],
        unique_fields=["conversation"],
    )
    count = Memory.objects.filter(held, customer=customer).delete()[0]
    audit.record("memory.cleared", customer, label=str(customer.id), actor=actor, count=count)


def forget_pressed(conversation: Conversation, form: Mapping[str, object], actor: Actor) -> str:
    theirs = visible_memories(actor).filter(customer=conversation.customer_id)
    forget(find(theirs, form.get("memory")), actor=actor)
    return _("Forgotten.")


def forget_all_pressed(conversation: Conversation, form: Mapping[str, object], actor: Actor) -> str:
    forget_customer(conversation.customer, actor=actor)
    return _("Forgotten.")


def _expire() -> None:
    delete_expired(Memory.objects.all(), Kept.MEMORY, by="learnt_at", again=EXPIRE)


EXPIRE = JobKind("memory.expire", Queue.INDEXING, _expire)
