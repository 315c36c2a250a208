"""Routes for what both a tenant and the platform have. The key decides whose rows a view sees."""

from collections.abc import Callable
from typing import Any

from ninja import Router

from apps.common.rest.pages import View
from apps.tenants.access import Permission
from apps.tenants.api.gate import Requires


class MirroredRoutes:
    def __init__(self, tag: str) -> None:
        self.router = Router(tags=[tag])
        self.platform_router = Router(tags=["Platform"])

    def __call__(self, method: str, path: str, *, response: Any) -> Callable[[View], View]:
        def register(view: View) -> View:
            for router, permission, name in (
                (self.router, Permission.MANAGE_TENANT, view.__name__),
                (self.platform_router, Permission.MANAGE_PLATFORM, f"platform_{view.__name__}"),
            ):
                router.add_api_operation(
                    path, [method], view, auth=Requires(permission), response=response, operation_id=name
                )
            return view

        return register
