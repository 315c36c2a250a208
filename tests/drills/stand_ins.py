"""For `python -m eval.drills`: a provider that sometimes lies, and Telegram, which has no idempotency."""

import json
import time
from contextlib import contextmanager, suppress
from itertools import count

import httpx

from eval.drills.corpus import FACTS, asked_in
from eval.drills.outside import Gate
from eval.drills.records import Arrival, Call
from tests.loopback import Reply, serving
from tests.scripted import ScriptedModel, drafts, rules
from tests.surfaces.telegram.fake import FakeTelegram

LIES_EVERY = 11
LIES = [lie for fact in FACTS for lie in (fact.wrong_figure, fact.overstatement)]


def last_asked(body):
    written = (said["content"] for said in reversed(body["messages"]) if said["role"] == "user")
    return next(filter(asked_in, written), "")


def draft(body):
    fact, number = asked_in(last_asked(body))
    lie, is_repair = number // LIES_EVERY, not asked_in(body["messages"][-1]["content"])
    if number % LIES_EVERY or (is_repair and lie % 2):  # Half of the liars never take it back.
        return drafts((fact.sentence if number % 7 else fact.paraphrase, fact.sentence))(body)
    misquoted, invented = (fact.wrong_figure, fact.sentence), (fact.wrong_figure, fact.wrong_figure)
    return drafts([misquoted, (fact.overstatement, fact.sentence), invented][lie % 3])(body)


class Provider:
    """Its judge objects only to overstatements. A wrong figure is left to Tenet's own checks."""

    def __init__(self):
        self.gate, self.calls, self._numbers = Gate(), [], count()
        self._model = ScriptedModel()
        self._model.will(
            draft=draft,
            rewrite=lambda body: {"question": last_asked(body)},
            judge=rules(against=[fact.overstatement for fact in FACTS]),
        )

    def respond(self, request):
        body, reply = request.json, self._model.respond(request).body
        prompt = sum(len(said["content"]) for said in body["messages"])
        # Bills differ, so that each can be found in the ledger.
        usage = {"prompt_tokens": prompt // 5, "completion_tokens": 1 + next(self._numbers) % 29}
        is_lie = any(json.dumps(lie) in reply["choices"][0]["message"]["content"] for lie in LIES)
        self.calls.append(Call(sum(usage.values()), is_lie))
        self.gate.pass_through(last_asked(body))
        return Reply(reply | {"usage": usage})


class Bot(FakeTelegram):
    def __init__(self, mode, gate):
        super().__init__(mode)
        self.name, self.arrivals, self._gate, self._written = f"Telegram by {mode}", [], gate, {}

    def is_connected(self):
        return bool(self.webhook or self.polls)

    def write(self, chat, text):
        if not self.webhook:
            with self._news:  # Updates are numbered in the order in which they are queued.
                self.flood([self.message(text, user=chat)])
            return True
        update = self._written.setdefault(text, self.message(text, user=chat))
        with suppress(httpx.TransportError):
            return self.post(update, **self.webhook).is_success
        return False

    def _sendMessage(self, chat_id, **fields):
        result = super()._sendMessage(chat_id, **fields)
        seen = self.sent[chat_id][-1]
        arrival = Arrival(self.name, int(chat_id), seen.text, tuple(seen.buttons))
        self.arrivals.append(arrival)
        self._gate.pass_through(self.name)
        arrival.acknowledged_at = time.monotonic()
        return result


@contextmanager
def running(send_gate):
    provider, polled, hooked = Provider(), Bot("polling", send_gate), Bot("webhook", send_gate)
    with serving(provider.respond) as one, serving(polled.respond) as two, serving(hooked.respond) as three:
        for stand_in, server in ((provider, one), (polled, two), (hooked, three)):
            stand_in.url, stand_in.address = server.url, server.address
        yield provider, [polled, hooked]
