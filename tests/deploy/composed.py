"""Runs compose.yaml's services as processes on loopback, with its commands, settings and proxy configuration.

Only addresses and folders differ from the containers'.
"""

import json
import os
import shlex
import ssl
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

from apps.common.folders import cache_folder
from tenet.local.account import stand_in
from tenet.local.programs import programs_folder
from tests.deploy.files import DEPLOY, compose_services, output_of, tool
from tests.stack import free_port
from tests.world import eventually

PORTS = {"web": "8000", "grpc": "50051", "postgres": "5432", "valkey": "6379"}
ROLES = ("web", "worker", "indexer", "gateway", "scheduler", "grpc")


class Composed:
    def __init__(self, folder, cleanup, settings):
        self.folder, self.cleanup = folder, cleanup
        self.ports = {name: str(free_port()) for name in (*PORTS, "proxy")}
        self.url = f"https://localhost:{self.ports['proxy']}"
        self.services = compose_services(folder, TENET_PUBLIC_URL=self.url, **settings)
        self.root_certificate = folder / "caddy/pki/authorities/local/root.crt"
        self.processes = {}

    def tenet(self, *arguments):
        command = [sys.executable, "-P", "-m", "tenet", *arguments]
        return output_of(*command, env=self._environment("migrate"), cwd=self.folder)

    def client(self, source="127.0.0.1", **options):
        transport = httpx.HTTPTransport(verify=self.trust(), local_address=source)
        return self.cleanup.enter_context(
            httpx.Client(base_url=self.url, transport=transport, timeout=120, **options)
        )

    def trust(self):
        return ssl.create_default_context(cafile=self.root_certificate)

    def logs(self):
        return "\n".join(f"== {path.name}\n{path.read_text()}" for path in self.folder.glob("*.log"))

    def start(self):
        self._start_postgres()
        self._start_valkey()
        self.tenet(*self.services["migrate"]["command"])
        for role in ROLES:
            self.start_role(role)
        self._start_proxy()
        self._wait_for(self._is_ready)

    def start_role(self, role):
        local = {"0.0.0.0": "127.0.0.1"} | {port: self.ports[name] for name, port in PORTS.items()}
        arguments = [local.get(word, word) for word in self.services[role]["command"]]
        # In a session of its own, as in a container. In ours, the indexer would wait for every other test.
        self._spawn(role, [sys.executable, "-P", "-m", "tenet", *arguments], start_new_session=True)

    def health_check(self, name):
        program, *arguments = self.services[name]["healthcheck"]["test"][1:]
        port = [] if name == "web" else ["-p", self.ports[name]]
        path = sys.executable if name == "web" else programs_folder() / program
        command = [path, *port, *(word.replace(":8000", f":{self.ports['web']}") for word in arguments)]
        return subprocess.run(command, env=self._environment(name), capture_output=True).returncode == 0

    def _is_ready(self):
        with suppress(OSError, httpx.TransportError), httpx.Client(verify=self.trust()) as client:
            return client.get(f"{self.url}/readyz").is_success

    def _start_postgres(self):
        """As the image's entry point does: initdb, then the first script through the local socket."""
        programs, user = programs_folder(), stand_in()
        as_user = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if user else {}
        data = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        if user:
            os.chown(data, user.pw_uid, user.pw_gid)
        environment = self._environment("postgres")
        output_of(
            *(programs / "initdb", "-D", data, "--username=postgres", "--no-sync"),
            *("--auth-local=trust", "--auth-host=scram-sha-256"),
            *shlex.split(environment["POSTGRES_INITDB_ARGS"]),
            cwd="/",
            **as_user,
        )
        program, *arguments = self.services["postgres"]["command"]
        place = ["-D", data, "-k", data, "-h", "127.0.0.1", "-p", self.ports["postgres"], "-F"]
        self._spawn("postgres", [programs / program, *place, *arguments], cwd="/", **as_user)
        self._wait_for(lambda: self.health_check("postgres"))
        output_of(
            *(programs / "psql", "-h", data, "-p", self.ports["postgres"], "-U", "postgres"),
            *("-v", "ON_ERROR_STOP=1", "-f", DEPLOY / "compose/database.sql"),
            env=environment,
        )

    def _start_valkey(self):
        program, *arguments = self.services["valkey"]["command"]
        place = ["--bind", "127.0.0.1", "--port", self.ports["valkey"]]
        self._spawn("valkey", [programs_folder() / program, *arguments, *place])
        self._wait_for(lambda: self.health_check("valkey"))

    def _start_proxy(self):
        adapt = [tool("caddy"), "adapt", "--config", DEPLOY / "Caddyfile"]
        configuration = json.loads(output_of(*adapt, env=self._environment("proxy")))
        (server,) = configuration["apps"]["http"]["servers"].values()
        server["listen"] = [f"127.0.0.1:{self.ports['proxy']}"]
        server["automatic_https"] = {"disable_redirects": True}  # They would take port 80.
        configuration["apps"]["tls"] = {"automation": {"policies": [{"issuers": [{"module": "internal"}]}]}}
        (self.folder / "caddy.json").write_text(json.dumps(configuration))
        self._spawn("proxy", [tool("caddy"), "run", "--config", "caddy.json"])

    def _environment(self, name):
        given = json.dumps(self.services[name]["environment"])
        for host, port in PORTS.items():
            given = given.replace(f"{host}:{port}", f"127.0.0.1:{self.ports[host]}")
        folders = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(self.folder))
        image = {"TENET_HOME": str(self.folder / "home"), "TENET_CACHE": str(cache_folder())}
        return {"PATH": os.defpath, **folders, **image, **json.loads(given)}

    def _spawn(self, name, command, **options):
        with (self.folder / f"{name}.log").open("a") as log:
            options = {"cwd": self.folder, "env": self._environment(name)} | options
            process = self.processes[name] = subprocess.Popen(command, stdout=log, stderr=log, **options)
        self.cleanup.callback(process.wait, 120)
        self.cleanup.callback(process.terminate if name == "postgres" else process.kill)

    def _wait_for(self, condition):
        def holds():
            assert all(process.poll() is None for process in self.processes.values()), self.logs()
            return condition()

        eventually(holds, seconds=600)


@contextmanager
def composed(folder, **settings):
    with ExitStack() as cleanup:
        running = Composed(folder, cleanup, settings)
        running.start()
        yield running
