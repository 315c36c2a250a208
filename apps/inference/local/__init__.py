"""Small models that run on the CPU, one copy for each process. Heavy libraries load with the first model."""

import logging
import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from apps.inference.local.catalogue import EMBEDDER, ENTAILER, READER, RERANKER, ModelSpec, embedder_presets
from apps.inference.local.store import model_folder

if TYPE_CHECKING:
    from apps.inference.local.encoder import Encoder
    from apps.inference.local.tasks import Embedder, Entailer, Reader, Reranker

# Both libraries report usage to their makers unless told otherwise before they are imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

DEFAULT_EMBEDDER = EMBEDDER.name
DEFAULT_DIMENSION = EMBEDDER.dimension

logger = logging.getLogger(__name__)


def embedder(name: str = DEFAULT_EMBEDDER) -> "Embedder":
    from apps.inference.local.tasks import Embedder

    spec = next((known for known in embedder_presets().values() if known.name == name), ModelSpec(name))
    return Embedder(_encoder(spec), spec)


def reranker() -> "Reranker":
    from apps.inference.local.tasks import Reranker

    return Reranker(_encoder(RERANKER))


def entailer() -> "Entailer":
    from apps.inference.local.tasks import Entailer

    return Entailer(_encoder(ENTAILER))


def reader() -> "Reader":
    from apps.inference.local.tasks import Reader

    return Reader(_encoder(READER))


def prepare_models(report: Callable[[str], None], *, embedder_only: bool = False) -> None:
    """Download and convert whatever is not cached yet."""
    for spec in (EMBEDDER,) if embedder_only else (EMBEDDER, RERANKER, READER, ENTAILER):
        model_folder(spec, report)


def load_turn_models() -> None:
    """The entailer is left for its first use, since an answer in the sources' own words never needs it."""
    embedder()
    reranker()
    reader()


_loaded: dict[ModelSpec, "Encoder"] = {}
_locks: dict[ModelSpec, threading.Lock] = {}


def _encoder(spec: ModelSpec) -> "Encoder":
    from apps.inference.local.encoder import Encoder

    with _locks.setdefault(spec, threading.Lock()):
        if spec not in _loaded:
            _loaded[spec] = Encoder(model_folder(spec, logger.info))
        return _loaded[spec]
