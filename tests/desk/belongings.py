from django.utils import timezone

from apps.conversations.inbound import CustomerDetails, start_conversation
from apps.conversations.models import Conversation
from apps.desk.notes import add_note
from apps.tenants.access import SYSTEM
from tests.belongings import HOSTILE


def furnish(world):
    add_note(Conversation.objects.earliest("created_at"), HOSTILE, actor=SYSTEM)
    conversation = start_conversation("api", customer=CustomerDetails(name=HOSTILE), actor=SYSTEM)
    handoff = conversation.handoffs.create(reason="draft", question=HOSTILE, waiting_since=timezone.now())
    message = conversation.messages.create(position=1, role="user", text=HOSTILE)
    Conversation.objects.filter(id=conversation.id).update(message_count=1, subject=HOSTILE)
    turn = conversation.turns.create(
        message=message, handoff=handoff, result="held", deadline=timezone.now(), finished_at=timezone.now()
    )
    return {"draft_id": str(handoff.drafts.create(turn=turn, text=HOSTILE).id)}
