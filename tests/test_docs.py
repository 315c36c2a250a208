"""The manual's links lead somewhere, and it names the settings that the code reads."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [
    *ROOT.glob("*.md"),
    *ROOT.glob("docs/**/*.md"),
    *ROOT.glob("contract/*.md"),
    *ROOT.glob("deploy/**/README.md"),
]
SETTING = re.compile(r"\bTENET_[A-Z_]*[A-Z]\b")


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors_of(page):
    """As GitHub makes them from headings."""
    tokens = tokens_of(page)
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links():
    for page in PAGES:
        for token in tokens_of(page):
            for part in token.children or ():
                link = part.attrs.get("href") or part.attrs.get("src")
                if link and ":" not in link:
                    path, _, anchor = link.partition("#")
                    yield page, (page.parent / path).resolve() if path else page, anchor


def test_every_link_and_anchor_resolves():
    broken = [
        f"{page.relative_to(ROOT)}: {target.name}#{anchor}"
        for page, target, anchor in relative_links()
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert broken == []


def test_every_page_is_linked_from_another():
    linked = {target for page, target, _ in relative_links() if target != page}
    assert set(ROOT.glob("docs/**/*.md")) - linked == set()


def test_the_settings_in_the_code_are_those_in_the_manual():
    modules = [*ROOT.glob("tenet/**/*.py"), *ROOT.glob("apps/**/*.py")]
    quoted = re.compile(f'"({SETTING.pattern})"')
    read = {name for module in modules for name in quoted.findall(module.read_text("utf-8"))}
    assert read == set(SETTING.findall((ROOT / "docs/configuration.md").read_text("utf-8")))
