"""The deployment files, as their own tools read them."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
DEPLOY = ROOT / "deploy"


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@cache
def _tools():
    return output_of(sys.executable, DEPLOY / "tools.py", "serving")


def tool(name):
    return f"{_tools()}/bin/{name}"


def copy_compose(folder):
    shutil.copy(DEPLOY / "Caddyfile", folder)
    return shutil.copytree(DEPLOY / "compose", folder / "compose", ignore=shutil.ignore_patterns(".env"))


def compose_services(folder, **settings):
    """After `new-env`, and with `settings` added to the file that it writes."""
    project = copy_compose(folder)
    output_of(project / "new-env", "localhost")
    with (project / ".env").open("a") as env:
        env.writelines(f"{name}={value}\n" for name, value in settings.items())
    command = [tool("docker-compose"), "--profile", "grpc", "config", "--format", "json"]
    printed = output_of(*command, cwd=project, env={"HOME": str(folder), "PATH": os.defpath})
    return json.loads(printed)["services"]


def chart(values=None, release="help"):
    """The example's resources by kind and name, with `values` on top."""
    files = ["--values", DEPLOY / "helm/example-values.yaml", "--values", "-"]
    command = [tool("helm"), "template", release, DEPLOY / "helm/tenet", *files]
    printed = output_of(*command, input=json.dumps(values or {}), env=os.environ | {"KUBECONFIG": os.devnull})
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(printed) if each}


def pods(resources):
    """Each role's pod."""
    templates = (each.get("spec", {}).get("template") for each in resources.values())
    return {
        each["metadata"]["labels"]["app.kubernetes.io/component"]: each["spec"] for each in templates if each
    }
