"""Database sessions stored under a hash of their key, so that a dump signs nobody in."""

import hashlib
from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.base_session import AbstractBaseSession
from django.utils import timezone


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        stored = self.model.objects.filter(pk=_hashed(self.session_key), expire_date__gt=timezone.now())
        if session := stored.first():
            return self.decode(session.session_data)
        self._session_key = None
        return {}

    def exists(self, session_key: str) -> bool:
        return super().exists(_hashed(session_key))

    def create_model_instance(self, data: dict[str, Any]) -> AbstractBaseSession:
        session = super().create_model_instance(data)
        session.session_key = _hashed(session.session_key)
        return session

    def delete(self, session_key: str | None = None) -> None:
        super().delete(_hashed(session_key or self.session_key))


def _hashed(session_key: str | None) -> str:
    return hashlib.sha256((session_key or "").encode()).hexdigest()[:40]  # The column's width.
