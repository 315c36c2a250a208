"""Steps shared by people's changes and Tenet's own. They need a transaction, with the prompt locked."""

from django.db.models import Max

from apps.common.database.connections import lock_until_commit
from apps.common.tenancy import tenant_id_or_none
from apps.prompts.content import Content
from apps.prompts.models import Prompt, PromptVersion
from apps.tenants import audit
from apps.tenants.access import Actor
from apps.tenants.events import raise_event


def lock_prompt(name: str) -> None:
    """By name, so that it also covers a prompt that does not exist yet."""
    lock_until_commit(f"prompt.{tenant_id_or_none()}.{name}")


def append_version(
    prompt: Prompt, content: Content, *, note: str = "", shipped: bool = False, actor: Actor
) -> PromptVersion:
    number = (prompt.versions.aggregate(last=Max("number"))["last"] or 0) + 1
    version = prompt.versions.create(
        number=number, **content.columns(), note=note, shipped=shipped, author=actor.label
    )
    save_change(prompt, "version_added", f"version {number} was added", version=number, actor=actor)
    return version


def mark_published(prompt: Prompt, number: int, *, actor: Actor) -> None:
    previous = prompt.published
    if previous == number:
        return
    if previous is not None:
        prompt.published_before.append(previous)
    prompt.published, prompt.retired_at = number, None
    summary = f"version {number} was published"
    save_change(prompt, "published", summary, version=number, previous=previous, actor=actor)


def save_change(prompt: Prompt, change: str, summary: str, *, actor: Actor, **details: object) -> None:
    prompt.save()
    audit.record(f"prompt.{change}", prompt, actor=actor, label=prompt.name, **details)
    raise_event(f"prompt.{change}", f"Prompt {prompt.name}: {summary}.", prompt=prompt.name, **details)
