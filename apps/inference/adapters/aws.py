"""Joins botocore to a `Call`. One client serves all: it holds no credential and reads no AWS file."""

import io
import os
import time
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, cast

import boto3
import botocore.session
from botocore import UNSIGNED
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest, AWSResponse
from botocore.config import Config
from botocore.configprovider import BOTOCORE_DEFAUT_SESSION_VARIABLES
from botocore.credentials import Credentials
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from apps.inference.adapters.call import Call, current_call
from apps.inference.contract import Connection, Failure, ProviderError

MACHINE_KEYS_SECONDS = 60

_NOWHERE = "https://bedrock.invalid"
_SIGNED_HEADERS = ("Authorization", "X-Amz-Date", "X-Amz-Security-Token")


class AwsCall(Call):
    def __init__(self, connection: Connection, seconds: float, key: str, *, url: str, region: str) -> None:
        is_api_key = bool(key) and ":" not in key
        super().__init__(connection, seconds, {"Authorization": f"Bearer {key}"} if is_api_key else {})
        self._url, self._region = url, region
        self._keys = None if is_api_key else _access_keys(key) if key else _machine_keys(connection)
        if self._keys:
            self.secrets += filter(None, [self._keys.access_key, self._keys.secret_key, self._keys.token])

    def send(self, path: str, body: bytes) -> AWSResponse:
        url = self._url + path
        if self._keys:
            signed = AWSRequest("POST", url, data=body)
            SigV4Auth(self._keys, "bedrock", self._region).add_auth(signed)
            self.headers |= {name: signed.headers[name] for name in _SIGNED_HEADERS if name in signed.headers}
        answer = self.post(url, body)
        return AWSResponse(url, answer.status, answer.headers, _Body(answer.body))


def run(call: Call, operation: str, **parameters: Any) -> Any:
    with call.as_current():
        return getattr(_client(), operation)(**parameters)


def _access_keys(credential: str) -> Credentials:
    parts = credential.split(":")
    if len(parts) > 3 or not all(parts):
        raise ProviderError(
            Failure.AUTHENTICATION,
            "The credential must be ACCESS_KEY_ID:SECRET, ACCESS_KEY_ID:SECRET:TOKEN or a Bedrock API key.",
        )
    return Credentials(*parts)


def _machine_keys(connection: Connection) -> Any:
    if not connection.trusted:
        raise ProviderError(
            Failure.AUTHENTICATION,
            "This provider needs a credential. Only the platform's providers may use the machine's AWS role.",
        )
    try:
        return _machine_credentials(time.monotonic() // MACHINE_KEYS_SECONDS).get_frozen_credentials()
    except (BotoCoreError, ClientError) as error:
        raise ProviderError(
            Failure.AUTHENTICATION,
            f"This provider has no credential, and the machine offers no AWS role ({type(error).__name__}).",
        ) from None


@lru_cache(maxsize=1)
def _machine_credentials(period: float) -> Any:
    """Looked for afresh in each period, since keys in a file do not renew themselves as a role's do."""
    if (found := boto3.Session().get_credentials()) is None:
        raise NoCredentialsError
    return found


class _Body(io.RawIOBase):
    def __init__(self, parts: Iterator[bytes]) -> None:
        self._parts = parts

    def stream(self) -> Iterator[bytes]:
        return self._parts

    def read(self, size: int | None = None) -> bytes:
        return b"".join(self._parts)


@cache
def _client() -> Any:
    # Each setting keeps its default, and loses the variable and the file's entry that could change it.
    defaults = {name: (None, None, row[2], None) for name, row in BOTOCORE_DEFAUT_SESSION_VARIABLES.items()}
    no_files = dict.fromkeys(("config_file", "credentials_file"), (None, None, os.devnull, None))
    client = botocore.session.Session(defaults | no_files).create_client(
        "bedrock-runtime",
        region_name="us-east-1",
        endpoint_url=_NOWHERE,
        config=Config(signature_version=UNSIGNED, retries={"total_max_attempts": 1}, proxies={}),
    )
    client.meta.events.register("before-send", _send)
    return client


def _send(request: Any, **_: Any) -> AWSResponse:
    call = cast(AwsCall, current_call.get())
    return call.send(request.url.removeprefix(_NOWHERE), request.body)
