"""Checks of the settings, and of what they name besides the database and Redis."""

import secrets
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks, mail
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage

from apps.common.folders import cache_folder
from apps.common.mail import can_send_mail
from apps.inference.local import catalogue, store
from apps.operations.backups.failures import STORAGE_ERRORS
from apps.tenants.schemas import cause_of
from tenet.doctor.findings import Finding, note, problem
from tenet.doctor.machine import write_problem

_FOLLOW_FROM_PLAIN_HTTP = {"security.W004", "security.W012", "security.W016"}
_IN_TENETS_WORDS = {
    "security.W009": note(
        "The secret key is under 50 characters long, or repetitive.",
        "Set TENET_SECRET_KEY to the output of `openssl rand -hex 32`, list the old key in "
        "TENET_OLD_SECRET_KEYS, and run `tenet secret rotate`.",
    ),
    "security.W025": note(
        "A key in TENET_OLD_SECRET_KEYS is short or repetitive.", "Run `tenet secret rotate`, then remove it."
    ),
}


def check_public_url() -> Iterator[Finding]:
    address = urlsplit(settings.TENET_PUBLIC_URL)
    if address.scheme == "http" and address.hostname not in ("localhost", "127.0.0.1", "::1"):
        yield problem(
            f"TENET_PUBLIC_URL is {settings.TENET_PUBLIC_URL}, so passwords and keys travel unencrypted.",
            "Put a TLS proxy in front of Tenet, and set TENET_PUBLIC_URL to its https:// address.",
        )


def check_with_django() -> Iterator[Finding]:
    for found in checks.run_checks(include_deployment_checks=True):
        if found.is_silenced() or found.level < checks.WARNING or found.id in _FOLLOW_FROM_PLAIN_HTTP:
            continue
        fix = found.hint or "`manage.py check --deploy` says more."
        yield _IN_TENETS_WORDS.get(found.id or "") or problem(f"{found.id}: {found.msg}", fix)


def check_mail() -> Iterator[Finding]:
    if not can_send_mail():
        yield note(
            "No mail server is set, so staff get no alerts, invitations or password resets by email.",
            "Set TENET_EMAIL_URL.",
        )
        return
    try:
        with mail.get_connection("django.core.mail.backends.smtp.EmailBackend"):
            pass
    except OSError as error:
        yield problem(
            f"The mail server {settings.EMAIL_HOST}:{settings.EMAIL_PORT} cannot be used: {cause_of(error)}",
            "Start it, or correct the address and the login in TENET_EMAIL_URL.",
        )


def check_storage() -> Iterator[Finding]:
    if isinstance(default_storage, FileSystemStorage):
        if cause := write_problem(Path(settings.MEDIA_ROOT)):
            yield problem(
                f"Cannot store files in {settings.MEDIA_ROOT}: {cause}.",
                "Make it a folder that Tenet's user can write to.",
            )
        return
    try:
        name = default_storage.save(f"doctor/{secrets.token_hex(8)}", ContentFile(b"?"))
        try:
            default_storage.listdir("doctor")
            default_storage.open(name).close()
        finally:
            default_storage.delete(name)
    except STORAGE_ERRORS as error:
        yield problem(
            f"Cannot store files in the bucket: {cause_of(error)}",
            "Check TENET_STORAGE_URL, and that this machine's AWS credentials can put, get, list and delete.",
        )


def check_models() -> Iterator[Finding]:
    folder, missing = cache_folder() / "models", []
    for spec in (catalogue.EMBEDDER, catalogue.RERANKER, catalogue.READER, catalogue.ENTAILER):
        cached = store.place_in_cache(spec)
        if not cached.exists():
            missing.append(spec.name)
        elif not all((cached / name).is_file() for name in (store.MODEL_FILE, store.TOKENIZER_FILE)):
            yield problem(
                f"The model in {cached} is incomplete.", "Delete that folder, and run `tenet download`."
            )
    if missing and (cause := write_problem(folder)):
        yield problem(
            f"Models are missing, and cannot be stored in {folder}: {cause}.",
            "Set TENET_CACHE to a folder you can write to, and run `tenet download`.",
        )
    elif missing:
        yield note(
            f"These models are not in {folder} yet: {', '.join(missing)}.",
            "The first start downloads them, or run `tenet download` now.",
        )
