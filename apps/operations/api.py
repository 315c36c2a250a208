from django.http import HttpResponse
from ninja import Router

from apps.common.rest.problems import problem
from apps.operations.customers import api as customers
from apps.operations.one_file.applying import apply_file
from apps.operations.one_file.exporting import CONTENT_TYPE, export_file
from apps.operations.one_file.faults import Refused
from apps.operations.one_file.report import Report
from apps.operations.retention import api as retention
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires

router = Router()
router.add_router("", customers.router)
router.add_router("", retention.router)
MANAGE = Requires(Permission.MANAGE_TENANT)

_TAGS = ["Configuration"]
_TOML = {"content": {CONTENT_TYPE: {"schema": {"type": "string"}}}}


@router.get(
    "/configuration",
    auth=MANAGE,
    tags=_TAGS,
    openapi_extra={"responses": {200: {"description": "OK", **_TOML}}},
)
def export_configuration(request: ApiRequest) -> HttpResponse:
    """Surfaces, sources, providers, routes, prompts, policies, budgets and retention, as one TOML file."""
    return HttpResponse(export_file(actor=request.auth), content_type=f"{CONTENT_TYPE}; charset=utf-8")


@router.put("/configuration", auth=MANAGE, tags=_TAGS, response=Report, openapi_extra={"requestBody": _TOML})
def apply_configuration(
    request: ApiRequest, dry_run: bool = False, prune: bool = False
) -> Report | HttpResponse:
    """All or nothing. What the file leaves out is kept, or with `prune` removed from its sections."""
    try:
        return apply_file(request.body, dry_run=dry_run, prune=prune, actor=request.auth)
    except Refused as error:
        faults = [{"field": fault.key, "message": fault.message} for fault in error.faults]
        return problem(error.status, str(error), code=error.code, errors=faults)
