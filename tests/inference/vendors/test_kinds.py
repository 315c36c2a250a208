import subprocess
import sys
import tomllib

import pytest
from genai_prices.data import providers

from apps.common.errors import InvalidInput, Unavailable
from apps.inference.adapters import KINDS, adapter_for, check_options
from apps.inference.contract import ChatAdapter, Connection, EmbeddingAdapter, RerankAdapter
from tests.local.homes import ROOT

PROTOCOLS = {"chat": ChatAdapter, "embed": EmbeddingAdapter, "rerank": RerankAdapter}


@pytest.mark.parametrize("name", KINDS)
def test_a_kind_says_what_its_adapter_does(name):
    kind, adapter = KINDS[name], adapter_for(name, Connection("http://127.0.0.1"))
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]

    assert {ability for ability in PROTOCOLS if isinstance(adapter, PROTOCOLS[ability])} == kind.abilities
    assert kind.needs_credential == adapter.needs_credential
    assert kind.price_provider in {None, *(provider.id for provider in providers)}
    assert kind.extra in {"", *extras}


def test_listing_the_kinds_imports_no_sdk():
    code = "import sys, apps.inference.adapters; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True
    )

    assert {"anthropic", "openai", "botocore", "ollama", "django"}.isdisjoint(loaded.stdout.split())


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "apps.inference.adapters.cohere", raising=False)
    monkeypatch.setitem(sys.modules, "cohere", None)

    with pytest.raises(Unavailable, match="run install cohere"):
        adapter_for("cohere", Connection())


def test_run_names_the_extras_when_given_another():
    done = subprocess.run([ROOT / "run", "install", "gemini"], capture_output=True, text=True)

    assert done.returncode == 1
    assert '"google"' in done.stderr


@pytest.mark.parametrize("region", ["eu-west-1", "us-gov-west-1", "ap-southeast-2"])
def test_good_options_are_returned(region):
    assert check_options("bedrock", {"region": region}) == {"region": region}


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("gemini", {}, "no provider kind 'gemini'"),
        ("openai", {"region": "eu-west-1"}, "It has no options"),
        ("ollama", {"num_ctx": 4096}, "It has: context_tokens"),
        ("ollama", {"context_tokens": "4096"}, "whole number"),
        ("ollama", {"context_tokens": True}, "whole number"),
        ("ollama", [], "must be an object"),
        ("bedrock", {"region": "example.com/"}, "AWS region"),
        ("bedrock", {"region": None}, "AWS region"),
    ],
)
def test_bad_options_name_the_cause(kind, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        check_options(kind, options)


def test_a_kind_with_no_address_of_its_own_needs_one():
    with pytest.raises(InvalidInput, match="needs a base URL"):
        adapter_for("openai-compatible", Connection())
