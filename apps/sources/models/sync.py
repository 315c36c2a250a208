import uuid

from django.db import models


class Source(models.Model):
    """A place whose documents Tenet keeps in step with."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)

    def __str__(self) -> str:
        return str(self.id)
