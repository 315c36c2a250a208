"""What a person does at the login pages."""

import base64
import hmac
import re
import struct
import time

from django.test import Client

PASSWORD = "correct horse battery"
NEW_PASSWORD = {"password": "a quite new password", "again": "a quite new password"}
ENROL = "/admin/account/two-factor/"


def code_for(seed, steps_ahead=0):
    """RFC 6238, as an authenticator app computes it."""
    step = int(time.time()) // 30 + steps_ahead
    mac = hmac.digest(base64.b32decode(seed.replace(" ", "")), struct.pack(">Q", step), "sha1")
    [number] = struct.unpack_from(">I", mac, mac[-1] & 15)
    return f"{(number & 0x7FFFFFFF) % 10**6:06}"


def link_in(message):
    return re.search(r"http://\S+", message.get_content())[0]


class Person:
    def __init__(self, user):
        user.set_password(PASSWORD)
        user.save()
        self.user, self.seed, self.recovery_codes = user, "", []

    def log_in(self, password=PASSWORD, *, address="192.0.2.1", query=""):
        """A new browser, with what it got for the password as `answer`."""
        browser = Client(REMOTE_ADDR=address)
        fields = {"email": self.user.email, "password": password}
        browser.answer = browser.post(f"/admin/login/{query}", fields)
        return browser

    def log_in_with(self, code, password=PASSWORD, **options):
        browser = self.log_in(password, **options)
        browser.answer = browser.post(browser.answer.url, {"code": code})
        return browser

    def enrol(self, browser=None, **fields):
        browser = browser or self.log_in()
        self.seed = browser.get(ENROL).context["seed"].replace(" ", "")
        self.first_code = code_for(self.seed)
        self.recovery_codes = browser.post(ENROL, {"code": self.first_code, **fields}).context["codes"]
        self.user.refresh_from_db()
        return browser


def is_logged_in(browser):
    return browser.get("/admin/account/").status_code == 200
