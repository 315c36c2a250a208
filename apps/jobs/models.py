from django.conf import settings
from django.db import models
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _


class Queue(models.TextChoices):
    TURNS = "turns"
    SENDS = "sends"
    INDEXING = "indexing"


class Job(models.Model):
    """Work that has been promised. The row goes when the work is done; a dead letter's stays."""

    tenant = models.ForeignKey(settings.TENANT_MODEL, models.CASCADE, null=True, related_name="+")
    kind = models.CharField(_("kind"), max_length=100)
    payload = models.JSONField(_("payload"), default=dict)
    queue = models.CharField(_("queue"), max_length=20, choices=Queue)
    ordering_key = models.CharField(max_length=200, blank=True)
    due_at = models.DateTimeField(_("due"), db_default=Now())
    lease = models.UUIDField(null=True)
    leased_until = models.DateTimeField(null=True)
    attempts = models.PositiveIntegerField(_("attempts"), default=0)
    error = models.TextField(_("error"), blank=True)
    created_at = models.DateTimeField(_("created"), db_default=Now())
    dead_at = models.DateTimeField(_("gave up"), null=True)
    traceparent = models.CharField(max_length=55, blank=True, db_default="")

    class Meta:
        verbose_name = _("dead letter")
        indexes = [
            models.Index(
                fields=["queue", "tenant", "id"], condition=models.Q(dead_at=None), name="job_queue"
            ),
            models.Index(fields=["ordering_key", "id"], condition=models.Q(dead_at=None), name="job_order"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} #{self.pk}"


class StandingJob(models.Model):
    """Work that never finishes, such as a bot's connection. One process at a time holds its lease."""

    tenant = models.ForeignKey(settings.TENANT_MODEL, models.CASCADE, related_name="+")
    subject = models.UUIDField(db_index=True)
    exclusive = models.CharField(max_length=64, unique=True)
    is_wanted = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=0)
    holder = models.UUIDField(null=True)
    leased_until = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return str(self.subject)
