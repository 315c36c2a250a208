"""Finds the version of a prompt that a call uses. Nothing is cached, so every process agrees."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import F, Q

from apps.common.errors import InvalidInput, NotFound
from apps.common.tenancy import outside_tenants, tenant_or_none
from apps.prompts.content import LATEST, NAME, PUBLISHED
from apps.prompts.models import Prompt, PromptVersion
from apps.prompts.placeholders import as_texts, substitute

Origin = Literal["tenant", "platform"]


@dataclass(frozen=True)
class Rendered:
    system: str
    user: str


@dataclass(frozen=True)
class ResolvedPrompt:
    name: str
    version: int
    origin: Origin
    system: str
    template: str
    variables: tuple[str, ...]
    output_schema: dict[str, Any] | None
    tools: tuple[str, ...]

    @classmethod
    def of(cls, name: str, version: PromptVersion) -> "ResolvedPrompt":
        return cls(
            name=name,
            version=version.number,
            origin=current_origin(),
            system=version.system,
            template=version.template,
            variables=tuple(version.variables),
            output_schema=version.output_schema,
            tools=tuple(version.tools),
        )

    def render(self, variables: Mapping[str, object]) -> Rendered:
        values = as_texts(variables, self.variables)
        return Rendered(substitute(self.system, values), substitute(self.template, values))


def resolve_prompt(name: str, *, label: str | None = None, version: int | None = None) -> ResolvedPrompt:
    """The tenant's own prompt, else the platform's. With no label or number, the published version."""
    if label and version is not None:
        raise InvalidInput("Name a prompt's version by its label or by its number, not both.")
    wanted = version if version is not None else label or PUBLISHED
    found = None
    if NAME.fullmatch(name):
        found = _resolve_here(name, wanted)
        if found is None and tenant_or_none():
            with outside_tenants():
                found = _resolve_here(name, wanted, shared=True)
    if found is None:
        state = "published prompt" if wanted == PUBLISHED else "prompt"
        raise NotFound(f"There is no {state} {name[:100]!r}.")
    return found


def current_origin() -> Origin:
    return "tenant" if tenant_or_none() else "platform"


def _resolve_here(name: str, wanted: str | int, *, shared: bool = False) -> ResolvedPrompt | None:
    versions = PromptVersion.objects.filter(prompt__name=name, prompt__retired_at=None, retired_at=None)
    if wanted == PUBLISHED:
        published = versions.filter(number=F("prompt__published")).first()
        return ResolvedPrompt.of(name, published) if published else None
    prompt = Prompt.objects.filter(name=name, retired_at=None).first()
    if prompt is None or (shared and prompt.published is None):
        return None
    number = wanted if isinstance(wanted, int) else prompt.labels.get(wanted, 0)
    found = versions.filter(Q() if wanted == LATEST else Q(number=number)).first()
    if found is None:
        # The platform's version of that number or label would be a different text.
        which = f"version {wanted}" if isinstance(wanted, int) else f"version labelled {wanted[:50]!r}"
        raise NotFound(f"The prompt {name!r} has no {which}, or it is retired.")
    return ResolvedPrompt.of(name, found)
