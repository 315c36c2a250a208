import sys

from django.core.management import execute_from_command_line

from apps.common.errors import TenetError
from tenet.bootstrap import close_database, setup_django
from tenet.local.services import running_services


def manage(arguments: list[str]) -> None:
    try:
        with running_services():
            setup_django()
            try:
                execute_from_command_line(arguments)
            finally:
                close_database()
    except TenetError as error:
        sys.exit(f"Error: {error}")
