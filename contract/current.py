"""The contract as the code has it now."""

import json
import re
from pathlib import Path
from typing import Any

import click
from ninja import NinjaAPI
from ninja.responses import NinjaJSONEncoder

from apps.surfaces.grpc.views import PROTO
from contract.schemas import Json
from tenet.api import api, openai_api
from tenet.cli import main

_ROOT = Path(__file__).parents[1]
_SETTING = re.compile(r'"(TENET_[A-Z_]*[A-Z]|DATABASE_URL|REDIS_URL)"')


def current_files() -> dict[str, str]:
    return {
        "openapi.json": _openapi(api, "/api/v1/"),
        "openai-style.json": _openapi(openai_api, "/v1/"),
        "tenet.proto": PROTO.read_text(),
        "command-line.json": command_line(main, _settings()),
    }


def command_line(root: click.Group, settings: list[str]) -> str:
    """As a JSON Schema, so that it is compared as a request is."""
    return _written(
        {
            "properties": {
                "commands": _command(root),
                "settings": {"properties": {name: {} for name in settings}},
            }
        }
    )


def _openapi(described: NinjaAPI, prefix: str) -> str:
    return _written(dict(described.get_openapi_schema(path_prefix=prefix)) | {"servers": [{"url": "/"}]})


def _command(command: click.Command) -> Json:
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
    named: dict[str, click.Parameter] = {f"argument {n}": each for n, each in enumerate(arguments, 1)}
    named |= {flag: each for each in options for flag in each.opts + each.secondary_opts}
    inner = command.commands if isinstance(command, click.Group) else {}
    required = [
        name for name, each in named.items() if each.required and (each in arguments or name == each.opts[0])
    ]
    properties = {name: _parameter(each) for name, each in named.items()}
    properties |= {name: _command(each) for name, each in inner.items() if not each.hidden}
    return {"properties": properties} | ({"required": required} if required else {})


def _parameter(parameter: click.Parameter) -> Json:
    info, kind = parameter.to_info_dict(), parameter.type.to_info_dict()
    types = {
        "Bool": "boolean",
        "Int": "integer",
        "IntRange": "integer",
        "Float": "number",
        "FloatRange": "number",
    }
    described = {
        "type": types.get(kind["param_type"], "string"),
        "enum": kind.get("choices"),
        "minimum": kind.get("min"),
        "maximum": kind.get("max"),
        "default": info["default"] if isinstance(info["default"], str | int | float) else None,
        "maxItems": None if parameter.multiple or parameter.nargs < 0 else parameter.nargs,
    }
    return {key: value for key, value in described.items() if value is not None}


def _settings() -> list[str]:
    sources = [path for package in ("tenet", "apps") for path in (_ROOT / package).rglob("*.py")]
    return sorted({name for path in sources for name in _SETTING.findall(path.read_text())})


def _written(document: Any) -> str:
    plain = json.loads(
        json.dumps(document, cls=NinjaJSONEncoder)
    )  # Statuses are numbers, and cannot be sorted.
    return json.dumps(plain, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
