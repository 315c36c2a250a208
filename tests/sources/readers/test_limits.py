import psutil
import pytest

from apps.common.errors import InvalidInput, TooLarge
from tests.sources.files import deck, saved, stating_size, unzipped, workbook, zipped

SHEET = "xl/worksheets/sheet1.xml"


def padded_workbook():
    parts = unzipped(saved(workbook([["a", "b"]])))
    return zipped(parts | {SHEET: parts[SHEET] + b" " * 5_000_000})


@pytest.mark.parametrize("name", ["a.docx", "a.pptx", "a.xlsx"])
def test_an_office_file_may_not_unpack_past_the_limit(parse, name):
    with pytest.raises(TooLarge, match="the limit is 1,000,000"):
        parse(name, padded_workbook(), unpacked_bytes=1_000_000)


def test_a_size_that_lies_is_damage(parse):
    with pytest.raises(InvalidInput, match="damaged"):
        parse("a.xlsx", stating_size(padded_workbook(), SHEET, 900), unpacked_bytes=1_000_000)


def test_slides_count_as_pages(parse):
    with pytest.raises(TooLarge, match="3 slides, and the limit is 2"):
        parse("a.pptx", saved(deck(*[("a", "b")] * 3)), pages=2)


@pytest.mark.parametrize("depth", [65, 100_000])
def test_json_may_not_nest_past_the_limit(parse, depth):
    assert "x" in parse("a.json", '{"a":' * 64 + '"x"' + "}" * 64).text
    with pytest.raises(TooLarge, match="limit of 64 levels"):
        parse("a.json", "[" * depth + "]" * depth)


def test_text_past_the_limit_never_reaches_the_worker(read):
    with pytest.raises(TooLarge, match="limit of 100 characters"):
        read("a.txt", "word " * 21, characters=100)


def test_a_cell_counts_each_time_that_it_is_repeated(parse):
    book = workbook([["x" * 500, "a"], *[[None, "b"]] * 50])
    book.active.merge_cells("A1:A51")
    with pytest.raises(TooLarge, match="limit of 10,000 characters"):
        parse("a.xlsx", saved(book), characters=10_000)


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux enforces the memory limit.")
def test_xml_that_needs_too_much_memory_is_refused_as_that(read):
    parts = unzipped(saved(deck(("a", "b"))))
    slide = parts["ppt/slides/slide1.xml"].replace(b"<a:p>", b"<a:p/>" * 2_000_000 + b"<a:p>", 1)
    with pytest.raises(TooLarge, match="200 MB of memory"):
        read("a.pptx", zipped(parts | {"ppt/slides/slide1.xml": slide}), megabytes=200)
