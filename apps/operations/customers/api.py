"""A customer is named in the body, since an address or an id in a URL ends up in proxies' logs."""

from django.db.models import QuerySet
from django.http import HttpResponse
from ninja import Router, Status

from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.operations.customers import erasing, exporting
from apps.operations.customers.finding import WhichCustomer
from apps.operations.customers.shapes import CustomerExport, ErasureOut
from apps.operations.models import Erasure
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires

router = Router(tags=["Customer data"])
MANAGE = Requires(Permission.MANAGE_TENANT)


@router.post("/customers/export", auth=Requires(Permission.READ_CONVERSATIONS), response=CustomerExport)
def export_customer(request: ApiRequest, body: WhichCustomer) -> HttpResponse:
    """All that is kept about one customer, within the key's scopes."""
    return HttpResponse(exporting.export_customer(body, actor=request.auth), content_type="application/json")


@router.post("/erasures", auth=MANAGE, response={202: ErasureOut})
def erase_customer(request: ApiRequest, body: WhichCustomer) -> Status[Erasure]:
    """Their conversations are gone when this returns, and the rest once `status` is `finished`."""
    return Status(202, erasing.erase_customer(body, actor=request.auth))


@router.get("/erasures", auth=MANAGE, response=list[ErasureOut])
@paged
def list_erasures(request: ApiRequest) -> QuerySet[Erasure]:
    """Newest first."""
    return erasing.visible_erasures(request.auth)


@router.get("/erasures/{erasure_id}", auth=MANAGE, response=ErasureOut)
def get_erasure(request: ApiRequest, erasure_id: str) -> Erasure:
    return find(erasing.visible_erasures(request.auth), erasure_id)
