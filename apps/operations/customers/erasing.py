"""Erasing one customer: their rows go at once, and a job removes what no foreign key leads to."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from django.db import IntegrityError, OperationalError, transaction
from django.db.models import Min, QuerySet
from django.utils.translation import gettext as _

from apps.conversations.models import Customer, Message
from apps.desk.models import EmailedReply, ReplyAddress
from apps.evals.sets import delete_case
from apps.gaps.models import Unanswered
from apps.operations.customers import chats, finishing
from apps.operations.customers.clues import Clues
from apps.operations.customers.finding import Person, WhichCustomer, find_person
from apps.operations.customers.removal import (
    locked,
    remove_answers,
    remove_conversations,
    remove_runs,
    unname,
)
from apps.operations.customers.words import beginnings_of
from apps.operations.models import Erasure
from apps.sources.approved import change_answer
from apps.sources.models import ApprovedAnswer
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize

_RETRIES = 2


def visible_erasures(actor: Actor) -> QuerySet[Erasure]:
    authorize(actor, Permission.MANAGE_TENANT)
    return finishing.with_errors(Erasure.objects.exclude(requested_by="").defer("clues"))


def erase_customer(which: WhichCustomer, *, actor: Actor) -> Erasure:
    """For admins, who hold every scope, so that no part is passed over."""
    authorize(actor, Permission.MANAGE_TENANT)
    for _attempt in range(_RETRIES):
        # It locks much, in its own order. If it loses a deadlock, or a row is added meanwhile, it goes again.
        with suppress(IntegrityError, OperationalError):
            return _erase(which, actor)
    return _erase(which, actor)


@transaction.atomic
def _erase(which: WhichCustomer, actor: Actor) -> Erasure:
    person = find_person(which, actor=actor)
    still_there = locked(Customer.objects.filter(id__in=person.customer_ids))
    person = replace(person, customers=[each for each in person.customers if each.id in still_there])
    ids = locked(person.conversations())
    answers = [*person.answers(), *person.answers_to_their_gaps()]
    clues = Clues(
        external_id=person.external_id,
        said=beginnings_of(_words_of(person)),
        since=person.conversations().aggregate(first=Min("created_at"))["first"],
        cases={(str(case.case_set_id), case.name) for case in person.test_cases()},
        published={each.question for each in answers if each.status == ApprovedAnswer.Status.APPROVED},
    )
    removed = Counter(
        conversations=len(ids),
        messages=Message.objects.filter(conversation__in=ids).count() + chats.discard_unread(clues),
        memories=person.memories().count(),
        runs=person.runs().count(),
        test_cases=len(clues.cases),
        approved_answers=_withdraw(person.answers_to_their_gaps(), actor) + remove_answers(person.answers()),
    )
    for case in person.test_cases():
        delete_case(case, actor=actor)
    remove_runs(person.runs(), clues)
    chats.remove_loose_sends(ids, clues)
    remove_conversations(ids, clues)
    if person.email:  # Others may have typed it too.
        ReplyAddress.objects.filter(address=person.email.lower()).update(address="")
        EmailedReply.objects.filter(address=person.email.lower()).delete()
    erasure = finishing.promise(clues, requested_by=actor.label, customer_ids=still_there, removed=removed)
    audit.record(
        "customer.erased", erasure, actor=actor, customer_ids=[*map(str, still_there)], removed=removed
    )
    return visible_erasures(actor).get(id=erasure.id)


def _words_of(person: Person) -> Iterator[str]:
    """The agent's are left out, since they are mostly the sources' own."""
    conversations = person.conversations()
    messages = Message.objects.filter(conversation__in=conversations).exclude(role=Message.Role.ASSISTANT)
    yield from messages.values_list("text", flat=True)
    yield from person.memories().values_list("text", flat=True)
    yield from Unanswered.objects.filter(turn__conversation__in=conversations).values_list(
        "wording", flat=True
    )
    for history in conversations.values_list("supplied_history", flat=True):
        yield from (said["text"] for said in history if said["role"] == "user")
    for case in person.test_cases():
        yield from (turn.question for turn in case.spec.turns)


def _withdraw(answers: QuerySet[ApprovedAnswer], actor: Actor) -> int:
    """Each goes back for review without its question, so that staff's own work is not lost."""
    withdrawn = list(answers)
    for answer in withdrawn:
        ApprovedAnswer.objects.filter(id=answer.id).update(status=ApprovedAnswer.Status.DRAFT)
        change_answer(answer, question=_("(The question was erased with its customer.)"), actor=actor)
        unname(answer)
    return len(withdrawn)
