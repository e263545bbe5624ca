"""Stop lists: the built-in ones, and users' own files."""

import re
from pathlib import Path

from jaxmuto.errors import InputError
from jaxmuto.text.files import read_lines
from jaxmuto.text.languages import language_code, read_resource
from jaxmuto.text.normalise import clean, fold

_STOPWORDS_ISO_CODES = {"bs": "hr", "nn": "no", "sr": "hr"}
# Snowball's lists comment with a bar, most others with a hash.
_COMMENT = re.compile(r"(?:^|\s)[#|].*")
_ENTRY = re.compile(r'[^\s,;"\[\]]+')


def function_words(language: str) -> frozenset[str]:
    """The built-in stop list of a language, folded. It is empty if the language has none.

    Several of stopwordsiso's lists hold words such as `world`, `government` or `year`. A word that
    only one language drops leaves its translation nothing to match, so those languages have
    lists of function words here.
    """
    code = language_code(language)
    if own := read_resource("stop", code):
        words = own.split()
    else:
        import stopwordsiso

        words = list(stopwordsiso.stopwords(_STOPWORDS_ISO_CODES.get(code, code)))
        # It lacks traditional Chinese characters, and the endings that ICU cuts off Japanese verbs.
        words += (read_resource("more-stop", code) or "").split()
    return frozenset(fold(word, code) for word in words)


def read_stop_words(path: Path, encoding: str) -> list[str]:
    """The words of a file, clean and in their own case, however they are separated."""
    words = [
        word.strip("'")
        for line in read_lines(path, encoding)
        for word in _ENTRY.findall(_COMMENT.sub("", clean(line)))
    ]
    if not words:
        raise InputError(f"{path} holds no stop words")
    return words
