"""AWS Secrets Manager, with the machine's own AWS configuration: it is the operator who runs it."""

import json
import logging
import time
from contextlib import closing

from apps.common.cipher import SecretUnavailable
from apps.common.secret import Secret

CACHE_SECONDS = 30
"""AWS charges for each read, and a read would add a round trip to each model call."""

_recent: dict[str, tuple[float, Secret]] = {}


def read_aws(target: str) -> str:
    name, _, key = target.partition("#")
    expires_at, secret = _recent.get(name, (0.0, None))
    if secret is None or expires_at <= time.monotonic():
        _recent.pop(name, None)
        secret = Secret(_fetch(name))
        _recent[name] = (time.monotonic() + CACHE_SECONDS, secret)
    return _pick(secret.reveal(), key) if key else secret.reveal()


def _fetch(name: str) -> str:
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    logging.getLogger("botocore.parsers").setLevel(logging.INFO)  # At DEBUG it logs each response's body.
    config = Config(connect_timeout=3, read_timeout=5, retries={"mode": "standard", "total_max_attempts": 2})
    try:
        # A new session reads the machine's credentials afresh, and sessions cannot be shared by threads.
        with closing(boto3.Session().client("secretsmanager", config=config)) as client:
            value = client.get_secret_value(SecretId=name).get("SecretString")
    except ClientError as error:
        # Only the code: the message names the operator's account and role.
        code = error.response.get("Error", {}).get("Code") or "an error"
        raise SecretUnavailable(f"AWS Secrets Manager answered with {code}.") from None
    except (BotoCoreError, ValueError) as error:
        raise SecretUnavailable(
            f"AWS Secrets Manager could not be asked ({type(error).__name__}). "
            "Check the server's AWS region, credentials and network."
        ) from None
    if not isinstance(value, str):
        raise SecretUnavailable("The secret is binary. Store it as a string.")
    return value


def _pick(text: str, key: str) -> str:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise SecretUnavailable("The secret is not a JSON object. Leave out the # and what follows it.")
    value = fields.get(key)
    if not isinstance(value, str):
        raise SecretUnavailable(f"The secret has no text under the key {key!r}.")
    return value
