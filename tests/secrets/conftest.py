import os

import pytest

from apps.secrets import aws
from tests.loopback import Reply, serving


@pytest.fixture
def folder(monkeypatch, tmp_path, database):
    """The secrets folder of an empty home."""
    monkeypatch.setenv("TENET_HOME", str(tmp_path))
    for slug in ("acme", "acme-eu", "neighbour"):
        (tmp_path / "secrets" / slug).mkdir(parents=True)
    return tmp_path / "secrets"


@pytest.fixture
def secrets_manager(monkeypatch, tmp_path):
    """A stand-in for AWS Secrets Manager, and a machine that is configured for nothing else."""
    held = {}

    def respond(request):
        assert request.headers["X-Amz-Target"] == "secretsmanager.GetSecretValue"
        missing = {"__type": "ResourceNotFoundException", "Message": "Not in account 123456789012."}
        body = held.get(request.json["SecretId"], missing)
        return Reply(body, 400 if "__type" in body else 200, "application/x-amz-json-1.1")

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(aws, "_recent", {})
    with serving(respond) as server:
        for name, value in {
            "AWS_ENDPOINT_URL": server.url,
            "AWS_ACCESS_KEY_ID": "DECOYKEYID",
            "AWS_SECRET_ACCESS_KEY": "decoy",
            "AWS_DEFAULT_REGION": "eu-west-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(tmp_path / "absent"),
            "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "absent"),
            "BOTO_CONFIG": str(tmp_path / "absent"),
            "no_proxy": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, value)
        server.held = held
        yield server
