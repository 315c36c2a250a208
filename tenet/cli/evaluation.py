"""`tenet eval`, `tenet replay` and `tenet calibrate`."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO
from uuid import UUID

import click

from apps.common.errors import InvalidInput, NotFound
from tenet.cli.shared import application_in, json_option, print_json, tenant_option, work_or_wait
from tenet.local.output import report

if TYPE_CHECKING:
    from apps.evals.measures import MeasuredCase
    from apps.evals.models import CaseRun, CaseSet
    from apps.evals.variants import Variant

_WRITTEN = click.File("wb", lazy=True)  # So that one file can be both the baseline and the new report.
_CASES = click.argument("cases", metavar="SET_OR_FILE")
_CSV = click.option("--csv", type=_WRITTEN, help="Write every reply to this spreadsheet.")


@click.command("eval")
@tenant_option
@_CASES
@click.option("--prompt", default="", metavar="NAME", help="The file's cases test this prompt alone.")
@click.option("--try-prompt", multiple=True, metavar="NAME=VERSION", help="In place of the published one.")
@click.option("--try-route", multiple=True, metavar="FEATURE=MODELS", help="Such as answer=openai/gpt-5.")
@click.option("--threshold", type=click.FloatRange(0, 1), help="Try this confidence for quoted answers.")
@click.option("--baseline", metavar="REPORT_OR_RUN", help="A report from --output, or a run's id.")
@click.option("--tolerate", type=click.IntRange(0), default=0, help="New failures that are no regression.")
@click.option(
    "--cost-percent", type=click.FloatRange(0, 10**6), default=5, help="The rise allowed. Default 5."
)
@click.option("--any-cost", is_flag=True, help="Do not fail on cost or model calls.")
@click.option("--output", type=_WRITTEN, help="Write the JSON report here.")
@click.option("--junit", type=_WRITTEN, help="Write JUnit XML here.")
@_CSV
@json_option
def evaluate(slug: str, cases: str, prompt: str, baseline: str | None, as_json: bool, **options: Any) -> None:
    """Run a test set, and exit with 1 unless it passes.

    A CSV or JSON Lines file replaces the cases of the set that has the file's name.
    """
    written = {name: options[name] for name in ("output", "junit", "csv")}
    _check_writable(written.values(), source=cases)
    with application_in(slug):
        from django.db import transaction

        from apps.evals.comparison import Tolerance
        from apps.evals.runs import start_run
        from apps.tenants.access import SYSTEM

        allowed = Tolerance(
            cases=options["tolerate"], percent=options["cost_percent"], any_cost=options["any_cost"]
        )
        variant = _variant(options["try_prompt"], options["try_route"], options["threshold"])
        before = None if baseline is None else _baseline(baseline)
        _prepare()
        with transaction.atomic():
            case_set = _case_set(cases, prompt)
            run = start_run(case_set, variant=variant, baseline=before, tolerance=allowed, actor=SYSTEM)
        _show(_followed(run), as_json, **written)


@click.command()
@tenant_option
@click.argument("file", type=click.File("rb"))
@_CSV
@json_option
def replay(slug: str, file: BinaryIO, csv: BinaryIO | None, as_json: bool) -> None:
    """See which of a CSV's past questions would have been answered."""
    _check_writable([csv], source=file.name)
    with application_in(slug):
        from apps.evals.files import read_questions
        from apps.evals.runs import start_replay
        from apps.tenants.access import SYSTEM

        questions = read_questions(file, file.name)
        _prepare()
        _show(_followed(start_replay(questions, name=Path(file.name).name, actor=SYSTEM)), as_json, csv=csv)


@click.command()
@tenant_option
@click.argument("cases", metavar="[SET_OR_FILE]", required=False)
@click.option("--max-wrong", type=click.FloatRange(0, 100), help="Use the widest point within this percent.")
@click.option("--preset", type=click.Choice(["cautious", "balanced", "eager"]), help="Use a preset.")
@click.option("--threshold", type=click.FloatRange(0, 1), help="Use this point of the curve.")
@json_option
def calibrate(
    slug: str,
    cases: str | None,
    max_wrong: float | None,
    preset: str | None,
    threshold: float | None,
    as_json: bool,
) -> None:
    """Show wrong answers against coverage on a test set, or choose how cautious the agent is."""
    if [max_wrong, preset, threshold].count(None) < 2 or (max_wrong is not None and not cases):
        raise click.UsageError("Give one of --preset, --threshold, or --max-wrong with a test set.")
    with application_in(slug):
        from apps.evals.curve import curve_of, widest_within
        from apps.evals.runs import bar_in_use, start_calibration
        from apps.evals.shapes import CautionOut
        from apps.policies.caution import set_caution
        from apps.policies.guidance import visible_guidance
        from apps.tenants.access import SYSTEM

        if cases:
            _prepare()
            _show(run := _followed(start_calibration(_case_set(cases, ""), actor=SYSTEM)), as_json)
        if max_wrong is not None:
            if (point := widest_within(max_wrong, curve_of(run.measured()))) is None:
                raise InvalidInput(
                    f"No threshold keeps wrong answers within {max_wrong:g}%. Nothing was changed."
                )
            threshold = point.threshold
        if preset or threshold is not None:
            set_caution(preset, **{bar_in_use(): threshold}, actor=SYSTEM)
        guidance = visible_guidance(SYSTEM)
        if as_json and not cases:
            print_json(CautionOut.from_orm(guidance).model_dump())
        else:
            own = (f", with a {name.replace('_', ' ')} of {at:g}" for name, at in guidance.own_bars.items())
            click.echo(f"In use: {guidance.caution}{''.join(own)}.", err=as_json)


