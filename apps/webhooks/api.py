from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from ninja import Router, Schema, Status

from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.common.rest.shapes import Body
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires
from apps.webhooks import endpoints
from apps.webhooks.models import Delivery, Webhook

router = Router(tags=["Webhooks"])
MANAGE = Requires(Permission.MANAGE_TENANT)


class NewWebhook(Body):
    url: str
    events: list[str]
    name: str = ""


class WebhookChange(Body):
    url: str | None = None
    events: list[str] | None = None
    name: str | None = None
    enabled: bool | None = None


class WebhookOut(Schema):
    id: UUID
    name: str
    url: str
    events: list[str]
    enabled: bool
    error: str
    previous_secret_until: datetime | None
    created_at: datetime


class IssuedWebhookOut(WebhookOut):
    secret: str


class WebhookAttemptOut(Schema):
    at: datetime
    ms: int
    status: int | None
    error: str
    response: str


class WebhookDeliveryOut(Schema):
    id: UUID
    webhook_id: UUID
    event: str
    payload: dict[str, Any]
    status: Delivery.Status
    attempts: list[WebhookAttemptOut]
    next_attempt_at: datetime | None
    created_at: datetime


class ResentOut(Schema):
    count: int


def _with_secret(issued: endpoints.Issued) -> dict[str, Any]:
    return vars(issued.webhook) | {"secret": issued.secret}


@router.post("/webhooks", auth=MANAGE, response={201: IssuedWebhookOut})
def add_webhook(request: ApiRequest, body: NewWebhook) -> Status[dict[str, Any]]:
    """The signing secret is given only this once."""
    return Status(201, _with_secret(endpoints.add_webhook(**body.model_dump(), actor=request.auth)))


@router.get("/webhooks", auth=MANAGE, response=list[WebhookOut])
@paged
def list_webhooks(request: ApiRequest) -> QuerySet[Webhook]:
    return endpoints.visible_webhooks(request.auth)


@router.get("/webhooks/{webhook_id}", auth=MANAGE, response=WebhookOut)
def get_webhook(request: ApiRequest, webhook_id: str) -> Webhook:
    return find(endpoints.visible_webhooks(request.auth), webhook_id)


@router.patch("/webhooks/{webhook_id}", auth=MANAGE, response=WebhookOut)
def change_webhook(request: ApiRequest, webhook_id: str, body: WebhookChange) -> Webhook:
    return endpoints.change_webhook(get_webhook(request, webhook_id), **body.model_dump(), actor=request.auth)


@router.delete("/webhooks/{webhook_id}", auth=MANAGE, response={204: None})
def delete_webhook(request: ApiRequest, webhook_id: str) -> Status[None]:
    endpoints.delete_webhook(get_webhook(request, webhook_id), actor=request.auth)
    return Status(204, None)


@router.post("/webhooks/{webhook_id}/rotate-secret", auth=MANAGE, response=IssuedWebhookOut)
def rotate_webhook_secret(request: ApiRequest, webhook_id: str) -> dict[str, Any]:
    """For 24 hours, requests are signed with the old secret too."""
    return _with_secret(endpoints.rotate_secret(get_webhook(request, webhook_id), actor=request.auth))


@router.post("/webhooks/{webhook_id}/test", auth=MANAGE, response={202: WebhookDeliveryOut})
def send_webhook_test(request: ApiRequest, webhook_id: str) -> Status[Delivery]:
    """Sends a `webhook.test` event, once. Read the delivery for the result."""
    return Status(202, endpoints.send_test(get_webhook(request, webhook_id), actor=request.auth))


@router.post("/webhooks/{webhook_id}/resend", auth=MANAGE, response={202: ResentOut})
def resend_undelivered(request: ApiRequest, webhook_id: str) -> Status[dict[str, int]]:
    """Tries again, now, everything that failed or waits for a retry."""
    count = endpoints.resend_undelivered(get_webhook(request, webhook_id), actor=request.auth)
    return Status(202, {"count": count})


@router.get("/webhooks/{webhook_id}/deliveries", auth=MANAGE, response=list[WebhookDeliveryOut])
@paged
def list_webhook_deliveries(
    request: ApiRequest, webhook_id: str, status: Delivery.Status | None = None
) -> QuerySet[Delivery]:
    """Those of the last 30 days, newest first."""
    deliveries = get_webhook(request, webhook_id).deliveries.all()
    return deliveries.filter(status=status) if status else deliveries


@router.get("/webhooks/{webhook_id}/deliveries/{delivery_id}", auth=MANAGE, response=WebhookDeliveryOut)
def get_webhook_delivery(request: ApiRequest, webhook_id: str, delivery_id: str) -> Delivery:
    return find(get_webhook(request, webhook_id).deliveries.all(), delivery_id)


@router.post(
    "/webhooks/{webhook_id}/deliveries/{delivery_id}/resend", auth=MANAGE, response={202: WebhookDeliveryOut}
)
def resend_webhook_delivery(request: ApiRequest, webhook_id: str, delivery_id: str) -> Status[Delivery]:
    delivery = get_webhook_delivery(request, webhook_id, delivery_id)
    return Status(202, endpoints.resend(delivery, actor=request.auth))
