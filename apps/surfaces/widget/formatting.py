"""Markdown as a tree that the widget builds with DOM calls, so that no text is ever parsed as HTML.

A node is a string, or `[tag, attributes, *children]`.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.tree import SyntaxTreeNode

Node = str | list[Any]

_DEEPEST = 16
_TAGS = {"p", "ul", "ol", "li", "blockquote", "strong", "em", "s"}
_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
_SAFE_ADDRESS = re.compile(r"https?://|mailto:|tel:", re.IGNORECASE)
# Brackets count only in pairs, and Japanese puts no space between an address and what follows it.
_OUTSIDE = r"\s<>()\[\]`\"\u3000-\u30ff\uff00-\uffef"
_ADDRESS_OR_MARKER = re.compile(
    rf"(https?://(?:[^{_OUTSIDE}]|\([^{_OUTSIDE}]*\))+(?<![.,;:!?'*])|\[\d{{1,3}}\])"
)


def _ends_the_list(state: StateBlock, line: int, last: int, is_only_asking: bool) -> bool:
    """In Markdown an unindented line goes on with the item above it. In a chat it is a new paragraph."""
    return is_only_asking and state.sCount[line] < state.blkIndent


def _parser(*rules: str) -> MarkdownIt:
    parser = MarkdownIt("zero", {"maxNesting": _DEEPEST}).enable(
        ["list", "fence", "newline", "backticks", *rules]
    )
    parser.block.ruler.before("paragraph", "ends_the_list", _ends_the_list, {"alt": ["paragraph"]})
    return parser


_FOR_AGENT = _parser("emphasis")
_FOR_STAFF = _parser(
    "emphasis", "strikethrough", "escape", "link", "autolink", "blockquote", "table", "heading"
)


def agent_markup(text: str) -> list[Node]:
    """Lists, code and bold only. The verifier passed these very characters, such as `2*3*4` or `__init__`."""
    return _markup(_FOR_AGENT, text, literal=("*", "_", "__"))


def staff_markup(text: str) -> list[Node]:
    return _markup(_FOR_STAFF, text, literal=())


def _markup(parser: MarkdownIt, text: str, literal: tuple[str, ...]) -> list[Node]:
    """`literal` are the emphasis marks to leave as they were typed."""
    tokens = parser.parse(text)
    depths = accumulate(each.nesting for token in tokens for each in [token, *(token.children or ())])
    if max(depths, default=0) >= _DEEPEST:  # The parser drops the words that lie deeper.
        return [["p", {}, *_with_links(text)]]
    return _nodes(SyntaxTreeNode(tokens).children, literal)


def _nodes(
    parsed: Iterable[SyntaxTreeNode], literal: tuple[str, ...], *, in_link: bool = False
) -> list[Node]:
    nodes: list[Node] = []
    for is_text, run in groupby(_converted(parsed, literal, in_link), key=lambda node: isinstance(node, str)):
        if not is_text:
            nodes += run
        else:
            text = "".join(map(str, run))
            nodes += [text] if in_link else _with_links(text)
    return nodes


def _converted(parsed: Iterable[SyntaxTreeNode], literal: tuple[str, ...], in_link: bool) -> Iterator[Node]:
    for node in parsed:
        match node.type:
            case "text":
                yield node.content
            case "softbreak" | "hardbreak":
                yield "\n"
            case "code_inline":
                yield ["code", {}, node.content]
            case "fence":
                yield ["pre", {}, node.content.rstrip("\n")]
            case "heading":
                yield ["p", {}, ["strong", {}, *_nodes(node.children, literal)]]
            case "link" if _SAFE_ADDRESS.match(href := str(node.attrs["href"])):
                yield ["a", {"href": href}, *_nodes(node.children, literal, in_link=True)]
            case "em" | "strong" if node.markup in literal:
                yield from (node.markup, *_converted(node.children, literal, in_link), node.markup)
            case _ if node.tag in _TAGS:
                # A step keeps its own number.
                numbered = {"value": node.info} if node.tag == "li" and node.info else {}
                yield [node.tag, numbered, *_nodes(node.children, literal, in_link=in_link)]
            case _:
                yield from _converted(node.children, literal, in_link)


def _with_links(text: str) -> Iterator[Node]:
    for index, part in enumerate(_ADDRESS_OR_MARKER.split(text)):
        if index % 2:
            yield ["cite", {}, part[1:-1]] if part.startswith("[") else ["a", {"href": part}, part]
        elif part:
            yield part
