import pytest

from apps.helpdesks.following import desk_for
from apps.surfaces.models import Surface


@pytest.fixture
def desk(connect, fake, acme):
    """The adapter itself, inside its tenant. The test's `fake` sends it no webhooks."""
    connect()
    fake.webhook_url = None
    with acme.enter():
        yield desk_for(Surface.objects.get(kind=fake.kind))
