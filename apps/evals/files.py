"""Cases from CSV and JSON Lines, and past questions from CSV."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import IO, Any

from django.conf import settings
from django.http import HttpResponse
from django.utils.http import content_disposition_header

from apps.common.errors import InvalidInput, TenetError, TooLarge
from apps.common.json_input import parse_json
from apps.common.validation import check_text, clean_scopes, split_scopes
from apps.common.words import fold, folded_words
from apps.evals.cases import CASE_KEYS, TURN_KEYS, CaseSpec, read_case
from apps.evals.models import CaseSet
from apps.evals.sets import blaming, check_count
from apps.sources.readers.decoding import decode, without_fence
from apps.sources.readers.delimited import rows_in
from apps.sources.readers.entries import question_column
from apps.sources.readers.sheets import Row

_HEADER_WITHIN_ROWS = 10
_OTHER_NAMES = {"id": "name", "case": "name", "notes": "note", "comment": "note", "comments": "note"} | {
    "document": "cites",
    "cited_document": "cites",
    "scope": "scopes",
    "tag": "tags",
}
_ALSO_A_QUESTION = ("message", "text", "body", "description", "subject")
_PHRASES = ("cites", "contains", "contains_any", "omits")
_JSON_SPACE = re.compile(r"[\s,\[\]]*")


def read_cases(file: IO[bytes], name: str) -> list[CaseSpec]:
    text = _text_of(file, name)
    is_json = PurePath(name).suffix.lower() in (".jsonl", ".ndjson", ".json") or re.match(
        r"\s*\[?\s*\{", text
    )
    cases: list[CaseSpec] = []
    for line, fields in _objects(text) if is_json else _cases_in(rows_in(text)):
        check_count(len(cases) + 1)
        with blaming(f"Line {line}"):
            cases.append(read_case(fields))
    if not cases:
        raise InvalidInput("The file has no cases.")
    return cases


def read_questions(file: IO[bytes], name: str) -> list[CaseSpec]:
    """A help desk's export has many columns. Only the question, and `scopes`, are read."""
    rows = rows_in(_text_of(file, name))
    place, column = _where_questions_are(rows)
    named = {_key(cell): at for at, cell in rows[place].cells.items()} if place >= 0 else {}
    asked = [row for row in rows[place + 1 :] if column in row.cells]
    check_count(len(asked))
    if not asked:
        raise InvalidInput("The file has no questions.")
    questions = []
    for row in asked:
        with blaming(f"Line {row.number}"):
            _check_width(row, rows[max(place, 0)])
            question = check_text(row.cells[column], "question", limit=settings.TENET_MAX_MESSAGE_CHARACTERS)
            scopes = clean_scopes(split_scopes(row.cells.get(named.get("scopes", -1), "")))
            questions.append(
                read_case({"name": f"Line {row.number}", "question": question, "scopes": scopes})
            )
    return questions


def download_of(case_set: CaseSet) -> HttpResponse:
    cases = ({"name": case.name, **case.spec.content} for case in case_set.cases.all())
    lines = "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases)
    headers = {"Content-Disposition": content_disposition_header(True, f"{case_set.name}.jsonl") or ""}
    return HttpResponse(lines, content_type="application/jsonl; charset=utf-8", headers=headers)


def _text_of(file: IO[bytes], name: str) -> str:
    if PurePath(name).suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InvalidInput("That is a spreadsheet's own format. Save it as CSV.")
    content = file.read(settings.TENET_MAX_JSON_BYTES + 1)
    if len(content) > settings.TENET_MAX_JSON_BYTES:
        raise TooLarge(f"The file is larger than the limit of {settings.TENET_MAX_JSON_BYTES:,} bytes.")
    return without_fence(decode(content))


