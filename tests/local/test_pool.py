"""A process of its own, since the pool is set up once for each."""

from tenet.local.services import database_url
from tests.local.homes import PATIENCE_SECONDS

LOSE_EVERY_IDLE_CONNECTION = """
import psycopg
from tenet.bootstrap import close_database, setup_django
setup_django()
from django.db import connection
from tenet.local.pool import prepare_pool
from tenet.local.services import database_url

prepare_pool()
connection.pool.open()
idle = [connection.pool.getconn() for _ in range(connection.pool.max_size)]
with psycopg.connect(database_url()) as other:
    for each in idle:
        other.execute("SELECT pg_terminate_backend(%s)", [each.info.backend_pid])
        connection.pool.putconn(each)
with connection.cursor() as cursor:
    print(cursor.execute("SELECT 'answered'").fetchone()[0])
close_database()
"""


def test_the_first_query_after_a_restart_is_answered(services, home):
    process = home.start("-c", LOSE_EVERY_IDLE_CONNECTION, env={"DATABASE_URL": database_url()})

    output, errors = process.communicate(timeout=PATIENCE_SECONDS)

    assert output == "answered\n", errors
