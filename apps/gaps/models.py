import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _
from pgvector.django import VectorField

from apps.conversations.models import Turn
from apps.sources.models import ApprovedAnswer


class Gap(models.Model):
    """Questions of one meaning, from customers with the same scopes, that the agent could not answer."""

    class Status(models.TextChoices):
        OPEN = "open", _("Open")
        RETRYING = "retrying", _("Retrying")
        FIXED = "fixed", _("Fixed")
        DISMISSED = "dismissed", _("Dismissed")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    question = models.TextField(_("question"))
    scopes = ArrayField(models.TextField(), default=list, verbose_name=_("scopes"))
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.OPEN)
    volume = models.PositiveIntegerField(_("conversations"), default=0)
    measure = models.TextField()
    centre = VectorField(help_text="The mean of its questions' vectors.")
    answer = models.ForeignKey(ApprovedAnswer, models.SET_NULL, null=True, related_name="+")
    last_asked_at = models.DateTimeField(_("last asked"))

    class Meta:
        ordering = ["-volume", "-last_asked_at", "id"]
        verbose_name = _("knowledge gap")
        indexes = [models.Index(fields=["-volume", "-last_asked_at"], name="gap_by_volume")]

    def __str__(self) -> str:
        return self.question[:120]


class Unanswered(models.Model):
    """One turn's question. It has no gap, and no wording, until a job has grouped it."""

    turn = models.OneToOneField(Turn, models.CASCADE, primary_key=True, related_name="+")
    gap = models.ForeignKey(Gap, models.CASCADE, null=True, related_name="questions")
    wording = models.TextField(blank=True)
    folded = models.TextField(
        blank=True, help_text="The same for wordings that differ in case or punctuation."
    )
    retry_is_due = models.BooleanField(default=False)
    retry = models.ForeignKey(Turn, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return self.wording[:120]
