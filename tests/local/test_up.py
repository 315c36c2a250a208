import json
import os
import re
import signal
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil

from tests.local.homes import PATIENCE_SECONDS, is_alive, kill, no_network, wait_for
from tests.loopback import plain_http
from tests.stack import free_port

ROLES = ("web", "turns,sends", "indexing", "scheduler")
WARRANTY = "Every kettle has a warranty of 18 months."


class Up:
    def __init__(self, home, *options, port=None, env=None):
        self.home, self.port = home, port or free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        self.log = home.folder.with_name(f"{os.urandom(4).hex()}.log")
        with self.log.open("w") as log:
            arguments = ("-m", "tenet", "up", "--port", str(self.port), *options)
            self.process = home.start(*arguments, env=env, stdout=log, stderr=log, start_new_session=True)

    def output(self):
        return self.log.read_text()

    def wait_to_say(self, words):
        wait_for(lambda: words in self.output() or self.process.poll() is not None, self.output)
        assert words in self.output(), self.output()
        self.home.descendants(self.process)
        return self

    def child(self, word):
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if word in (child.name(), *child.cmdline()) and is_alive(child):
                    return child
        return None

    def status(self, path):
        with suppress(httpx.TransportError):
            return plain_http.get(self.address + path, follow_redirects=True).status_code
        return None

    def stop(self, number):
        """As a terminal does, signals the whole process group."""
        self.home.descendants(self.process)
        os.killpg(self.process.pid, number)
        assert self.process.wait(PATIENCE_SECONDS) == 0, self.output()
        wait_for(lambda: not self.home.survivors(), self.home.survivors)

    def client(self, key):
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.Client(base_url=f"{self.address}/api/v1", headers=headers, timeout=90)

    def answer(self, key):
        with self.client(key) as api:
            document = {"external_id": os.urandom(4).hex(), "title": "Warranty", "text": WARRANTY}
            path = f"/documents/{api.post('/documents', json=document).raise_for_status().json()['id']}"
            wait_for(lambda: api.get(path).json()["status"] == "ready", self.output)
            return api.post("/ask", json={"question": "How long is the warranty on a kettle?"}).json()["text"]


def create_tenant(home, env=None):
    output, errors = home.start("-m", "tenet", "tenant", "create", "acme", "--json", env=env).communicate()
    assert output, errors
    return json.loads(output)["api_key"]


def test_a_first_run_serves_the_demo_and_a_later_one_recovers_from_sigkill(home):
    first = Up(home).wait_to_say("Tenet is ready")
    for path in ("/demo/", "/admin/", "/api/v1/docs"):
        assert first.address + path in first.output()
        assert first.status(path) == 200
    assert re.search(r"Password: +\S{12,}", first.output())
    assert first.child("indexing").nice() > first.child("turns,sends").nice() or os.nice(0) == 19
    listening = [c.laddr for c in first.child("web").net_connections() if c.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", first.port)]
    assert "already running" in home.refusal("-m", "tenet", "up", "--port", str(free_port()))

    orphans = [first.child(role) for role in ROLES]
    first.process.kill()
    first.process.wait()
    second = Up(home, port=first.port).wait_to_say("Tenet is ready")

    assert not any(map(is_alive, orphans))
    assert "Password:" not in second.output()
    assert "tenet user password EMAIL" in second.output()
    second.stop(signal.SIGINT)
    assert second.status("/readyz") is None
    assert "Traceback" not in second.output()


def test_whatever_dies_is_restarted(home):
    up = Up(home, "--no-demo").wait_to_say("Tenet is ready")
    assert "/demo/" not in up.output()
    key = create_tenant(home)

    for victims in (("postgres", "valkey-server"), ROLES):
        kill([up.child(word) for word in victims])
        wait_for(lambda victims=victims: all(map(up.child, victims)), up.output)
        wait_for(lambda: up.status("/readyz") == 200, up.output)
        assert WARRANTY in up.answer(key)
    up.stop(signal.SIGTERM)


def test_it_answers_on_outside_services_and_stops_without_waiting_for_a_turn(new_home, tcp_redis_url):
    outside, home = new_home().join(), new_home()
    env = {"DATABASE_URL": outside.database_url, "REDIS_URL": tcp_redis_url, "TENET_TURN_SECONDS": "3600"}
    up = Up(home, "--no-demo", env=env).wait_to_say("Tenet is ready")

    key = create_tenant(home, env)
    assert WARRANTY in up.answer(key)
    assert up.child("postgres") is None
    assert up.child("valkey-server") is None

    up.child("turns,sends").suspend()
    with up.client(key) as api, ThreadPoolExecutor(1) as waiting:
        waiting.submit(api.post, "/ask", json={"question": "Hello"})
        wait_for(lambda: api.get("/conversations").json()["count"] == 2)
        up.stop(signal.SIGTERM)
    assert "cut off" not in up.output()  # As it would be at the end of a whole drain.


def test_a_thread_that_is_stuck_does_not_keep_a_process_from_ending(home):
    stuck = "import threading as t; t.Thread(target=t.Event().wait).start()"
    assert "cut off" in home.refusal("-c", f"{stuck}; import tenet.local.signals as s; s.end_within(0.1)")


def test_it_stops_cleanly_while_starting_and_still_shows_the_login(home):
    for stage, number in (("Creating the database", signal.SIGINT), ("Starting the web", signal.SIGTERM)):
        up = Up(home, "--no-demo").wait_to_say(stage)
        up.stop(number)
        assert "Traceback" not in up.output()
    assert "Password:" in up.output()


def test_a_worker_stopped_before_it_is_running_exits_quietly(home):
    worker = home.start("-m", "tenet", "worker")
    assert "Creating the database" in worker.stderr.readline()
    worker.terminate()

    assert worker.communicate(timeout=PATIENCE_SECONDS) == ("", "")
    assert worker.returncode == 0


def test_a_busy_port_is_refused_before_anything_starts(home):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        refusal = home.refusal("-m", "tenet", "up", "--port", str(port))

    assert f"Port {port} is already in use" in refusal
    assert not (home.services / "postgresql").exists()


def test_a_first_run_with_no_network_says_so(home):
    with tempfile.TemporaryDirectory(dir="/tmp") as cache:
        env = {"TENET_CACHE": cache, **no_network()}
        assert "network" in home.refusal("-m", "tenet", "up", "--port", str(free_port()), env=env)


def test_an_alive_file_needs_a_folder(home):
    assert "is not a folder" in home.refusal(
        "-m", "tenet", "gateway", "--alive-file", home.folder / "a" / "b"
    )


def test_an_unknown_queue_is_refused(home):
    assert "'turn' is not one of" in home.refusal("-m", "tenet", "worker", "--queues", "turn")
