"""The one way to a chat model: policy, cache, budget, the route's chain, and a trace."""

import json
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import asdict, replace
from typing import Any

from apps.common.errors import TenetError
from apps.common.telemetry import names
from apps.inference import cache
from apps.inference.attempts import Attempt, estimate_tokens
from apps.inference.calls import Call, Result
from apps.inference.contract import Completion, Failure, ProviderError, Request, Stop, Usage
from apps.inference.metering import Meter, NoRoute
from apps.inference.models import Trace
from apps.inference.routes import route_for
from apps.inference.screening import Screen
from apps.policies.policy import Policy, current_policy
from apps.prompts.schemas import parse_output

_TOKENS_AROUND_A_MESSAGE = 4


class UnusableReply(TenetError):
    """The model answered, but not with what was asked for. The next model gets a turn."""

    status = 502
    code = "unusable-reply"


def complete(call: Call, policy: Policy | None = None) -> Result:
    *_, result = _Exchange(call, policy).run(streamed=False)
    assert isinstance(result, Result)  # noqa: S101 - it always comes last
    return result


def stream(call: Call) -> Generator[str | Result, None, None]:
    """Moderated pieces of text, then the `Result`. Closing the generator cancels the call."""
    # A schema can only be enforced on the whole reply.
    return _Exchange(call, None).run(streamed=call.schema is None)


class _Exchange:
    def __init__(self, call: Call, policy: Policy | None) -> None:
        route = call.route or route_for(call.feature, call.prompt.name if call.prompt else "")
        if route is None:
            raise NoRoute(call.feature)
        prompt = call.prompt and {name: getattr(call.prompt, name) for name in ("name", "version", "origin")}
        self.call = call
        self.trace = Trace(feature=call.feature, prompt=prompt)
        self.meter = Meter(self.trace, route, stronger=call.stronger, seconds=call.seconds)
        self.screen = Screen(call, policy or current_policy(), self.trace)
        self.completion = Completion("", Stop.UNKNOWN, None)
        self.output: Any = None
        self.has_streamed = False

    def run(self, *, streamed: bool) -> Generator[str | Result, None, None]:
        asked = {
            names.MAX_TOKENS: self.call.max_tokens,
            names.TEMPERATURE: None if self.call.temperature is None else float(self.call.temperature),
            names.STREAM: streamed or None,
            names.OUTPUT_TYPE: None if self.call.schema is None else "json",
        }
        with self.meter.tracing(asked):
            request = self._request()
            digest = cache.digest_of(request, self.meter.chain.targets)
            if not (digest and self._recall(digest)):
                yield from self._ask_models(request, streamed=streamed)
                if digest and self.completion.stop.is_clean and not self.trace.degraded:
                    cache.remember(digest, self.meter.chain.made[-1].target.name, self.completion)
            reply = self.screen.outbound(self.screen.restore(self.completion))
            self.trace.stop_reason = reply.stop
        if reply.text and not self.has_streamed:
            yield reply.text
        yield self._result(reply)

    def _request(self) -> Request:
        call = self.call
        options = (call.temperature, call.schema, call.tools, call.stop_sequences)
        return Request("", self.screen.inbound(), call.max_tokens, 0, *options)

    def _recall(self, digest: str) -> bool:
        found = cache.recall(digest)
        self.trace.cache = "hit" if found else "miss"
        if found:
            self.trace.model, self.completion = found
            self._check(self.completion)
        return found is not None

    def _ask_models(self, request: Request, *, streamed: bool) -> Iterator[str]:
        for attempt in self.meter.attempts(Usage(_prompt_tokens(request), request.max_tokens)):
            with attempt:
                addressed = replace(request, model=attempt.target.model, seconds=attempt.seconds)
                if streamed:
                    yield from self._stream(attempt, addressed)
                else:
                    adapter = attempt.adapter()
                    with attempt.target.guard():
                        self._receive(attempt, adapter.complete(addressed))
                self._check(self.completion)

    def _stream(self, attempt: Attempt, request: Request) -> Iterator[str]:
        with closing(self._pieces(attempt, request)) as pieces:
            for text in filter(None, self.screen.outbound_stream(pieces)):
                self.has_streamed = attempt.is_final = True
                yield text

    def _pieces(self, attempt: Attempt, request: Request) -> Generator[str, None, None]:
        written: list[str] = []
        finished = False
        try:
            with closing(attempt.adapter().stream(request)) as events:
                while not finished:
                    with attempt.target.guard():  # For one step only: the caller runs between steps.
                        event = next(events)
                    if finished := isinstance(event, Completion):
                        self._receive(attempt, event)
                    else:
                        written.append(event)
                        yield event
        finally:
            if written and not finished:
                self._receive(attempt, Completion("".join(written), Stop.UNKNOWN, None))

    def _receive(self, attempt: Attempt, completion: Completion) -> None:
        self.completion, attempt.stop_reason = completion, completion.stop
        attempt.count(completion.usage, completion.text + "".join(map(str, completion.tool_calls)))
        self.screen.keep_reply(self.screen.restore(completion))

    def _check(self, completion: Completion) -> None:
        if completion.stop is Stop.ERROR:
            raise ProviderError(Failure.SERVER, f"The model stopped with {completion.vendor_stop!r}.")
        offered = {tool.name for tool in self.call.tools}
        if unlisted := [call.name for call in completion.tool_calls if call.name not in offered]:
            raise UnusableReply(f"The model named the tool {unlisted[0][:60]!r}, which it was not offered.")
        if self.call.schema is not None and not completion.tool_calls:
            if completion.stop is not Stop.STOP:
                raise UnusableReply(f"The model did not finish its reply: it stopped with {completion.stop}.")
            self.output = parse_output(self.screen.restore(completion).text, self.call.schema)

    def _result(self, reply: Completion) -> Result:
        trace = self.trace
        return Result(
            text=reply.text,
            stop=reply.stop,
            tool_calls=reply.tool_calls if reply.stop.is_clean else (),
            output=self.output if reply.text else None,
            model=trace.model,
            usage=Usage(**trace.usage),
            usd=trace.usd,
            cache=trace.cache,
            degraded=trace.degraded,
            trace_id=trace.id,
        )


def _prompt_tokens(request: Request) -> int:
    texts = [message.content + "".join(map(str, message.tool_calls)) for message in request.messages]
    texts += [json.dumps(part) for part in (request.schema, *map(asdict, request.tools)) if part]
    return estimate_tokens(*texts) + _TOKENS_AROUND_A_MESSAGE * len(request.messages)
