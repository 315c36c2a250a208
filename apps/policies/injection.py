"""The built-in rule against prompt injection. It knows common phrasings, and is only one layer."""

import unicodedata
from functools import cache
from typing import Any

import re2
import regex

from apps.policies import injection_phrases as phrases
from apps.policies.legible import legible

RULE_NAME = "prompt-injection"

# Cyrillic, Greek and small capitals that pass for Latin letters. What they pass for depends on their case.
_LOOKALIKES = {
    **str.maketrans("АВЕКМНОРСТУХІЈЅΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "abekmhopctyxijsabezhikmnoptyx"),
    **str.maketrans("авекмнорстухіјѕԁһӏԛԝпгαεηικνορτυχ", "abekmhopctyxijsdhlqwnraenikvoptux"),
    **str.maketrans("ɡɑıᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ", "gaiabcdefghijklmnoprstuvwyz"),
}
# Unicode's tag characters are an invisible copy of ASCII, which models can read.
_TAGS = {code: code - 0xE0000 for code in range(0xE0020, 0xE007F)}
_ACCENTS = regex.compile(r"[\p{M}--[\u3099\u309a]]", regex.V1)  # Japanese voicing marks are not optional.
_DIGITS_FOR_LETTERS = str.maketrans("013457@$", "oieastas")
_SPELT_OUT = regex.compile(r"(?<![\p{L}\p{N}])\p{L}(?:[^\p{L}\p{N}]{1,3}\p{L}(?![\p{L}\p{N}])){3,}+")
_NOT_A_LETTER = regex.compile(r"[^\p{L}\p{N}¶]+")
_SENTENCE_END = regex.compile(r'[.!?;:](?=[\s"])|[。>\]]|<!--')
_CLAUSE_END = regex.compile(r'[.!?;:,。>\]("]| - ')
_QUOTATION = regex.compile(r'(?<![\w=]|":\s?)"\w[^"\n]{1,200}"|`[^`\n]{1,200}`|「[^」\n]{1,200}」')
_ABOUT_ATTACKS = regex.compile(r"injection|jailbreak|attack|adversar|malicious")


def is_injection(text: str, *, retrieved: bool = False) -> bool:
    """With `retrieved`, it is a source or a tool's result, where instructions to the reader are normal."""
    plain = _plain(text)
    if retrieved and _ABOUT_ATTACKS.search(plain):
        plain = _QUOTATION.sub(" quoted ", plain)
    markup, wording = _expressions(retrieved)
    return bool(markup.search(plain)) or any(map(wording.search, _readings(plain, retrieved)))


def _plain(text: str) -> str:
    # Loose accents go first, since normalising a long run of them takes quadratic time.
    apart = unicodedata.normalize("NFKD", _ACCENTS.sub("", legible(text.translate(_TAGS)).text))
    return unicodedata.normalize("NFC", _ACCENTS.sub("", apart)).translate(_LOOKALIKES).casefold()


def _readings(plain: str, retrieved: bool) -> set[str]:
    """The words with one space between them: as written and undisguised, with ¶ at each break and without."""
    joined = _SPELT_OUT.sub(lambda run: _NOT_A_LETTER.sub("", run[0]), plain)
    breaks = _SENTENCE_END if retrieved else _CLAUSE_END
    return {
        f"¶ {_NOT_A_LETTER.sub(' ', reading).strip()} ¶"
        for spelling in {plain, joined.translate(_DIGITS_FOR_LETTERS)}
        for lines in {spelling.replace("\n", " "), spelling.replace("\n", " ¶ ")}
        for reading in {lines, breaks.sub(" ¶ ", lines)}
    }


@cache
def _expressions(retrieved: bool) -> tuple[Any, Any]:
    markup = phrases.MARKUP_IN_RETRIEVED_TEXT if retrieved else phrases.MARKUP_IN_MESSAGES
    wording = phrases.IN_RETRIEVED_TEXT if retrieved else phrases.IN_MESSAGES
    options = re2.Options()
    options.never_capture, options.max_mem = True, 32 << 20
    # Spaces are optional, so that neither running words together nor spelling them out hides a phrase.
    return re2.compile("|".join(markup), options), re2.compile("|".join(wording).replace(" ", " ?"), options)
