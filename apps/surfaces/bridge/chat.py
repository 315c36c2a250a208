"""What a chat platform fills in, and what Tenet does with its messages and buttons."""

from abc import abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from typing import TypeVar

from django.conf import settings
from django.db import transaction

from apps.common.errors import NotFound, RateLimited
from apps.common.lookup import find
from apps.common.rates import count_against_rate
from apps.common.tenancy import tenant_key
from apps.common.validation import INVISIBLE, storable
from apps.conversations.inbound import post_message
from apps.conversations.language import best_language, language_of
from apps.conversations.models import Message, Turn
from apps.jobs.outbox import Postponed
from apps.outcomes.feedback import give_thumb
from apps.surfaces.bridge import replies, sending, threads
from apps.surfaces.bridge.adapter import Adapter
from apps.surfaces.bridge.failures import PlatformError
from apps.surfaces.bridge.settings import ChatSettings
from apps.surfaces.bridge.values import Json, Place, Pressed, Reply, Said
from apps.surfaces.models import Thread

C = TypeVar("C", bound=ChatSettings)


class ChatAdapter(Adapter[C]):
    @abstractmethod
    def parse(self, payload: Json) -> Iterable[Said | Pressed]:
        """Nothing for an edit, a bot's message, an unknown event, or talk in a group that is not to Tenet."""

    @abstractmethod
    def format(self, reply: Reply) -> list[Json]:
        """The bodies of its messages: one if it is short, and with the sources and buttons last."""

    @abstractmethod
    def show_typing(self, place: Place) -> None:
        """A hint: if it fails or would have to wait, it is dropped."""

    @abstractmethod
    def acknowledge(self, pressed: Pressed, text: str) -> None:
        """Answer a button, to its presser alone if the platform can. `text` may be empty. Also a hint."""

    def receive(self, payload: Json) -> None:
        for happened in self.parse(payload):
            if isinstance(happened, Said):
                self._hear(happened)
            else:
                text = self._press(happened)
                with suppress(PlatformError, Postponed):
                    self.acknowledge(happened, text)

    def bodies_for(self, message: Message, thread: Thread) -> list[Json]:
        return self.format(replies.reply_of(message))

    @transaction.atomic
    def _hear(self, said: Said) -> None:
        language = best_language([said.language])
        text = replies.words("personRequest", language) if said.wants_person else storable(said.text).strip()
        if not (text.strip(INVISIBLE).strip() or said.attachments):
            text = replies.words("hello", language)  # A bare mention, or a command to start.
        key = threads.key_of(said.place, said.sender)
        if said.only_if_known and not threads.latest(self.surface, key):
            return
        is_over_rate = self._is_over("messages", said, per_minute=settings.TENET_SENDER_MESSAGES_PER_MINUTE)
        if len(text) > (limit := settings.TENET_MAX_MESSAGE_CHARACTERS):
            if not (is_over_rate and self._was_told(said)):
                self._refuse(said, "tooLong", limit, language)
            return
        scopes = self.settings.rooms.get(said.place.chat, []) if said.place.is_group else self.settings.scopes
        thread = threads.resume(self.surface, key, replace(said, language=language), scopes)
        turn = post_message(
            thread.conversation,
            text,
            client_id=storable(said.id)[:200],
            attachments=said.attachments,
            is_over_rate=is_over_rate,
            actor=threads.customer_of(thread),
        )
        if turn.reason == Turn.RATE_LIMITED and not self._was_told(said):
            self._refuse(said, "overRate", settings.TENET_SENDER_MESSAGES_PER_MINUTE, language)

    def _refuse(self, said: Said, why: str, limit: int, language: str) -> None:
        refusal = replies.words(why, language).format(limit=f"{limit:,}")
        sending.promise(self.surface, said.place, self.format(Reply(refusal)))

    def _was_told(self, said: Said) -> bool:
        """Once a minute, or the refusals would be a flood of their own."""
        return self._is_over("refusals", said, per_minute=1)

    def _is_over(self, what: str, said: Said, *, per_minute: int) -> bool:
        """A sender is counted over all their chats and threads, each of which has its own turns."""
        who = sha256(ascii(said.sender.id).encode()).hexdigest()  # An erasure leaves the counter.
        key = tenant_key("sender", what, self.surface.id, who)
        try:
            count_against_rate(key, per_minute=per_minute, refusal="")
        except RateLimited:
            return True
        return False

    @transaction.atomic
    def _press(self, pressed: Pressed) -> str:
        action, _, message_id = pressed.value.partition(":")
        try:
            message = find(Message.objects.filter(conversation__thread__surface=self.surface), message_id)
        except NotFound:
            return ""
        thread, language = message.conversation.thread, language_of(message.conversation)
        if thread.sender != pressed.sender.id:
            return replies.words("notYours", language)
        if action == replies.PERSON:
            place = Place(**thread.place)
            self._hear(Said(pressed.id, place, pressed.sender, "", wants_person=True, language=language))
        elif action in (replies.HELPFUL, replies.UNHELPFUL) and message.role != Message.Role.USER:
            give_thumb(message, action == replies.HELPFUL, actor=threads.customer_of(thread))
            return replies.words("rated", language)
        return ""
