"""One visitor at one widget, and the conversations that are theirs. Nothing is stored until they write."""

import hashlib
import uuid
from dataclasses import dataclass
from datetime import timedelta

from django.core import signing
from django.db import transaction
from django.db.models import QuerySet

from apps.common.database.connections import lock_until_commit
from apps.common.tenancy import tenant_key
from apps.conversations.inbound import ANONYMOUS, post_message, start_conversation
from apps.conversations.models import Conversation
from apps.surfaces.kinds import WIDGET
from apps.surfaces.models import Surface
from apps.surfaces.widget.admission import settings_of
from apps.surfaces.widget.identity import Identity, IdentityRequired, verify_identity
from apps.tenants.access import VISITOR, Actor

TOKEN_LIFETIME = timedelta(days=90)
_RECENT_CONVERSATIONS = 10


@dataclass(frozen=True)
class Visit:
    widget: Surface
    anonymous_id: uuid.UUID
    """Of the conversation that this browser has, or would have, with no identity."""
    identity: Identity | None = None

    @classmethod
    def resume(cls, widget: Surface, token: str, signed_identity: str = "") -> "Visit":
        """A token that is missing, expired or not this widget's makes a new anonymous visitor."""
        try:
            anonymous_id = uuid.UUID(_signer(widget).unsign(token, max_age=TOKEN_LIFETIME))
        except signing.BadSignature:
            anonymous_id = uuid.uuid4()
        if signed_identity:
            return cls(widget, anonymous_id, verify_identity(widget, signed_identity))
        if not settings_of(widget).allow_anonymous:
            raise IdentityRequired("This widget is only for visitors who have signed in.")
        return cls(widget, anonymous_id)

    @property
    def token(self) -> str:
        return _signer(self.widget).sign(self.anonymous_id.hex)

    @property
    def scopes(self) -> tuple[str, ...]:
        return self.identity.scopes if self.identity else ()

    @property
    def actor(self) -> Actor:
        return Actor(VISITOR.kind, None, VISITOR.label, vouched_scopes=self.scopes)

    @property
    def key(self) -> str:
        """The same for one customer on all their devices."""
        if self.identity:
            return hashlib.sha256(self.identity.customer.external_id.encode()).hexdigest()
        return self.anonymous_id.hex

    def conversations(self) -> QuerySet[Conversation]:
        """Latest first. Replies quote documents, so seeing one takes every scope that it has."""
        here = Conversation.objects.filter(surface_id=self.widget.id, scopes__contained_by=list(self.scopes))
        ids = [self.anonymous_id]
        if self.identity:
            signed = here.filter(customer__external_id=self.identity.customer.external_id)
            # Said outright, so that the index of identities is used.
            ids += signed.exclude(customer__external_id="").values_list("id", flat=True)[
                :_RECENT_CONVERSATIONS
            ]
        return here.filter(id__in=ids)

    @transaction.atomic
    def say(self, text: str, *, client_id: str, language: str) -> None:
        lock_until_commit(tenant_key("visit", self.key))  # Two tabs may start at once.
        conversation = self._to_continue() or start_conversation(
            WIDGET,
            surface_id=self.widget.id,
            conversation_id=None if self.identity else self.anonymous_id,
            customer=self.identity.customer if self.identity else ANONYMOUS,
            scopes=self.scopes,
            language=language,
            actor=self.actor,
        )
        post_message(conversation, text, client_id=client_id, actor=self.actor)

    def _to_continue(self) -> Conversation | None:
        """What was written before signing in is not put under the identity: anyone may have typed it."""
        theirs = list(self.conversations())
        if theirs and (self.identity is None or theirs[0].mode == Conversation.Mode.STAFF):
            return theirs[0]
        signed = (each for each in theirs if each.id != self.anonymous_id)
        return next((each for each in signed if set(each.scopes) == set(self.scopes)), None)


def _signer(widget: Surface) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=tenant_key("visitor-token", widget.id))
