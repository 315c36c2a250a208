"""This release's migrations, and the models as they stood after any earlier release's."""

from functools import cache
from typing import cast

from django.db.migrations import Migration
from django.db.migrations.graph import MigrationGraph
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState

from apps.common.errors import Conflict

Key = tuple[str, str]
"""An app's label and a migration's name."""


def graph() -> MigrationGraph:
    return cast(MigrationGraph, _loader().graph)


@cache
def everything() -> frozenset[Key]:
    return frozenset(graph().nodes)


def check_known(applied: frozenset[Key]) -> None:
    if unknown := applied - everything():
        raise Conflict(
            f"A newer Tenet has migrated the database: it has {'.'.join(min(unknown))}, which this release "
            "does not know. Use the newer one."
        )


def in_order(applied: frozenset[Key]) -> list[Migration]:
    keys = dict.fromkeys(key for leaf in graph().leaf_nodes() for key in graph().forwards_plan(leaf))
    return [_loader().disk_migrations[key] for key in keys if key in applied]


@cache
def state_after(applied: frozenset[Key]) -> ProjectState:
    state = ProjectState(real_apps=_loader().unmigrated_apps)
    for migration in in_order(applied):
        migration.mutate_state(state, preserve=False)
    return state


@cache
def _loader() -> MigrationLoader:
    return MigrationLoader(None)
