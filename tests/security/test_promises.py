"""SECURITY.md names tests that exist."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "SECURITY.md").read_text()
NAMED = re.compile(r"`([\w/]+\.py)::(\w+)`")


def exists(file, name):
    path = ROOT / "tests" / file
    return path.exists() and bool(re.search(rf"^ *def {name}\(", path.read_text(), re.MULTILINE))


def test_each_test_that_it_names_exists():
    assert len(NAMED.findall(PAGE)) == PAGE.count("::")
    assert [named for named in NAMED.findall(PAGE) if not exists(*named)] == []


def test_each_invariant_has_a_test_and_its_exceptions():
    sections = re.findall(r"^### (\d+)\. (.*?)(?=^##)", PAGE, re.MULTILINE | re.DOTALL)
    assert [int(number) for number, _ in sections] == [*range(1, 11)]
    for number, text in sections:
        assert NAMED.search(text) and "Exceptions:\n\n- " in text, number


def test_its_links_lead_to_files():
    assert [link for link in re.findall(r"\]\(([^)#]+)", PAGE) if not (ROOT / link).exists()] == []
