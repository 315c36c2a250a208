"""JSON and JSON Lines: entries where the records are questions or articles, and labelled text elsewhere."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from apps.common.errors import InvalidInput, TooLarge
from apps.sources.readers.decoding import decode, without_fence
from apps.sources.readers.entries import answer, entry, field, from_html, pair_in
from apps.sources.readers.limits import Limits
from apps.sources.readers.sheets import Row, write_table
from apps.sources.readers.writing import assemble, heading, literal, split_code, unmarked
from apps.sources.values import Extracted

Value: TypeAlias = "str | bool | list[Value] | dict[str, Value] | None"
Record: TypeAlias = "dict[str, Value]"

# Numbers stay text, so that 1.10 is not 1.1 and a long id keeps its digits.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
_SPACE = re.compile(r"\s*")
# Where WordPress, schema.org and others keep a field's words.
_WRAPPERS = ("rendered", "text", "html", "value")
_BOOKKEEPING = re.compile(
    r"(?:^|_)(?:ids?|at|gmt|count|sum|position|hits|thumbs_\w+|type|status|state|slug|guid|author|links)$"
    r"|[a-z](?:Ids?|At)$|^@"
)


def read(path: Path, limits: Limits) -> Extracted:
    too_deep = TooLarge(f"The JSON is nested deeper than the limit of {limits.json_depth} levels.")
    try:
        values = list(_values(without_fence(decode(path.read_bytes()))))
    except RecursionError:
        raise too_deep from None
    if _is_deeper(values, limits.json_depth):
        raise too_deep
    return assemble("", _write(values[0] if len(values) == 1 else values, ()), limits)


def _values(text: str) -> Iterator[Value]:
    """One value or many, whichever ending the file has."""
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = _DECODER.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise InvalidInput(
                f"The file is not valid JSON. Line {error.lineno}, column {error.colno}: {error.msg}."
            ) from None
        yield value


def _is_deeper(level: list[Value], limit: int) -> bool:
    for _ in range(limit):
        containers = (item for item in level if isinstance(item, dict | list))
        level = [
            child for item in containers for child in (item.values() if isinstance(item, dict) else item)
        ]
    return any(isinstance(item, dict | list) for item in level)


def _write(value: Value, path: tuple[str, ...]) -> Iterator[str]:
    """Each part stands under a heading with its whole path, so it reads alone."""
    if isinstance(value, dict):
        yield from _record(value, path)
    elif not isinstance(value, list):
        yield from _titled(path, _markdown(_words(value)))
    elif all(map(_is_simple, value)):
        yield from _titled(path, _items([("", item) for item in value]))
    else:
        yield from _list(value, path)


def _list(items: list[Value], path: tuple[str, ...]) -> Iterator[str]:
    records = [item for item in items if isinstance(item, dict)]
    if len(records) == len(items) and all(_is_flat(record) and not _pair(record) for record in records):
        columns = {name: at for at, name in enumerate(dict.fromkeys(name for row in records for name in row))}
        filled = ({columns[name]: words for name in row if (words := _words(row[name]))} for row in records)
        rows = [Row(0, dict(sorted(cells.items()))) for cells in filled if cells]
        if rows and len(columns) > 1:
            yield heading(" > ".join(path), 2)
            yield from write_table(Row(0, dict(enumerate(columns))), rows, 2 + bool(path))
            return
    if any(map(_pair, records)):
        yield heading(" > ".join(path), 2)
    for number, item in enumerate(items, 1):
        if isinstance(item, dict) and _pair(item):
            yield from _entry(item, path)
        else:
            yield from _write(item, (*path, _name(item) or str(number)))


def _record(record: Record, path: tuple[str, ...]) -> Iterator[str]:
    if _pair(record):
        yield heading(" > ".join(path), 2)
        yield from _entry(record, path)
        return
    simple = {name: value for name, value in record.items() if _is_simple(value)}
    if simple and all(name.endswith(("?", "？", "؟")) for name in simple):
        yield heading(" > ".join(path), 2)
        for question, value in simple.items():
            yield entry(question, from_html(_words(value)) or answer(_words(value)), (), 2 + bool(path))
    else:
        yield from _titled(path, _items(list(simple.items())))
    for name, value in record.items():
        if name not in simple:
            yield from _write(value, (*path, name))


def _entry(record: Record, path: tuple[str, ...]) -> Iterator[str]:
    head, body, is_article = _pair(record) or ("", "", False)
    if record.get("draft") is True or "draft" in (record.get("state"), record.get("status")):
        return
    title, text = _words(record[head]), _words(record[body], "\n\n")
    rest = {name: value for name, value in record.items() if name not in (head, body)}
    if is_article:
        rest = {name: value for name, value in rest.items() if _tells_readers(name, record, body)}
    extras = [
        (name, words) for name in rest if _is_simple(rest[name]) and (words := _words(rest[name])) != title
    ]
    markdown = _markdown(text) if is_article else from_html(text) or answer(text)
    yield entry(title or body, markdown, extras, 2 + bool(path))
    for name, value in rest.items():
        if not _is_simple(value):
            yield from _write(value, (*path, title, name))


def _pair(record: Record) -> tuple[str, str, bool] | None:
    """The names of its head and body, and whether it is an article."""
    names = tuple(name for name, value in record.items() if _is_simple(value))
    # Freshdesk calls a body `description`, and schema.org calls a question `name`.
    aliases = {"name": "question" if "acceptedAnswer" in record else "name"}
    if "</" in _words(record.get("description")):
        aliases["description"] = "body"
    for known in (names, tuple(aliases.get(name, name) for name in names)):
        if pair := pair_in(known):
            return names[pair.head], names[pair.body], pair.is_article
    return None


def _tells_readers(name: str, record: Record, body: str) -> bool:
    """An export's ids, dates, counts and second copy of the body would only get in the way of search."""
    is_api_address = name == "url" and "html_url" in record
    is_copy = name in (f"{body}_text", f"{body}_html", f"plain_{body}")
    return not (isinstance(record[name], bool) or _BOOKKEEPING.search(name) or is_api_address or is_copy)


