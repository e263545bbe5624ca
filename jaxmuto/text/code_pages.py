"""The encodings other than Unicode in which each language's files are commonly saved.

Bytes alone cannot tell Spanish `ñ` in cp1252 from Polish `ń` in cp1250. The language label can.
"""

import re
from collections.abc import Iterable

from jaxmuto.text.languages import language_code

_LANGUAGES = {
    "cp1252": "af br ca da de en es et eu fi fo fr ga gl id is it la lb ms nl nn no pt sq sv sw tl",
    "cp1250": "bs cs hr hu pl ro sk sl",
    "cp1250 cp1251": "sr",
    "cp1251": "be bg kk ky mk mn uk",
    "cp1251 koi8_r": "ru",
    "cp1253": "el",
    "cp1254": "az tr",
    "cp1255": "he yi",
    "cp1256": "ar fa ur",
    "cp1257": "lt lv",
    "cp1258": "vi",
    "cp874": "th",
    "cp932 euc_jp": "ja",
    "cp949": "ko",
    "gb18030 cp950": "zh",
}
CODE_PAGES = {code: pages.split() for pages, codes in _LANGUAGES.items() for code in codes.split()}
_OF_ANY_LANGUAGE = ["cp1252", "cp1251", "cp932", "gb18030"]
_WINDOWS_ONLY = re.compile(rb"[\x80-\x9f]")
_MOVED_LETTERS = {"pl": "ąśź", "sk": "šľ"} | dict.fromkeys(("bs", "cs", "hr", "sl"), "šžŠŽ")
"""ISO 8859-2 is cp1250 with a few letters moved, which charset-normalizer does not notice."""


def code_pages(languages: Iterable[str], data: bytes = b"") -> list[str]:
    """The encodings to consider for a file in these languages that starts with `data`."""
    codes = list(map(language_code, languages))
    pages = [page for code in codes for page in CODE_PAGES.get(code, ())]
    moved = "".join(_MOVED_LETTERS.get(code, "") for code in codes).encode("iso8859_2")
    if any(byte in data for byte in moved) and not _WINDOWS_ONLY.search(data):
        pages = ["iso8859_2" if page == "cp1250" else page for page in pages]
    return list(dict.fromkeys(pages)) or _OF_ANY_LANGUAGE
