"""What the deployment files ask of Tenet exists."""

import json
import re
import shlex

import pytest

from apps.jobs.models import Queue
from tenet.cli import main
from tests.deploy.files import DEPLOY, ROOT, chart, compose_services, pods

GUIDE = ROOT / "docs/deployment.md"


def found_in(paths, pattern):
    return {found for path in paths for found in re.findall(pattern, path.read_text(errors="replace"), re.M)}


def in_compose(folder):
    return [each["command"] for each in compose_services(folder).values() if each["image"] == "tenet:local"]


def in_chart(folder):
    return [pod["containers"][0]["args"] for pod in pods(chart()).values()]


def in_units(folder):
    return map(shlex.split, found_in(DEPLOY.glob("systemd/*.service"), r"^ExecStart=\S+/tenet (.+)"))


def in_aws(folder):
    return map(json.loads, found_in(DEPLOY.glob("terraform/aws/*.tf"), r"command = (\[.+?\])"))


def parsed(name, *arguments):
    command = main.commands[name]
    if hasattr(command, "commands"):
        name, *arguments = arguments
        command = command.commands[name]
    return name, command.make_context(name, list(arguments)).params


@pytest.mark.parametrize("commands", [in_compose, in_chart, in_units, in_aws])
def test_each_way_runs_every_role_and_serves_every_queue(commands, tmp_path):
    running = [parsed(*command) for command in commands(tmp_path)]
    assert {name for name, _ in running} >= {"web", "worker", "gateway", "scheduler"}
    assert sorted(queue for _, options in running for queue in options.get("queues", [])) == sorted(Queue)


def test_the_commands_of_the_image_and_the_guide_exist():
    dockerfile, notes = DEPLOY / "Dockerfile", DEPLOY / "helm/tenet/templates/NOTES.txt"
    commands = [*map(json.loads, found_in([dockerfile], r"^CMD (.+)"))]
    typed = r'(?:RUN |-- |web |sudo |--command ")tenet ([^\\\n`"]+)'
    commands += map(shlex.split, found_in([dockerfile, notes, GUIDE], typed))
    assert {parsed(*command)[0] for command in commands} >= {"web", "download", "create", "doctor"}


def test_every_setting_is_one_that_tenet_reads():
    files = [path for path in DEPLOY.rglob("*") if path.is_file() and path.name != ".env"]
    ours = [path for path in files if not {"examples", ".terraform"} & set(path.parts)]
    named = found_in([*ours, GUIDE], r"\bTENET_[A-Z_]+")
    read = found_in([*ROOT.glob("tenet/**/*.py"), *ROOT.glob("apps/**/*.py")], r'"(TENET_[A-Z_]+)"')
    assert "TENET_STORAGE_URL" in named
    assert named - read == set()
