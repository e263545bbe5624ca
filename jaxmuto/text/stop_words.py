"""Function words: the built-in lists, those that a corpus shows, and users' own lists."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np
import stopwordsiso

from jaxmuto.errors import InputError
from jaxmuto.text.analysis import Case
from jaxmuto.text.files import read_lines, suffix
from jaxmuto.text.languages import language_code, read_resource
from jaxmuto.text.normalise import clean, fold
from jaxmuto.text.rows import find_header, rows_beneath
from jaxmuto.text.spellings import Block
from jaxmuto.text.word_stream import WordStream

_STOPWORDS_ISO_CODES = {"bs": "hr", "nn": "no", "sr": "hr"}
_SERBIAN_PAIRS = {"lj": "љ", "nj": "њ", "dž": "џ"}
_SERBIAN = str.maketrans("abcčćdđefghijklmnoprsštuvzž", "абцчћдђефгхијклмнопрсштувзж")
# Snowball's lists comment with a bar, most others with a hash.
_COMMENT = re.compile(r"(?:^|\s)[#|].*")
_ENTRY = re.compile(r'[^\s,;"\[\]]+')
_PHRASE = re.compile(r'[^\t,;"\[\]]+')
_WORD_COLUMN = re.compile(r"\s*((stop|keep)[-_ ]?)?(word|term|token|phrase)s?\s*", re.IGNORECASE)

_FULL_LIST = 200
_LEAST_TOKENS, _LEAST_TYPES, _LEAST_USES = 2000, 100, 10
_COMMONEST = 200
_PASSAGE = 1000
_CONTENT_SCRIPTS = ("CJK", "KATAKANA")


def listed_languages() -> list[str]:
    """The languages that have a built-in stop list."""
    return sorted(stopwordsiso.langs())


@cache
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
        words = list(stopwordsiso.stopwords(_STOPWORDS_ISO_CODES.get(code, code)))
        # It lacks traditional Chinese characters, and the endings that ICU cuts off Japanese verbs.
        words += (read_resource("more-stop", code) or "").split()
    if code == "sr":
        paired = re.sub("lj|nj|dž", lambda pair: _SERBIAN_PAIRS[pair[0]], " ".join(words))
        words += paired.translate(_SERBIAN).split()
    return frozenset(fold(word, code) for word in words)


def script(words: Iterable[str]) -> str:
    """The script that most of the words start in, as Unicode names it."""
    names = Counter(unicodedata.name(word[0], "?").split()[0] for word in words if word)
    return min(names, key=lambda name: (-names[name], name), default="")


def learn_function_words(stream: WordStream, language: str) -> frozenset[str]:
    """The words that a thin list lacks: common, and spread as evenly as chance would spread them.

    A word with a subject comes in bursts, so it is in fewer passages than its count predicts.
    """
    listed = function_words(language)
    is_word = np.isin(stream.case, (Case.LOWER, Case.NONE))
    totals = stream.uses.total * (is_word & stream.has_lemma)
    if (
        read_resource("stop", language)
        or stream.size < _LEAST_TOKENS
        or len(stream.words) < _LEAST_TYPES
    ):
        return frozenset()
    commonest = np.flatnonzero(totals > max(np.sort(totals)[-_COMMONEST:][0], _LEAST_USES))
    words = [stream.forms[word] for word in commonest]
    own_script = script(words)
    usable = sum(script([word]) == own_script for word in listed)
    if usable >= _FULL_LIST or not words:
        return frozenset()
    column = np.full(len(stream.words), len(words), np.int32)
    column[commonest] = range(len(words))

    def counts(block: Block) -> np.ndarray:
        """In how many passages each word is, then how many passages have each length."""
        pieces = -(-np.diff(block.offsets) // _PASSAGE)
        steps = np.arange(pieces.sum()) - np.repeat(np.cumsum(pieces) - pieces, pieces)
        starts = np.repeat(block.offsets[:-1], pieces) + _PASSAGE * steps
        lengths = np.diff(starts, append=block.offsets[-1])
        has = np.zeros((len(starts), len(words) + 1), bool)
        has[np.repeat(np.arange(len(starts)), lengths), column.take(block.items[:-1])] = True
        return np.concatenate([has.sum(axis=0)[:-1], np.bincount(lengths, minlength=_PASSAGE + 1)])

    seen, lengths = np.split(stream.summed(counts), [len(words)])
    sizes = np.arange(_PASSAGE + 1)
    rate = totals[commonest] / (lengths * sizes).sum()
    expected = ((1 - (1 - rate[:, None]) ** sizes) * lengths).sum(axis=1)
    letters = np.array([len(word) if word.islower() else max(len(word), 3) for word in words])
    is_even = seen >= np.interp(letters, (2, 4), (0.5, 0.75)) * expected
    # Passages too short to hold a word twice show no bursts; brevity has to tell there.
    is_brief = (letters <= 4) & (rate >= 0.00025 * letters**1.5)
    could_burst = (expected >= 0.2 * lengths.sum()) & (totals[commonest] >= 4 * _LEAST_USES)
    is_found = is_even & (could_burst | is_brief)
    is_found &= [script([word]) not in _CONTENT_SCRIPTS for word in words]
    if is_found.sum() > 0.3 * len(stream.words):
        return frozenset()  # These symbols have no subjects to be told from.
    found = frozenset(compress(words, is_found))
    # The rarer forms of a pronoun go with those that make up most of its uses. A stem that
    # is a word itself has been judged as one.
    dropped = np.bincount(stream.keys, totals * stream.among(found | listed))
    is_dropped = dropped > np.maximum(0.5 * np.bincount(stream.keys, totals), _LEAST_USES)
    stems = frozenset(compress(stream.key_index, is_dropped))
    stems -= {stem for stem in stems if stream.total(stem) > 0.1 * dropped[stream.key_index[stem]]}
    return (found | stems) - listed


def _word_column(path: Path, lines: list[str]) -> list[str]:
    """The cells of a table whose first line names a column of words, or else all the lines."""
    header = find_header(lines[:1], lambda cells: any(map(_WORD_COLUMN.fullmatch, cells)))
    if header is None or suffix(path) not in (".csv", ".tsv") or not any(lines[1:]):
        return lines
    at = next(at for at, name in enumerate(header.names) if _WORD_COLUMN.fullmatch(name))
    return ["".join(cells[at : at + 1]) for _, cells in rows_beneath(header, lines, path)]


def read_words(
    path: Path, encoding: str, language: str = "und", phrases: bool = False
) -> list[str]:
    """The entries of a file, clean and in their own case. A space ends one, but for `phrases`."""
    words = [
        word.strip().strip("'")
        for line in _word_column(path, list(read_lines(path, encoding, [language])))
        for word in (_PHRASE if phrases else _ENTRY).findall(_COMMENT.sub("", clean(line)))
        if word.strip()
    ]
    if not words:
        raise InputError(f"{path} holds no words")
    return words
