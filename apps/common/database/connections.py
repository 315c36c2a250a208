from django.db import connection


def release_connection() -> None:
    """Give the connection back to the pool before a wait or a model call."""
    if not connection.in_atomic_block:
        connection.close()


def lock_until_commit(name: str) -> None:
    """Take turns with every other transaction, in any process, that locks the same name."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])
