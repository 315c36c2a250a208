from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from ninja import Field, Schema, Status

from apps.common.errors import Forbidden
from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.common.rest.shapes import Body
from apps.prompts import changes
from apps.prompts.content import NAME, Content
from apps.prompts.differences import Change, compare
from apps.prompts.models import Prompt, PromptVersion
from apps.prompts.registry import Origin, current_origin, resolve_prompt
from apps.prompts.shared import shared_prompts
from apps.tenants.api.gate import ApiRequest
from apps.tenants.api.mirrored import MirroredRoutes

route = MirroredRoutes("Prompts")
router, platform_router = route.router, route.platform_router
PROMPT = "/prompts/{prompt_name}"
VERSION = PROMPT + "/versions/{version_number}"
LABEL = PROMPT + "/labels/{prompt_label}"


class NewPromptVersion(Body):
    system: str = ""
    template: str = ""
    variables: list[str] = []
    output_schema: dict[str, Any] | None = None
    tools: list[str] = []
    note: str = ""

    def content(self) -> Content:
        return Content(self.system, self.template, self.variables, self.output_schema, self.tools)


class NewPrompt(NewPromptVersion):
    name: str
    description: str = ""


class PromptChange(Body):
    description: str | None = None


class PromptLabel(Body):
    version: int


class PromptOut(Schema):
    name: str
    description: str
    origin: Origin = Field(default_factory=current_origin)
    published: int | None
    labels: dict[str, int]
    retired_at: datetime | None
    updated_at: datetime


class PromptContentOut(Schema):
    system: str
    template: str
    variables: list[str]
    output_schema: dict[str, Any] | None
    tools: list[str]


class PromptVersionOut(PromptContentOut):
    number: int
    note: str
    author: str
    created_at: datetime
    retired_at: datetime | None


class ResolvedPromptOut(PromptContentOut):
    name: str
    version: int
    origin: Origin


class PromptLineOut(Schema):
    change: Change
    text: str


class PromptDiffOut(Schema):
    version: int
    against: int | None
    parts: dict[str, list[PromptLineOut]]


@route("POST", "/prompts", response={201: PromptOut})
def create_prompt(request: ApiRequest, body: NewPrompt) -> Status[Prompt]:
    """Its version 1 is not yet published. A tenant overrides a platform prompt by using its name."""
    prompt = changes.create_prompt(
        body.name, body.content(), description=body.description, note=body.note, actor=request.auth
    )
    return Status(201, prompt)


@route("GET", "/prompts", response=list[PromptOut])
@paged
def list_prompts(request: ApiRequest) -> list[Any]:
    """A tenant's own, then the platform's published ones."""
    return [*changes.visible_prompts(request.auth), *_shared().values()]


@route("GET", PROMPT, response=PromptOut)
def get_prompt(request: ApiRequest, prompt_name: str) -> Any:
    return _own_or_none(request, prompt_name) or _shared().get(prompt_name) or _own(request, prompt_name)


@route("PATCH", PROMPT, response=PromptOut)
def change_prompt(request: ApiRequest, prompt_name: str, body: PromptChange) -> Prompt:
    prompt = _own(request, prompt_name)
    if body.description is None:
        return prompt
    return changes.describe_prompt(prompt, body.description, actor=request.auth)


@route("GET", PROMPT + "/resolved", response=ResolvedPromptOut)
def get_resolved_prompt(
    request: ApiRequest, prompt_name: str, label: str | None = None, version: int | None = None
) -> dict[str, Any]:
    """The text that a call with this name, and this label or number, gets now."""
    return asdict(resolve_prompt(prompt_name, label=label, version=version))


@route("POST", PROMPT + "/rollback", response=PromptOut)
def roll_back_prompt(request: ApiRequest, prompt_name: str) -> Prompt:
    """Each call goes one publication further back."""
    return changes.roll_back(_own(request, prompt_name), actor=request.auth)


@route("POST", PROMPT + "/retire", response=PromptOut)
def retire_prompt(request: ApiRequest, prompt_name: str) -> Prompt:
    """Publishing a version brings it back."""
    return changes.retire_prompt(_own(request, prompt_name), actor=request.auth)


@route("POST", PROMPT + "/versions", response={201: PromptVersionOut})
def add_prompt_version(
    request: ApiRequest, prompt_name: str, body: NewPromptVersion
) -> Status[PromptVersion]:
    """It is complete in itself, taking nothing from earlier versions, and is not yet published."""
    prompt = _own(request, prompt_name)
    return Status(201, changes.add_version(prompt, body.content(), note=body.note, actor=request.auth))


@route("GET", PROMPT + "/versions", response=list[PromptVersionOut])
@paged
def list_prompt_versions(request: ApiRequest, prompt_name: str) -> QuerySet[PromptVersion]:
    return _own(request, prompt_name).versions.all()


@route("GET", VERSION, response=PromptVersionOut)
def get_prompt_version(request: ApiRequest, prompt_name: str, version_number: int) -> PromptVersion:
    return changes.find_version(_own(request, prompt_name), version_number)


@route("GET", VERSION + "/diff", response=PromptDiffOut)
def diff_prompt_version(
    request: ApiRequest, prompt_name: str, version_number: int, against: int | None = None
) -> dict[str, Any]:
    """The parts that differ from version `against`, which by default is the one before."""
    prompt = _own(request, prompt_name)
    new = changes.find_version(prompt, version_number)
    against = (new.number - 1 or None) if against is None else against
    old = {} if against is None else changes.find_version(prompt, against).parts
    return {"version": new.number, "against": against, "parts": compare(old, new.parts)}


@route("POST", VERSION + "/publish", response=PromptOut)
def publish_prompt_version(request: ApiRequest, prompt_name: str, version_number: int) -> Prompt:
    return changes.publish(_own(request, prompt_name), version_number, actor=request.auth)


@route("POST", VERSION + "/retire", response=PromptOut)
def retire_prompt_version(request: ApiRequest, prompt_name: str, version_number: int) -> Prompt:
    return changes.retire_version(_own(request, prompt_name), version_number, actor=request.auth)


@route("PUT", LABEL, response=PromptOut)
def set_prompt_label(request: ApiRequest, prompt_name: str, prompt_label: str, body: PromptLabel) -> Prompt:
    return changes.set_label(_own(request, prompt_name), prompt_label, body.version, actor=request.auth)


@route("DELETE", LABEL, response={204: None})
def remove_prompt_label(request: ApiRequest, prompt_name: str, prompt_label: str) -> Status[None]:
    changes.remove_label(_own(request, prompt_name), prompt_label, actor=request.auth)
    return Status(204, None)


def _own(request: ApiRequest, name: str) -> Prompt:
    prompt = _own_or_none(request, name)
    if prompt is None and name in shared_prompts():
        raise Forbidden(
            f"The prompt {name!r} is the platform's. Read it at /prompts/{name}/resolved, "
            "or override it by creating a prompt with the same name."
        )
    return prompt or find(Prompt.objects.none(), name, field="name")


def _own_or_none(request: ApiRequest, name: str) -> Prompt | None:
    return changes.visible_prompts(request.auth).filter(name=name).first() if NAME.fullmatch(name) else None


def _shared() -> dict[str, dict[str, Any]]:
    return {name: vars(shared.prompt) | {"origin": "platform"} for name, shared in shared_prompts().items()}
