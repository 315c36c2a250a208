"""Whether a browser's session may enter a tenant, for what Django's middleware does not see: sockets."""

from dataclasses import dataclass

from django.contrib.auth import HASH_SESSION_KEY, SESSION_KEY
from django.utils.crypto import constant_time_compare

from apps.common.errors import Unauthenticated
from apps.common.lookup import find
from apps.common.tenancy import enter_tenant
from apps.tenants.access import Actor, Permission, authorize
from apps.tenants.models import Tenant, User
from apps.tenants.sessions import SessionStore


@dataclass(frozen=True)
class Admission:
    tenant: Tenant
    actor: Actor


def admit(session_key: str | None, slug: str) -> Admission:
    """Reads everything afresh. A socket outlives a logout or a new rule, so it asks before each push."""
    user = _user_of(SessionStore(session_key))
    tenant = find(Tenant.objects.filter(memberships__user=user), slug, field="slug")
    with enter_tenant(tenant):
        authorize(Actor.of(user), Permission.READ_KNOWLEDGE)  # Every role has it.
    return Admission(tenant, Actor.of(user))


def _user_of(session: SessionStore) -> User:
    # Django's `get_user` may replace the session's key, and a socket cannot send the new cookie.
    user = User.objects.filter(id__in=[session.get(SESSION_KEY)], is_active=True).first()
    if user:
        current = [user.get_session_auth_hash(), *user.get_session_auth_fallback_hash()]
        if any(constant_time_compare(session.get(HASH_SESSION_KEY, ""), each) for each in current):
            return user
    raise Unauthenticated("Log in again.")
