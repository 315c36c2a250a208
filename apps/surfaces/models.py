import uuid

from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.conversations.rollout import Rollout


class Surface(models.Model):
    """A place where customers write. A widget's id is in its script tag, so it cannot be guessed."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    kind = models.CharField(_("kind"), max_length=40)
    name = models.CharField(_("name"), max_length=200)
    enabled = models.BooleanField(_("enabled"), default=True)
    rollout = models.CharField(_("rollout"), max_length=20, choices=Rollout, default=Rollout.LIVE)
    settings = models.JSONField(default=dict, blank=True)
    secrets = models.JSONField(default=dict, blank=True, help_text="References, by name.")
    previous_secrets = models.JSONField(default=dict, blank=True, help_text="Those before a rotation.")
    previous_secrets_until = models.DateTimeField(null=True)
    embedded_at = models.DateTimeField(null=True, help_text="When another site first showed the widget.")
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("surface")

    def __str__(self) -> str:
        return self.name
