from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet

from apps.common.errors import TenetError
from apps.common.json_input import parse_json
from apps.operations.one_file.faults import Fault, Refused
from apps.operations.one_file.sections.base import Entry, Section, Values, attributes_of
from apps.prompts import changes as prompts
from apps.prompts.content import Content
from apps.prompts.models import Prompt, PromptVersion
from apps.prompts.placeholders import variables_in
from apps.prompts.schemas import MAX_SCHEMA_DEPTH
from apps.tenants.access import Actor

_NOTE = "From a configuration file."


class PromptEntry(Entry):
    name: str
    description: str = ""
    published: bool = True
    tools: list[str] = []
    system: str = ""
    template: str = ""
    output_schema: str = ""
    """JSON, since TOML has no null and may reorder a table's keys."""


class Prompts(Section[Prompt]):
    """The file holds the wording in use: the published version, or else the newest draft."""

    key = "prompts"
    shape = PromptEntry
    mentions = {
        "output_schema": "^(The|With its references written out, the) output schema",
        "system": "The system text|Tenet gives the prompt|needs system text",
        "template": "The template",
        "tools": "The tool|tools;",
        "description": "The description",
        "name": "The name",
    }

    def read(self, table: Mapping[str, Any]) -> Values:
        values = super().read(table)
        try:
            _schema_in(values.get("output_schema", ""))
        except TenetError as error:
            raise Refused(Fault(("output_schema",), str(error))) from None
        return values

    def rows(self, actor: Actor) -> QuerySet[Prompt]:
        usable = PromptVersion.objects.filter(retired_at=None).values("prompt")
        return prompts.visible_prompts(actor).filter(retired_at=None, id__in=usable)

    def describe(self, row: Prompt) -> Values:
        live = row.versions.filter(retired_at=None)
        version = live.get(number=row.published) if row.published else live[0]
        return {
            **attributes_of(row, "name", "description"),
            "published": row.published is not None,
            **attributes_of(version, "tools", "system", "template"),
            "output_schema": version.schema_text,
        }

    def find(self, values: Values, actor: Actor) -> list[Prompt]:
        return list(self.rows(actor).filter(name=values["name"]))

    def add(self, values: Values, actor: Actor) -> Prompt:
        values = self.defaults(values) | values
        # A retired prompt keeps its name and its history.
        prompt = prompts.visible_prompts(actor).filter(name=values["name"]).first() or prompts.create_prompt(
            values["name"], _content(values), description=values["description"], note=_NOTE, actor=actor
        )
        return _bring_to(prompt, values, actor)

    def change(self, row: Prompt, changes: Values, actor: Actor) -> Prompt:
        return _bring_to(row, self.describe(row) | changes, actor)

    def remove(self, row: Prompt, actor: Actor) -> None:
        prompts.retire_prompt(row, actor=actor)


def _bring_to(prompt: Prompt, values: Values, actor: Actor) -> Prompt:
    if not values["published"] and (prompt.published or prompt.retired_at):
        state = "published" if prompt.published else "retired"
        raise Refused(Fault(("published",), f"The prompt is {state}, and cannot go back to being a draft."))
    if values["description"].strip() != prompt.description:
        prompt = prompts.describe_prompt(prompt, values["description"], actor=actor)
    content = _content(values)
    version = _version_saying(content, prompt) or prompts.add_version(
        prompt, content, note=_NOTE, actor=actor
    )
    return prompts.publish(prompt, version.number, actor=actor) if values["published"] else prompt


def _version_saying(content: Content, prompt: Prompt) -> PromptVersion | None:
    """The published version or the newest, if it has this wording already."""
    wording = {column: value for column, value in content.columns().items() if column != "variables"}
    live = prompt.versions.filter(retired_at=None)
    for version in [*live.filter(number=prompt.published or 0), *live[:1]]:
        if attributes_of(version, *wording) == wording:
            return version
    return None


def _content(values: Values) -> Content:
    system, template = values["system"], values["template"]
    schema = _schema_in(values["output_schema"])
    return Content(system, template, variables_in(system, template), schema, values["tools"])


def _schema_in(text: str) -> Any:
    return parse_json(text, max_depth=MAX_SCHEMA_DEPTH, what="This") if text.strip() else None
