"""Fixed wording in the customer's language."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from django.conf import settings
from django.utils import translation

from apps.conversations.message_language import clear_language
from apps.conversations.models import Conversation, Message
from apps.conversations.wording import Wording

_RECENT_MESSAGES = 5


def worded_for(conversation: Conversation, wording: Wording) -> str:
    with translation.override(language_of(conversation)):
        return str(wording)


def language_of(conversation: Conversation) -> str:
    """That of the customer's latest message that shows one, or else that of the page where they began."""
    written = conversation.messages.filter(role=Message.Role.USER).order_by("-position")
    recent = written.values_list("text", flat=True)[:_RECENT_MESSAGES]
    return best_language([next(filter(None, map(clear_language, recent)), ""), conversation.language])


def best_language(wanted: Iterable[str]) -> str:
    """The first of these tags, such as `de-AT`, that has a catalogue. Failing that, the installation's."""
    tags = [tag.strip().lower().replace("_", "-") for tag in [*wanted, settings.LANGUAGE_CODE]]
    codes = (code for tag in tags for code in (tag, tag.partition("-")[0]))
    return next((code for code in codes if code in shipped_languages()), "en")


@cache
def shipped_languages() -> tuple[str, ...]:
    found = (
        each for folder in settings.LOCALE_PATHS for each in Path(folder).glob("*/LC_MESSAGES/django.mo")
    )
    return ("en", *sorted(translation.to_language(each.parents[1].name) for each in found))
