"""The widget's socket, on the real server. tests/surfaces has the rules that it shares with HTTP."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


class Visitor:
    def __init__(self, socket):
        self.socket, self.frames = socket, []
        self.token = None
        self.token = self.ask("sync")["token"]

    def ask(self, kind, **frame):
        self.socket.send(json.dumps({"type": kind, "token": self.token, **frame}))
        return self.next("update", "error")

    def next(self, *kinds):
        while True:
            self.frames.append(json.loads(self.socket.recv(90)))
            if self.frames[-1]["type"] in kinds:
                return self.frames[-1]


@contextmanager
def visiting(url, **options):
    with connect(url, proxy=None, **options) as socket:
        yield Visitor(socket)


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
                visitor.ask("message", text=f"{slug} {number}")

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


def test_progress_names_the_stage_and_nothing_else(shops):
    with visiting(shops["north"][1]) as visitor:
        visitor.ask("message", text="Where is the nearest volcano?")
        assert visitor.next("progress").keys() == {"type", "stage"}
        assert visitor.next("changed") == {"type": "changed"}


def test_a_bad_frame_is_refused_and_the_socket_goes_on(shops):
    with visiting(shops["south"][1]) as visitor:
        for frame in ("{", b"\xff", '{"type": "shout"}'):
            visitor.socket.send(frame)
            assert "not valid" in visitor.next("error")["detail"]
        assert visitor.ask("sync")["type"] == "update"


def test_a_visitor_has_one_rate_limit_over_both_transports(shops):
    url = shops["south"][1]
    with visiting(url) as visitor:
        replies = [visitor.ask("message", text="hi") for _ in range(21)]
    assert replies[19]["type"] == "update" and "20 a minute" in replies[20]["detail"]
    frame = {"type": "message", "text": "hi", "token": visitor.token}
    over_http = url.replace("ws://", "http://").replace("/ws/", "/")
    assert httpx.post(over_http, json=frame, trust_env=False).status_code == 429


def test_a_socket_obeys_origins_and_changes_to_its_widget(shops):
    api, url = shops["south"]
    path = f"/surfaces/{url.rpartition('/')[2]}"
    api.patch(path, json={"settings": {"allowed_origins": ["https://shop.example.com"]}})
    with pytest.raises(InvalidStatus), visiting(url, origin="https://other.example.com"):
        pass
    with visiting(url, origin="https://shop.example.com") as visitor:
        api.patch(path, json={"enabled": False})
        assert visitor.ask("message", text="hi")["status"] == 404
    for wrong in (url, url.replace("south", "nowhere"), url + "x"):
        with pytest.raises(InvalidStatus), visiting(wrong, origin="https://shop.example.com"):
            pass
