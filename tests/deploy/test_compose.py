import subprocess

import pytest

from tests.deploy.files import compose_services, copy_compose


@pytest.fixture
def new_env(tmp_path):
    script = copy_compose(tmp_path) / "new-env"
    return lambda *arguments: subprocess.run([script, *arguments], capture_output=True, text=True)


def test_new_secrets_are_private_distinct_and_never_replaced(new_env, tmp_path):
    assert new_env("Help.Example.com").returncode == 0
    written = (tmp_path / "compose/.env").read_text()
    url, *secrets = (line.partition("=")[2] for line in written.splitlines() if line[0] != "#")
    assert url == "https://help.example.com"
    assert [len(secret) for secret in set(secrets)] == [64] * 3
    assert (tmp_path / "compose/.env").stat().st_mode & 0o077 == 0
    assert "exists" in new_env("other.example.com").stderr
    assert (tmp_path / "compose/.env").read_text() == written


@pytest.mark.parametrize(
    "given", [[], [""], ["https://a.example"], ["a.example\nB=1"], ["--help"], ["a", "b"]]
)
def test_anything_but_a_hosts_name_is_refused(new_env, tmp_path, given):
    assert "support.example.com" in new_env(*given).stderr
    assert not (tmp_path / "compose/.env").exists()


def test_only_the_proxy_is_open_and_it_holds_no_secret(tmp_path):
    services = compose_services(tmp_path)
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    assert services["web"]["environment"]["FORWARDED_ALLOW_IPS"] == "*"
    assert services["proxy"]["environment"].keys() == {"TENET_PUBLIC_URL", "WEB_ADDRESS", "GRPC_ADDRESS"}
    assert services["proxy"]["networks"].keys().isdisjoint(services["postgres"]["networks"])
