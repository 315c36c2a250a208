"""Each ban fires. Ruff sees only some of the ways of building SQL from strings, so that ban is here too."""

import ast
import json
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LINT = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["ruff"]["lint"]
TAKING_SQL = {"execute", "executemany", "raw", "copy", "SQL", "RawSQL", "RunSQL", "run_prepared"}


def ruff_finds(source, name="apps/desk/new.py"):
    command = [
        f"{sysconfig.get_path('scripts')}/ruff",
        "check",
        "--output-format=json",
        "--stdin-filename",
        name,
    ]
    checked = subprocess.run(command, input=source, cwd=ROOT, capture_output=True, text=True)
    return {each["code"] for each in json.loads(checked.stdout)}


def lines_that_build_sql(source):
    tree = ast.parse(source)
    assignments = [node for node in ast.walk(tree) if isinstance(node, ast.Assign)]
    built = {ast.unparse(name) for node in assignments if is_built(node.value) for name in node.targets}
    return [
        node.lineno
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and node.args and ast.unparse(node.func).split(".")[-1] in TAKING_SQL
        if is_built(node.args[0]) or (isinstance(node.args[0], ast.Name) and node.args[0].id in built)
    ]


def is_built(node):
    match node:
        case ast.JoinedStr() | ast.Call(func=ast.Attribute(value=ast.Constant(), attr="format" | "join")):
            return True
        case ast.BinOp(left=left, right=right):
            return any(is_built(side) or isinstance(getattr(side, "value", 0), str) for side in (left, right))
    return False


@pytest.mark.parametrize(
    ("source", "rule"),
    [
        *(
            (f"import {name}", "TID251")
            for name in ("pickle", "marshal", "shelve", "dill", "requests", "openai")
        ),
        ("def later():\n    from pickle import dumps", "TID251"),
        ("from django.core.cache import cache", "TID251"),
        ("import yaml\nyaml.load(text)", "S506"),
        ("eval(text)", "S307"),
        ("import httpx\nhttpx.get(url)", "TID251"),
        ("import httpx2 as http\nhttp.Client()", "TID251"),
        ("from aiohttp import ClientSession", "TID251"),
        ("import urllib.request\nurllib.request.urlopen(url)", "TID251"),
        ("import socket\nsocket.create_connection(address)", "TID251"),
        ("statement = f'SELECT * FROM t WHERE a = {a}'", "S608"),
        ("rows.objects.extra(where=[a])", "S610"),
        ("from django.db.models.expressions import RawSQL\nRawSQL(a, [])", "S611"),
    ],
)
def test_ruff_refuses(source, rule):
    assert rule in ruff_finds(source)


def test_a_file_that_may_connect_still_may_not_unpickle():
    assert "S301" in ruff_finds("import pickle\npickle.loads(data)", "apps/surfaces/bridge/http.py")


def test_no_exemption_outlives_its_use():
    command = [f"{sysconfig.get_path('scripts')}/ruff", "check", "--select=TID251", "--output-format=json"]
    command += ["--config", "lint.per-file-ignores = {}", "--no-cache", "apps", "tenet"]
    found = json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout)
    users = {Path(each["filename"]) for each in found}
    for pattern, rules in LINT["per-file-ignores"].items():
        if "TID251" in rules and pattern.startswith(("apps/", "tenet/")):
            assert users & set(ROOT.glob(pattern)), pattern


@pytest.mark.parametrize(
    "source",
    [
        "cursor.execute(f'DROP SCHEMA {name}')",
        "cursor.execute('SET search_path = %s' % name)",
        "cursor.executemany('TRUNCATE ' + name + ' CASCADE', rows)",
        "Document.objects.raw('TABLE {}'.format(name))",
        "sql.SQL(f'VACUUM {name}')",
        "statement = f'DROP TABLE {name}'\ncursor.execute(statement)",
    ],
)
def test_sql_that_is_built_from_strings_is_found(source):
    assert lines_that_build_sql(source)


def test_no_sql_is_built_from_strings():
    """Values go as parameters, and names through `psycopg.sql.Identifier`."""
    sources = {
        path: path.read_text() for package in ("apps", "tenet") for path in (ROOT / package).rglob("*.py")
    }
    with_sql = [path for path, source in sources.items() if any(f"{name}(" in source for name in TAKING_SQL)]
    assert with_sql
    assert {path: lines for path in with_sql if (lines := lines_that_build_sql(sources[path]))} == {}
