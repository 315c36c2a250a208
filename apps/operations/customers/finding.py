"""Whom a request is about, and which rows are theirs."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from ninja import Field

from apps.common.errors import Conflict, InvalidInput
from apps.common.lookup import find
from apps.common.rest.shapes import Body
from apps.common.validation import check_text
from apps.conversations.inbound import visible_conversations
from apps.conversations.models import Conversation, Customer
from apps.desk.models import EmailedReply, ReplyAddress
from apps.evals.models import Case
from apps.gaps.models import Unanswered
from apps.memory.forgetting import visible_customers
from apps.memory.models import Memory
from apps.sources.approved import visible_answers
from apps.sources.models import ApprovedAnswer
from apps.tenants.access import Actor, Permission, authorize, is_allowed
from apps.tools.models import Run
from apps.tools.runs import visible_runs


class WhichCustomer(Body):
    """Give exactly one of these."""

    external_id: str = Field(default="", description="Your id for them, or such as `telegram:12345`.")
    email: str = Field(default="", description="Also means every anonymous visitor who gave this address.")
    customer_id: str = Field(default="", description="A conversation's `customer.id`.")
    conversation_id: str = Field(default="", description="Means its customer, with all their conversations.")


@dataclass(frozen=True)
class Person:
    """As far as `actor` may see them. Each anonymous visit is a customer, so there may be several."""

    customers: list[Customer]
    external_id: str
    email: str
    """The address that they were asked for by, if they were."""
    actor: Actor

    @property
    def customer_ids(self) -> list[UUID]:
        return [customer.id for customer in self.customers]

    def conversations(self) -> QuerySet[Conversation]:
        return visible_conversations(self.actor).filter(customer__in=self.customer_ids)

    def runs(self) -> QuerySet[Run]:
        for_them = Q(customer_id=self.external_id) if self.external_id else Q()
        return visible_runs(self.actor).filter(Q(conversation__in=self.conversations()) | for_them)

    def memories(self) -> QuerySet[Memory]:
        """With those that have expired and wait for the daily job."""
        held = authorize(self.actor, Permission.READ_CONVERSATIONS).covering()
        return Memory.objects.filter(held, customer__in=self.customer_ids).defer("vector")

    def answers(self) -> QuerySet[ApprovedAnswer]:
        return visible_answers(self.actor).filter(conversation_id__in=self.conversations().values("id"))

    def answers_to_their_gaps(self) -> QuerySet[ApprovedAnswer]:
        """Staff wrote these, but left the question as the customer, and nobody else, had put it."""
        theirs = Q(turn__conversation__customer__in=self.customer_ids)
        asked = Unanswered.objects.filter(turn__conversation__in=self.conversations(), gap__isnull=False)
        own = asked.exclude(folded__in=Unanswered.objects.exclude(theirs).values("folded"))
        worded_so = Q(pk__in=[])
        for wording, when in own.values_list("wording", "turn__created_at"):
            worded_so |= Q(document__title__iexact=wording, document__created_at__gte=when)
        return visible_answers(self.actor).filter(worded_so).exclude(id__in=self.answers().values("id"))

    def test_cases(self) -> QuerySet[Case]:
        cases = Case.objects.filter(conversation__in=self.conversations()).select_related("case_set")
        return cases if is_allowed(self.actor, Permission.MANAGE_TENANT) else cases.none()


def find_person(which: WhichCustomer, *, actor: Actor) -> Person:
    """An id of Tenet's must exist. An external id or an address may turn out to have nothing."""
    visible = visible_customers(actor).order_by("created_at")
    if sum(map(bool, which.model_dump().values())) != 1:
        raise InvalidInput("Give exactly one of external_id, email, customer_id and conversation_id.")
    if which.external_id:
        external_id = check_text(which.external_id, "external id", limit=255)
        return Person(list(visible.filter(external_id=external_id)), external_id, "", actor)
    if which.email:
        return _by_email(check_text(which.email, "email address", limit=254).strip(), visible, actor)
    if which.customer_id:
        customer = find(visible, which.customer_id)
    else:
        customer = find(visible_conversations(actor), which.conversation_id).customer
    return Person([customer], customer.external_id, "", actor)


def _by_email(email: str, visible: QuerySet[Customer], actor: Actor) -> Person:
    """Anyone can type any address, so one that an identified customer typed does not make it them."""
    if "@" not in email:
        raise InvalidInput(_("That is not an email address."))
    typed = {
        customer
        for model in (ReplyAddress, EmailedReply)
        for customer in model.objects.filter(address=email.lower()).values_list(
            "handoff__conversation__customer", flat=True
        )
    }
    given = Customer.objects.filter(email__iexact=email).values_list("id", flat=True)
    customers = list(visible.filter(Q(id__in=list(given)) | Q(id__in=typed, external_id="")))
    identified = [customer for customer in customers if customer.external_id]
    if len(identified) > 1:
        raise Conflict(
            _("Several identified customers have this address. Choose each by its customer id: %(ids)s.")
            % {"ids": ", ".join(str(customer.id) for customer in identified[:10])}
        )
    return Person(customers, identified[0].external_id if identified else "", email, actor)
