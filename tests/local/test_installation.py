import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.local.homes import ROOT, no_network


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def uv():
    found = os.environ.get("UV") or shutil.which("uv") or shutil.which("uv", path=ROOT / ".tools")
    if not found:
        pytest.skip("uv is missing; `./run test` provides it")
    return found


def test_the_wheel_is_whole_and_answers_outside_the_checkout(uv, home, tmp_path):
    run(uv, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    sources = {
        str(path.relative_to(ROOT))
        for package in ("apps", "tenet")
        for path in (ROOT / package).rglob("[!.]*")
        if path.is_file() and path.suffix != ".pyc"
    }
    with zipfile.ZipFile(wheel) as archive:
        assert sources - set(archive.namelist()) == set()

    # The locked dependencies, without the development tools, come straight from uv's cache.
    environment = tmp_path / "environment"
    sync = ("sync", "--project", ROOT, "--frozen", "--no-dev", "--no-install-project")
    run(uv, *sync, "--python", sys.executable, env=os.environ | {"UV_PROJECT_ENVIRONMENT": str(environment)})
    run(uv, "pip", "install", "--python", environment, "--offline", wheel)

    def tenet(*arguments):
        return run(environment / "bin/tenet", *arguments, cwd=tmp_path, env=home.environment)

    (tmp_path / "returns.md").write_text("# Returns\n\nYou can return a kettle within 45 days of delivery.\n")
    assert json.loads(tenet("tenant", "create", "acme", "--json"))["slug"] == "acme"
    tenet("ingest", "--tenant", "acme", "returns.md")
    turn = json.loads(tenet("ask", "--tenant", "acme", "How long do I have to return a kettle?", "--json"))
    assert turn["result"] == "answered"
    assert "45 days" in turn["citations"][0]["quote"]


def test_run_on_a_bare_machine_with_no_network_says_so(tmp_path):
    checkout, path = tmp_path / "a checkout", tmp_path / "bin"
    (checkout / "tenet/local").mkdir(parents=True)
    for name in ("run", "uv.lock", "tenet/local/get_uv.py"):
        shutil.copy(ROOT / name, checkout / name)
    path.mkdir()
    (path / "python3").symlink_to(sys.executable)
    (path / "dirname").symlink_to(shutil.which("dirname"))

    done = subprocess.run(
        [checkout / "run"], env={"PATH": str(path), **no_network()}, capture_output=True, text=True
    )

    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("Error: Cannot get uv from PyPI")
    assert "needs the network" in done.stderr
