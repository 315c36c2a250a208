import contextlib
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand
from django.core.management.commands import makemessages


class _Extract(makemessages.Command):
    msgmerge_options = [*makemessages.Command.msgmerge_options, "--no-fuzzy-matching"]
    # The template lists what is left to do, so a catalogue holds only what has been translated.
    msgattrib_options = [*makemessages.Command.msgattrib_options, "--translated"]


class Command(BaseCommand):
    help = "Rewrite the template from the source, update each catalogue, and compile it. Needs GNU gettext."

    def handle(self, *args: Any, **options: Any) -> None:
        ignored = ["--ignore=.*", "--ignore=docs", "--ignore=eval", "--ignore=tests", "--ignore=*venv"]
        with contextlib.chdir(Path(settings.LOCALE_PATHS[0]).parents[1]):
            call_command(
                _Extract(),
                "--all",
                "--keep-pot",
                "--no-obsolete",
                "--no-wrap",
                "--add-location=file",
                *ignored,
            )
            call_command("compilemessages", *ignored)
