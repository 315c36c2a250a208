from apps.conversations.models import Conversation
from apps.outcomes.feedback import rate
from apps.outcomes.leads import add_lead_rule
from apps.tenants.access import SYSTEM
from tests.belongings import HOSTILE


def furnish(world):
    rate(Conversation.objects.filter(outcome__isnull=False).earliest("created_at"), 2, HOSTILE, actor=SYSTEM)
    return {"lead_rule_id": str(add_lead_rule(name=HOSTILE, pattern=HOSTILE, actor=SYSTEM).id)}
