"""Runs the adapters against a real Ollama server with a very small model: `python -m eval.ollama`."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import httpx

from apps.common.errors import TenetError, Unavailable
from apps.common.folders import cache_folder
from apps.common.secret import Secret
from apps.inference.adapters import adapter_for
from apps.inference.contract import Connection, Failure, Message, ProviderError, Request, Stop
from apps.inference.local.download import download
from tenet.local.locks import holding
from tenet.local.output import report

PACKAGE = "ollama * cpu*"
SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = (
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
)
MODEL = "smollm2-q8"
# One thread, because several wait on each other whenever another program wants a core.
MODELFILE = '''FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''
START_SECONDS = 60


@contextmanager
def running_ollama() -> Iterator[tuple[str, str]]:
    """Yields the server's address and the model's name. The first use downloads both into the cache."""
    folder = cache_folder() / "ollama"
    folder.mkdir(parents=True, exist_ok=True)
    address = f"127.0.0.1:{_free_port()}"
    program = folder / "programs/bin/ollama"
    environment = {
        "PATH": os.defpath,
        "HOME": str(folder),
        "OLLAMA_HOST": address,
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",
        "OLLAMA_CONTEXT_LENGTH": "8192",
        "OLLAMA_FLASH_ATTENTION": "0",  # On a CPU it makes reading a prompt much slower.
    }
    _once(folder / "installed", lambda: _install(folder / "programs"))
    with (
        (folder / "server.log").open("w") as log,
        subprocess.Popen([program, "serve"], env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            _wait_for(f"http://{address}", server, log.name)
            _once(folder / f"{MODEL}.imported", lambda: _import_model(program, environment))
            yield f"http://{address}", MODEL
        finally:
            server.terminate()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _once(marker: Path, step: Callable[[], None]) -> None:
    with holding(marker.with_suffix(".lock")):
        if not marker.exists():
            step()
            marker.touch()


def _install(prefix: Path) -> None:
    report(f"Installing Ollama in {prefix}")
    shutil.rmtree(prefix, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
        command = [sys.executable, "-m", "tenet.local.download", str(prefix), downloads, PACKAGE]
        if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
            raise Unavailable("Cannot install Ollama from conda-forge. Check the network and the disk space.")


def _wait_for(url: str, server: subprocess.Popen[bytes], log: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            httpx.get(url, trust_env=False)
            return
        time.sleep(0.2)
    raise Unavailable(f"Ollama did not start. See {log}.")


def _import_model(program: Path, environment: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory(dir=environment["HOME"]) as source:
        download(SOURCE, FILES, Path(source), report)
        Path(source, "Modelfile").write_text(MODELFILE)
        done = subprocess.run(
            [program, "create", MODEL, "--quantize", "q8_0"],
            cwd=source,
            env=environment,
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise Unavailable(f"Ollama cannot import {SOURCE}: {done.stderr.strip()[-300:]}")


PREFIXES = {"ollama": "", "openai-compatible": "/v1", "openai": "/v1", "anthropic": ""}
SCHEMA = {"type": "object", "properties": {"city": {"enum": ["Paris", "Rome"]}}, "required": ["city"]}
STORY = (Message("user", "Write a long story about a dragon."),)

Check = Callable[[Any, Request], bool]


def plain(adapter: Any, request: Request) -> bool:
    reply = adapter.complete(request)
    return bool(reply.text) and reply.stop in (Stop.STOP, Stop.LENGTH) and reply.usage.input_tokens > 0


def streamed(adapter: Any, request: Request) -> bool:
    *pieces, reply = adapter.stream(request)
    return len(pieces) > 1 and "".join(pieces) == reply.text and reply.usage.output_tokens > 0


def cut_off(adapter: Any, request: Request) -> bool:
    story = replace(request, messages=STORY, max_tokens=16)
    return {adapter.complete(story).stop, list(adapter.stream(story))[-1].stop} == {Stop.LENGTH}


def stop_sequence(adapter: Any, request: Request) -> bool:
    reply = adapter.complete(replace(request, messages=STORY, stop_sequences=(" a",)))
    return reply.stop is Stop.STOP and " a" not in reply.text


def schema(adapter: Any, request: Request) -> bool:
    reply = adapter.complete(replace(request, schema=SCHEMA))
    return reply.stop is Stop.STOP and json.loads(reply.text)["city"] in ("Paris", "Rome")


def unknown_model(adapter: Any, request: Request) -> bool:
    return _failure(adapter, replace(request, model="absent")) is Failure.NOT_FOUND


def embeddings(adapter: Any, request: Request) -> bool:
    found = adapter.embed(request.model, ["Returns", "Delivery"], purpose="document", seconds=request.seconds)
    return len(found.vectors) == 2 and found.vectors[0] != found.vectors[1] and found.usage.input_tokens > 0


def long_prompt_refused(adapter: Any, request: Request) -> bool:
    return (
        _failure(adapter, replace(request, messages=(Message("user", "word " * 9000),))) is Failure.REJECTED
    )


def _failure(adapter: Any, request: Request) -> Failure | None:
    try:
        adapter.complete(request)
    except ProviderError as error:
        return error.failure
    return None


def _checks(kind: str) -> list[Check]:
    checks: list[Check] = [plain, streamed, cut_off, stop_sequence, unknown_model]
    if kind != "anthropic":  # Ollama's Messages API enforces no schema, and embeds nothing.
        checks += [schema, embeddings]
    return [*checks, long_prompt_refused] if kind == "ollama" else checks


def main() -> int:
    failures = 0
    with running_ollama() as (url, model):
        print(f"Ollama {httpx.get(f'{url}/api/version', trust_env=False).json()['version']}, {SOURCE}")
        question = (Message("system", "Be brief."), Message("user", "What is the capital of France?"))
        request = Request(model, question, max_tokens=40, seconds=120, temperature=0)
        for kind, prefix in PREFIXES.items():
            adapter = adapter_for(kind, Connection(url + prefix, Secret("ignored-by-ollama")))
            for check in _checks(kind):
                try:
                    outcome = "ok" if check(adapter, request) else "FAILED"
                except (ProviderError, json.JSONDecodeError) as error:
                    outcome = f"FAILED: {error}"
                failures += outcome != "ok"
                print(f"{kind:18} {check.__name__.replace('_', ' '):20} {outcome}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except TenetError as error:
        sys.exit(f"Error: {error}")
