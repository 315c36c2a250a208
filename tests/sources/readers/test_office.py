import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.util import Inches

from apps.common.errors import InvalidInput
from tests.sources.files import deck, saved, unzipped, workbook, zipped

NAMES = nsdecls("w", "r") + ' xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
COMPOUND = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600)


@pytest.fixture
def document():
    return docx.Document()


@pytest.fixture
def text(parse, document):
    def text(xml=""):
        document.element.body.extend(parse_xml(f"<w:body {NAMES}>{xml}</w:body>"))
        return parse("a.docx", saved(document)).text

    return text


def run(words, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{words}</w:t></w:r>'


def paragraph(content, look=""):
    return f"<w:p><w:pPr>{look}</w:pPr>{content}</w:p>"


def test_headings_come_from_styles_their_bases_and_bold_lines(document, text):
    document.add_heading("Returns", 1)
    document.styles.add_style("Our section", 1).base_style = document.styles["Heading 2"]
    document.add_paragraph("Costs", "Our section")
    document.add_paragraph().add_run("Members only").bold = True
    document.add_paragraph("# of days is 2*3*4. Ask us.")
    assert text() == "# Returns\n\n## Costs\n\n**Members only**\n\n\\# of days is `2*3*4`. Ask us."


def test_lists_are_numbered_as_word_numbers_them(document, text):
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/>'
        f'<w:lvlText w:val="{label}"/></w:lvl>'
        for depth, (kind, label) in enumerate([("decimal", "%1."), ("lowerRoman", "%1.%2"), ("bullet", "o")])
    )
    base, again = '<w:abstractNumId w:val="90"/>', '<w:startOverride w:val="1"/>'
    definitions = f"""<w:numbering {NAMES}><w:abstractNum w:abstractNumId="90">{levels}</w:abstractNum>
        <w:num w:numId="90">{base}</w:num>
        <w:num w:numId="91">{base}<w:lvlOverride w:ilvl="0">{again}</w:lvlOverride></w:num></w:numbering>"""
    document.part.numbering_part.element.extend(parse_xml(definitions))

    def item(words, depth=0, of=90):
        return paragraph(run(words), f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{of}"/></w:numPr>')

    body = [item("A"), item("B", 1), item("C", 1), item("D", 2), paragraph(run("Wait.")), item("E")]
    assert text("".join([*body, item("F", 1), item("G", of=91)])) == (
        "1. A\n    - 1.i B\n    - 1.ii C\n        - D\n\nWait.\n\n2. E\n    - 2.i F\n1. G"
    )


def test_tracked_changes_are_accepted_and_hidden_words_left_out(text):
    changed = f"<w:del><w:r><w:delText>14</w:delText></w:r></w:del><w:ins>{run('30')}</w:ins>"
    joined = paragraph(run("You have ") + changed, "<w:rPr><w:del/></w:rPr>")
    moved = f"<w:moveFrom>{run('Old.')}</w:moveFrom><w:moveTo>{run(' days.')}</w:moveTo>"
    assert (
        text(joined + paragraph(moved + run("x", "<w:vanish/>") + run("y", "<w:strike/>")))
        == "You have 30 days."
    )


def test_links_notes_and_text_boxes(document, text):
    address = document.part.relate_to("https://example.com/a", RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    note = paragraph(run("Not in Norway."))
    notes = f'<w:footnotes {NAMES}><w:footnote w:id="4">{note}</w:footnote></w:footnotes>'
    part = Part(
        PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes.encode(), document.part.package
    )
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    box = f"<w:txbxContent>{paragraph(run('Keep the box.'))}</w:txbxContent>"
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{at}"/></w:r>' for at in ("begin", "separate", "end")
    )
    content = [
        run("It is €30") + '<w:r><w:footnoteReference w:id="4"/></w:r>' + run(" by "),
        f'<w:hyperlink r:id="{address}">{run("this ")}{run("form")}</w:hyperlink>{run(" or ")}',
        f'{begin}<w:r><w:instrText>HYPERLINK "https://example.com/b"</w:instrText></w:r>{separate}',
        run("that") + end + run("."),
        f"<w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>",
        "</mc:AlternateContent></w:r>",
    ]
    assert text(f"<w:sdt><w:sdtContent>{paragraph(''.join(content))}</w:sdtContent></w:sdt>").split(
        "\n\n"
    ) == [
        "It is €30¹ by [this form](https://example.com/a) or [that](https://example.com/b).",
        "¹ Not in Norway.",
        "Keep the box.",
    ]


MERGED = [["Zone", "Item", "Price"], ["EU", "Bike", "€49"], ["", "Ask us", ""]]
MERGED_TEXT = "| Zone | Item | Price |\n| --- | --- | --- |\n| EU | Bike | €49 |\n| EU | Ask us | Ask us |"


def fill(table):
    table.cell(1, 0).merge(table.cell(2, 0))
    table.cell(2, 1).merge(table.cell(2, 2))
    for top, row in enumerate(MERGED):
        for left, words in enumerate(row):
            if words:
                table.cell(top, left).text = words


def test_a_merged_cell_is_in_each_row_that_it_covers(document, text):
    fill(document.add_table(3, 3))
    assert text() == MERGED_TEXT


def test_a_table_in_a_cell_stays_in_its_row(document, text):
    outer = document.add_table(2, 2)
    outer.cell(0, 0).text, outer.cell(1, 0).text = "Plan", "Plus"
    fill(outer.cell(1, 1).add_table(3, 3))
    assert text().endswith("| Plus | Zone, Item, Price; EU, Bike, €49; EU, Ask us, Ask us |")


@pytest.mark.parametrize("by_style", [True, False])
def test_code_keeps_its_lines_and_indentation(document, text, by_style):
    code = "def f():\n    # Add\n\n\treturn a * b * c"
    document.add_paragraph("Call it like this:")
    document.styles.add_style("Source Code", 1)
    for line in code.split("\n"):
        added = document.add_paragraph(style="Source Code" if by_style else None).add_run(line)
        added.font.name = None if by_style else "Consolas"
    assert text() == f"Call it like this:\n\n```\n{code}\n```"


def test_a_letter_in_a_typewriter_font_is_not_code(document, text):
    document.add_paragraph().add_run("Returns are free.").font.name = "Courier New"
    assert text() == "Returns are free."


def test_slides_keep_their_numbers_past_hidden_and_empty_ones(parse):
    slides = deck(("Returns", "Free in the EU\nQuick"), ("Draft", "Secret"), ("", ""), ("", "Ask us."))
    slides.slides[0].placeholders[1].text_frame.paragraphs[1].level = 1
    slides.slides[0].notes_slide.notes_text_frame.text = "Not for frames."
    slides.slides[1].element.set("show", "0")
    read = parse("a.pptx", saved(slides))
    first = "## Returns\n\n- Free in the EU\n    - Quick\n\n### Notes\n\nNot for frames.\n\n"
    assert (read.title, read.text) == ("Returns", f"{first}## Slide 4\n\nAsk us.")
    assert (read.page_starts, read.entry_starts) == ((0, *[len(first)] * 3), (0, len(first)))


def test_columns_groups_and_tables_are_read_in_order(parse):
    slides = deck(("Rates", ""))
    shapes = slides.slides[0].shapes
    fill(shapes.add_table(3, 3, Inches(1), Inches(5), Inches(8), Inches(2)).table)
    for left, top, words in [(6, 3, "£9"), (1, 2, "EU"), (6, 2, "UK"), (1, 3, "€5")]:
        group = shapes.add_group_shape().shapes
        group.add_textbox(Inches(left), Inches(top), Inches(3), Inches(0.9)).text = words
    assert parse("a.pptx", saved(slides)).text.split("\n\n") == [
        "## Rates",
        "EU",
        "€5",
        "UK",
        "£9",
        MERGED_TEXT,
    ]


@pytest.mark.parametrize("suffix", [".docx", ".pptx", ".xlsx"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (COMPOUND + "EncryptedPackage".encode("utf-16-le"), "Remove its password"),
        (COMPOUND, "before 2007. Open it, save it as"),
        (b"Returns are free.", "damaged"),
        (zipped({"a.txt": "Returns are free."}), "damaged"),
    ],
    ids=["encrypted", "old", "text", "zip"],
)
def test_what_cannot_be_opened_says_what_to_do(parse, suffix, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse(f"a{suffix}", content)


@pytest.mark.parametrize("suffix", [".doc", ".XLS", ".ppt"])
def test_an_old_format_says_what_to_save_it_as(parse, suffix):
    with pytest.raises(InvalidInput, match=f"save it as {suffix.lower()}x"):
        parse(f"a{suffix}", COMPOUND)


def test_a_misnamed_file_says_what_it_is(parse):
    with pytest.raises(InvalidInput, match=r"ends in \.xlsx"):
        parse("a.docx", saved(workbook([["a"]])))


def test_an_entity_does_not_read_another_file(parse, document, tmp_path):
    (tmp_path / "other").write_text("Private")
    document.add_paragraph("Hello MARK")
    parts = unzipped(saved(document))
    entity = f'<!DOCTYPE d [<!ENTITY e SYSTEM "file://{tmp_path}/other">]><w:document'.encode()
    xml = parts["word/document.xml"].replace(b"<w:document", entity).replace(b"MARK", b"&e;")
    assert parse("a.docx", zipped(parts | {"word/document.xml": xml})).text == "Hello"
