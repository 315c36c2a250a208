import os
import subprocess
import sys

import pytest
from django.conf import settings
from django.test import override_settings

from apps.common.tenancy import outside_tenants
from apps.secrets.references import SecretUnavailable, resolve
from apps.secrets.store import keep_credential
from apps.surfaces.models import Surface
from apps.surfaces.widget.visits import Visit
from apps.tenants.access import SYSTEM
from apps.tenants.lifecycle import change_tenant
from apps.tenants.models import Role

NEW = "A-New-Key"


def rotate(*old):
    keys = {"TENET_SECRET_KEY": NEW, "TENET_OLD_SECRET_KEYS": ", ".join(old)}
    command = [sys.executable, "-m", "tenet", "secret", "rotate"]
    return subprocess.run(command, env=os.environ | keys, capture_output=True, text=True, timeout=300)


def test_rotation_covers_every_schema_and_resumes_after_a_missing_key(acme, neighbour):
    owners = [
        (outside_tenants, settings.SECRET_KEY),
        (acme.enter, "Lost"),
        (neighbour.enter, settings.SECRET_KEY),
    ]
    references = []
    for number, (inside, key) in enumerate(owners):
        with inside(), override_settings(SECRET_KEY=key):
            references.append(keep_credential(f"sk-{number}", label="Provider main", actor=SYSTEM))
    change_tenant(neighbour.tenant, suspended=True, actor=SYSTEM)

    partial = rotate(settings.SECRET_KEY)
    assert partial.returncode == 1 and "re-encrypted: 2." in partial.stdout
    assert "acme, 'Provider main'" in partial.stderr and "TENET_OLD_SECRET_KEYS" in partial.stderr
    finished = rotate(settings.SECRET_KEY, "Lost")
    assert finished.returncode == 0 and "re-encrypted: 1." in finished.stdout

    for number, (inside, _) in enumerate(owners):
        with inside():
            with override_settings(SECRET_KEY=NEW):
                assert resolve(references[number]).reveal() == f"sk-{number}"
            with pytest.raises(SecretUnavailable, match="another TENET_SECRET_KEY"):
                resolve(references[number])


def test_an_old_key_keeps_secrets_sessions_and_visitors_working(acme):
    console = acme.console_as(Role.ADMIN)
    with acme.enter():
        reference = keep_credential("sk-1", label="Test", actor=SYSTEM)
        visit = Visit.resume(Surface.objects.get(kind="widget"), "")
        token = visit.token
    with override_settings(SECRET_KEY=NEW, SECRET_KEY_FALLBACKS=[settings.SECRET_KEY]):
        assert console.get(acme.console_path()).status_code == 200
        with acme.enter():
            assert resolve(reference).reveal() == "sk-1"
            assert Visit.resume(visit.widget, token) == visit
