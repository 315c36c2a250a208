"""What a version says, and the rules for it and for names."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from apps.common.errors import InvalidInput
from apps.common.validation import check_text
from apps.prompts.placeholders import VARIABLE, listed, variables_in
from apps.prompts.schemas import check_schema

LATEST = "latest"
PUBLISHED = "published"
MAX_TEXT_CHARACTERS = 100_000
MAX_NAMES = 100

NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")
_LABEL = re.compile(r"[a-z][a-z0-9._-]{0,49}")
_TOOL = re.compile(r"[\w./-]+", re.ASCII)
_MAX_NAME_CHARACTERS = 128


@dataclass(frozen=True)
class Content:
    system: str = ""
    template: str = ""
    variables: Sequence[str] = ()
    output_schema: dict[str, Any] | None = None
    tools: Sequence[str] = ()

    def check(self) -> None:
        check_text(self.system, "system text", limit=MAX_TEXT_CHARACTERS, required=False)
        check_text(self.template, "template", limit=MAX_TEXT_CHARACTERS, required=False)
        if not (self.system.strip() or self.template.strip()):
            raise InvalidInput("A version needs system text, a template, or both.")
        _check_names(self.variables, "variable", VARIABLE, "letters, digits and underscores, a letter first")
        _check_names(self.tools, "tool", _TOOL, "letters, digits and any of _ . / -")
        used = variables_in(self.system, self.template)
        if undeclared := [name for name in used if name not in self.variables]:
            raise InvalidInput(f"The text uses {listed(undeclared)}, which the variables do not declare.")
        if unused := [name for name in self.variables if name not in used]:
            raise InvalidInput(f"The variables declare {listed(unused)}, which the text does not use.")
        if self.output_schema is not None:
            check_schema(self.output_schema)

    def columns(self) -> dict[str, Any]:
        schema = self.output_schema
        return {
            "system": self.system,
            "template": self.template,
            "variables": list(self.variables),
            "schema_text": "" if schema is None else json.dumps(schema, ensure_ascii=False, indent=2),
            "tools": list(self.tools),
        }


def check_name(name: str) -> None:
    if not NAME.fullmatch(name):
        raise InvalidInput(
            f"The name {name[:100]!r} is not valid: use up to 100 lower-case letters, digits, dots, "
            "hyphens and underscores, starting with a letter or digit."
        )


def check_label(label: str) -> None:
    if label in (LATEST, PUBLISHED):
        raise InvalidInput(f"The label {label!r} moves by itself. Choose another.")
    if not _LABEL.fullmatch(label):
        raise InvalidInput(
            f"The label {label[:50]!r} is not valid: use up to 50 lower-case letters, digits, dots, "
            "hyphens and underscores, starting with a letter."
        )


def _check_names(names: Sequence[str], kind: str, form: re.Pattern[str], advice: str) -> None:
    if len(names) > MAX_NAMES:
        raise InvalidInput(f"There are {len(names):,} {kind}s; the limit is {MAX_NAMES}.")
    for name in names:
        if len(name) > _MAX_NAME_CHARACTERS or not form.fullmatch(name):
            raise InvalidInput(
                f"The {kind} name {name[:64]!r} is not valid: use up to {_MAX_NAME_CHARACTERS} {advice}."
            )
        if names.count(name) > 1:
            raise InvalidInput(f"The {kind} {name!r} is listed twice.")
