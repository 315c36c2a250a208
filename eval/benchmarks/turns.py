"""A turn with no hosted model, from the caller's side, against the time inside its local models."""

from collections.abc import Iterator
from statistics import median

from apps.common.tenancy import enter_tenant
from eval.benchmarks.bench import Bench, in_blocks, tenet_up, turn_seconds
from eval.benchmarks.model_time import in_models
from eval.benchmarks.rows import Row, compared, p95, within
from tenet.bootstrap import application


def measure(bench: Bench) -> Iterator[Row]:
    with application():
        tenant = bench.help_centre()
        with tenet_up() as tenet, enter_tenant(tenant):
            api, inside, whole = tenet.client(tenant), [], []
            for cases in in_blocks(bench.questions):
                inside += [each.seconds for each in in_models(cases)]
                whole += turn_seconds(api, cases)
    yield compared(
        f"A turn, median (n={len(whole)})", median(whole), median(inside), "Its models", at_most=1.25
    )
    yield within("A turn, p95", p95(whole), 1)
