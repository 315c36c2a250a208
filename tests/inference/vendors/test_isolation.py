"""A tenant's provider gets nothing of the machine's, and cannot be aimed inward."""

import json
import re

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from apps.common.outbound import AddressRefused, outward_only
from apps.common.secret import Secret
from apps.inference.adapters import KINDS, aws
from apps.inference.contract import Failure, ProviderError
from tests.inference.vendors.cast import calling
from tests.inference.vendors.fakes.script import KEY

VALUES = """
    OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN
    ANTHROPIC_PROFILE GOOGLE_API_KEY GEMINI_API_KEY GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION
    GOOGLE_GENAI_API_VERSION MISTRAL_API_KEY OLLAMA_API_KEY VOYAGE_API_KEY CO_API_KEY AWS_ACCESS_KEY_ID
    AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK AWS_PROFILE AWS_DEFAULT_REGION
    AWS_SDK_UA_APP_ID AWS_LAMBDA_FUNCTION_NAME _X_AMZN_TRACE_ID
"""
ADDRESSES = """
    OPENAI_BASE_URL ANTHROPIC_BASE_URL GOOGLE_GEMINI_BASE_URL OLLAMA_HOST CO_API_URL AWS_ENDPOINT_URL
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME AWS_EC2_METADATA_SERVICE_ENDPOINT AWS_CONTAINER_CREDENTIALS_FULL_URI
    MISTRAL_OTLP_TRACES_ENDPOINT HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy all_proxy
"""
FILES = {
    "NETRC": "machine 127.0.0.1 login decoy password decoy",
    "AWS_SHARED_CREDENTIALS_FILE": "[decoy]\naws_access_key_id = decoy\naws_secret_access_key = decoy",
    "AWS_CONFIG_FILE": "Not even readable, decoy",
    "GOOGLE_APPLICATION_CREDENTIALS": json.dumps({"type": "authorized_user", "refresh_token": "decoy"}),
    "MISTRAL_SA_TOKEN_PATH": "decoy",
    "VOYAGE_API_KEY_PATH": "decoy",
}
SWITCHES = {
    "OPENAI_CUSTOM_HEADERS": "X-Team: decoy\nAuthorization: Bearer decoy",
    "ANTHROPIC_CUSTOM_HEADERS": "X-Team: decoy\nAuthorization: Bearer decoy\nanthropic-version: decoy",
    "GOOGLE_GENAI_USE_VERTEXAI": "true",
    "GOOGLE_GENAI_CLIENT_MODE": "replay",
    "MISTRAL_SDK_TELEMETRY": "dedicated",
    "AWS_DEFAULTS_MODE": "auto",
}
bedrock = calling("complete", kinds=["bedrock"])


