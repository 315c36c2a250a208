import re

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


def test_without_redis_a_socket_is_refused_and_nothing_crashes(web, acme, settings, tmp_path, caplog):
    widget = acme.api.post("/surfaces", {"kind": "widget", "name": "Site"}).json()
    address = re.search('data-widget="(.+?)"', widget["script_tag"])[1]
    url = f"{web.replace('http', 'ws')}/ws/widget/{address}"
    with connect(url, proxy=None) as socket:
        assert socket.ping().wait(60)
    layer = settings.CHANNEL_LAYERS["default"] | {"CONFIG": {"hosts": [f"unix://{tmp_path}/gone"]}}
    settings.CHANNEL_LAYERS = {"default": layer}
    with pytest.raises(InvalidStatus, match="403"), connect(url, proxy=None):
        pass
    assert not [record for record in caplog.records if record.exc_info]
