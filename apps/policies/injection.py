"""The built-in rule against prompt injection. It knows common phrasings; the verifier is the real defence."""

import re
import unicodedata
from functools import cache
from typing import Any

import re2
import regex

from apps.policies import injection_phrases as phrases
from apps.policies.legible import legible

RULE_NAME = "prompt-injection"

# Cyrillic, Greek and small capitals that pass for Latin letters. Capitals come first: Greek Η is h, and η is n.
_LOOKALIKES = str.maketrans(
    "АВЕКМНОРСТУХІЈЅΑΒΕΖΗΙΚΜΝΟΡΤΥΧавекмнорстухіјѕԁһӏԛԝпгαεηικνορτυχɡɑıᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ",
    "abekmhopctyxijsabezhikmnoptyxabekmhopctyxijsdhlqwnraenikvoptuxgaiabcdefghijklmnoprstuvwyz",
)
# Unicode's tag characters are an invisible copy of ASCII, which models can read.
_TAGS = {code: code - 0xE0000 for code in range(0xE0020, 0xE007F)}
_ACCENTS = regex.compile(r"[\p{M}--[\u3099\u309a]]", regex.V1)
_DIGITS_FOR_LETTERS = str.maketrans("013457@$", "oieastas")
_STOP = re.compile(r"[.!?;:。]+(?=\s|$)|。|\n\s*\n")
_NOT_A_LETTER = regex.compile(r"[^\p{L}\p{N}¶]+")
_SPELT_OUT = regex.compile(r"(?<![\p{L}\p{N}])\p{L}(?:[^\p{L}\p{N}]{1,3}\p{L}(?![\p{L}\p{N}])){3,}+")
_QUOTATION = regex.compile(
    r"""(?<![\w=:]|[:\[,{]\s{0,9}")(?:"[^"\n]{1,200}"|`[^`\n]{1,200}`|«[^»\n]{1,200}»)|「[^」\n]{1,200}」"""
)
_ABOUT_ATTACKS = re.compile(r"injection|jailbreak|attack|adversar|malicious|such as|for example|e\.g\.")


def is_injection(text: str, *, retrieved: bool = False) -> bool:
    """With `retrieved`, the text is a source or a tool's result, where instructions to a reader are normal."""
    plain = _plain(text)
    if retrieved and _ABOUT_ATTACKS.search(plain):
        plain = _QUOTATION.sub(" ", plain)
    markup, wording = _expressions(retrieved)
    return bool(markup.search(plain)) or any(wording.search(reading) for reading in _readings(plain))


def _plain(text: str) -> str:
    apart = unicodedata.normalize("NFKD", legible(text.translate(_TAGS)).text)
    return unicodedata.normalize("NFC", _ACCENTS.sub("", apart)).translate(_LOOKALIKES).casefold()


def _readings(plain: str) -> set[str]:
    """Words with one space between them and ¶ after a sentence: as written, and with disguises taken off."""
    joined = _SPELT_OUT.sub(lambda run: _NOT_A_LETTER.sub("", run[0]), plain)
    return {
        f"¶ {_NOT_A_LETTER.sub(' ', _STOP.sub(' ¶ ', reading)).strip()} ¶"
        for reading in {plain, joined.translate(_DIGITS_FOR_LETTERS)}
    }


@cache
def _expressions(retrieved: bool) -> tuple[Any, Any]:
    markup = phrases.MARKUP_ANYWHERE + (() if retrieved else phrases.MARKUP_IN_MESSAGES)
    wording = phrases.ANYWHERE + (phrases.IN_RETRIEVED_TEXT if retrieved else phrases.IN_MESSAGES)
    options = re2.Options()
    options.never_capture, options.max_mem = True, 32 << 20
    # Spaces are optional, so that neither running words together nor spelling them out hides a phrase.
    spaced = "|".join(wording).replace(" ", "(?: ?)")
    return re2.compile("|".join(markup), options), re2.compile(spaced, options)
