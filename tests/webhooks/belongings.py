from apps.tenants.access import SYSTEM
from apps.webhooks.endpoints import add_webhook
from apps.webhooks.models import Webhook
from tests.belongings import HOSTILE


def furnish(world):
    """The webhook is disabled, so nothing is ever sent to its address."""
    webhook = add_webhook("https://receiver.invalid/", ["budget.*"], name=HOSTILE, actor=SYSTEM).webhook
    Webhook.objects.update(enabled=False, error=HOSTILE)
    attempt = {
        "at": "2026-01-01T00:00:00+00:00",
        "ms": 1,
        "status": 500,
        "error": HOSTILE,
        "response": HOSTILE,
    }
    delivery = webhook.deliveries.create(
        event="budget.warning",
        payload={"summary": HOSTILE},
        status="failed",
        attempts=[attempt],
        retries_left=0,
    )
    return {"webhook_id": str(webhook.id), "delivery_id": str(delivery.id)}
