"""Measures the verifier: `python -m eval.verification --data DIR [--limit N] [--refit]`."""

import argparse
import json
import random
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from apps.verification.report import Report
from apps.verification.scorer import NUMBERS_FILE, default_scorer
from apps.verification.values import Source
from apps.verification.verifier import examine_answer, report_on
from eval.corruptions import corruptions
from eval.figures import Share, show
from eval.scorer_fitting import Case, Examined, fit

PUBLIC_SETS = ("ragtruth_qa", "begin_wow")
OWN_SET = Path(__file__).with_name("support_claims.jsonl")
FOLDS = 5
RESAMPLES = 1_000


def run(data: Path, limit: int | None = None, *, refit: bool = False) -> None:
    sets = {name: [examine(case) for case in _public_cases(data / name, limit)] for name in PUBLIC_SETS}
    sets["support (model-labelled)"] = [examine(case) for case in _own_cases()]
    everything = [answer for answers in sets.values() for answer in answers]
    if refit:
        NUMBERS_FILE.write_text(json.dumps(asdict(fit(everything, default_scorer())), indent=2) + "\n")
        default_scorer.cache_clear()
    scorers = [
        fit([one for one in everything if _fold(one) != fold], default_scorer()) for fold in range(FOLDS)
    ]

    print("Verification. Columns: unsupported answers let through / good answers kept")
    for name, answers in sets.items():
        print(f" {name}")
        _show("cross-validated", answers, [report_on(one.findings, scorers[_fold(one)]) for one in answers])
        _show("as shipped", answers, [report_on(one.findings, default_scorer()) for one in answers])
    print(" Caught, after one change to a sentence that had passed")
    for kind, caught in sorted(_corruptions_caught(everything).items()):
        show(kind, Share.of(caught))


def examine(case: Case) -> Examined:
    sources = [Source(text) for text in case.sources]
    return Examined(case, examine_answer(case.answer, sources, question=case.question))


def _public_cases(folder: Path, limit: int | None) -> Iterator[Case]:
    for row in map(json.loads, (folder / "cases.jsonl").read_bytes().splitlines()[:limit]):
        spans = tuple((span["start"], span["end"]) for span in row.get("spans", ()))
        yield Case(row["answer"], tuple(row["sources"]), row.get("question", ""), row["supported"], spans)


def _own_cases() -> Iterator[Case]:
    for row in map(json.loads, OWN_SET.read_bytes().splitlines()):
        for label in ("supported", "unsupported"):
            for answer in row[label]:
                yield Case(answer, (row["source"],), row.get("question", ""), label == "supported")


def _fold(answer: Examined) -> int:
    """Answers that share a source stay on one side of the split."""
    return zlib.crc32(answer.case.sources[0].encode()) % FOLDS


def _corruptions_caught(answers: Sequence[Examined]) -> dict[str, list[bool]]:
    chance, scorer = random.Random(0), default_scorer()
    caught = defaultdict(list)
    for answer in answers:
        case = answer.case
        passed = (one for one in answer.findings if not one.is_topic and one.verdict(scorer).supported)
        for finding in passed if case.supported else ():
            for changed in corruptions(finding.text, case.sources, chance):
                findings = examine(Case(changed.text, case.sources, case.question, supported=False)).findings
                caught[changed.kind].append(not report_on(findings, scorer).supported)
    return caught


def _show(label: str, answers: Sequence[Examined], reports: Sequence[Report]) -> None:
    good = np.array([answer.case.supported for answer in answers])
    scores = np.array([report.score for report in reports])
    passed = np.array([report.supported for report in reports])
    show(label, Share.of(passed[~good].tolist()), Share.of(passed[good].tolist()))
    if good.any() and not good.all():
        best = max((scores >= cut for cut in scores), key=lambda kept: kept[good].mean() - kept[~good].mean())
        print(
            f"    balanced accuracy {_balanced(passed, good)}; at the best threshold {_balanced(best, good)}"
        )


def _balanced(passed: NDArray[np.bool_], good: NDArray[np.bool_]) -> str:
    """Balanced accuracy, with a 95% bootstrap interval."""
    generator = np.random.default_rng(0)
    right = (passed[good], ~passed[~good])
    resampled = np.mean(
        [generator.choice(side, (RESAMPLES, len(side))).mean(axis=1) for side in right], axis=0
    )
    low, high = np.percentile(resampled, (2.5, 97.5))
    return f"{50 * sum(side.mean() for side in right):.1f}% [{100 * low:.1f}, {100 * high:.1f}]"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure the verifier on labelled answers.")
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the public sets")
    parser.add_argument("--limit", type=int, help="use only the first N cases of each set")
    parser.add_argument("--refit", action="store_true", help="write the scorer's numbers again")
    arguments = parser.parse_args()
    run(arguments.data, arguments.limit, refit=arguments.refit)