def _unwrapped(value: Value) -> Value:
    if isinstance(value, dict):
        telling = [name for name in value if not isinstance(value[name], bool) and not name.startswith("@")]
        if len(telling) == 1 and telling[0] in _WRAPPERS:
            return value[telling[0]]
    return value


def _is_simple(value: Value) -> bool:
    value = _unwrapped(value)
    if isinstance(value, list):
        return not any(isinstance(_unwrapped(item), dict | list) for item in value)
    return not isinstance(value, dict)


def _is_flat(record: Record) -> bool:
    return all(_is_simple(value) and "</" not in _words(value) for value in record.values())


def _words(value: Value, between: str = ", ") -> str:
    value = _unwrapped(value)
    if isinstance(value, list):
        return between.join(filter(None, map(_words, value)))
    if isinstance(value, bool):
        return str(value).lower()
    return value.replace("\r\n", "\n").replace("\r", "\n").strip() if isinstance(value, str) else ""


def _name(item: Value) -> str:
    names = ("name", "title", "category", "label", "id") if isinstance(item, dict) else ()
    return next(
        (words[:100] for name in names if isinstance(item, dict) and (words := _words(item.get(name)))), ""
    )


def _markdown(text: str) -> str:
    """Text that is not HTML may be Markdown already. A fence left open would take in all that follows."""
    return from_html(text) or "".join(
        part if is_code else re.sub(r"(?m)^ *((?:```|~~~).*)", lambda line: unmarked(line[1]), part)
        for part, is_code in split_code(text)
    )


def _items(fields: list[tuple[str, Value]]) -> str:
    written = ((name, _words(value)) for name, value in fields)
    return "\n".join(
        f"- {field(name, markdown)}" if (markdown := from_html(words)) else f"- {literal(field(name, words))}"
        for name, words in written
        if words
    )


def _titled(path: tuple[str, ...], text: str) -> Iterator[str]:
    if text:
        yield heading(" > ".join(path), 2)
        yield text
