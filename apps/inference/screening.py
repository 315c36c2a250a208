"""A policy's work on one call: rules and redaction on the way in, restoring and rules on the way out."""

import json
from collections.abc import Iterator
from copy import copy
from dataclasses import asdict, replace
from functools import cache

from apps.inference.calls import Blocked, Call, Verbatim
from apps.inference.contract import Completion, Message, Stop, ToolCall
from apps.inference.models import Trace
from apps.inference.traces import CUSTOMER_KEY, USER_KEY, customer_mark, map_strings, redacted
from apps.policies.injection import RULE_NAME, is_injection
from apps.policies.personal_data import find_personal_data
from apps.policies.policy import Action, Policy, Screening
from apps.policies.redaction import Redactor


class Screen:
    """There is no conversation here to hand to a person, so rules that hand off refuse instead."""

    def __init__(self, call: Call, policy: Policy, trace: Trace) -> None:
        self._call, self._policy, self._trace = call, policy, trace
        self._applies_rules = call.applies_rules
        find = cache(find_personal_data)  # Both read the same texts.
        self._for_provider = Redactor(policy.redacted_kinds, find=find)
        self._for_trace = Redactor(find=find)  # Whatever the tenant lets its providers see.

    def inbound(self) -> tuple[Message, ...]:
        """The messages as a provider may see them."""
        self._trace.metadata, dropped = self._policy.clean_metadata(self._call.metadata)
        user = self._call.metadata.get(USER_KEY)
        if isinstance(user, str) and self._trace.metadata.get(USER_KEY, user) != user:
            self._trace.metadata[CUSTOMER_KEY] = customer_mark(user)  # Redacted, yet erasure must find it.
        for value in self._call.inputs:
            self._note("input", self._policy.screen_input(value))
        screened = [self._apply_input_rules(message) for message in self._call.messages]
        self._trace.messages = [asdict(_redact(message, self._for_trace)) for message in screened]
        sent = tuple(_redact(message, self._for_provider) for message in screened)
        counts = {
            "provider": self._for_provider.counts,
            "trace": self._for_trace.counts,
            "metadata_keys": dropped,
        }
        self._trace.redactions = {where: copy(found) for where, found in counts.items() if found}
        if self._trace.status == Trace.Status.BLOCKED:
            raise Blocked(
                f"The request was stopped by the rule {self._trace.verdicts['input']['rules'][0]!r}."
            )
        return sent

    def restore(self, completion: Completion) -> Completion:
        restore = self._for_provider.restore
        calls = tuple(
            replace(call, arguments=map_strings(call.arguments, restore)) for call in completion.tool_calls
        )
        return replace(completion, text=restore(completion.text), tool_calls=calls)

    def outbound(self, completion: Completion) -> Completion:
        """A restored reply as the caller may see it."""
        if self._applies_rules:
            screening = self._policy.screen_output(completion.text)
            self._note("output", screening)
            refused = screening.action.stops or not all(map(self._allows, completion.tool_calls))
            # Redacting inside JSON could leave it outside its schema.
            if refused or (self._call.schema is not None and screening.action is Action.REDACT):
                self._trace.status = Trace.Status.BLOCKED
                self.keep_reply(completion)
                return Completion("", Stop.CONTENT_FILTER, completion.usage)
            completion = replace(completion, text=screening.text)
        self.keep_reply(completion)
        return completion

    def outbound_stream(self, pieces: Iterator[str]) -> Iterator[str]:
        """Each piece is held until no placeholder or match can run across its end."""
        restorer, moderator = self._for_provider.restoring_stream(), self._policy.moderate_stream()
        for piece in pieces:
            yield moderator.feed(restorer.feed(piece))
            if moderator.action.stops:
                return
        yield moderator.feed(restorer.finish()) + moderator.finish()

    def keep_reply(self, completion: Completion) -> None:
        proposed = [f"\n{call.name}({json.dumps(call.arguments)})" for call in completion.tool_calls]
        self._trace.reply = self._for_trace.redact(completion.text + "".join(proposed))

    def _apply_input_rules(self, message: Message) -> Message:
        if not self._applies_rules:
            return message
        if message.role == "tool" and is_injection(message.content, retrieved=True):
            self._note("input", Screening(message.content, Action.BLOCK, (RULE_NAME,)))
        if message.role not in ("user", "tool"):
            # A developer's own instructions may well read like an injection, so they are only redacted.
            return replace(message, content=self._policy.redact_input(message.content))
        screening = self._policy.screen_input(message.content)
        self._note("input", screening)
        return replace(message, content=screening.text)

    def _allows(self, call: ToolCall) -> bool:
        screening = self._policy.screen_output(json.dumps(call.arguments, ensure_ascii=False))
        self._note("output", screening)
        return screening.action is Action.ALLOW

    def _note(self, side: str, screening: Screening) -> None:
        if screening.action is Action.ALLOW or self._trace.status == Trace.Status.BLOCKED:
            return
        self._trace.verdicts[side] = {"action": screening.action, "rules": list(screening.rules)}
        if screening.action.stops:
            self._trace.status = Trace.Status.BLOCKED


def _redact(message: Message, redactor: Redactor) -> Message:
    if isinstance(message, Verbatim):
        return message
    calls = tuple(replace(call, arguments=redacted(call.arguments, redactor)) for call in message.tool_calls)
    return replace(message, content=redactor.redact(message.content), tool_calls=calls)
