import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _


class Erasure(models.Model):
    """What is left to do once a customer's rows are gone, and then the receipt, which holds only ids."""

    class Stage(models.TextChoices):
        COPIES = "copies"
        LOOKING = "looking"
        WAITING = "waiting"
        TRACES = "traces"
        ARCHIVES = "archives"
        FINISHED = "finished"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    requested_by = models.TextField(blank=True, help_text="Empty for retention, which keeps no receipt.")
    customer_ids = ArrayField(models.UUIDField(), default=list)
    removed = models.JSONField(default=dict, help_text="Counts, by kind.")
    stage = models.CharField(max_length=20, choices=Stage)
    clues = models.JSONField(null=True, help_text="How to know the rest. Emptied when it has finished.")
    waiting_for = ArrayField(models.TextField(), default=list, help_text="Work that may have read the rows.")
    last_archive = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at", "id"]
        verbose_name = _("erasure")

    def __str__(self) -> str:
        return str(self.id)
