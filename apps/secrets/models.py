import uuid

from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.secrets.namespaces import Reference, Scheme


class StoredSecret(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    label = models.TextField(_("label"))
    key_id = models.CharField(max_length=16)
    ciphertext = models.BinaryField()
    holders = models.PositiveIntegerField(default=1)
    """How many things have kept its reference. It is deleted when the last one forgets it."""
    changed_at = models.DateTimeField(_("changed"))

    class Meta:
        ordering = ["label", "id"]
        verbose_name = _("secret")

    def __str__(self) -> str:
        return self.label

    @property
    def reference(self) -> str:
        return str(Reference(Scheme.STORE, str(self.id)))
