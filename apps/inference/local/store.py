"""The cache of converted models. A model's folder appears whole or not at all."""

import shutil
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from apps.common.errors import InvalidInput, Unavailable
from apps.common.folders import cache_folder
from apps.inference.local.catalogue import ModelSpec

MODEL_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
# Raise it whenever conversion changes its output, so that cached models are built again.
FORMAT = 1


def place_in_cache(spec: ModelSpec) -> Path:
    return cache_folder() / "models" / f"{quote(spec.name.replace('/', '--'))}-{spec.precision}-v{FORMAT}"


def model_folder(spec: ModelSpec, report: Callable[[str], None]) -> Path:
    if Path(spec.name).is_absolute():
        return _ready_folder(Path(spec.name))
    folder = place_in_cache(spec)
    try:
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not folder.exists():
                    _install(spec, folder, report)
    except OSError as error:
        raise Unavailable(
            f"Cannot store {spec.name} in {folder.parent}: {error.strerror or error}."
        ) from error
    return folder


def _ready_folder(folder: Path) -> Path:
    for name in (MODEL_FILE, TOKENIZER_FILE):
        if not (folder / name).is_file():
            raise InvalidInput(f"The model folder {folder} has no {name}.")
    return folder


def _install(spec: ModelSpec, folder: Path, report: Callable[[str], None]) -> None:
    from apps.inference.local.conversion import CHECKPOINT_FILES, convert
    from apps.inference.local.download import download

    # It outlives a killed process, so that the next one keeps the finished downloads.
    workshop = Path(f"{folder}.partial")
    checkpoint, converted = workshop / "checkpoint", workshop / "converted"
    download(spec.name, (TOKENIZER_FILE, *CHECKPOINT_FILES), checkpoint, report)
    report(f"Converting {spec.name}")
    converted.mkdir(exist_ok=True)
    convert(checkpoint, converted / MODEL_FILE, spec.precision)
    shutil.copyfile(checkpoint / TOKENIZER_FILE, converted / TOKENIZER_FILE)
    converted.rename(folder)
    shutil.rmtree(workshop)
