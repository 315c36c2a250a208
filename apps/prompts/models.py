import json
import uuid
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _


class Prompt(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(_("name"), max_length=100, unique=True)
    description = models.TextField(_("description"), blank=True)
    published = models.PositiveIntegerField(_("published version"), null=True)
    published_before = ArrayField(models.PositiveIntegerField(), default=list)
    """Oldest first. A rollback takes the last."""
    labels = models.JSONField(_("labels"), default=dict)
    retired_at = models.DateTimeField(_("retired"), null=True)
    updated_at = models.DateTimeField(_("changed"), auto_now=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("prompt")

    def __str__(self) -> str:
        return self.name

    @property
    def rollback_target(self) -> int | None:
        return next((number for number in reversed(self.published_before) if number != self.published), None)

    def labels_of(self, version: "PromptVersion") -> list[str]:
        return [label for label, number in self.labels.items() if number == version.number]


class PromptVersion(models.Model):
    """Triggers let only `retired_at` change, and let a version be deleted only with its prompt."""

    prompt = models.ForeignKey(Prompt, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    system = models.TextField(blank=True)
    template = models.TextField(blank=True)
    variables = ArrayField(models.TextField(), default=list)
    schema_text = models.TextField(blank=True)
    """Not jsonb, which reorders keys: a model writes the properties in the schema's order."""
    tools = ArrayField(models.TextField(), default=list)
    note = models.TextField(blank=True)
    shipped = models.BooleanField(default=False)
    """Whether the wording came with Tenet."""
    author = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    retired_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-number"]
        verbose_name = _("version")
        constraints = [models.UniqueConstraint(fields=["prompt", "number"], name="one_version_of_a_number")]

    def __str__(self) -> str:
        return f"{self.prompt.name} v{self.number}"

    @property
    def output_schema(self) -> dict[str, Any] | None:
        return json.loads(self.schema_text) if self.schema_text else None

    @property
    def parts(self) -> dict[str, str]:
        """Everything that it says, as text to show and compare."""
        return {
            "system": self.system,
            "template": self.template,
            "variables": ", ".join(self.variables),
            "output_schema": self.schema_text,
            "tools": ", ".join(self.tools),
        }
