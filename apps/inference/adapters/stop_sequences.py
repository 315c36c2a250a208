"""Stop sequences for an API that has none. The model writes on, and what follows one is dropped."""

from collections.abc import Sequence
from dataclasses import replace

from apps.inference.adapters.base import Pieces
from apps.inference.contract import Completion, Stop


def cut(reply: Completion, sequences: Sequence[str]) -> Completion:
    end = _first(reply.text, sequences)
    if end is None:
        return reply
    stop = Stop.STOP if reply.stop.is_clean or reply.stop is Stop.LENGTH else reply.stop
    return replace(reply, text=reply.text[:end], stop=stop, tool_calls=())


def cut_stream(pieces: Pieces, sequences: Sequence[str]) -> Pieces:
    held = max([1, *map(len, sequences)]) - 1
    waiting, sent, stopped = "", 0, False
    for piece in pieces:
        if isinstance(piece, Completion):
            reply = cut(piece, sequences)
            yield from (reply.text[sent:], reply)
        elif not stopped:
            waiting += piece
            stopped = _first(waiting, sequences) is not None
            if not stopped and (ready := len(waiting) - held) > 0:
                yield waiting[:ready]
                waiting, sent = waiting[ready:], sent + ready


def _first(text: str, sequences: Sequence[str]) -> int | None:
    return min((text.index(each) for each in sequences if each and each in text), default=None)
