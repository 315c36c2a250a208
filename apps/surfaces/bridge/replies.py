"""A stored message as every platform gets it to format."""

from typing import Any

from django.db.models import Max
from django.utils import translation
from django.utils.text import Truncator
from django.utils.translation import pgettext_lazy

from apps.conversations.language import language_of
from apps.conversations.models import Message, Turn
from apps.conversations.wording import Wording
from apps.surfaces.bridge.values import Button, Reply, Source
from apps.surfaces.widget import texts

HELPFUL, UNHELPFUL, PERSON = "up", "down", "person"
MAX_URL_CHARACTERS = 1000

TEXTS = texts.TEXTS | {
    # Translators: sent as the customer's message, so apps/conversations/phrases.py must know it.
    "hello": pgettext_lazy("chat", "Hello"),
    "notYours": pgettext_lazy("chat", "Only the person who asked can use these buttons."),
    "overRate": pgettext_lazy(
        "chat",
        "That is a lot at once: the limit is {limit} messages a minute. Please wait, then ask again.",
    ),
}


def words(name: str, language: str) -> str:
    with translation.override(language):
        return str(TEXTS[name])


def reply_of(message: Message) -> Reply:
    language = language_of(message.conversation)
    if message.role == Message.Role.STAFF:
        return Reply(
            message.text, author=(message.author and message.author.name) or words("staff", language)
        )
    text = message.text
    if _passes_over_an_attachment(message):
        with translation.override(language):
            text = f"{Wording.ONLY_TEXT_READ}\n\n{text}"
    sources = tuple(source_of(cited, language, beside=text) for cited in message.citations)
    labels = {HELPFUL: "👍", UNHELPFUL: "👎"} if sources else {}
    if sources or (message.turn_behind and message.turn_behind.result == Turn.Result.CLARIFIED):
        labels[PERSON] = words("person", language)
    return Reply(text, sources, tuple(Button(label, f"{a}:{message.id.hex}") for a, label in labels.items()))


def source_of(cited: dict[str, Any], language: str, *, beside: str) -> Source:
    page = f", {words('page', language).format(page=cited['page'])}" if cited["page"] else ""
    url = cited["url"] or ""
    is_usable = url.lower().startswith(("http://", "https://")) and len(url) <= MAX_URL_CHARACTERS
    title = _shortened(cited["title"], 125) or words("source", language).format(number=cited["number"])
    is_shown = " ".join(cited["quote"].split()) in " ".join(beside.split())
    quote = "" if is_shown else _shortened(cited["quote"], 400)
    return Source(cited["number"], title + page, url if is_usable else "", quote)


def _shortened(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else Truncator(text).chars(limit)[:limit]


def _passes_over_an_attachment(message: Message) -> bool:
    """Whether it answers the words that came with one. A message with nothing else is told so by its turn."""
    earlier = message.conversation.messages.filter(position__lt=message.position)
    replied = earlier.exclude(role=Message.Role.USER).aggregate(last=Max("position"))["last"] or 0
    asked = list(earlier.filter(position__gt=replied))
    return any(each.attachments for each in asked) and not all(each.has_no_words for each in asked)
