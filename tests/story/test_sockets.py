"""The widget's socket, on the real server."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect


class Visitor:
    def __init__(self, socket, token):
        self.socket, self.frames = socket, []
        self.send(type="hello", token=token)
        self.welcome = self.next("welcome")
        self.history = self.next("update")["messages"]

    def send(self, **frame):
        self.socket.send(json.dumps(frame))

    def next(self, kind):
        while True:
            self.frames.append(json.loads(self.socket.recv(90)))
            if self.frames[-1]["type"] == kind:
                return self.frames[-1]

    def say(self, text):
        self.send(type="message", text=text)
        while True:
            if replies := [said for said in self.next("update")["messages"] if said["role"] != "user"]:
                return replies[0]


@contextmanager
def visiting(url, token=None):
    with connect(url, proxy=None) as socket:
        yield Visitor(socket, token)


@pytest.fixture(scope="module")
def shops(stack):
    """Each tenant's API client and widget socket."""
    found = {}
    for slug in ("north", "south"):
        api = stack.new_tenant(slug)
        address = re.search('data-widget="(.+?)"', api.get("/surfaces").json()["items"][0]["script_tag"])[1]
        found[slug] = api, f"{stack.url.replace('http', 'ws')}/ws/widget/{address}"
    return found


def test_concurrent_sockets_stay_in_their_own_tenant(shops):
    def chat(slug):
        with visiting(shops[slug][1]) as visitor:
            for number in range(5):
                visitor.send(type="message", text=f"{slug} {number}")
            while (
                sum(said["role"] == "user" for frame in visitor.frames for said in frame.get("messages", []))
                < 5
            ):
                visitor.next("update")

    with ThreadPoolExecutor(16) as threads:
        list(threads.map(chat, ["north", "south"] * 8))
    for slug, (api, _) in shops.items():
        conversations = api.get("/conversations").json()["items"]
        assert [conversation["subject"] for conversation in conversations] == [f"{slug} 0"] * 8
        for conversation in conversations:
            messages = api.get(f"/conversations/{conversation['id']}/messages").json()["items"]
            assert [said["text"] for said in messages if said["role"] == "user"] == [
                f"{slug} {n}" for n in range(5)
            ]


def test_a_token_opens_only_its_own_conversation(shops):
    north, south = shops["north"][1], shops["south"][1]
    with visiting(north) as visitor:
        visitor.say("Hello")
    token = visitor.welcome["token"]
    for url, offered, expected in [(north, token, 2), (south, token, 0), (north, token[:-3] + "abc", 0)]:
        with visiting(url, offered) as returning:
            assert (len(returning.history), returning.welcome["resumed"]) == (expected, bool(expected))


def test_progress_names_the_stage_and_nothing_else(shops):
    with visiting(shops["north"][1]) as visitor:
        visitor.say("Where is the nearest volcano?")
    progress = [frame for frame in visitor.frames if frame["type"] == "progress"]
    assert progress and all(frame.keys() == {"type", "stage"} for frame in progress)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        ("{", "not valid"),
        ('{"type": "steal"}', "not valid"),
        ('{"type": "hello"}', "only once"),
        ('{"type": "message", "text": " "}', "empty"),
        ('{"type": "message", "text": "a\\u0000"}', "NUL"),
        (json.dumps({"type": "message", "text": "a" * 16_001}), "16,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_frame_is_refused_and_nothing_is_stored(shops, frame, cause):
    api, url = shops["south"]
    before = api.get("/conversations").json()["count"]
    with visiting(url) as visitor:
        visitor.socket.send(frame)
        assert cause in visitor.next("error")["detail"]
    assert api.get("/conversations").json()["count"] == before


def test_a_visitor_is_rate_limited(shops):
    with visiting(shops["south"][1]) as visitor:
        for _ in range(21):
            visitor.send(type="message", text="hi")
        assert "20 a minute" in visitor.next("error")["detail"]


def test_a_disabled_or_unknown_widget_is_closed(shops):
    api, url = shops["south"]
    with visiting(url) as visitor:
        api.patch(f"/surfaces/{url.rpartition('/')[2]}", json={"enabled": False})
        visitor.send(type="message", text="hi")
        with pytest.raises(ConnectionClosed):
            visitor.next("update")
    for wrong in (url.replace("south", "nowhere"), url + "x"):
        with pytest.raises(InvalidStatus), visiting(wrong):
            pass
