import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.common.words import MAX_TERM_LENGTH, terms
from apps.sources.analysis import index_terms, keywords
from apps.sources.languages import SCRIPTS, detect_language, passage_language, question_language

GERMAN = "Die Lieferung dauert in der Regel drei Tage und ist für Sie kostenlos."
ENGLISH = "You can return the bike within 30 days if it is in its box."


def match(question, text, language="en"):
    """How well the text holds the worst-matched word of the question."""
    said = set(index_terms(text, language))
    return min(word.found_in(said) for word in keywords(question, [language]) if not word.frames)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (ENGLISH, "en"),
        (GERMAN, "de"),
        (f"{GERMAN}\n\n```\n{'if this is not the one, then return it' * 20}\n```", "de"),
        ("El envío tarda tres días.", "es"),
        ("La livraison est gratuite.", "fr"),
        ("Доставка iPhone занимает три дня.", "ru"),
        ("Доставка триває три дні, і це безкоштовно.", "uk"),
        ("Pengiriman dapat dilacak dari akun Anda dan tidak ada biaya.", "id"),
        ("| Alvarez Pro | Milano Sport | Torino Plus | Verona Classic |\n" * 9 + "| Café |", ""),
        ("Toimitus kestää kolme päivää.", "fi"),
        ("Google Driveの設定を開きます。", "ja"),
        ("请打开 Google Drive 设置。", "zh"),
        ("배송은 3일 걸립니다.", "ko"),
        *(
            (scrap, "")
            for scrap in ("", "Refund policy", "| LB500 | 20 EUR |", "Error E-4021 motor controller")
        ),
    ],
)
def test_a_documents_language_is_told_or_left_open(text, language):
    assert detect_language(text) == language


def test_a_part_of_a_document_can_be_in_another_language():
    assert [passage_language(text, "en") for text in (GERMAN, "返品できます", "Der Film")] == [
        "de",
        "ja",
        "en",
    ]
    assert [passage_language(text, "ja") for text in (ENGLISH, "送料無料", "API v2")] == ["en", "ja", "ja"]


@pytest.mark.parametrize(
    ("question", "language"),
    [
        *[("Why did my battery die?", "en"), ("Wo ist die Rechnung?", "de"), ("E-4021", "de")],
        *[("送料は？", "ja"), ("运费是多少", "zh"), ("Где мой iPhone?", "ru")],
    ],
)
def test_a_question_is_placed_among_the_tenants_languages(question, language):
    assert question_language(question, ["de", "en", "ja", "zh", "ru"]) == language


@pytest.mark.parametrize(
    ("language", "typed", "written"),
    [
        ("de", "Rechnung", "die Rechnungen"),
        ("de", "loeschen", "löschen"),
        ("de", "Not", "in der Not"),
        ("es", "devolucion", "Devoluciones"),
        ("fr", "the", "du thé"),
        ("fr", "an", "un an"),
        ("it", "ordine", "dell'ordine"),
        ("ru", "новый заказ", "новых заказов"),
        ("ru", "batteries", "замена battery"),
        ("tr", "ışık istanbul", "IŞIK İSTANBUL'da"),
        ("ar", "شحن 30", "الشَّحـن ٣٠"),
        ("he", "משלוח", "והמשלוח"),
        ("ja", "箱", "外箱を捨てる"),
        ("ja", "ﾊﾟｽﾜｰﾄﾞ ＬＢ５００", "LB500のパスワード"),
        ("zh", "猫", "可以带猫入住"),
        ("ko", "책은", "책을 반품합니다"),
        ("ko", "배송비는", "배송비가 무료입니다"),
        ("th", "คืนสินค้า", "ลูกค้าคืนสินค้าได้"),
    ],
)
def test_a_word_is_found_in_its_other_forms(language, typed, written):
    assert match(typed, written, language) == 1
    assert match(typed, "x", language) == 0


@pytest.mark.parametrize(
    ("language", "typed", "written"),
    [
        ("de", "Frist", "Rückgabefrist"),
        ("de", "Gutschein", "Gutscheincode"),
        ("es", "devolver", "devolución"),
    ],
)
def test_a_related_word_counts_for_less(language, typed, written):
    assert 0 < match(typed, written, language) < 1


NAMES = ["maxRetryCount", "MaxRetryCount", "MAX_RETRY_COUNT", "--max-retry-count", "max.retry.count"]


@pytest.mark.parametrize("written", NAMES)
@pytest.mark.parametrize("typed", ["maxRetryCount", "max_retry_count", "maxretrycount", "retry count"])
def test_a_name_is_found_in_any_spelling_and_by_its_parts(typed, written):
    assert match(typed, f"Set `{written}`.") == 1


@pytest.mark.parametrize(
    ("typed", "written"),
    [("http server", "HTTPServer"), ("getUser", "client.users.getUser()"), ("--all", "git add --all")],
)
def test_other_names_of_code(typed, written):
    assert match(typed, written) == 1


def test_english_prose_is_indexed_by_its_plain_terms():
    text = "The rider's e-bikes, e.g. an MV-15D, cost €1,890.50 -- see the PDFs on your iPhone."
    assert index_terms(text) == terms(text)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(), st.integers(1, 100), st.sampled_from(sorted(SCRIPTS)))
def test_any_text_gives_terms_that_can_be_stored(text, repeats, language):
    asked = [term for word in keywords(text, [language, "en"]) for term in word.matches]
    for term in [*index_terms(text * repeats, language), *asked]:
        assert 0 < len(term) <= MAX_TERM_LENGTH
        assert term.split() == [term]
        assert "\x00" not in term
