"""The one normalisation that corpora, dictionaries, stop lists and lexicons share."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from jaxmuto.text.languages import language_code

# Printable ASCII and the composed letters of the Latin, Greek and Cyrillic alphabets.
_PLAIN = re.compile("[ -~À-įĴ-žΑ-ώЀ-џ]*+")
# Soft hyphen, tatweel, zero-width space, direction marks, word joiner, variation selectors and
# byte order mark. The zero-width joiner and non-joiner stay: Persian and Indic spelling needs them.
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u0640\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
)
# Terminal colour codes, control characters, and halves of surrogate pairs.
_CONTROL = re.compile("\x1b\\[[0-9;]*+m|[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
# Ligatures, radicals that PDFs put for ideographs, presentation forms, and wide or narrow letters.
# NFKC on all text would go too far: it turns `m²` into `m2` and `™` into letters.
_GLYPH_VARIANTS = re.compile(
    "[\u0132\u0133\u017f\u2f00-\u2fd5\ufb00-\ufdf9\ufe70-\ufefc"
    "\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f]+"
)

_SPELLINGS = str.maketrans("’ʼ\u2010\u2011İ", "''--i")
_DOTLESS = str.maketrans("I", "ı")
_LOCAL_SPELLINGS = {
    "az": _DOTLESS,
    "tr": _DOTLESS,
    "fa": str.maketrans("يك", "یک"),
    "ro": str.maketrans("şţŞŢ", "șțșț"),
}


def clean(text: str) -> str:
    """`text` in NFC, with ligatures spelt out and invisible characters gone. Case is kept."""
    if _PLAIN.fullmatch(text):
        return text
    text = _CONTROL.sub(" ", _INVISIBLE.sub("", text))
    text = _GLYPH_VARIANTS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return unicodedata.normalize("NFC", text)


def fold(word: str, language: str) -> str:
    """The spelling under which `word` is looked up: clean, in lower case, one kind of apostrophe.

    `ß` stays, because `Maße` and `Masse` are different words.
    """
    return folding(language)(word)


@cache
def folding(language: str) -> Callable[[str], str]:
    """`fold` for one language."""
    local = _LOCAL_SPELLINGS.get(language_code(language))
    spellings, is_plain = _SPELLINGS | (local or {}), _PLAIN.fullmatch

    def folded(word: str) -> str:
        if not local and ((word.isascii() and word.isalpha()) or is_plain(word)):
            return word.lower()
        # A few letters have a composed form in lower case only.
        return unicodedata.normalize("NFC", clean(word).translate(spellings).lower())

    return folded


@cache
def bare_letter(letter: str) -> str:
    """A letter without its accents, hook or stroke."""
    if len(parts := unicodedata.normalize("NFD", letter)) > 1:
        return parts[0] if all(map(unicodedata.combining, parts[1:])) else letter
    try:
        return unicodedata.lookup(unicodedata.name(letter).partition(" WITH ")[0])
    except (KeyError, ValueError):
        return letter