def _objects(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """One to a line, or spread over lines, or in an array."""
    decoder, start, end, line = json.JSONDecoder(), 0, 0, 1
    while (gap := _JSON_SPACE.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            _, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"Line {line}: it is not valid JSON. {getattr(error, 'msg', '')}") from None
        with blaming(f"Line {line}"):
            fields = _json(text[start:end], "case")
            if not isinstance(fields, dict):
                raise InvalidInput("A case is a JSON object.")
        yield line, {_key(key) if _key(key) in CASE_KEYS + TURN_KEYS else key: v for key, v in fields.items()}


def _cases_in(rows: Sequence[Row]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Rows that follow each other under one name are the turns of one case."""
    place = _header_place(rows)
    header, case, first_line = rows[place], dict[str, Any](), 0
    keys = _keys_of(header)
    for row in rows[place + 1 :]:
        if row.cells == header.cells:
            continue
        with blaming(f"Line {row.number}"):
            _check_width(row, header)
            if unnamed := row.cells.keys() - keys.keys():
                raise InvalidInput(f"Column {min(unnamed) + 1} has a value, but no name in the header.")
            cells = {keys[column]: _value(keys[column], cell) for column, cell in row.cells.items()}
        if case and not _is_same_name(cells.get("name", ""), case.get("name", "")):
            yield first_line, case
            case = {}
        first_line = first_line if case else row.number
        turn = {key: cells.pop(key) for key in TURN_KEYS if key in cells}
        case = cells | case | {"turns": [*case.get("turns", []), turn]}
    if case:
        yield first_line, case


def _is_same_name(name: str, earlier: str) -> bool:
    """A follow-up that is taken for a case of its own would lose the question before it."""
    return bool(name) and fold(name).split() == fold(earlier).split()


def _header_place(rows: Sequence[Row]) -> int:
    for place, row in enumerate(rows[:_HEADER_WITHIN_ROWS]):
        if {"question", "variables"} & set(map(_key, row.cells.values())):
            return place
    raise InvalidInput("The file needs a header row with a column named question.")


def _keys_of(header: Row) -> dict[int, str]:
    keys = {column: _key(cell) for column, cell in header.cells.items()}
    for column, key in keys.items():
        if key not in CASE_KEYS + TURN_KEYS:
            known = ", ".join(CASE_KEYS + TURN_KEYS)
            raise InvalidInput(f"There is no column {header.cells[column][:60]!r}. Use {known}.")
        if list(keys.values()).count(key) > 1:
            raise InvalidInput(f"Two columns stand for {key}.")
    return keys


def _key(name: str) -> str:
    key = "_".join(folded_words(name[:100])).removeprefix("expected_")
    return _OTHER_NAMES.get(key, key)


def _value(key: str, cell: str) -> Any:
    if key in ("schema", "variables", "history"):
        return _json(cell, key)
    if key in _PHRASES or key in ("result", "scopes", "tags"):
        between = r"[|\n]" if key in _PHRASES else r"[|\n,]"
        return [part for part in re.split(between, cell) if part.strip()]
    if key == "max_usd":
        return cell.strip("$ ").replace(",", ".")
    return re.sub(r"[,. \xa0](?=\d{3}$)", "", cell) if key == "max_ms" else cell


def _json(text: str, what: str) -> Any:
    try:
        return parse_json(text, max_depth=settings.TENET_MAX_JSON_DEPTH, what=f"The {what}")
    except TenetError as error:
        raise InvalidInput(str(error)) from None


def _check_width(row: Row, header: Row) -> None:
    if max(row.cells) >= header.length:
        raise InvalidInput(
            f"It has {max(row.cells) + 1} cells, but the header has {header.length}. "
            "Put double quotes around a cell that holds the separator."
        )


def _where_questions_are(rows: Sequence[Row]) -> tuple[int, int]:
    """The header's place, or -1 for a bare list, and the column."""
    is_a_list = len({column for row in rows for column in row.cells}) <= 1
    for place, row in enumerate(rows[: 2 if is_a_list else _HEADER_WITHIN_ROWS]):
        if not is_a_list and len(row.cells) == 1:
            continue
        columns, keys = list(row.cells), [_key(cell) for cell in row.cells.values()]
        others = (keys.index(name) for name in _ALSO_A_QUESTION if name in keys)
        found = question_column(tuple(row.cells.values()))
        if (found := next(others, None) if found is None else found) is not None:
            return place, columns[found]
    if is_a_list:
        return -1, min(rows[0].cells) if rows else 0
    raise InvalidInput("The file has several columns. Name one of them question, in a header row.")