def _check_writable(files: Iterable[BinaryIO | None], *, source: str) -> None:
    """Before the run, which takes time and may cost money."""
    for path in (Path(file.name) for file in files if file and file.name != "-"):
        if os.path.realpath(path) == os.path.realpath(source):
            raise InvalidInput(f"Writing {path} would overwrite the questions. Choose another name.")
        if not os.path.isdir(path.parent):  # noqa: PTH112 - Path.is_dir raises on a bad name
            raise InvalidInput(f"Cannot write {path}: there is no folder {path.parent}.")
        exists = os.access(path, os.F_OK)
        if (exists and path.is_dir()) or not os.access(path if exists else path.parent, os.W_OK):
            raise InvalidInput(f"Cannot write {path}. Name a file that this user may write.")


def _case_set(named: str, prompt: str) -> "CaseSet":
    from django.db import transaction

    from apps.evals import files, sets
    from apps.tenants.access import SYSTEM

    path = Path(named)
    if stored := not path.is_file() and sets.visible_sets(SYSTEM).filter(name=named).first():
        return sets.set_named(stored.name, prompt=prompt, actor=SYSTEM)
    with _opened(named, "file or test set") as file, transaction.atomic():
        cases = files.read_cases(file, path.name)
        case_set = sets.set_named(path.stem, prompt=prompt, actor=SYSTEM)
        sets.put_cases(case_set, cases, replace=True, actor=SYSTEM)
    return case_set


def _baseline(named: str) -> "CaseRun | list[MeasuredCase]":
    from apps.common.lookup import find
    from apps.evals.reports import read_baseline
    from apps.evals.runs import visible_runs
    from apps.tenants.access import SYSTEM

    with suppress(ValueError):
        return find(visible_runs(SYSTEM), UUID(named))
    with _opened(named, "baseline") as file:
        return read_baseline(file.read())


def _opened(named: str, what: str) -> BinaryIO:
    try:
        return Path(named).open("rb")
    except OSError as error:
        raise NotFound(f"Cannot read the {what} {named!r}: {error.strerror}.") from None


def _variant(prompts: tuple[str, ...], routes: tuple[str, ...], threshold: float | None) -> "Variant":
    from apps.evals.variants import TriedRoute, Variant

    variant = Variant(threshold=threshold)
    for name, _, number in (each.partition("=") for each in prompts):
        if not number.isdecimal():
            raise InvalidInput("Give --try-prompt as NAME=VERSION, such as tenet.answer=2.")
        variant.prompt_versions[name] = int(number)
    for feature, equals, models in (each.partition("=") for each in routes):
        if not equals:
            raise InvalidInput("Give --try-route as FEATURE=MODELS, such as answer=openai/gpt-5.")
        variant.routes[feature] = TriedRoute(models=[name for name in models.split(",") if name.strip()])
    return variant


def _prepare() -> None:
    from apps.inference.local import prepare_models
    from apps.jobs.models import Queue
    from apps.jobs.presence import has_worker
    from apps.sources.models import Document

    if not has_worker(Queue.TURNS):
        prepare_models(report)
    if pending := Document.objects.filter(status=Document.Status.PENDING).count():
        report(f"Documents that are still being indexed, and cannot be found yet: {pending:,}")


def _followed(run: "CaseRun") -> "CaseRun":
    from tqdm import tqdm

    from apps.evals.models import CaseRun
    from apps.evals.runs import cancel_run
    from apps.jobs.models import Queue
    from apps.tenants.access import SYSTEM

    try:
        with tqdm(total=run.total, unit="case", disable=None, leave=False) as bar:
            while run.status == CaseRun.Status.RUNNING:
                work_or_wait(Queue.TURNS)
                run.refresh_from_db(fields=["status", "done"])
                bar.update(run.done - bar.n)
    except KeyboardInterrupt:
        cancel_run(run, actor=SYSTEM)
        raise
    return CaseRun.objects.get(id=run.id)


def _show(run: "CaseRun", as_json: bool, **written: BinaryIO | None) -> None:
    from apps.evals import reports
    from tenet.cli.run_tables import print_run

    if as_json:
        click.echo(reports.as_json(run), nl=False)
    else:
        print_run(run)
    if output := written.get("output"):
        output.write(reports.as_json(run).encode())
    if junit := written.get("junit"):
        junit.write(reports.as_junit(run))
    if csv := written.get("csv"):
        csv.write(b"".join(reports.as_spreadsheet(run)))
    if run.reasons:
        raise click.exceptions.Exit(1)
