"""Asks a server whether it can be used. Each probe returns the problem in one line, with no password."""

CONNECT_SECONDS = 5


def database_problem(url: str) -> str | None:
    import psycopg

    malformed = "it is not of the form postgresql://USER:PASSWORD@HOST:PORT/NAME"
    if not url.startswith(("postgresql://", "postgres://")):
        return malformed
    try:
        psycopg.connect(url, connect_timeout=CONNECT_SECONDS).close()
    except psycopg.OperationalError as error:
        return _first_line(error)
    except (psycopg.ProgrammingError, ValueError):  # Their messages can quote the address.
        return malformed
    return None


def redis_problem(url: str) -> str | None:
    import redis

    try:
        with redis.Redis.from_url(
            url, socket_connect_timeout=CONNECT_SECONDS, socket_timeout=CONNECT_SECONDS
        ) as client:
            client.ping()
    except redis.RedisError as error:
        return _first_line(error)
    except (ValueError, TypeError):
        return "it is not of the form redis://:PASSWORD@HOST:PORT/NUMBER"
    return None


def _first_line(error: Exception) -> str:
    return " ".join(str(error).partition("\n")[0].split()).rstrip(".")
