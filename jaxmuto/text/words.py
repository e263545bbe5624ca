"""Word boundaries in any script: Unicode's rules through ICU, with hyphens and elisions on top."""

import re

from icu4py.breakers import WordBreaker

from jaxmuto.text.languages import language_code

HYPHEN = re.compile("[-\u2010\u2011]")
_LETTERS = "[A-Za-zÀ-ÖØ-öø-įĴ-žΑ-ΡΣ-ώЀ-џ]++"
_MARKS = r"""[][()"„“”«».,;:!?]*+"""
# Most chunks are a Latin, Greek or Cyrillic word between marks, and need no call to ICU.
SIMPLE_CHUNK = re.compile(f"({_MARKS})({_LETTERS}(?:-{_LETTERS})*+)({_MARKS})")
_ADDRESS = re.compile(r"(?:(?:https?|ftp)://|www\.|[\w.+-]{1,64}@(?=[\w-]+\.\w))[!-~]*[\w/]", re.A)
# Unicode keeps `end.Next` together for the sake of `U.S`; between longer words a space is missing.
_MISSING_SPACE = re.compile(r"([.:])(?<=[^\W\d_]{2}.)(?=[^\W\d_]{2})")
_CLITICS = {
    language: re.compile(pattern, re.IGNORECASE)
    for language, pattern in {
        "ca": r"([dlmnst]['’])(.+)",
        "en": r"(.+)(['’](?:s|d|m|ll|re|ve))",
        "fr": r"((?:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu)['’])(.+)",
        "ga": r"([bdm]['’])(.+)",
        "it": r"([^'’]+['’])([aeiouhàèéìòù].*)",
        "oc": r"((?:[dlmnst]|qu)['’])(.+)",
    }.items()
}


def is_address(token: str) -> bool:
    """Whether a token is a web or mail address."""
    return _ADDRESS.match(token) is not None


def _segments(chunk: str) -> list[str]:
    """ICU's segments, with a hyphenated word as one."""
    pieces = list(WordBreaker(chunk, "und"))
    if _MISSING_SPACE.search(chunk):
        pieces = [piece for segment in pieces for piece in _MISSING_SPACE.split(segment)]
    if not HYPHEN.search(chunk):
        return pieces
    groups: list[list[str]] = []
    for i, piece in enumerate(pieces):
        if (
            i >= 2
            and HYPHEN.fullmatch(pieces[i - 1])
            and piece[0].isalnum()
            and pieces[i - 2][0].isalnum()
        ):
            groups.pop()
            groups[-1] += pieces[i - 1 : i + 1]
        else:
            groups.append([piece])
    return ["".join(group) for group in groups]


def split_chunk(chunk: str, language: str) -> list[str]:
    """The words and marks of clean text that has no white space. They join back into `chunk`."""
    if simple := SIMPLE_CHUNK.fullmatch(chunk):
        return [*simple[1], simple[2], *simple[3]]
    tokens, start = [], 0
    for address in _ADDRESS.finditer(chunk) if "." in chunk or ":" in chunk else ():
        tokens += [*_segments(chunk[start : address.start()]), address[0]]
        start = address.end()
    tokens += _segments(chunk[start:])
    clitic = _CLITICS.get(language_code(language))
    if clitic is None:
        return tokens
    parts: list[str] = []
    for token in tokens:
        found = clitic.fullmatch(token)
        parts += found.groups() if found else [token]
    return parts
