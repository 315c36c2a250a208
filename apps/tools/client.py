"""The one gateway to MCP servers."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from apps.common.cipher import SecretUnavailable
from apps.common.errors import TenetError
from apps.common.secret import Secret
from apps.common.telemetry import names
from apps.common.telemetry.spans import content, mark_failed, note, span
from apps.common.tenancy import outside_tenants
from apps.common.validation import storable
from apps.inference.traces import redacted
from apps.policies.redaction import Redactor
from apps.secrets.references import resolve
from apps.tools.catalogue import record_listing
from apps.tools.deadlines import Deadline, ServerFailed
from apps.tools.listings import Listing, storable_json
from apps.tools.models import Server, Tool

if TYPE_CHECKING:
    from apps.tools.wire.sessions import Session

T = TypeVar("T")


@dataclass(frozen=True)
class Returned:
    text: str
    data: Any = None
    is_error: bool = False

    @property
    def size(self) -> int:
        return max(len(self.text), len(json.dumps(self.data, ensure_ascii=False)))


class NotCalled(TenetError):
    """The call certainly did not reach the tool."""

    status = 502
    code = "tool-not-called"


class NoAnswer(TenetError):
    """The call was sent, so the tool may have run."""

    status = 502
    code = "tool-gave-no-answer"


def call_tool(tool: Tool, arguments: Mapping[str, Any], *, call_id: str) -> Returned:
    """Sent at most once, and only if the server still defines the tool as it did when that was allowed."""
    about = {
        names.OPERATION: "execute_tool",
        names.TOOL_NAME: tool.action,
        names.TOOL_CALL_ID: call_id,
        names.TOOL_ARGUMENTS: content(lambda: redacted(dict(arguments), Redactor())),
    }
    with span(f"execute_tool {tool.action}", about) as call:
        returned = _call_tool(tool, arguments, call_id)
        note({names.TOOL_RESULT: content(lambda: redacted(returned.data or returned.text, Redactor()))})
        if returned.is_error:
            mark_failed(call, "tool_error")
        return returned


def _call_tool(tool: Tool, arguments: Mapping[str, Any], call_id: str) -> Returned:
    from apps.tools.wire.sessions import Unauthorized

    def call(session: "Session") -> Returned:
        try:
            result = session.call(tool.name, tool.digest, dict(arguments), call_id)
        except ServerFailed as error:
            if session.withdraw_call():
                raise
            raise (NotCalled if isinstance(error, Unauthorized) else NoAnswer)(str(error)) from None
        if result is None:
            record_listing(tool.server, session.listing or Listing())
            raise NotCalled(f"{tool.action} has changed or gone on its server, so it is denied again.")
        return _returned(result, session.scrub)

    try:
        return _in_session(tool.server, call)
    except (ServerFailed, SecretUnavailable) as error:
        raise NotCalled(str(error)) from None


def list_tools(server: Server) -> Listing:
    return _in_session(server, lambda session: session.list_tools())


def _in_session(server: Server, use: Callable[["Session"], T]) -> T:
    from apps.tools.wire import oauth
    from apps.tools.wire.sessions import Session, Unauthorized

    deadline = Deadline()
    if not server.uses_oauth:
        token = resolve(server.credential) if server.credential else None
        return use(Session(server, deadline, token, _environment(server)))
    token = oauth.access_token(server, deadline)
    try:
        return use(Session(server, deadline, token, {}))
    except Unauthorized:  # A token can be revoked before its time. No call has been sent yet.
        return use(Session(server, deadline, oauth.access_token(server, deadline, refused=token), {}))


def _environment(server: Server) -> dict[str, Secret]:
    try:
        with outside_tenants():
            return {name: resolve(reference) for name, reference in server.environment.items()}
    except SecretUnavailable:
        # The reference is the operator's business, and the tenant reads this.
        raise ServerFailed("One of the program's variables cannot be read. Tell the operator.") from None


def _returned(result: Mapping[str, Any], scrub: Callable[[str], str]) -> Returned:
    text = storable("\n".join(part["text"] for part in result["content"] if part["type"] == "text"))
    if result["isError"]:
        return Returned(scrub(text), is_error=True)
    return Returned(text, storable_json(result["structuredContent"]))
