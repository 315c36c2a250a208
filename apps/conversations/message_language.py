"""Which language a chat message is in. Detectors guess wildly on a few words, so this counts known ones."""

from collections import Counter

import regex

from apps.common.words import fold
from apps.sources.function_words import STOP
from apps.sources.languages import SCRIPTS

# What people write in a chat, beside the small words. The lists are model-written.
_CHAT_WORDS = {
    "en": """hello thanks thank goodbye bye please morning afternoon evening need want talk speak someone
        human order refund shipping delivery return sorry yes""",
    "es": """hola gracias adiós buenos buenas días tardes noches luego favor quiero quisiera necesito hablar
        ayuda pedido envío devolución devolver cuánto cuesta muchas entendido perfecto acuerdo alguien""",
    "de": """hallo danke dankeschön dank vielen tschüss tschuess guten morgen abend wiedersehen möchte brauche
        sprechen hilfe bestellung versand lieferung rückgabe mitarbeiter mensch menschen kostet gibt nein
        verstanden moin""",
    "fr": "bonjour bonsoir salut merci revoir veux voudrais parler commande livraison combien oui",
    "it": "buongiorno buonasera grazie arrivederci vorrei voglio parlare ordine spedizione quanto",
    "pt": "olá obrigado obrigada tchau quero preciso falar ajuda pedido favor quanto",
    "nl": "hoi bedankt goedemorgen goedemiddag graag spreken bestelling hoeveel",
}
_CHAT = {code: frozenset(fold(words).split()) for code, words in _CHAT_WORDS.items()}
_LATIN = [code for code in STOP if SCRIPTS.get(code) == "Latin"]
_NOT_PROSE = regex.compile(r"`[^`]*`|\S*[@/]\S*")
_WORD = regex.compile(r"\p{L}{2,}")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_LETTERS_OF = {"es": regex.compile("[¿¡]"), "de": regex.compile("ß")}
_READ_CHARACTERS = 600
_CLEAR_SCORE = 2
# More than this, and the kana are only a name that a sentence in another language quotes.
_MOST_SMALL_WORDS_IN_JAPANESE = 2


def clear_language(message: str) -> str:
    """An ISO 639-1 code, or nothing where it is in doubt, as for "ok" or a product's name."""
    text = message[:_READ_CHARACTERS]
    words = set(_WORD.findall(fold(_NOT_PROSE.sub(" ", text))))
    scores = Counter({code: _score(code, words, text) for code in _LATIN})
    (likeliest, most), (_, next_most) = scores.most_common(2)
    if _KANA.search(text) and most <= _MOST_SMALL_WORDS_IN_JAPANESE:
        return "ja"
    return likeliest if most >= _CLEAR_SCORE and most > next_most else ""


def _score(code: str, words: set[str], text: str) -> int:
    has_own_letter = code in _LETTERS_OF and bool(_LETTERS_OF[code].search(text))
    return len(words & STOP[code]) + _CLEAR_SCORE * (
        len(words & _CHAT.get(code, frozenset())) + has_own_letter
    )
