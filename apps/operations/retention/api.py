from ninja import Router

from apps.common.rest.shapes import Body
from apps.operations.retention import setting
from apps.operations.retention.shapes import Periods, RetentionOut
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires

router = Router(tags=["Customer data"], auth=Requires(Permission.MANAGE_TENANT))


class RetentionIn(Periods, Body):
    """Each is a number of days, or `default` for the installation's. One that is left out stays as it is."""


@router.get("/retention", response=RetentionOut)
def get_retention(request: ApiRequest) -> RetentionOut:
    return RetentionOut.of(setting.visible_retention(request.auth))


@router.patch("/retention", response=RetentionOut)
def change_retention(request: ApiRequest, body: RetentionIn) -> RetentionOut:
    """The next daily jobs apply it, to what is already stored too."""
    return RetentionOut.of(setting.set_retention(body.model_dump(exclude_unset=True), actor=request.auth))
