"""Lessons from the model that is routed for memory. What it writes is checked like a customer's words."""

import json
from collections.abc import Sequence
from typing import Any

from django.utils.text import Truncator

from apps.budgets.features import Feature
from apps.common.words import fold
from apps.conversations.models import Message
from apps.inference import contract, gateway
from apps.inference.calls import Call, Verbatim
from apps.memory import prompts
from apps.memory.discretion import memorable
from apps.memory.models import Memory
from apps.memory.statements import facts_in
from apps.memory.values import (
    MAX_FACT_CHARACTERS,
    MAX_SUBJECT_CHARACTERS,
    MAX_SUMMARY_CHARACTERS,
    Fact,
    Lessons,
    Said,
)
from apps.policies.policy import Policy
from apps.prompts.schema_parts import list_of, object_of

_TEXT = {"type": "string"}
_NOTES = object_of(
    summary=_TEXT,
    facts=list_of(object_of(quote=_TEXT, text=_TEXT, subject=_TEXT), 10),
    outdated=list_of({"type": "integer"}, 30),
)
_SPEAKERS: dict[str, str] = {Message.Role.USER: "customer", Message.Role.ASSISTANT: "agent"}


def write_lessons(summary: str, said: Sequence[Said], known: Sequence[Memory], policy: Policy) -> Lessons:
    numbered = dict(enumerate(known, 1))
    shown = {
        "summary_so_far": summary,
        "known_facts": [{"number": number, "text": fact.text} for number, fact in numbered.items()],
        "new_messages": [{"from": _SPEAKERS.get(each.role, "staff"), "text": each.text} for each in said],
    }
    version, rendered = prompts.MEMORY.render({})
    messages = (
        Verbatim("system", rendered.system),
        contract.Message("user", json.dumps(shown, ensure_ascii=False)),
    )
    call = Call(Feature.MEMORY, messages, prompt=version, schema=_NOTES, temperature=0, applies_rules=False)
    notes = gateway.complete(call, policy).output
    written = Truncator(memorable(notes["summary"], policy)).chars(MAX_SUMMARY_CHARACTERS)
    if not written:
        raise gateway.UnusableReply("The model wrote no summary that may be kept.")
    return Lessons(
        written,
        tuple(fact for noted in notes["facts"] if (fact := _fact(noted, said, policy))),
        tuple(numbered[number].id for number in notes["outdated"] if number in numbered),
    )


def _fact(noted: dict[str, Any], said: Sequence[Said], policy: Policy) -> Fact | None:
    """It must rest on the customer's new words, or a deleted fact could come back by way of the summary."""
    quote, text = fold(noted["quote"]).strip(), memorable(noted["text"], policy)
    source = next(
        (each for each in said if each.role == Message.Role.USER and quote in fold(each.text)), None
    )
    if not (source and quote and text) or len(text) > MAX_FACT_CHARACTERS:
        return None
    subject = noted["subject"].strip()[:MAX_SUBJECT_CHARACTERS]
    topic = next((fact.topic for fact in facts_in(noted["quote"], source.at)), "")
    return Fact(text, subject if fold(subject) in fold(source.text) else "", topic, source.at)
