import csv
import datetime

import pytest

from apps.common.errors import InvalidInput
from apps.sources.chunking import chunk
from apps.sources.structure import Kind, units
from apps.verification.rendering import render
from tests.sources.files import csv_text, saved, unzipped, workbook, zipped

PRICES = [["Part", "Price", "Note"], ["007", "1,10 €", "NA"], ["Café; bar", "=1+1", 'The "Pro" one']]
PRICES_TEXT = """| Part | Price | Note |
| --- | --- | --- |
| 007 | 1,10 € | NA |
| Café; bar | =1+1 | The "Pro" one |"""
FAQ = [["Question", "Answer"], ["Is it free?", "Yes, it is; always."], ["How long?", "It takes five days."]]
FAQ_TEXT = "## Is it free?\n\nYes, it is; always.\n\n## How long?\n\nIt takes five days."

SAVED = {
    "clean": csv_text,
    "semicolons": lambda rows: csv_text(rows, delimiter=";").encode("cp1252"),
    "declared": lambda rows: "\ufeffsep=;\r\n" + csv_text(rows, delimiter=";", lineterminator="\r\n"),
    "unicode text": lambda rows: csv_text(rows, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "bars": lambda rows: csv_text(rows, delimiter="|", quoting=csv.QUOTE_ALL),
    "title": lambda rows: csv_text([["Our list, 2025"], [], *rows], delimiter=";"),
    "padded title": lambda rows: csv_text([["Our list", "", ""], *rows]),
    "empty rows": lambda rows: csv_text([each for row in rows for each in ([], [""] * 3, row)]),
    "empty columns": lambda rows: csv_text([["", row[0], "", *row[1:], ""] for row in rows]),
    "fenced": lambda rows: f"```csv\n{csv_text(rows)}```\n",
    "spaces": lambda rows: csv_text(rows, quoting=csv.QUOTE_ALL).replace('","', '" , "'),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize(("rows", "text"), [(PRICES, PRICES_TEXT), (FAQ, FAQ_TEXT)])
def test_the_way_a_sheet_was_saved_makes_no_difference(parse, way, rows, text):
    assert parse("A.CSV", SAVED[way](rows)).text == text


def test_a_title_names_the_file_and_notes_are_kept(parse):
    read = parse("a.csv", csv_text([["Spare parts"], ["Valid from", "2025-01-31"], [], *PRICES]))
    assert (read.title, read.text) == ("Spare parts", f"Valid from: 2025-01-31\n\n{PRICES_TEXT}")


@pytest.mark.parametrize(
    "header",
    [
        ("Q", "A"),
        (" QUESTION: ", "answer_text"),
        ("Customer question (EN)", "Approved Answer"),
        ("Frage", "Antwort"),
        ("Question", "Reponse"),
        ("Вопрос", "Ответ"),
        ("質問", "回答"),
        ("Câu hỏi", "Câu trả lời"),
    ],
)
def test_questions_are_known_by_their_headers_in_either_order(parse, header):
    rows = [header, *FAQ[1:]]
    assert parse("a.csv", csv_text(rows)).text == FAQ_TEXT
    assert parse("a.csv", csv_text([row[::-1] for row in rows])).text == FAQ_TEXT


def test_questions_need_no_header(parse):
    assert parse("a.csv", csv_text(FAQ[1:])).text == FAQ_TEXT


@pytest.mark.parametrize(
    "header", [["Question ID", "Answer rate"], ["Quarter", "A"], ["Title", "Price"], ["Question", "A", "B"]]
)
def test_other_headers_make_a_table(parse, header):
    assert parse("a.csv", csv_text([header, ["x", "y"]])).entry_starts == ()


def test_each_question_is_one_chunk_with_its_other_columns(parse):
    rows = [["Area", "Question", "Answer", "Link"], ["EU", "Free?", "Yes.", "https://example.com/a"]]
    read = parse("a.csv", csv_text([*rows, ["", "Open?", "", ""], ["", "Fast?", "No.", ""]]))
    assert [(piece.text, piece.headings) for piece in chunk(read.text, entry_starts=read.entry_starts)] == [
        ("## Area: EU\n\n### Free?\n\nYes.\n\nLink: https://example.com/a", ("Area: EU", "Free?")),
        ("## Open?", ("Open?",)),
        ("## Fast?\n\nNo.", ("Fast?",)),
    ]


@pytest.mark.parametrize("odd", ["a | b", "One.\nTwo.", "word " * 400 + "end"])
def test_cells_that_a_table_cannot_hold_stay_with_their_row_and_header(parse, odd):
    text = parse("a.csv", csv_text([["Plan", "Terms", "Price"], ["Plus", odd, "€19"]])).text
    assert text == f"## Plan: Plus\n\n- Terms: {odd}\n- Price: €19"
    assert {piece.headings for piece in chunk(text)} == {("Plan: Plus",)}


def test_every_chunk_of_a_long_table_has_its_header(parse):
    text = parse("a.csv", csv_text([PRICES[0], *[PRICES[1]] * 200])).text
    assert {piece.lead_in for piece in chunk(text)[1:]} == {"| Part | Price | Note |\n| --- | --- | --- |"}


def test_a_second_table_has_its_own_header(parse):
    text = parse("a.csv", "Zone,Price\nEU,5\n\nUK,9\n\nWeights\nBike,Kilos\nHeron,21\n").text
    assert text.split("\n\n") == [
        "| Zone | Price |\n| --- | --- |\n| EU | 5 |\n| UK | 9 |",
        "Weights",
        "| Bike | Kilos |\n| --- | --- |\n| Heron | 21 |",
    ]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (
            "Returns are free, always.\nRefunds take a week.\nAsk us.\n",
            "Returns are free, always.\n\nRefunds",
        ),
        ("Days to return,30\nFee,€5\n", "- Days to return: 30\n- Fee: €5"),
        ("Part,Price\n,€\nBell,9\n", "| Part | Price € |\n| --- | --- |\n| Bell | 9 |"),
        ("Item,Price,Price\nName,EU,UK\nBell,9,8\n", "| Item Name | Price EU | Price UK |"),
        (",Heron,Kite\nKilos,21,18\n", "|  | Heron | Kite |"),
        ('Plan\tWheel\n"Pro" plan\t28"\n', '| Plan | Wheel |\n| --- | --- |\n| "Pro" plan | 28" |'),
    ],
)
def test_loose_layouts(parse, content, text):
    assert parse("a.csv", content).text.startswith(text)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Question,Answer\nFree?,No\nFast?,Yes, very\n", "Line 3 has 3 cells, but the header has 2"),
        ('Question,Answer\nFree?,"No, never\nFast?,Yes\n', "Line 2 has a quoted cell"),
    ],
)
def test_a_row_that_could_be_misread_is_refused_with_its_line(parse, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse("a.csv", content)


def test_a_workbook_reads_as_its_csv_does(parse):
    assert parse("a.xlsx", saved(workbook([["Parts"], [], *PRICES]))).text == f"## Sheet\n\n{PRICES_TEXT}"


@pytest.mark.parametrize(
    ("value", "code", "seen"),
    [
        (7, "000", "007"),
        (1.1, "0.00", "1.10"),
        (0.1 + 0.2, "General", "0.3"),
        (4006381333931, "General", "4006381333931"),
        (0.155, "0.0%", "15.5%"),
        (1234.5, "[$€-407]#,##0.00", "€1,234.50"),
        (-5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$(5.00)"),
        (datetime.date(2025, 3, 4), "mm-dd-yy", "2025-03-04"),
        (datetime.date(2025, 3, 4), "DD.MM.YYYY", "04.03.2025"),
        (datetime.date(2025, 3, 4), "d mmm yyyy", "4 Mar 2025"),
        (datetime.date(2025, 3, 4), '[$-411]ggge"年"m"月"d"日"', "2025-03-04"),
        (datetime.time(17, 30), "h:mm AM/PM", "5:30 PM"),
        (-5, "yyyy-mm-dd", "-5"),
        (True, "General", "TRUE"),
    ],
)
def test_a_value_is_what_excel_shows(parse, value, code, seen):
    book = workbook([["Name", "Value"], ["x", value]])
    book.active["B2"].number_format = code
    assert parse("a.xlsx", saved(book)).text.endswith(f"| x | {seen} |")


def test_merged_cells_reach_every_row_and_column_that_they_cover(parse):
    rows = [["Zone", "Price", None], [None, "Bike", "Part"], ["Europe"], ["EU", 49, 9], [None, "Ask us"]]
    book = workbook(rows)
    for span in ("A1:A2", "B1:C1", "A3:C3", "A4:A5", "B5:C5"):
        book.active.merge_cells(span)
    assert parse("a.xlsx", saved(book)).text.splitlines()[2:] == [
        "### Europe",
        "",
        "| Zone | Price Bike | Price Part |",
        "| --- | --- | --- |",
        "| EU | 49 | 9 |",
        "| EU | Ask us | Ask us |",
    ]


def test_what_is_hidden_is_left_out_and_links_are_kept(parse):
    book = workbook([["Part", "Cost", "Price"], ["Bell", 2, 9], ["Old bell", 1, 5]])
    book.active.column_dimensions["B"].hidden = book.active.row_dimensions[3].hidden = True
    book.active["A2"].hyperlink = "https://example.com/bell"
    book.create_sheet("Margins").append(["Secret", 1])
    book["Margins"].sheet_state = "hidden"
    book.create_sheet("FAQ")
    for row in FAQ:
        book["FAQ"].append(row)
    read = parse("a.xlsx", saved(book))
    assert [piece.text for piece in chunk(read.text, entry_starts=read.entry_starts)] == [
        "## Sheet\n\n| Part | Price |\n| --- | --- |\n| Bell (https://example.com/bell) | 9 |",
        "## FAQ\n\n### Is it free?\n\nYes, it is; always.",
        "### How long?\n\nIt takes five days.",
    ]


def with_formula(cell):
    parts = unzipped(saved(workbook([["Part", "Price"], ["Bell", 1]])))
    sheet = parts["xl/worksheets/sheet1.xml"].replace(b'<c r="B2" t="n"><v>1</v></c>', cell.encode())
    return zipped(parts | {"xl/worksheets/sheet1.xml": sheet})


@pytest.mark.parametrize(("kind", "result"), [("n", "18"), ("str", ""), ("e", "#N/A")])
def test_a_formula_gives_its_saved_result(parse, kind, result):
    content = with_formula(f'<c r="B2" t="{kind}"><f>X1</f><v>{result}</v></c>')
    assert parse("a.xlsx", content).text.endswith(f"| Bell | {result} |")


@pytest.mark.parametrize("result", ["", "<v/>", "<v>0</v>"])
def test_a_formula_that_was_never_worked_out_is_refused(parse, result):
    with pytest.raises(InvalidInput, match="cell B2 of the sheet 'Sheet' has no saved result"):
        parse("a.xlsx", with_formula(f'<c r="B2"><f>2*9</f>{result}</c>'))


def test_a_stray_cell_at_the_far_corner_costs_nothing(parse):
    book = workbook(PRICES)
    book.active["XFD1048576"] = "x"
    assert len(parse("a.xlsx", saved(book)).text) < 200


@pytest.mark.parametrize(
    "cell",
    ["007", "1.10", "NA", "=1+1", "a | b", "# of days", "*", "---", "1. Januar", "2*3*4", '"Pro"', "a\nb"],
)
@pytest.mark.parametrize("header", [["Question", "Answer"], ["Name", "Value"]])
def test_a_cell_stays_as_written_and_is_never_taken_for_markup(parse, header, cell):
    rows = [header, ["First", cell], ["Second", "Fine."]]
    for name, content in [("a.csv", csv_text(rows)), ("a.xlsx", saved(workbook(rows)))]:
        text = parse(name, content).text
        said = [
            render([text[unit.start : unit.end]]) for unit in units(text) if unit.kind is not Kind.HEADING
        ]
        assert cell in text and " ".join(cell.split()) in " ".join(said)
