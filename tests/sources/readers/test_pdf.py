import pypdfium2
import pytest
from fpdf import FPDF

from apps.common.errors import InvalidInput, TooLarge
from apps.sources.originals import reading_limits
from apps.sources.readers import pdf as reader

PARAGRAPH = " ".join(
    f"Rule {number} says that Larkspur refunds a bike within 30 days." for number in range(6)
)
RATES = [
    ("Zone", "Bike", "Helmet"),
    ("Germany", "Free", "4.95"),
    ("Norway", "", "19.95"),
    ("Spain", "49", "8.95"),
]
RATES_TEXT = (
    "| Zone | Bike | Helmet |\n| --- | --- | --- |\n"
    "| Germany | Free | 4.95 |\n| Norway |  | 19.95 |\n| Spain | 49 | 8.95 |"
)


class Document(FPDF):
    def __init__(self):
        super().__init__()
        self.set_font("helvetica", size=11)
        self.add_page()

    def say(self, text, size=11, style=""):
        self.set_font("helvetica", style, size)
        self.multi_cell(0, size * 0.45, text, new_x="LMARGIN", new_y="NEXT")
        self.set_font("helvetica", "", 11)
        self.ln(4)
        return self

    def tabulate(self, rows, **options):
        with self.table(rows, text_align="LEFT", **options):
            return self


class Manual(Document):
    def header(self):
        self.say("Larkspur owner's manual", 9)

    def footer(self):
        self.set_y(-15)
        self.cell(0, 5, f"Page {self.page_no()} of {{nb}}")


@pytest.fixture
def convert(tmp_path):
    def convert(document):
        document.output(tmp_path / "a.pdf")
        return reader.read(tmp_path / "a.pdf", reading_limits())

    return convert


def test_headings_paragraphs_and_lists(read):
    document = Document().say("Returns", 20).say(PARAGRAPH).say("Costs", 14).say(PARAGRAPH)
    document.say("Members only", style="B").say("Do this:\n1. Sign in.\n2. Pay.")
    extracted = read("a.PDF", document.output())
    assert extracted.title == "Returns"
    assert extracted.page_starts == (0,)
    assert extracted.text.split("\n\n") == [
        "# Returns",
        PARAGRAPH,
        "## Costs",
        PARAGRAPH,
        "### Members only",
        "Do this:",
        "1. Sign in.\n2. Pay.",
    ]


def test_a_paragraph_runs_on_across_pages_without_their_headers_and_footers(convert):
    long = " ".join(f"word{number}" for number in range(1500))
    document = Manual().say(long)
    extracted = convert(document)
    assert extracted.text == long
    assert len(set(extracted.page_starts)) == document.pages_count > 2
    assert all(extracted.text.startswith("word", start) for start in extracted.page_starts)


def test_pages_that_look_alike_keep_their_words_and_blank_pages_keep_their_number(convert):
    document = Document().say("Step 1", style="B").say("Shelf 1 holds locks.")
    for number in (2, 3):
        document.add_page()
        document.say(f"Step {number}", style="B").say(f"Shelf {number} holds locks.")
    document.add_page()
    document.add_page()
    extracted = convert(document.say("The end."))
    assert [extracted.text[start:].strip()[:9] for start in extracted.page_starts] == [
        "## Step 1",
        "## Step 2",
        "## Step 3",
        "The end.",
        "The end.",
    ]


@pytest.mark.parametrize("borders", ["ALL", "NONE", "HORIZONTAL_LINES"])
def test_a_table_keeps_its_rows(convert, borders):
    document = Document().say("Our rates:").tabulate(RATES, borders_layout=borders).say("Prices include VAT.")
    assert convert(document).text == f"Our rates:\n\n{RATES_TEXT}\n\nPrices include VAT."


def test_a_table_over_several_pages_is_one_table(convert):
    rows = [(f"E-{number}", "Restart the bike and wait. " * 3 + "Then ride.") for number in range(40)]
    lines = convert(Manual().tabulate([("Code", "Fix"), *rows])).text.splitlines()
    assert lines == ["| Code | Fix |", "| --- | --- |", *(f"| {code} | {fix} |" for code, fix in rows)]


def test_columns_are_read_one_after_the_other(convert):
    document = Document()
    long = " ".join(f"word{number}" for number in range(500))
    with document.text_columns(ncols=2, balance=True) as columns:
        columns.write(long)
    assert convert(document).text == long


def test_a_hyphen_stays_only_where_it_belongs(convert):
    document = Document().say(
        "A refund is quick. Ask for a re-\nfund unless it is non-\nrefundable. Non refundable."
    )
    assert "a refund unless it is non-refundable." in convert(document).text


def test_a_scan_is_refused(read):
    document = Document()
    document.rect(10, 10, 100, 100, style="F")
    with pytest.raises(InvalidInput, match=r"no readable text.*OCR"):
        read("a.pdf", document.output())


def test_a_password_is_refused_but_a_ban_on_editing_is_not(convert):
    locked, protected = Document().say("Secret."), Document().say("Public.")
    locked.set_encryption(owner_password="owner", user_password="reader")
    protected.set_encryption(owner_password="owner")
    with pytest.raises(InvalidInput, match="encrypted"):
        convert(locked)
    assert convert(protected).text == "Public."


@pytest.mark.parametrize(
    "content", [b"Just text.", bytes(Document().say(PARAGRAPH).output()[:300])], ids=["text", "cut"]
)
def test_a_damaged_file_is_refused(read, content):
    with pytest.raises(InvalidInput, match="not a PDF, or it is damaged"):
        read("a.pdf", content)


def test_too_many_pages_are_refused(read):
    document = Document().say(PARAGRAPH)
    document.add_page()
    with pytest.raises(TooLarge, match="2 pages, and the limit is 1"):
        read("a.pdf", document.output(), pages=1)


def test_wrapped_cells_without_a_grid_stay_in_their_row(convert):
    fix = "Switch the bike off, wait for twenty minutes, and then ride on in a lower gear."
    rows = [("Fault", "Fix", "Cost"), ("The motor is much too hot", fix, "Free"), ("Cold", fix, "Free")]
    document = Document().tabulate(
        rows, borders_layout="NONE", col_widths=(1, 3, 1), padding=(1, 4), v_align="T"
    )
    lines = convert(document).text.splitlines()
    assert [lines[0], *lines[2:]] == [f"| {' | '.join(row)} |" for row in rows]


def test_drawn_bullets_make_a_list(convert):
    document = Document()
    for top, item in [(50, "A key"), (55, "A lock")]:
        document.circle(18, top - 1.2, 0.6, style="F")
        document.text(21, top, item)
    assert convert(document).text == "- A key\n- A lock"


def test_a_page_that_is_stored_sideways_is_read_as_it_is_shown(tmp_path):
    document = Document()
    with document.rotation(90, 100, 200):
        for left, top, words in [(20, 150, "Returns are free."), (20, 160, "Refunds take a week.")]:
            document.text(left, top, words)
    turned = pypdfium2.PdfDocument(bytes(document.output()))
    turned[0].set_rotation(90)
    turned.save(tmp_path / "a.pdf")
    assert (
        reader.read(tmp_path / "a.pdf", reading_limits()).text == "Returns are free.\n\nRefunds take a week."
    )
