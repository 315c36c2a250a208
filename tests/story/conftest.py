from contextlib import ExitStack

import pytest

from tests.stack import chromium, running_stack
from tests.watching import watched_page


@pytest.fixture(scope="package")
def stack(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("story")) as running:
        yield running
    assert "Traceback" not in running.log.read_text(), running.log.read_text()


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def new_page(browser, stack):
    """Opens a page as a new person. See `watched_page` for what then fails the test."""
    with ExitStack() as opened:

        def open_page(**options):
            options = {"viewport": {"width": 1280, "height": 800}} | options
            return opened.enter_context(watched_page(browser, **options))

        yield open_page
