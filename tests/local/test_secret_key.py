import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from apps.common.errors import Unavailable
from tenet.local.secret_key import secret_key


@pytest.fixture
def key_file(tmp_path, monkeypatch):
    monkeypatch.setenv("TENET_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("TENET_SECRET_KEY", raising=False)
    return tmp_path / "home" / "secret-key"


def test_racing_callers_get_one_private_key(key_file):
    with ThreadPoolExecutor(16) as pool:
        (key,) = set(pool.map(lambda _: secret_key(), range(16)))

    assert len(key) >= 50
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    assert list(key_file.parent.iterdir()) == [key_file]


def test_each_home_has_its_own_key(key_file, tmp_path, monkeypatch):
    first = secret_key()
    monkeypatch.setenv("TENET_HOME", str(tmp_path / "other"))

    assert secret_key() != first


def test_a_given_key_is_used_and_not_stored(key_file, monkeypatch):
    monkeypatch.setenv("TENET_SECRET_KEY", "given")

    assert secret_key() == "given"
    assert not key_file.exists()


def test_an_emptied_key_is_not_silently_replaced(key_file):
    secret_key()
    key_file.write_text("")

    with pytest.raises(Unavailable, match="is empty"):
        secret_key()
