"""Copies that staff made of a customer's words: in test runs, replays and the playground."""

from collections import defaultdict
from typing import Any

from django.db.models import Q

from apps.conversations.models import Conversation, Message
from apps.evals import running
from apps.evals.models import CaseResult, CaseRun
from apps.operations.customers.clues import Clues, in_batches
from apps.operations.customers.removal import remove_trials
from apps.operations.customers.words import OwnWords

_LISTS_OF_NAMES = ("broken", "mended", "added", "removed")


def remove_copies(clues: Clues) -> int:
    """Call it in a transaction. Results go first, since a run that is under way starts trials from them."""
    if clues.since is None:
        return 0
    words = OwnWords(clues.said)
    return _remove_results(words, clues) + _remove_trials(words, clues)


def _remove_results(words: OwnWords, clues: Clues) -> int:
    # A replay's questions come from a file, which may be older than any of their conversations here.
    results = CaseResult.objects.filter(
        Q(run__kind=CaseRun.Kind.REPLAY) | Q(run__created_at__gte=clues.since)
    )
    found = [
        result["pk"]
        for batch in in_batches(results, "run__case_set", "case")
        for result in batch
        if (str(result["run__case_set"]), result["case"]["name"]) in clues.cases
        or words.stand_in(result["case"])
    ]
    copies = CaseResult.objects.filter(id__in=found)
    for run_id in set(copies.values_list("run", flat=True)):
        running.stop(run_id, CaseRun.Status.CANCELLED, "A customer whose words it held was erased.")
    names: defaultdict[Any, set[str]] = defaultdict(set)
    for set_id, name in clues.cases:
        names[set_id].add(name)
    trials = []
    for result in copies.select_related("run").defer("run__baseline_cases").select_for_update(of=["self"]):
        trials.append(result.trial_id)
        # Their trials may be gone already, and their traces not.
        turns = result.measured["turns"] if result.measured else result.turns
        clues.turns |= {turn["turn_id"] for turn in turns if turn["turn_id"]}
        if result.run.case_set_id:
            names[str(result.run.case_set_id)].add(result.case["name"])
    copies.delete()
    remove_trials(Conversation.objects.filter(id__in=[*filter(None, trials)]), clues)
    for set_id, gone in names.items():
        _unname(set_id, gone)
    return len(found)


def _unname(set_id: str, names: set[str]) -> None:
    """A case is named after its question, and comparisons list cases by name. Their figures stay."""
    for run_id in CaseRun.objects.filter(case_set__pk=set_id).values_list("id", flat=True):
        for run in CaseRun.objects.filter(id=run_id).select_for_update():
            if run.baseline_cases:
                run.baseline_cases = [case for case in run.baseline_cases if case["name"] not in names]
            for key in _LISTS_OF_NAMES if run.stored_comparison else ():
                run.stored_comparison[key] = [
                    name for name in run.stored_comparison[key] if name not in names
                ]
            run.save(update_fields=["baseline_cases", "stored_comparison"])


def _remove_trials(words: OwnWords, clues: Clues) -> int:
    trials = Conversation.objects.filter(is_trial=True, updated_at__gte=clues.since)
    asked = Message.objects.filter(conversation__in=trials, role=Message.Role.USER)
    found = {
        row[trial]
        for rows, trial, text in ((asked, "conversation", "text"), (trials, "id", "supplied_history"))
        for batch in in_batches(rows, trial, text)
        for row in batch
        if words.stand_in(row[text])
    }
    return remove_trials(Conversation.objects.filter(id__in=found), clues)
