"""Turns a transformer's safetensors into an ONNX model, so that Tenet needs no PyTorch."""

import json
from pathlib import Path

import onnx
from safetensors import safe_open

from apps.inference.local.catalogue import Precision
from apps.inference.local.conversion.architectures import build
from apps.inference.local.conversion.graph import Graph

CHECKPOINT_FILES = ("config.json", "model.safetensors")


def convert(checkpoint: Path, target: Path, precision: Precision) -> None:
    """Read `config.json` and `model.safetensors` in the folder `checkpoint`, and write the file `target`."""
    config = json.loads((checkpoint / "config.json").read_bytes())
    with safe_open(checkpoint / "model.safetensors", framework="np") as weights:
        graph = Graph(weights.get_tensor, precision)
        model = graph.finish(build(graph, config))
    onnx.save(model, target)
