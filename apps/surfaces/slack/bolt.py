"""The Bolt app. Its listeners only gather events, which are stored before Slack gets an answer."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import parse_qs

from django.conf import settings
from slack_bolt import Ack, App, BoltRequest, BoltResponse
from slack_bolt.adapter.socket_mode.internals import run_bolt_app
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.middleware import Middleware
from slack_sdk import WebClient
from slack_sdk.socket_mode.request import SocketModeRequest

from apps.common.json_input import check_depth
from apps.surfaces.bridge.failures import NotGenuine
from apps.surfaces.bridge.values import Event, Json, Receipt, Request
from apps.surfaces.slack.client import SILENT
from apps.surfaces.slack.events import event_of

# Bolt reads a body before it checks the signature, and expects the shapes that Slack documents.
_ODD_SHAPE = (ValueError, TypeError, AttributeError, LookupError, RecursionError)


class _Verified(Middleware):
    """Bolt runs it only once it has verified the request, whatever it makes of the body afterwards."""

    was_reached = False

    def process(
        self, *, req: BoltRequest, resp: BoltResponse, next: Callable[[], BoltResponse]
    ) -> BoltResponse:
        self.was_reached = True
        return next()


class Receiver:
    """For one request or envelope. It has no token, and makes no call."""

    def __init__(self, signing_secret: str = "") -> None:
        self._events: list[Event] = []
        self._verified = _Verified()
        self._app = App(
            name="tenet",
            logger=SILENT,
            client=WebClient(logger=SILENT),
            signing_secret=signing_secret,
            before_authorize=self._verified,
            authorize=lambda: AuthorizeResult(enterprise_id=None, team_id=None),
            process_before_response=True,
            ssl_check_enabled=False,  # It would answer without a signature.
            ignoring_self_events_enabled=False,  # Who the bot is, the worker knows.
        )
        self._app.event("message")(self._gather)
        self._app.event("app_mention")(self._gather)
        self._app.action(re.compile("^tenet_"))(self._gather)

    def take_request(self, request: Request) -> Receipt:
        body = request.body.decode(errors="replace")
        try:
            asked = BoltRequest(body=body, headers=dict(request.headers))
        except _ODD_SHAPE:
            asked = BoltRequest(body="", headers=dict(request.headers))
            asked.raw_body = body
        response = self._app.dispatch(asked)
        if not self._verified.was_reached:
            raise NotGenuine("The signature is missing, wrong or more than five minutes old.")
        for text in (body, *parse_qs(body).get("payload", ())):  # A button's press comes as a form.
            check_depth(text, max_depth=settings.TENET_MAX_JSON_DEPTH)
        # Anything but 200 would make Slack repeat what Tenet has no use for, and in the end stop sending.
        return Receipt(self._events, json.loads(response.body or "{}") if response.status == 200 else {})

    def take_envelope(self, envelope: SocketModeRequest) -> list[Event]:
        with suppress(*_ODD_SHAPE):
            run_bolt_app(self._app, envelope)
        return self._events

    def _gather(self, body: Json, ack: Ack) -> None:
        if event := event_of(body):
            self._events.append(event)
        ack()
