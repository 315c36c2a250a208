"""What a call over gRPC and one over MCP share: the gate, the checks of REST, and how a turn starts."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.conf import settings
from django.db import OperationalError
from pydantic import BaseModel, Field, ValidationError

from apps.common.database.connections import release_connection
from apps.common.errors import InvalidInput, TenetError, Unauthenticated
from apps.common.json_input import parse_json
from apps.common.lookup import find
from apps.common.outage import DatabaseOutage
from apps.common.tenancy import enter_tenant, outside_tenants
from apps.conversations import inbound
from apps.conversations.models import Turn
from apps.conversations.shapes import AskIn
from apps.tenants.access import Actor, Permission, authorize
from apps.tenants.keys import authenticate_key

logger = logging.getLogger(__name__)

Shape = TypeVar("Shape", bound=BaseModel)


class Crashed(TenetError):
    status = 500
    code = "internal-server-error"


class AskRequest(AskIn):
    question: str = Field(description="The customer's message, in their own words.")
    conversation_id: str = Field(
        "", description="From an earlier turn, to continue its conversation. Send no `history` or `scopes`."
    )
    client_id: str = Field(
        "", description="With `conversation_id`, makes a retry safe: a repeat of it gets the same turn."
    )


@contextmanager
def admitted(authorization: str, permission: Permission) -> Iterator[Actor]:
    """Runs the block in the key's tenant. Whatever goes wrong comes out as an error that is safe to show."""
    try:
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthenticated("Send an API key, as 'authorization: Bearer KEY'.")
        key = authenticate_key(secret.strip())
        with enter_tenant(key.tenant) if key.tenant else outside_tenants():
            authorize(Actor.of(key), permission)
            yield Actor.of(key)
    except TenetError:
        raise
    except OperationalError as error:
        raise DatabaseOutage from error
    except Exception as error:
        logger.exception("A call failed")
        raise Crashed("Tenet failed. Its log has the cause.") from error
    finally:
        release_connection()


def read_fields(as_json: str, shape: type[Shape]) -> Shape:
    try:
        return shape.model_validate(parse_json(as_json, max_depth=settings.TENET_MAX_JSON_DEPTH))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInput(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None


def start_turn(body: AskRequest, *, surface: str, actor: Actor) -> Turn:
    if not body.conversation_id:
        if body.client_id:
            raise InvalidInput("A client_id needs a conversation_id: it is unique within a conversation.")
        return inbound.ask(
            body.question, surface=surface, history=body.utterances(), scopes=body.scopes, actor=actor
        )
    if body.history or body.scopes:
        raise InvalidInput("A conversation keeps its own history and scopes. Send them only to start one.")
    conversation = find(inbound.visible_conversations(actor), body.conversation_id)
    return inbound.post_message(conversation, body.question, client_id=body.client_id, actor=actor)
