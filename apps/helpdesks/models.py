import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models

from apps.conversations.models import Conversation, Handoff
from apps.surfaces.models import Surface


class Ticket(models.Model):
    """A help desk's ticket: one that Tenet opened for a handoff, or a customer's own, which has none."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    surface = models.ForeignKey(Surface, models.CASCADE, related_name="tickets", db_index=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="tickets")
    handoff = models.ForeignKey(Handoff, models.CASCADE, null=True, related_name="tickets")
    remote_id = models.TextField(blank=True, help_text="Empty until the help desk has opened it.")
    seen = ArrayField(models.TextField(), default=list, help_text="The comments that have been dealt with.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["surface", "handoff"], name="one_ticket_a_handoff"),
            models.UniqueConstraint(
                fields=["surface", "remote_id"], condition=~models.Q(remote_id=""), name="ticket_remote_id"
            ),
        ]

    def __str__(self) -> str:
        return self.remote_id


class ForgottenTicket(models.Model):
    """A customer's ticket whose conversation was deleted. What it held until then is not read again."""

    surface = models.ForeignKey(Surface, models.CASCADE, related_name="+", db_index=False)
    remote_id = models.TextField()
    seen = ArrayField(models.TextField(), default=list)
    forgotten_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["surface", "remote_id"], name="forgotten_once")]

    def __str__(self) -> str:
        return self.remote_id
