"""Which models serve each feature or prompt."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from apps.budgets.features import Feature
from apps.common.database.compiled import Compiled, Given
from apps.common.errors import InvalidInput, NotFound
from apps.common.validation import check_text
from apps.inference.experiments import as_tried
from apps.inference.models import Route
from apps.inference.providers import lock_providers
from apps.inference.targets import Target, ability_for
from apps.prompts.registry import resolve_prompt
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize

PROMPT_PREFIX = "prompt:"
MAX_MODELS = 5
MAX_RETRIES = 3
MAX_TIMEOUT_SECONDS = 300

_STANDS_IN = {
    Feature.JUDGE: Feature.ANSWER,
    Feature.REWRITE: Feature.ANSWER,
    Feature.SUMMARY: Feature.CONTEXT,
}

_NAMED = Compiled(lambda: Route.objects.filter(feature__in=[Given("own"), Given("usual"), Given("stand_in")]))

route_checks: list[Callable[[Route], None]] = []
"""Each is given a route before it is stored, and may refuse it."""
route_listeners: list[Callable[[Route], None]] = []
"""Each is called in the transaction that sets a route."""


@transaction.atomic
def set_route(
    feature: str,
    models: Sequence[str],
    *,
    stronger_models: Sequence[str] = (),
    degraded_models: Sequence[str] = (),
    timeout_seconds: float = 30,
    retries: int = 1,
    actor: Actor,
) -> Route:
    """`feature` is a feature's name, or `prompt:NAME`."""
    authorize(actor, Permission.MANAGE_TENANT)
    lock_providers()
    ability = ability_of(feature)
    if not models:
        raise InvalidInput("A route needs at least one model. To stop using models, delete it.")
    if not 0 < timeout_seconds <= MAX_TIMEOUT_SECONDS:
        raise InvalidInput(f"The timeout must be above 0 and at most {MAX_TIMEOUT_SECONDS} seconds.")
    if not 0 <= retries <= MAX_RETRIES:
        raise InvalidInput(f"Retries must be from 0 to {MAX_RETRIES}.")
    chains = {"chain": models, "stronger_chain": stronger_models, "degraded_chain": degraded_models}
    fields = {name: checked_chain(chain, ability) for name, chain in chains.items()}
    if (
        ability == "embed"
        and len({name.partition("/")[2] for chain in fields.values() for name in chain}) > 1
    ):
        raise InvalidInput(
            "Vectors of different models cannot be compared, so this route takes only one model."
        )
    defaults: dict[str, Any] = {**fields, "timeout_seconds": timeout_seconds, "retries": retries}
    for check in route_checks:
        check(Route(feature=feature, **defaults))
    route, _ = Route.objects.update_or_create(feature=feature, defaults=defaults)
    audit.record("route.set", route, actor=actor, **defaults)
    for listener in route_listeners:
        listener(route)
    return route


@transaction.atomic
def delete_route(route: Route, *, actor: Actor) -> None:
    if visible_routes(actor).filter(id=route.id).delete()[0]:
        audit.record("route.deleted", route, actor=actor)


def visible_routes(actor: Actor) -> QuerySet[Route]:
    authorize(actor, Permission.MANAGE_TENANT)
    return Route.objects.all()


def route_for(feature: Feature, prompt_name: str = "") -> Route | None:
    """The prompt's own route, else the feature's, else that of the feature which stands in for it."""
    wanted = features_behind(feature, prompt_name)
    own, usual, stand_in = map(str, wanted)
    routes = as_tried({route.feature: route for route in _NAMED.all(own=own, usual=usual, stand_in=stand_in)})
    return next((routes[name] for name in wanted if name in routes), None)


def features_behind(feature: Feature, prompt_name: str = "") -> list[str]:
    """The routes that could serve such a call, in the order that they are looked for."""
    return [PROMPT_PREFIX + prompt_name, feature, _STANDS_IN.get(feature, feature)]


def ability_of(feature: str) -> str:
    check_text(feature, "feature", limit=200)
    if feature.startswith(PROMPT_PREFIX):
        resolve_prompt(feature.removeprefix(PROMPT_PREFIX), label="latest")
        return "chat"
    if feature not in Feature.values:
        raise NotFound(
            f"There is no feature {feature!r}. Use one of {', '.join(Feature.values)}, or prompt:NAME."
        )
    return ability_for(Feature(feature))


def checked_chain(models: Sequence[str], ability: str) -> list[str]:
    if len(models) > MAX_MODELS:
        raise InvalidInput(f"A chain has at most {MAX_MODELS} models.")
    return [Target.find(name.strip(), ability).name for name in models]
