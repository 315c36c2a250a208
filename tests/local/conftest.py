import subprocess

import pytest

from tenet.local.programs import programs_folder
from tests.local.homes import Home
from tests.stack import free_port


@pytest.fixture
def new_home(tmp_path_factory):
    homes = []

    def new_home(name="home"):
        homes.append(Home(tmp_path_factory.mktemp("h") / name))
        return homes[-1]

    yield new_home
    for home in homes:
        home.close()


@pytest.fixture
def home(new_home):
    return new_home()


@pytest.fixture
def tcp_redis_url(tmp_path):
    port = free_port()
    command = [programs_folder() / "valkey-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        assert any("Ready to accept" in line for line in server.stdout)
        yield f"redis://127.0.0.1:{port}/3"
        server.terminate()
