import pytest

from tests.surfaces.visitors import SECRET, Widget


@pytest.fixture
def widget(acme):
    return Widget(acme, secrets={"signing_secret": SECRET})
