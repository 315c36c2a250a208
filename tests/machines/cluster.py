"""Two of every role, each a command of its own, on the tests' PostgreSQL and Valkey."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from uuid import uuid4

import httpx
from django.conf import settings
from django.db import connection

from apps.tenants.lifecycle import create_tenant
from tenet.local.services import database_url
from tests.loopback import plain_http
from tests.stack import free_port
from tests.world import World, eventually

QUEUES = ("turns", "sends", "indexing")
VISITOR_MESSAGES = 4

# A job's row goes when it is done, so PostgreSQL notes each time that a process takes one.
NOTE_CLAIMS = """
    CREATE TABLE public.claims (job bigint, kind text, tenant uuid, process text);
    CREATE FUNCTION public.note_claim() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO public.claims
        VALUES (NEW.id, NEW.kind, NEW.tenant_id, current_setting('application_name'));
        RETURN NULL;
    END $$;
    CREATE TRIGGER note_claim AFTER UPDATE OF lease ON public.jobs_job
    FOR EACH ROW WHEN (NEW.lease IS NOT NULL) EXECUTE FUNCTION public.note_claim();
"""
FORGET_CLAIMS = "DROP FUNCTION public.note_claim() CASCADE; DROP TABLE public.claims"


def query(statement, *values):
    with connection.cursor() as cursor:
        cursor.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else None


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, {}
        self.webs = [f"http://127.0.0.1:{free_port()}" for _ in range(2)]
        self.model_port, self.outside_port = free_port(), free_port()

    def start(self):
        for number, web in enumerate(self.webs):
            self._start(f"web-{number}", "web", "--port", web.rpartition(":")[2])
            roles = {queue: ["worker", "--queues", queue] for queue in QUEUES}
            for role, arguments in (roles | {"gateway": ["gateway"], "scheduler": ["scheduler"]}).items():
                name = f"{role}-{number}"
                self._start(name, *arguments, "--alive-file", self.alive_file(name))
        eventually(self._is_up, seconds=600)

    def alive_file(self, name):
        return self.folder / f"{name}.alive"

    def logs(self):
        return "".join(log.read_text() for log in self.folder.glob("*.log"))

    def new_tenant(self):
        """With `http`, a client that holds its key, and asks the second web process unless told otherwise."""
        world = World(create_tenant(f"t-{uuid4().hex[:8]}"))
        headers = {"Authorization": f"Bearer {world.api.key}", "Connection": "close"}
        world.http = httpx.Client(base_url=f"{self.webs[1]}/api/v1", headers=headers, timeout=240)
        return world

    def claims(self, world, kind):
        """Each time that such a job was taken: its id, and the process."""
        return query("SELECT job, process FROM claims WHERE tenant = %s AND kind = %s", world.tenant.id, kind)

    def _start(self, name, *arguments):
        environment = os.environ | {
            "DATABASE_URL": f"{database_url()}?application_name={name}",
            "REDIS_URL": settings.REDIS_URL,
            "TENET_PUBLIC_URL": self.webs[1],
            "TENET_ALLOW_HOSTS": f"127.0.0.1:{self.model_port},127.0.0.1:{self.outside_port}",
            "TENET_VISITOR_MESSAGES_PER_MINUTE": str(VISITOR_MESSAGES),
            "TENET_TURN_SECONDS": "240",
        }
        with (self.folder / f"{name}.log").open("w") as log:
            # Linux compares priorities within a session. In ours, indexing would wait for every other test.
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-m", "tenet", *arguments],
                env=environment,
                stdout=log,
                stderr=log,
                start_new_session=name.startswith("indexing"),
            )

    def _is_up(self):
        assert all(process.poll() is None for process in self.processes.values()), self.logs()
        others = [name for name in self.processes if not name.startswith("web")]
        return all(self.alive_file(name).exists() for name in others) and all(map(is_ready, self.webs))


def is_ready(web):
    """None if it takes no connection."""
    with suppress(httpx.TransportError):
        return plain_http.get(f"{web}/readyz").is_success
    return None


@contextmanager
def running_cluster(folder):
    cluster = Cluster(folder)
    query(NOTE_CLAIMS)
    try:
        cluster.start()
        yield cluster
    finally:
        for process in cluster.processes.values():
            process.terminate()
        statuses = {name: process.wait() for name, process in cluster.processes.items()}
        query(FORGET_CLAIMS)
    assert not any(statuses.values()) and "Traceback" not in cluster.logs(), (statuses, cluster.logs())
