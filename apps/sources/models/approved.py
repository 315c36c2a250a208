import uuid

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.sources.models.documents import Document


class ApprovedAnswer(models.Model):
    """Its document has the question for a title and the answer for a text, and is cited like any other."""

    class Status(models.TextChoices):
        DRAFT = "draft", _("Awaiting review")
        APPROVED = "approved", _("Approved")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    document = models.OneToOneField(Document, models.CASCADE, related_name="approved_answer")
    terms = ArrayField(models.TextField(), help_text="Of the question, to find it by before it is embedded.")
    status = models.CharField(_("status"), max_length=20, choices=Status)
    conversation_id = models.UUIDField(_("from the conversation"), null=True)
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        ordering = ["-updated_at", "id"]
        verbose_name = _("approved answer")
        indexes = [GinIndex(fields=["terms"], name="approved_terms")]

    def __str__(self) -> str:
        return self.question

    @property
    def question(self) -> str:
        return self.document.title

    @property
    def answer(self) -> str:
        return self.document.text

    @property
    def scopes(self) -> list[str]:
        return self.document.scopes
