import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _
from pgvector.django import VectorField

from apps.conversations.models import Conversation, Customer
from apps.policies.periods import Kept, period_in_sql


class Memory(models.Model):
    """A summary is working memory in its own conversation, and an episode in the customer's others."""

    class Kind(models.TextChoices):
        FACT = "fact", _("Fact")
        SUMMARY = "summary", _("Summary")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    customer = models.ForeignKey(Customer, models.CASCADE, related_name="+")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind)
    text = models.TextField()
    subject = models.TextField(blank=True, help_text="What a fact names, such as a product or a country.")
    topic = models.CharField(max_length=20, blank=True, help_text="What a fact tells, where that is known.")
    scopes = ArrayField(models.TextField(), default=list)
    vector = VectorField()
    learnt_at = models.DateTimeField(help_text="When the earliest words behind it were said.")

    class Meta:
        ordering = ["kind", "-learnt_at", "id"]
        verbose_name = _("memory")
        verbose_name_plural = _("memories")
        indexes = [models.Index(fields=["learnt_at"], name="memory_age")]
        constraints = [
            models.UniqueConstraint(
                fields=["conversation"], condition=models.Q(kind="summary"), name="one_summary"
            )
        ]

    def __str__(self) -> str:
        return str(self.id)  # Never the text, which would outlive it in the audit log.

    def is_summary_of(self, conversation: Conversation) -> bool:
        return self.kind == self.Kind.SUMMARY and self.conversation_id == conversation.id


class Bookmark(models.Model):
    """How far a conversation has been read. Nothing is read twice, so what was deleted stays deleted."""

    conversation = models.OneToOneField(Conversation, models.CASCADE, primary_key=True, related_name="+")
    position = models.PositiveIntegerField()

    def __str__(self) -> str:
        return str(self.position)


def horizon() -> models.Expression:
    """Whatever was said before this has expired."""
    return Now() - period_in_sql(Kept.MEMORY)


def unexpired() -> models.QuerySet[Memory]:
    return Memory.objects.filter(learnt_at__gt=horizon())


def usable_in(conversation: Conversation) -> models.QuerySet[Memory]:
    return unexpired().filter(customer=conversation.customer_id, scopes__contained_by=conversation.scopes)


def lock_memory_of(customer_id: uuid.UUID) -> None:
    """Learning and forgetting take turns, until the transaction ends."""
    Customer.objects.select_for_update(no_key=True).filter(id=customer_id).exists()