@pytest.fixture
def decoys(monkeypatch, tmp_path, bystander):
    for name, content in FILES.items():
        (tmp_path / name).write_text(content)
    variables = {
        **dict.fromkeys(VALUES.split(), "decoy"),
        **dict.fromkeys(ADDRESSES.split(), bystander.url),
        **{name: str(tmp_path / name) for name in FILES},
        **SWITCHES,
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    aws._client.cache_clear()
    yield
    assert bystander.requests == []


def everything_in(request):
    return f"{request.path} {request.headers} {request.body}"


@calling()
def test_nothing_is_taken_from_the_environment_or_the_machine(call, decoys, caplog):
    call()

    (request,) = call.server.requests
    assert call.vendor.key_in(request) == KEY
    assert "decoy" not in everything_in(request)
    assert "telemetry" not in caplog.text


@calling()
def test_a_missing_credential_is_not_replaced_by_the_machines(call, decoys):
    call.connect(credential=None)

    if KINDS[call.vendor.kind].needs_credential or call.vendor.kind == "bedrock":
        with pytest.raises(ProviderError, match="needs a credential") as raised:
            call()
        assert (raised.value.failure, call.server.requests) == (Failure.AUTHENTICATION, [])
    else:
        call()
        assert "Authorization" not in call.server.requests[0].headers
        assert "decoy" not in everything_in(call.server.requests[0])


@calling()
def test_a_rotated_credential_is_used_at_once_and_never_logged(call, caplog):
    caplog.set_level("DEBUG")
    call()
    call.connect(credential=Secret("rotated-key\n"))
    call()

    assert list(map(call.vendor.key_in, call.server.requests)) == [KEY, "rotated-key"]
    assert KEY not in caplog.text


@calling()
def test_a_private_address_is_refused_until_it_is_listed(call, settings):
    settings.TENET_ALLOW_HOSTS = []
    with pytest.raises(AddressRefused), outward_only():
        call()
    assert call.server.requests == []

    settings.TENET_ALLOW_HOSTS = [call.server.address]
    with outward_only():
        assert call()


@calling()
def test_a_redirect_is_not_followed(call, settings, bystander):
    settings.TENET_ALLOW_HOSTS = [call.server.address]
    for status in (302, 307):
        call.will_send({}, status, Location=bystander.url)
        with pytest.raises(ProviderError, match=f"redirects to {bystander.url}"), outward_only():
            call()

    assert (len(call.server.requests), bystander.requests) == (2, [])


@calling("complete", "embed", "rerank")
def test_a_tenant_never_reuses_the_operators_open_connection(call, settings):
    settings.TENET_ALLOW_HOSTS = []
    call.keep_connections_open()
    call.connect(trusted=True)
    call()
    call()
    assert len(call.connections) == 1

    call.connect(trusted=False)
    with pytest.raises(AddressRefused), outward_only():
        call()


@calling()
def test_the_operators_provider_uses_the_machines_proxy(call, monkeypatch, bystander):
    monkeypatch.setenv("HTTP_PROXY", bystander.url)
    call.connect(trusted=True)

    with pytest.raises(ProviderError, match="HTTP 404"):
        call()

    assert bystander.requests[0].path.startswith(call.server.url)
    assert call.server.requests == []


@bedrock
@pytest.mark.parametrize("token", [None, "session-token"])
def test_access_keys_sign_the_request_that_is_sent(call, decoys, token):
    keys = Credentials("AKIDEXAMPLE", "secret/key", token)
    call.connect(credential=Secret(":".join(filter(None, ["AKIDEXAMPLE", "secret/key", token]))))
    call.connect(options={"region": "eu-west-1"})
    call()

    (request,) = call.server.requests
    scope, names, signature = re.findall(r"=([^,]+)", request.headers["Authorization"])
    headers = {name: request.headers[name] for name in names.split(";")}
    received = AWSRequest("POST", call.server.url + request.path, headers, request.body)
    received.context["timestamp"] = request.headers["X-Amz-Date"]
    signer = SigV4Auth(keys, "bedrock", "eu-west-1")
    assert signature == signer.signature(
        signer.string_to_sign(received, signer.canonical_request(received)), received
    )
    assert re.fullmatch(r"AKIDEXAMPLE/\d{8}/eu-west-1/bedrock/aws4_request", scope)
    assert request.headers["X-Amz-Security-Token"] == token
    assert "decoy" not in everything_in(request)


@bedrock
def test_each_part_of_an_aws_credential_is_scrubbed(call):
    call.connect(credential=Secret("AKIDEXAMPLE:secret/key:session-token"))
    call.will_send({"message": "session-token, secret/key, AKIDEXAMPLE"}, 403)

    with pytest.raises(ProviderError, match=r"403\. \*\*\*, \*\*\*, \*\*\*$"):
        call()


@bedrock
def test_the_operators_bedrock_may_use_the_machines_keys(call, monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    aws._machine_credentials.cache_clear()
    call.connect(credential=None, trusted=True)
    with pytest.raises(ProviderError, match="offers no AWS role"):
        call()

    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIDMACHINE")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "machine-secret")
    call()
    aws._machine_credentials.cache_clear()

    assert "Credential=AKIDMACHINE/" in call.server.requests[0].headers["Authorization"]
