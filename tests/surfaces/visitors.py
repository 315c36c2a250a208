"""A widget's visitor, speaking its protocol over HTTP."""

import json
import time
import uuid

import jwt
from django.test import Client

from apps.jobs.runner import drain

SECRET = "a-signing-secret-of-32-characters"


class Widget:
    def __init__(self, world, **fields):
        made = world.api.post("/surfaces", {"kind": "widget", "name": "Shop", **fields})
        assert made.status_code == 201, made.text
        self.world, self.path = world, f"/surfaces/{made.json()['id']}"
        self.url = f"/widget/{world.tenant.slug}/{made.json()['id']}"

    def change(self, **fields):
        assert self.world.api.call("PATCH", self.path, fields).status_code == 200

    def look(self, languages="", **headers):
        return Client().get(self.url, {"languages": languages}, headers=headers)


class Visitor:
    def __init__(self, widget, *, origin="https://shop.example.com", address="127.0.0.1", **fields):
        self.url, self.fields = widget.url, fields
        self.client = Client(headers={"Origin": origin} if origin else {}, REMOTE_ADDR=address)

    def send(self, kind="sync", **frame):
        body = json.dumps({"type": kind, **self.fields, **frame})
        reply = self.client.post(self.url, body, content_type="text/plain").json()
        if "token" in reply:
            self.fields["token"] = reply["token"]
        return reply

    def say(self, text):
        """The update once the turn has run."""
        sent = self.send("message", text=text, client_id=uuid.uuid4().hex)
        assert sent["type"] == "update", sent
        drain("turns")
        return self.send()

    def history(self):
        return [message["text"] for message in self.send()["messages"] if message["role"] == "user"]


def signed(sub="customer-1", *, secret=SECRET, seconds=600, **claims):
    return jwt.encode({"sub": sub, "exp": int(time.time()) + seconds, **claims}, secret, "HS256")
