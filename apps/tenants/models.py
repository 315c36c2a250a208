import uuid

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _


class Role(models.TextChoices):
    ADMIN = "admin", _("Admin")
    AGENT = "agent", _("Agent")
    VIEWER = "viewer", _("Viewer")


class Tenant(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    slug = models.CharField(_("slug"), max_length=40, unique=True)
    name = models.CharField(_("name"), max_length=200)
    suspended = models.BooleanField(_("suspended"), default=False)
    schema_name = models.CharField(max_length=63, unique=True, editable=False)
    schema_version = models.CharField(max_length=64, blank=True, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["slug"]
        verbose_name = _("tenant")

    def __str__(self) -> str:
        return self.name


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").lower())


class User(AbstractBaseUser):
    """A person who signs in. Users are deactivated, never deleted: tenants' tables refer to them."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    email = models.EmailField(_("email"), unique=True)
    name = models.CharField(_("name"), max_length=200, blank=True)
    is_operator = models.BooleanField(
        _("operator"), default=False, help_text=_("Manages tenants and users. This opens no tenant's data.")
    )
    is_active = models.BooleanField(_("active"), default=True)
    email_confirmed = models.BooleanField(_("address confirmed"), default=True)
    """False for someone who joined by a copied link: whoever made that link could have used it."""
    two_factor_since = models.DateTimeField(_("two-factor login since"), null=True, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    objects = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        ordering = ["email"]
        verbose_name = _("user")

    def __str__(self) -> str:
        return self.name or self.email

    @property
    def is_staff(self) -> bool:
        """Django's admin asks this at sign-in. What the user may then see is the gate's decision."""
        return self.is_active

    @property
    def has_two_factor(self) -> bool:
        return self.two_factor_since is not None

    def _get_session_auth_hash(self, secret: str | None = None) -> str:
        # A session ends when this changes. So if a user has a second factor, each of their sessions gave it.
        since = self.two_factor_since.timestamp() if self.two_factor_since else ""
        return salted_hmac("tenet.session", f"{self.password}{since}", secret, algorithm="sha256").hexdigest()


class SecondFactor(models.Model):
    """A user's authenticator app. Its seed is encrypted, and only hashes of the recovery codes are kept."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="second_factor")
    key_id = models.CharField(max_length=16)
    ciphertext = models.BinaryField()
    last_step = models.BigIntegerField()
    """The 30-second step of the last code taken, so that none is taken twice."""
    recovery_digests = ArrayField(models.CharField(max_length=64), default=list)

    def __str__(self) -> str:
        return self.user.email


class TwoFactorRule(models.Model):
    """Two-factor login is required of a tenant's members or, with no tenant, of everyone."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, related_name="+", db_index=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant"], nulls_distinct=False, name="one_two_factor_rule")
        ]

    def __str__(self) -> str:
        return str(self.tenant or _("Everyone"))


class Attempt(models.Model):
    """One try at something that is throttled. It is not in Redis, where an outage would lift the limit."""

    digest = models.CharField(max_length=64, db_index=True)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest


class Membership(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="memberships", verbose_name=_("tenant"))
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships", verbose_name=_("user"))
    role = models.CharField(_("role"), max_length=20, choices=Role)
    scopes = ArrayField(models.TextField(), default=list, blank=True, verbose_name=_("scopes"))
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("member")
        constraints = [models.UniqueConstraint(fields=["tenant", "user"], name="one_role_in_a_tenant")]

    def __str__(self) -> str:
        return self.user.email


class InvitationManager(models.Manager["Invitation"]):
    def pending(self) -> models.QuerySet["Invitation"]:
        return self.filter(accepted_at=None, revoked_at=None, expires_at__gt=timezone.now())


class Invitation(models.Model):
    """Only the hash of its link's token is kept. An emailed one has none until the email is sent."""

    class State(models.TextChoices):
        PENDING = "pending", _("Pending")
        ACCEPTED = "accepted", _("Accepted")
        REVOKED = "revoked", _("Revoked")
        EXPIRED = "expired", _("Expired")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="invitations")
    email = models.EmailField(_("email"))
    role = models.CharField(_("role"), max_length=20, choices=Role)
    scopes = ArrayField(models.TextField(), default=list, blank=True, verbose_name=_("scopes"))
    digest = models.CharField(max_length=64, blank=True, db_index=True, editable=False)
    emailed = models.BooleanField(_("by email"))
    inviter_id = models.UUIDField(null=True)
    inviter = models.TextField(_("invited by"))
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    expires_at = models.DateTimeField(_("expires"))
    accepted_at = models.DateTimeField(_("accepted"), null=True)
    revoked_at = models.DateTimeField(_("revoked"), null=True)

    objects = InvitationManager()

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("invitation")

    def __str__(self) -> str:
        return self.email

    @property
    def state(self) -> "Invitation.State":
        if self.accepted_at:
            return self.State.ACCEPTED
        if self.revoked_at:
            return self.State.REVOKED
        return self.State.PENDING if self.expires_at > timezone.now() else self.State.EXPIRED


class ApiKey(models.Model):
    """Only the key's hash is kept. A key with no tenant is an operator's."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, related_name="api_keys")
    name = models.CharField(_("name"), max_length=200)
    prefix = models.CharField(_("starts with"), max_length=20, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    role = models.CharField(_("role"), max_length=20, choices=Role)
    scopes = ArrayField(models.TextField(), default=list, blank=True, verbose_name=_("scopes"))
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    revoked_at = models.DateTimeField(_("revoked"), null=True, editable=False)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("API key")

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"


class AuditEvent(models.Model):
    """Who changed what. An event with no tenant is the platform's."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, related_name="+", db_index=False)
    action = models.CharField(_("action"), max_length=100)
    actor_kind = models.CharField(max_length=20)
    actor_id = models.UUIDField(null=True)
    actor = models.TextField(_("by"))
    target_id = models.CharField(max_length=100)
    target = models.TextField(_("target"))
    details = models.JSONField(_("details"), default=dict)
    created_at = models.DateTimeField(_("when"), auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        verbose_name = _("audit event")
        verbose_name_plural = _("audit log")
        indexes = [models.Index(fields=["tenant", "-id"], name="audit_by_tenant")]

    def __str__(self) -> str:
        return f"{self.action}: {self.target}"


class Event(models.Model):
    """Something that other software may want to react to. An event with no tenant is the platform's."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, related_name="+", db_index=False)
    name = models.CharField(_("event"), max_length=100)
    summary = models.TextField(_("summary"))
    data = models.JSONField(_("data"), default=dict)
    created_at = models.DateTimeField(_("when"), auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        verbose_name = _("event")
        indexes = [models.Index(fields=["tenant", "-id"], name="event_by_tenant")]

    def __str__(self) -> str:
        return self.summary
