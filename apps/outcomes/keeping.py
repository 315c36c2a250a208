"""Keeps the dashboard's figures when conversations are deleted."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from datetime import date
from uuid import UUID

from apps.common.database.connections import lock_until_commit
from apps.common.tenancy import tenant_key
from apps.conversations.models import Handoff
from apps.outcomes.definitions import outcome_for
from apps.outcomes.facts import facts_of
from apps.outcomes.figures import counts_by
from apps.outcomes.models import DeletedTally, Outcome, Status

_Sums = defaultdict[tuple[date, tuple[str, ...]], Counter[str]]


def keep_figures_of(conversation_ids: Collection[UUID]) -> None:
    """Call it in the transaction that deletes them, under their locks."""
    outcomes = Outcome.objects.filter(conversation__in=conversation_ids)
    for outcome in outcomes.filter(status=Status.OPEN).select_related("conversation"):
        # Nothing more will be said, and it must not count as open for ever.
        status, resolution = outcome_for(replace(facts_of(outcome.conversation, outcome), quiet=True))
        outcomes.filter(pk=outcome.pk).update(status=status, resolution=resolution)
    counts: _Sums = defaultdict(Counter)
    handoffs: _Sums = defaultdict(Counter)
    for (day, scopes), counted in counts_by(outcomes, "day", "scopes"):
        counts[day, tuple(scopes)].update(counted)
    opened = Handoff.objects.filter(conversation__in=conversation_ids)
    for created_at, scopes, reason in opened.values_list("created_at", "conversation__scopes", "reason"):
        handoffs[created_at.date(), tuple(scopes)][reason] += 1
    lock_until_commit(tenant_key("deleted tallies"))
    for key in counts.keys() | handoffs.keys():
        tally, _ = DeletedTally.objects.get_or_create(day=key[0], scopes=list(key[1]))
        tally.counts = Counter(tally.counts) + counts[key]
        tally.handoffs = Counter(tally.handoffs) + handoffs[key]
        tally.save()
