import json
from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from pydantic import Field

from apps.common.errors import TenetError
from apps.common.json_input import parse_json
from apps.common.lookup import find
from apps.operations.one_file.faults import Fault, Refused
from apps.operations.one_file.sections.base import Entry, Section, Values, attributes_of
from apps.prompts.schemas import MAX_SCHEMA_DEPTH
from apps.tenants.access import Actor
from apps.tools import decisions, servers, workflows
from apps.tools.models import Server, Tool, Workflow

_DECIDED = ("access", "effect", "bindings", "scopes", "examples")


class ServerEntry(Entry):
    name: str
    url: str
    auth: str | None = None
    credential: str | None = None
    client_id: str | None = None
    issuer: str | None = None
    oauth_scopes: list[str] | None = None
    enabled: bool = True


class ToolEntry(Entry):
    name: str = Field(pattern="/")
    digest: str = Field(pattern=r"^[0-9a-f]{64}$")
    access: str
    effect: str = Tool.Effect.ONCE.value
    bindings: dict[str, str] = {}
    scopes: list[str] = []
    examples: list[str] = []
    parameters: str | None = None
    """Its schema, as JSON. It stands in until the server has been asked, which applying a file never does."""


class WorkflowEntry(Entry):
    name: str
    title: str = ""
    description: str = ""
    input_schema: str | None = None
    steps: str
    """JSON, as is the schema, since TOML has no null."""


class ToolServers(Section[Server]):
    """Stdio servers are the operator's, and no file can add or change one."""

    key = "tool_servers"
    shape = ServerEntry
    mentions = {
        "credential": "credential",
        "url": "The address|operator",
        "issuer": "The authorization server",
        "client_id": "client id",
        "oauth_scopes": "OAuth scopes",
        "auth": "The auth",
        "name": "name",
    }

    def rows(self, actor: Actor) -> QuerySet[Server]:
        return servers.visible_servers(actor).filter(command=[])

    def describe(self, row: Server) -> Values:
        optional = attributes_of(row, "credential", "client_id", "issuer", "oauth_scopes")
        return attributes_of(row, "name", "url", "auth", "enabled") | {k: v for k, v in optional.items() if v}

    def find(self, values: Values, actor: Actor) -> list[Server]:
        return list(servers.visible_servers(actor).filter(name=values["name"]))

    def add(self, values: Values, actor: Actor) -> Server:
        enabled = values.get("enabled", True)
        return servers.add_server(values["name"], _connection(values), enabled=enabled, actor=actor)

    def change(self, row: Server, changes: Values, actor: Actor) -> Server:
        return servers.change_server(row, _connection(changes), enabled=changes.get("enabled"), actor=actor)

    def remove(self, row: Server, actor: Actor) -> None:
        servers.delete_server(row, actor=actor)


class Tools(Section[Tool]):
    """Decisions. Each holds only for the definition that has its digest."""

    key = "tools"
    shape = ToolEntry
    needs = {"tool_servers": ["name"]}
    mentions = {
        "digest": "has changed since",
        "name": "no tool|tool name",
        "access": "The access|cannot be allowed",
        "effect": "The effect",
        "bindings": "bind",
        "parameters": "schema",
        "scopes": "scope",
        "examples": "example",
    }

    def rows(self, actor: Actor) -> list[Tool]:
        used = {action for each in Workflow.objects.all() for action in servers.tools_used_by(each)}
        listed = decisions.visible_tools(actor).filter(is_gone=False, fault="")
        return [tool for tool in listed if tool.decided_at or tool.action in used]

    def describe(self, row: Tool) -> Values:
        parameters = json.dumps(row.input_schema, ensure_ascii=False, sort_keys=True)
        return {"name": row.action, **attributes_of(row, "digest", *_DECIDED), "parameters": parameters}

    def find(self, values: Values, actor: Actor) -> list[Tool]:
        server, _, name = values["name"].partition("/")
        return list(decisions.visible_tools(actor).filter(server__name=server, name=name))

    def add(self, values: Values, actor: Actor) -> Tool:
        return _decide(_expect(values, actor), values, actor)

    def change(self, row: Tool, changes: Values, actor: Actor) -> Tool:
        values = self.describe(row) | changes
        if row.server.discovered_at is None:
            row = _expect(values, actor)
        return _decide(row, values, actor)

    def is_removable(self, row: Tool) -> bool:
        return row.access != Tool.Access.DENIED

    def remove(self, row: Tool, actor: Actor) -> None:
        decisions.set_tool(row, access=Tool.Access.DENIED, actor=actor)


class Workflows(Section[Workflow]):
    key = "workflows"
    shape = WorkflowEntry
    needs = {key: ["steps"] for key in ("providers", "prompts", "tool_servers", "tools")}
    mentions = {
        "steps": "^Step|steps",
        "input_schema": "input schema",
        "title": "The title",
        "description": "The description",
        "name": "The name",
    }

    def rows(self, actor: Actor) -> QuerySet[Workflow]:
        return workflows.visible_workflows(actor)

    def describe(self, row: Workflow) -> Values:
        texts = {
            key: json.dumps(getattr(row, key), ensure_ascii=False, indent=2, sort_keys=True)
            for key in ("input_schema", "steps")
        }
        return attributes_of(row, "name", "title", "description") | texts

    def find(self, values: Values, actor: Actor) -> list[Workflow]:
        return list(self.rows(actor).filter(name=values["name"]))

    def add(self, values: Values, actor: Actor) -> Workflow:
        parsed = {key: _json_in(values, key) for key in ("input_schema", "steps") if key in values}
        return workflows.set_workflow(**values | parsed, actor=actor)

    def change(self, row: Workflow, changes: Values, actor: Actor) -> Workflow:
        return self.add(self.describe(row) | changes, actor)

    def remove(self, row: Workflow, actor: Actor) -> None:
        workflows.delete_workflow(row, actor=actor)


def _connection(values: Values) -> servers.Connection:
    return servers.Connection(**{key: each for key, each in values.items() if key not in ("name", "enabled")})


def _expect(values: Values, actor: Actor) -> Tool:
    server_name, _, name = values["name"].partition("/")
    server = find(servers.visible_servers(actor), server_name, field="name")
    parameters = _json_in(values, "parameters") if "parameters" in values else {}
    return decisions.expect_tool(server, name, values["digest"], parameters, actor=actor)


def _decide(tool: Tool, values: Values, actor: Actor) -> Tool:
    given = {key: values[key] for key in ("digest", *_DECIDED) if key in values}
    return decisions.set_tool(tool, **given, actor=actor)


def _json_in(values: Mapping[str, Any], key: str) -> Any:
    try:
        return parse_json(values[key], max_depth=MAX_SCHEMA_DEPTH, what="This")
    except TenetError as error:
        raise Refused(Fault((key,), str(error))) from None
