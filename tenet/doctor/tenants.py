"""Checks of the current tenant. They call no model and no platform, and quote no document or customer."""

from collections.abc import Iterator
from datetime import timedelta

from django.utils import timezone

from apps.budgets.features import Feature
from apps.common.errors import TenetError
from apps.inference.models import Route, Trace
from apps.inference.routes import PROMPT_PREFIX
from apps.inference.targets import Target, ability_for
from apps.sources.models import Document, EmbeddingSpace
from apps.sources.models.sync import SyncRun
from apps.sources.stores import check_installed
from apps.surfaces.bridge.health import health_of
from apps.surfaces.bridge.status import failing_surfaces
from tenet.doctor.findings import Finding, note, problem

FAILURES_IN_A_ROW = 3
_RECENT = timedelta(hours=24)


def check_routes() -> Iterator[Finding]:
    for route in Route.objects.all():
        is_prompts = route.feature.startswith(PROMPT_PREFIX)
        ability = "chat" if is_prompts else ability_for(Feature(route.feature))
        causes = {name: cause for name in route.all_models if (cause := _model_problem(name, ability))}
        for name, cause in causes.items():
            yield (problem if set(route.chain) <= set(causes) else note)(
                f"The route for {route.feature} cannot use {name}. {cause}",
                "Mend that provider under Providers, or choose another model under Routes.",
            )
        if not causes and not is_prompts and _keeps_failing(route):
            yield problem(
                f"The last {FAILURES_IN_A_ROW} model calls for {route.feature} failed.",
                "Read their causes under Traces, and test the connection on the provider's page.",
            )


def check_surfaces() -> Iterator[Finding]:
    for surface in failing_surfaces():
        cause = health_of(surface).problem or "Some replies could not be sent."
        yield problem(
            f"The surface {surface.name!r} ({surface.kind}) is failing. {cause}",
            "Its page under Surfaces says what to change, and can try again.",
        )


def check_search() -> Iterator[Finding]:
    for space in EmbeddingSpace.objects.all():
        cause = space.search_error or space.error
        try:
            check_installed(space.store)
        except TenetError as error:
            cause = str(error)
        if cause:
            yield (problem if space.status == EmbeddingSpace.Status.ACTIVE else note)(
                f"The index of {space} is failing. {cause}",
                "Mend that cause, or choose another model or store under Embeddings.",
            )


def check_documents() -> Iterator[Finding]:
    if failed := Document.objects.filter(status=Document.Status.FAILED).count():
        yield note(
            f"Documents that could not be read: {failed:,}.",
            "Each one's cause is under Documents. Replace, retry or delete it.",
        )
    runs = SyncRun.objects.filter(source__deleted=False, source__paused=False).select_related("source")
    for run in runs.order_by("source_id", "-started_at").distinct("source_id"):
        if run.status == SyncRun.Status.FAILED:
            yield note(f"The last sync of {run.source} failed.", "Its cause is under Synced sources.")


def _model_problem(name: str, ability: str) -> str | None:
    try:
        Target.find(name, ability).adapter()
    except TenetError as error:
        return str(error)
    return None


def _keeps_failing(route: Route) -> bool:
    since = max(route.updated_at, timezone.now() - _RECENT)
    calls = Trace.objects.filter(feature=route.feature, created_at__gt=since)
    decided = calls.filter(status__in=[Trace.Status.OK, Trace.Status.FAILED]).values_list("status", flat=True)
    return list(decided[:FAILURES_IN_A_ROW]) == [Trace.Status.FAILED] * FAILURES_IN_A_ROW
