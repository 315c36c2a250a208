"""What a chat platform's customer has outside any conversation."""

import json
from collections.abc import Collection
from uuid import UUID

from django.db.models import Q

from apps.common.tenancy import current_tenant
from apps.common.validation import storable
from apps.jobs.models import Job
from apps.operations.customers.clues import Clues, ids_of
from apps.surfaces.bridge.chat import ChatAdapter
from apps.surfaces.bridge.receiving import RECEIVE
from apps.surfaces.bridge.registry import adapter_for
from apps.surfaces.models import ReceivedEvent, Send, Thread


def discard_unread(clues: Clues) -> int:
    """Their messages that no worker has read yet, which would otherwise start a new conversation."""
    kind, _, sender = clues.external_id.partition(":")
    unread = ReceivedEvent.objects.filter(surface__kind=kind, payload__contains=json.dumps(sender)[1:-1])
    theirs = []
    for event in unread.select_related("surface") if sender else ():
        if isinstance(adapter := adapter_for(event.surface), ChatAdapter):
            try:
                said = [each for each in adapter.parse(json.loads(event.payload)) if each.sender.id == sender]
            except Exception:  # It names them, and will never be read.
                theirs.append(event.id)
                continue
            theirs += [event.id] if said else []
            clues.unread |= {storable(each.id)[:200] for each in said}
    dead_letters = Job.objects.filter(kind=RECEIVE.name, dead_at__isnull=False, payload__event_id__in=theirs)
    dead_letters.filter(tenant=current_tenant().id).delete()
    # The row stays, so that the platform's repeat of the event is still dropped.
    return ReceivedEvent.objects.filter(id__in=theirs).update(payload="")


def remove_loose_sends(conversation_ids: Collection[UUID], clues: Clues) -> None:
    """A refusal, such as of a message that is too long, has no conversation but names their chat."""
    direct = Thread.objects.filter(conversation__in=conversation_ids, conversation__is_group=False)
    to_them = Q(pk__in=[])
    for surface_id, place in direct.values_list("surface", "place"):
        to_them |= Q(surface=surface_id, place__contains={"chat": place["chat"]})
    sends = Send.objects.filter(to_them, conversation=None)
    clues.other_ids |= ids_of(sends)
    sends.delete()
