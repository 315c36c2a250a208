"""The whole product as `tenet up` runs it, and a browser to use it with."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import httpx
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.mail import Mailbox, receiving_mail
from tests.world import eventually

SCREENSHOTS = Path(__file__).parent.parent / "screenshots"
# The headless shell opens a page in half the time, since it draws no window around it.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# Sifted in the page, since handing over axe-core's whole report is slow.
FIND_VIOLATIONS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  const serious = violations.filter((rule) => ["serious", "critical"].includes(rule.impact));
  const elements = (rule) => rule.nodes.map((node) => node.html.slice(0, 200));
  return Object.fromEntries(serious.map((rule) => [rule.id, elements(rule)]));
}"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@dataclass
class Stack:
    home: Path
    url: str
    log: Path
    allowed_port: int
    mailbox: Mailbox
    second_allowed_port: int = field(default_factory=free_port)
    pid: int = 0
    email: str = ""
    password: str = ""
    cookies: list = field(default_factory=list)

    @property
    def environment(self):
        allowed = f"127.0.0.1:{self.allowed_port},127.0.0.1:{self.second_allowed_port}"
        mail = f"smtp://127.0.0.1:{self.mailbox.port}"
        return os.environ | {
            "TENET_HOME": str(self.home),
            "TENET_ALLOW_HOSTS": allowed,
            "TENET_EMAIL_URL": mail,
        }

    def run(self, *arguments):
        command = [sys.executable, "-m", "tenet", *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=300)

    @cached_property
    def operator_key(self):
        return json.loads(self.run("key", "create", "Tests", "--operator", "--json").stdout)["api_key"]

    def new_tenant(self, slug):
        """A client that holds the new tenant's admin key."""
        with self._client(self.operator_key) as operator:
            created = operator.post("/platform/tenants", json={"slug": slug}).raise_for_status()
        return self._client(created.json()["api_key"])

    def _client(self, key):
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=90)

    def sign_in(self, page):
        """Through the form the first time. Checking a password is slow on purpose, so the login is kept."""
        page.context.add_cookies(self.cookies)
        page.goto(f"{self.url}/admin/")
        if not self.cookies:
            page.get_by_label("Email").fill(self.email)
            page.get_by_label("Password").fill(self.password)
            page.get_by_role("button", name="Log in").click()
            page.wait_for_url(f"{self.url}/admin/")
            self.cookies = page.context.cookies()


@contextmanager
def running_stack(folder):
    with receiving_mail() as mailbox:
        yield from _run(folder, mailbox)


def _run(folder, mailbox):
    port = free_port()
    stack = Stack(folder / "home", f"http://127.0.0.1:{port}", folder / "up.log", free_port(), mailbox)
    with stack.log.open("w") as log:
        command = [sys.executable, "-m", "tenet", "up", "--port", str(port)]
        # Linux compares priorities within a session. In ours, its indexing would wait for every other test.
        process = subprocess.Popen(
            command, env=stack.environment, stdout=log, stderr=log, start_new_session=True
        )
    stack.pid = process.pid
    try:
        eventually(lambda: "Ctrl-C" in stack.log.read_text() or process.poll() is not None, seconds=900)
        printed = stack.log.read_text()
        assert f"{stack.url}/demo/" in printed, printed
        stack.email, stack.password = re.search(r"Email: +(\S+)\s+Password: +(\S+)", printed).groups()
        yield stack
    finally:
        process.send_signal(signal.SIGTERM)
        process.wait(60)


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need Chromium on PATH.")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


def screenshot(page, name):
    page.wait_for_load_state("networkidle")
    page.screenshot(path=SCREENSHOTS / f"{name}.png")


def serious_violations(page):
    """What axe-core finds, by rule, with the elements that break it."""
    page.evaluate(f"{Axe().axe_script}\n;null")
    return page.evaluate(FIND_VIOLATIONS)
