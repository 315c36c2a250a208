"""Tells a page's own content from the site around it and from what a visitor never sees."""

import re

from bs4 import BeautifulSoup, Tag

_NEVER_TEXT = {"head", "title", "script", "style", "noscript", "template", "nav", "menu", "dialog", "img"}
_NEVER_TEXT |= {"svg", "canvas", "video", "audio", "iframe", "object", "select", "textarea", "rt"}
_SITE_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog", "alertdialog"}
_SITE_NAMES = re.compile(
    r"(?:site-|main-|top-)?(?:nav|navbar|navigation|breadcrumbs?)|(?:site|main|top)-(?:menu|footer)"
    r"|cookie-(?:banner|consent|notice|bar)|skip-link|sr-only|visually-hidden|headerlink|hash-link"
)
_MARGIN_NAMES = {"header", "footer", "aside", "sidebar", "menu"}
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_HEADING = re.compile(r"h[1-6]")


def content_of(page: BeautifulSoup) -> Tag:
    """Prunes the page in place, and returns the element that holds its content."""
    # An accordion or tab hides its answer only until it is clicked.
    panels = {
        name for control in page.select("[aria-controls]") for name in str(control["aria-controls"]).split()
    }
    pending: list[tuple[Tag, bool]] = [(page, False)]
    while pending:
        parent, in_content = pending.pop()
        for element in parent.find_all(recursive=False):
            if _is_unwanted(element, panels) or (not in_content and _is_margin(element)):
                element.clear()
                element.name, element.attrs = "span", {}
            else:
                pending.append((element, in_content or _is_main(element) or element.name == "article"))
    mains = [main for main in page.find_all(_is_main) if main.get_text(strip=True)]
    return mains[0] if len(mains) == 1 else page


def _is_main(element: Tag) -> bool:
    return element.name == "main" or element.get("role") == "main"


def _names(element: Tag) -> list[str]:
    names = [*element.get_attribute_list("class"), str(element.get("id", ""))]
    return [name.lower().replace("_", "-") for name in names]


def _is_unwanted(element: Tag, panels: set[str]) -> bool:
    if element.name in ("html", "body"):
        return False
    if element.name in _NEVER_TEXT or element.get("role") in _SITE_ROLES:
        return True
    if element.name == "button":
        return not _is_question(element)
    if _is_hidden(element):
        return element.get("id") not in panels and element.get("role") != "tabpanel"
    if element.name == "a" and str(element.get("href")).startswith("#"):
        words = element.get_text(strip=True)
        return words.lower().startswith("skip to") or not any(map(str.isalnum, words))
    return any(map(_SITE_NAMES.fullmatch, _names(element))) and not _holds_content(element)


def _is_hidden(element: Tag) -> bool:
    if element.get("hidden", "until-found") != "until-found" or element.get("aria-hidden") == "true":
        return True
    return _HIDING_STYLE.search(str(element.get("style", ""))) is not None


def _is_question(button: Tag) -> bool:
    opens_panel = button.has_attr("aria-expanded") or button.has_attr("aria-controls")
    in_heading = button.parent is not None and _HEADING.fullmatch(button.parent.name) is not None
    return opens_panel or in_heading or button.get_text(strip=True).endswith("?")


def _is_margin(element: Tag) -> bool:
    if element.name in ("html", "body") or (element.parent and element.parent.name in ("section", "tr")):
        return False
    names = _names(element) if element.name in ("div", "ul") else [element.name]
    return not _MARGIN_NAMES.isdisjoint(names) and not _holds_content(element)


def _holds_content(element: Tag) -> bool:
    """Names are only hints: a heading may be called "navigation", and a header may hold the title."""
    is_prose = element.name == "section" or _HEADING.fullmatch(element.name) is not None
    return is_prose or element.find(["main", "article", "h1"]) is not None
