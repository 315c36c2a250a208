"""What a fake vendor is told to say, and what it understood of a request, in no vendor's shape."""

import json
from dataclasses import dataclass, field

from apps.inference.contract import Stop, Usage
from tests.loopback import Reply

KEY = "key-0123456789abcdef"
USUAL = object()


@dataclass
class Script:
    pieces: tuple = ("Returns take ", "30 days.")
    stop: object = USUAL
    usage: Usage | None = field(default_factory=lambda: Usage(100, 20))
    calls: tuple = ()
    """Each is a name and its arguments."""

    @property
    def text(self):
        return "".join(self.pieces)


@dataclass
class Heard:
    model: str
    max_tokens: int
    temperature: float | None
    stop_sequences: list | None
    schema: dict | None
    tools: dict
    """Parameters by name."""
    said: list
    """In order: (role, text), ("call", id, name, arguments) and ("result", id or name, text)."""


class Vendor:
    kind = ""
    model = "model-1"
    prefix = ""
    stops: dict[str, Stop]
    """The first is the usual one."""
    tool_stop = None
    reports = ("cached_tokens", "cache_write_tokens", "reasoning_tokens")
    stream_type = "text/event-stream"

    def reply(self, request, script):
        if self.is_stream(request):
            return Reply(iter(self.events(script)), content_type=self.stream_type)
        return Reply(self.whole(script))

    def is_stream(self, request):
        return request.json.get("stream", False)

    def reason(self, script):
        if script.stop is not USUAL:
            return script.stop
        return (script.calls and self.tool_stop) or next(iter(self.stops))

    def key_in(self, request):
        return request.headers.get("Authorization", "").removeprefix("Bearer ")

    def error(self, message):
        return {"error": {"message": message}}

    def error_event(self, message):
        return sse(self.error(message))

    def until_text(self, script):
        """The events up to and including the first piece of text."""
        events = self.events(script)
        first = next(place for place, event in enumerate(events) if script.pieces[0].encode() in event)
        return events[: first + 1]


def sse(data, *, named=False):
    name = f"event: {data['type']}\n" if named else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()


def halves(arguments):
    text = json.dumps(arguments)
    return text[: len(text) // 2], text[len(text) // 2 :]


def present(**fields):
    return {name: value for name, value in fields.items() if value is not None}


def vector_of(text):
    return [float(len(text)), 0.5, -1.0]
