import gzip

import psutil
import pytest

from apps.common.errors import InvalidInput, TooLarge
from apps.sources.originals import reading_limits
from apps.sources.readers import SUFFIXES, check_supported, read_file, suffix_for
from apps.sources.values import Extracted

ARTICLE = "# Café returns\n\nIt’s *€39*,  or £35.\n"


@pytest.mark.parametrize("name", ["a.txt", "A.MD"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_the_way_a_file_was_saved_makes_no_difference(parse, name, newline, encoding):
    assert parse(name, ARTICLE.replace("\n", newline).encode(encoding)) == Extracted("Café returns", ARTICLE)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "text", ["Returns cost €5.", "The price is £20 a year.", "Não há devolução", "Größe ändern"]
)
def test_a_lone_symbol_is_not_misread(parse, text, encoding):
    assert parse("a.txt", text.encode(encoding)).text == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "no readable text"),
        (b"\xef\xbb\xbf", "no readable text"),
        (b"Returns\x00 are free.", "NUL"),
        (gzip.compress(b"Returns are free.", mtime=0), "binary"),
        (bytes(range(1, 128)), "binary"),
        ("It’s free.".encode() + b"\xe9", "Save it as UTF-8"),
        (b"%PDF-1.4\n1 0 obj\n", "PDF"),
    ],
)
def test_what_is_not_text_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read("a.txt", content)


@pytest.mark.parametrize(
    "front_matter",
    [
        "---\ntitle: Returns: a guide\ntags:\n  - a\n---\n",
        '---\nid: 4\ntitle: "Returns: a guide" # shown\n---\n\n',
        "---\ntitle: >-\n  Returns:\n  a guide\n...\n",
        "+++\ntitle = 'Returns: a guide'\n+++\n",
    ],
)
def test_front_matter_gives_the_title_and_is_dropped(read, front_matter):
    assert read("a.md", front_matter + ARTICLE) == Extracted("Returns: a guide", ARTICLE)


def test_text_between_two_rules_is_not_front_matter(read):
    text = "---\nReturns are free.\n\n---\nRefunds take a week."
    assert read("a.md", text).text == text


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Returns are free.", "return policy"),
        ("```\n# comment\n```\n\n## The **rules**", "The rules"),
        ("Sending it back\n\nReturns are free.", "Sending it back"),
    ],
)
def test_the_title_is_the_first_heading_or_the_name(read, text, title):
    assert read("C:\\help\\return policy.md", text).title == title


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path, cause in [(tmp_path / "gone", "No such file"), (tmp_path, "not a regular file")]:
        with pytest.raises(InvalidInput, match=cause):
            read_file(path, name="a.md", limits=reading_limits())


@pytest.mark.parametrize(("name", "cause"), [("a.exe", r"'\.exe'"), ("README", "no extension")])
def test_an_unknown_format_is_refused_with_the_known_ones(name, cause):
    with pytest.raises(InvalidInput, match=cause) as refusal:
        check_supported(name)
    assert all(suffix in str(refusal.value) for suffix in SUFFIXES)


def test_a_content_type_names_its_suffix():
    assert suffix_for("Text/HTML; charset=utf-8") == ".html"
    assert suffix_for("image/png") is None


def test_a_parser_is_killed_at_its_deadline(read):
    before = set(psutil.Process().children())
    with pytest.raises(TooLarge, match=r"0\.01 seconds"):
        read("a.html", "<p>Returns are free.</p>" * 50_000, seconds=0.01)
    assert set(psutil.Process().children()) <= before


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux enforces the memory limit.")
def test_a_parser_is_stopped_at_its_memory_limit(read):
    with pytest.raises(TooLarge, match="100 MB of memory"):
        read("a.html", b"<p>" + b"word " * 8_000_000, megabytes=100)


@pytest.mark.parametrize("pasted", ["#\xa0Care\xa0plans", "\x1b[1;32m# Care plans\x1b[0m"])
def test_a_heading_pasted_from_a_page_or_a_terminal_is_still_the_title(read, pasted):
    assert read("a.md", f"{pasted}\n\n## Prices\n\nFree.").title == "Care plans"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Возврат товара возможен в течение месяца, если он не был в употреблении.", "cp1251"),
        ("返品は三十日以内に受け付けます。送料はお客様のご負担となります。", "cp932"),
        ("Zwrot jest bezpłatny, można go nadać w sklepie.", "cp1250"),
        ("Zboží můžete vrátit do třiceti dnů, peníze přijdou během týdne.", "cp1250"),
        ("Spørg os, før du køber en cykel. Vi åbner på lørdag.", "cp1252"),
        ("Il reso è gratuito. Puoi spedire il pacco da lunedì a venerdì, e non è più caro.", "cp1252"),
        ("İade süresi otuz gündür, ürünü mağazaya bırakın.", "cp1254"),
    ],
)
def test_another_code_page_is_read(parse, text, encoding):
    assert parse("a.txt", (f"{text}\n" * 3).encode(encoding)).text == f"{text}\n" * 3
