"""The encodings other than Unicode in which each language's files are commonly saved.

Bytes alone cannot tell Spanish `ñ` in cp1252 from Polish `ń` in cp1250. The language label can.
"""

from collections.abc import Iterable

from jaxmuto.text.languages import language_code

_LANGUAGES = {
    "cp1252": "af br ca da de en es et eu fi fo fr ga gl id is it la lb ms nl nn no pt sq sv sw tl",
    "cp1250 iso8859_2": "bs cs hr hu pl ro sk sl",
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


def code_pages(languages: Iterable[str]) -> list[str]:
    """The encodings to consider for a file in these languages."""
    pages = [page for label in languages for page in CODE_PAGES.get(language_code(label), ())]
    return list(dict.fromkeys(pages)) or _OF_ANY_LANGUAGE
