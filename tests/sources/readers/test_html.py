import pytest

from apps.common.errors import InvalidInput
from apps.sources.originals import reading_limits
from apps.sources.readers import html
from apps.sources.values import Extracted


@pytest.fixture
def convert(tmp_path):
    def convert(markup):
        path = tmp_path / "page.html"
        path.write_bytes(markup.encode() if isinstance(markup, str) else markup)
        return html.read(path, reading_limits())

    return convert


def test_only_the_content_of_a_page_is_kept(read):
    page = """<html><head><title>Returns | Shop</title><style>p {}</style></head><body class="nav">
        <header><a href="/">Shop</a></header><nav>Menu</nav><div class="cookie-banner">Accept</div>
        <form><h1>Returns<a href="#top">¶</a></h1><script>track()</script><!-- draft -->
        <p>You have <b>30&nbsp;days</b>,
           for my_order * 2.<img alt="Box" src="box.png"><button>Print</button></p>
        <p hidden>90 days</p><p style="DISPLAY: none">60 days</p></form><footer>Legal</footer>"""
    assert read("a.HTML", page) == Extracted("Returns", "# Returns\n\nYou have 30 days, for my_order * 2.")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<p>Advert</p><main><aside>Members only.</aside>Free.</main>", "Members only.\n\nFree."),
        ("<h2 id='navigation'>Navigation</h2><p>Use the map.</p>", "## Navigation\n\nUse the map."),
        ("<ol start=2><li>Pay<ul><li>By card</ul><li>Wait</ol>", "2. Pay\n   - By card\n3. Wait"),
        ("<pre>a  = 1\nb = 2</pre>", "```\na  = 1\nb = 2\n```"),
        ("<p>€30<sup>1</sup>, not <del>€40</del></p>", "€30¹, not ~~€40~~"),
        ("<details><summary>Is it free?</summary>Yes.</details>", "###### Is it free?\n\nYes."),
        (
            "<h3><button aria-controls=a>Is it free?</button></h3><p id=a hidden>Yes.",
            "### Is it free?\n\nYes.",
        ),
        ("<a href='https://a.example/a b' title=T>Form</a>", "[Form](https://a.example/a%20b)"),
        ("<base href='https://a.example/x/'><a href='../y'>Form</a>", "[Form](https://a.example/y)"),
        ("<a href='javascript:go()'>Go</a> <a href='#b'>below</a>", "Go below"),
        (
            "<table><tr><td><h2>Costs</h2><p>Free.</td><td>Really.</td></table>",
            "## Costs\n\nFree.\n\nReally.",
        ),
    ],
)
def test_markup_becomes_markdown(convert, markup, expected):
    assert convert(markup).text == expected


def test_every_value_stays_with_its_row_and_header(convert):
    table = """<table><caption>Rates</caption><tr><td>Zone<td>Item<td>Price
        <tr><td rowspan=2>EU<td><p>Bike</p><p>or frame</p><td>€49<tr><td>A|B<td>€9
        <tr><td>UK<td colspan=2>Ask us<tr><td>US</table>"""
    assert convert(table).text.splitlines() == [
        "Rates",
        "",
        "| Zone | Item | Price |",
        "| --- | --- | --- |",
        "| EU | Bike or frame | €49 |",
        r"| EU | A\|B | €9 |",
        "| UK | Ask us | Ask us |",
        "| US |  |  |",
    ]


@pytest.mark.parametrize(
    ("text", "declared", "saved"),
    [
        ("Возврат бесплатный", "windows-1251", "cp1251"),
        ("返品は無料です", "Shift_JIS", "shift_jis"),
        ("It’s €5", "ISO-8859-1", "cp1252"),
        ("It’s €5", "ISO-8859-1", "utf-8"),
        ("It’s €5", "utf-8", "cp1252"),
        ("It’s €5", "utf-8", "utf-16"),
        ("It’s €5", "nonsense", "cp1252"),
    ],
)
def test_the_charset_is_honoured_unless_the_bytes_contradict_it(convert, text, declared, saved):
    assert convert(f'<meta charset="{declared}"><p>{text}'.encode(saved)).text == text


def test_a_page_with_no_main_heading_takes_its_title_element(convert):
    assert convert("<title>Returns</title><h2>Costs</h2><p>Free.").title == "Returns"


def test_a_page_that_scripts_fill_in_is_refused(read):
    with pytest.raises(InvalidInput, match="no readable text"):
        read("a.html", "<title>Shop</title><div id=app></div><script>render()</script>")


def test_endless_nesting_is_refused(convert):
    with pytest.raises(InvalidInput, match="nested too deeply"):
        convert("<div>" * 2000 + "Free.")


@pytest.mark.parametrize(
    "markup",
    [
        "<pre>\n  if a:\n      b(&quot;```&quot;)\n\n\n  c()\n</pre>",
        "<pre><code>  if a:<br>&nbsp; &nbsp; &nbsp; b(&quot;```&quot;)<br><br><br>  c()</code></pre>",
        '<pre><div>  <b>if</b> a:</div><div>      b("```")</div>'
        "<div><br></div><div></div><div>  c()</div></pre>",
        '<table><tr><td class="linenos"><pre>1\n2</pre>'
        '<td><pre>  if a:\n      b("```")\n\n\n  c()</pre></table>',
    ],
)
def test_code_keeps_its_lines_and_indentation(convert, markup):
    assert convert(f"<p>Run:</p>{markup}").text == 'Run:\n\n````\n  if a:\n      b("```")\n\n\n  c()\n````'


def test_stars_in_a_sentence_are_not_taken_for_emphasis(convert):
    assert convert("<p>It is 20*30*40 cm. Ask us.</p>").text == "It is `20*30*40` cm. Ask us."
