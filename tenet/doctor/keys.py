"""Checks that secrets can be read. No finding holds one."""

from collections.abc import Iterator
from contextlib import nullcontext

from apps.common.cipher import SecretUnavailable, keyring
from apps.common.folders import home_folder
from apps.common.tenancy import outside_tenants, tenant_or_none
from apps.inference.models import Provider
from apps.secrets.models import StoredSecret
from apps.secrets.references import resolve
from apps.secrets.sealing import unseal
from apps.sources.models import EmbeddingSpace
from apps.sources.models.sync import Source
from apps.surfaces.models import Surface
from apps.tenants.login.seeds import open_seed
from apps.tenants.models import SecondFactor
from apps.tools.models import Server
from apps.webhooks.models import Webhook
from tenet.doctor.findings import Finding, note, problem, some_of

_FIND_THE_KEY = "Set TENET_SECRET_KEY to the key that encrypted them, or add it to TENET_OLD_SECRET_KEYS."


def check_platforms_secrets(*, has_key: bool) -> Iterator[Finding]:
    if not has_key:
        yield problem(
            f"The database is in use, but TENET_SECRET_KEY is not set and {home_folder()} has no secret-key.",
            "Set TENET_SECRET_KEY to the installation's key. Otherwise the next start makes a new one.",
        )
    yield from check_stored_secrets()
    locked_out = []
    for factor in SecondFactor.objects.select_related("user").order_by("user__email"):
        try:
            open_seed(factor.user, factor.key_id, factor.ciphertext)
        except SecretUnavailable:
            locked_out.append(factor.user.email)
    if locked_out:
        yield problem(
            f"The key does not decrypt the second factors of {some_of(locked_out)}.",
            f"{_FIND_THE_KEY} If it is lost, run `tenet user reset-two-factor EMAIL`.",
        )


def check_stored_secrets() -> Iterator[Finding]:
    unreadable, under_old_keys = [], 0
    for secret in StoredSecret.objects.all():
        try:
            unseal(secret)
            under_old_keys += secret.key_id != keyring().current_id
        except SecretUnavailable:
            unreadable.append(repr(secret.label))
    if unreadable:
        yield problem(
            f"The key does not decrypt these stored secrets: {some_of(unreadable)}.",
            f"{_FIND_THE_KEY} If it is lost, paste them again under Secrets in the console.",
        )
    if under_old_keys:
        yield note(
            f"Secrets that are still under an old key: {under_old_keys:,}.", "Run `tenet secret rotate`."
        )


def check_references() -> Iterator[Finding]:
    stored = {secret.reference for secret in StoredSecret.objects.only("id")}  # Those have their own check.
    for user, reference, is_platforms in _references():
        if reference and reference not in stored:
            try:
                with outside_tenants() if is_platforms else nullcontext():
                    resolve(reference)
            except SecretUnavailable as error:
                yield problem(
                    f"A secret of {user} is missing. {error}",
                    "Give every process what the reference names, or paste the secret in the console.",
                )


def _references() -> Iterator[tuple[str, str, bool]]:
    """What uses each, and whether it is read in the platform's namespace."""
    for provider in Provider.objects.all():
        yield f"the provider {provider.name!r}", provider.credential, False
    if tenant_or_none() is None:
        return
    for surface in Surface.objects.filter(enabled=True):
        yield from ((f"the surface {surface.name!r}", each, False) for each in surface.secrets.values())
    for source in Source.objects.filter(deleted=False, paused=False):
        yield f"the source {source}", source.credential, False
    for space in EmbeddingSpace.objects.all():
        yield f"the vector store {space.store}", space.credential, False
    for webhook in Webhook.objects.filter(enabled=True):
        yield f"the webhook {webhook.name!r}", webhook.secret, False
    for server in Server.objects.filter(enabled=True):
        yield f"the tool server {server.name!r}", server.credential, False
        yield from ((f"the tool server {server.name!r}", each, True) for each in server.environment.values())
