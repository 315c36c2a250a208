import pytest


@pytest.fixture(autouse=True)
def quick_hashes(settings):
    """The real hash takes half a second on purpose, and these tests try many passwords."""
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
