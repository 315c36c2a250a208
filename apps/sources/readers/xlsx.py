"""An Excel workbook's visible sheets, with their values as Excel shows them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.datetime import CALENDAR_MAC_1904

# The public reader either holds every cell as an object, or says nothing of merged and hidden ones.
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from apps.common.errors import InvalidInput
from apps.sources.readers.cell_formats import shown
from apps.sources.readers.limits import Limits
from apps.sources.readers.office import open_office
from apps.sources.readers.sheets import Row, take_title, write_sheet
from apps.sources.readers.writing import assemble, heading
from apps.sources.values import Extracted

_YES = ("1", "true")

Grid = dict[int, dict[int, str]]


def read(path: Path, limits: Limits) -> Extracted:
    with open_office(path, ".xlsx", limits) as file:
        reader: Any = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
        reader.read()
        is_stale = b'fullCalcOnLoad="1"' in reader.archive.read(reader.parser.workbook_part_name)
        visible = (sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible")
        sheets = {sheet.title: rows for sheet in visible if (rows := _Sheet(sheet, limits).rows(is_stale))}
    if len(sheets) == 1:
        ((name, rows),) = sheets.items()
        title, rest = take_title(rows)
        return assemble(title, [heading(name, 2), *write_sheet(rest, level=3)], limits)
    parts = (
        part for name, rows in sheets.items() for part in (heading(name, 2), *write_sheet(rows, level=3))
    )
    return assemble("", parts, limits)


class _Parser(WorkSheetParser):
    def parse_cell(self, element: Any) -> Any:
        return {**super().parse_cell(element), "is_formula": element.find(FORMULA_TAG) is not None}


class _Sheet:
    def __init__(self, sheet: Any, limits: Limits) -> None:
        self.sheet, self.limits = sheet, limits
        self.parser: Any = _Parser(sheet._get_source(), sheet._shared_strings, data_only=True)
        self.grid: Grid = {}
        self.formulas: dict[tuple[int, int], object] = {}
        self.banners: set[int] = set()
        self.characters = 0

    def rows(self, is_stale: bool) -> list[Row]:
        self._read_cells()
        hidden_rows, hidden_columns = set(self._hidden_rows()), set(self._hidden_columns())
        self.formulas = {
            (row, column): value
            for (row, column), value in self.formulas.items()
            if row not in hidden_rows and column not in hidden_columns
        }
        self._check_formulas(is_stale)
        self._add_links()
        self._spread_merged_cells()
        rows = []
        for number in sorted(self.grid.keys() - hidden_rows):
            cells = {at: text for at, text in sorted(self.grid[number].items()) if at not in hidden_columns}
            after_gap = number - 1 not in self.grid
            if cells:
                rows.append(Row(number, cells, after_gap, number in self.banners and len(cells) == 1))
        return rows

    def _read_cells(self) -> None:
        date1904 = self.sheet.parent.epoch == CALENDAR_MAC_1904
        for number, cells in self.parser.parse():
            for cell in cells:
                # A formula that gives empty text has a type, though it has no value.
                if cell.pop("is_formula"):
                    self.formulas[number, cell["column"]] = (
                        "" if cell["data_type"] == "str" else cell["value"]
                    )
                if cell["value"] is not None:
                    code = ReadOnlyCell(self.sheet, **cell).number_format if cell["style_id"] else ""
                    self._put(number, cell["column"], shown(cell["value"], code or "", date1904=date1904))

    def _put(self, row: int, column: int, text: str) -> None:
        if text:
            self.grid.setdefault(row, {})[column] = text
            self.characters += len(text) + 3
            self.limits.check_characters(self.characters)

    def _check_formulas(self, is_stale: bool) -> None:
        """Scripts save a formula with no result, or with 0 and a request to work it out on opening."""
        missing = [place for place, value in self.formulas.items() if value is None]
        if is_stale and all(value == 0 for value in self.formulas.values()):
            missing = list(self.formulas)
        if missing:
            row, column = missing[0]
            raise InvalidInput(
                f"The formula in cell {get_column_letter(column)}{row} of the sheet {self.sheet.title!r} "
                "has no saved result. Open the workbook in a spreadsheet program, recalculate it, save it "
                "and add it again."
            )

    def _hidden_rows(self) -> Iterator[int]:
        """A row that is only filtered out, or folded into its group, is one click from view."""
        filtered = getattr(self.parser, "auto_filter", None)
        if (filtered and filtered.filterColumn) or self.parser.tables.tablePart:
            return
        for number, row in self.parser.row_dimensions.items():
            if row.get("hidden") in _YES and row.get("outlineLevel", "0") == "0":
                yield int(number)

    def _hidden_columns(self) -> Iterator[int]:
        for span in self.parser.column_dimensions.values():
            if span.get("hidden") in _YES:
                yield from range(int(span["min"]), min(int(span.get("max", span["min"])), 16_384) + 1)

    def _add_links(self) -> None:
        if not self.parser.hyperlinks.hyperlink:
            return
        relations = get_rels_path(self.sheet._worksheet_path)  # type: ignore[no-untyped-call]
        archive = self.sheet.parent._archive
        related = get_dependents(archive, relations) if relations in archive.namelist() else []
        addresses = {relation.Id: relation.Target for relation in related}
        for anchor in self.parser.hyperlinks.hyperlink:
            column, row, _, _ = _bounds(anchor.ref)
            text, address = self.grid.get(row, {}).get(column), addresses.get(anchor.id, "")
            if text and address.startswith(("http://", "https://")) and text not in address:
                self._put(row, column, text if address in text else f"{text} ({address})")

    def _spread_merged_cells(self) -> None:
        """A merged cell is repeated in each row and column that it covers, so that every row reads alone."""
        rows = sorted(self.grid)
        columns = sorted({column for cells in self.grid.values() for column in cells})
        spans = [_bounds(span.ref) for span in getattr(self.parser.merged_cells, "mergeCell", ())]
        # Upper ones first, so that a row is known to hold more than the cell that is being spread.
        for left, top, right, bottom in sorted(spans, key=lambda span: span[1]):
            text = self.grid.get(top, {}).get(left, "")
            if right > left and text and len(self.grid[top]) == 1:
                self.banners.add(top)
                continue
            for row in rows[bisect_left(rows, top) : bisect_right(rows, bottom)] if text else ():
                for column in columns[bisect_left(columns, left) : bisect_right(columns, right)]:
                    self._put(row, column, text)


def _bounds(reference: str) -> tuple[int, int, int, int]:
    left, top, right, bottom = (bound or 0 for bound in range_boundaries(reference))
    return left, top, right, bottom
