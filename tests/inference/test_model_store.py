import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from apps.common.errors import InvalidInput, Unavailable
from apps.inference import local
from apps.inference.local import conversion
from apps.inference.local.catalogue import EMBEDDER, RERANKER
from apps.inference.local.store import MODEL_FILE, TOKENIZER_FILE, model_folder


@pytest.fixture
def run_without_hub():
    """Runs Python with the hub's address set to a port of ours that refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "no_proxy": "127.0.0.1"}
        yield lambda code, **variables: subprocess.run(
            [sys.executable, "-c", f"import sys; from apps.inference.local import *; {code}"],
            env=os.environ | hub | variables,
            capture_output=True,
            text=True,
            check=False,
        )


def test_a_cached_model_needs_no_network_and_no_heavy_import(run_without_hub):
    local.prepare_models(print, embedder_only=True)
    heavy = "{'numpy', 'onnxruntime', 'tokenizers', 'huggingface_hub'}"
    result = run_without_hub(f"prepare_models(print, embedder_only=True); print({heavy} & set(sys.modules))")
    assert result.stdout == "set()\n"


def test_no_network_is_one_clear_error(run_without_hub, tmp_path):
    last_line = run_without_hub("embedder()", TENET_CACHE=str(tmp_path)).stderr.splitlines()[-1]
    assert last_line.startswith(f"apps.common.errors.Unavailable: Cannot download the model {EMBEDDER.name}")


def test_an_interrupted_conversion_is_finished_once_by_those_who_come_next(tmp_path, monkeypatch):
    def interrupted(checkpoint, target, precision):
        target.write_bytes(b"half a model")
        raise KeyboardInterrupt

    monkeypatch.setenv("TENET_CACHE", str(tmp_path))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(conversion, "convert", interrupted)
        model_folder(RERANKER, print)
    reports = []
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: model_folder(RERANKER, reports.append), range(2))
    assert first == second
    assert reports.count(f"Converting {RERANKER.name}") == 1
    assert (first / MODEL_FILE).stat().st_size > 1_000_000
    assert not list(first.parent.glob("*.partial"))


def test_a_folder_with_a_ready_model_is_used_as_it_is():
    ready = local.embedder(str(model_folder(EMBEDDER, print)))
    assert ready.dimension == local.DEFAULT_DIMENSION
    assert np.array_equal(ready.embed_queries(["query: tents"]), local.embedder().embed_queries(["tents"]))


def test_a_bad_folder_is_named(tmp_path):
    with pytest.raises(InvalidInput, match=r"has no model\.onnx"):
        local.embedder(str(tmp_path))
    (tmp_path / MODEL_FILE).write_text("not a model")
    (tmp_path / TOKENIZER_FILE).write_text("{}")
    with pytest.raises(Unavailable, match="damaged"):
        local.embedder(str(tmp_path))
