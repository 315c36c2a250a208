"""All local model work in a turn, against unrounded models that rerank every candidate."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import mean
from unittest.mock import patch

from apps.common.tenancy import enter_tenant
from apps.inference import local
from apps.inference.local.catalogue import EMBEDDER, READER, RERANKER, Precision
from apps.inference.local.encoder import Encoder
from apps.inference.local.store import model_folder
from apps.sources import retrieval
from eval.benchmarks.bench import Bench, in_blocks
from eval.benchmarks.model_time import in_models
from eval.benchmarks.rows import Row, compared
from tenet.bootstrap import application
from tenet.local.output import report


def measure(bench: Bench) -> Iterator[Row]:
    cases = bench.questions[: bench.sized(60)]
    unrounded = {
        spec: Encoder(model_folder(replace(spec, precision=Precision.FLOAT), report))
        for spec in (EMBEDDER, RERANKER, READER)
    }
    ours, theirs = [], []
    with application(), enter_tenant(bench.help_centre()):
        for block in in_blocks(cases):
            ours += in_models(block)
            with (
                patch.dict(local._loaded, unrounded),
                patch.object(retrieval, "RERANK_DEPTH", retrieval.CANDIDATES),
            ):
                theirs += in_models(block)
    against = f"fp32, reranking {retrieval.CANDIDATES}"
    seconds = (mean(each.seconds for each in side) for side in (ours, theirs))
    yield compared(
        f"Model work in a turn, mean (n={len(cases)})", next(seconds), next(seconds), against, at_most=0.5
    )
    right = [sum(each.is_right for each in side) for side in (ours, theirs)]
    yield Row("Those turns that cite the right page", str(right[0]), f"{against}: {right[1]}")
