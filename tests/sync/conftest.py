import pytest

from tests.loopback import serving
from tests.sync.places import S3, Site, Synced, page


def _served(place, settings):
    with serving(place.respond) as place.server:
        place.url = place.server.url
        settings.TENET_ALLOW_HOSTS = [*settings.TENET_ALLOW_HOSTS, place.server.address]
        settings.TENET_CRAWL_REQUESTS_PER_SECOND = 10_000
        yield place


@pytest.fixture
def site(settings):
    yield from _served(Site(), settings)


@pytest.fixture
def s3(settings):
    yield from _served(S3(), settings)


@pytest.fixture
def help_centre(site):
    site.pages = {
        "/help/": page("Help", "Choose a topic.", ["returns", "shipping", "bikes/"]),
        "/help/returns": page("Returns", "You can return a bike within 30 days."),
        "/help/shipping": page("Shipping", "Delivery to Iceland takes a fortnight."),
        "/help/bikes/": page("Bikes", "All about our bikes.", ["battery"]),
        "/help/bikes/battery": page("Battery", "Charge the battery indoors."),
    }
    return site


@pytest.fixture
def synced(acme, help_centre):
    """The help centre, after its first sync."""
    source = Synced(acme, help_centre.url, "/help/")
    assert source.sync()["counts"] == {"added": 5}
    help_centre.server.requests.clear()
    return source
