"""The words, lemmas and cases of many distinct spellings. Worker processes import only this."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import chain, count
from typing import NamedTuple

from jaxmuto.text.word_rules import MARKS, WordRules

_LONGEST_ACRONYM = 5


class Case(IntEnum):
    """How a word is written."""

    FULL_STOP = 0
    PAUSE = 1
    OTHER = 2
    LOWER = 3
    NONE = 4
    """In a script without capitals."""
    TITLE = 5
    UPPER = 6
    LONG_UPPER = 7


_OTHER, _LOWER, _NONE, _TITLE, _UPPER, _LONG_UPPER = range(Case.OTHER, len(Case))
_CASE_OF_MARKS = bytes([Case.FULL_STOP, Case.PAUSE, Case.PAUSE])


def case_of(word: str) -> int:
    """The `Case` of a word. One with digits or a lone capital has none that tells anything."""
    if word.islower():
        return _LOWER
    if not word.isalpha() and (not word[:1].isalpha() or any(map(str.isdigit, word))):
        return _OTHER
    if not word.isupper():
        return _TITLE if word[0].isupper() else _NONE if word == word.upper() else _LOWER
    if len(word) == 1:
        return _OTHER
    return _UPPER if len(word) <= _LONGEST_ACRONYM else _LONG_UPPER


class Analysis(NamedTuple):
    """Spelling `s` is the next `lengths[s]` of `numbers`, which index the other fields."""

    lengths: Sequence[int]
    numbers: Sequence[int]
    words: list[str]
    """The marks, then the distinct words."""
    forms: list[str]
    lemmas: list[str]
    case: bytes


def _numbered(splits: Iterable[Sequence[str]]) -> tuple[Sequence[int], Sequence[int], list[str]]:
    lengths = array("i")
    flat: list[str] = []
    for split in splits:
        lengths.append(len(split))
        flat += split
    index = defaultdict(count(len(MARKS)).__next__, zip(MARKS, count()))
    return lengths, array("i", map(index.__getitem__, flat)), list(index)


def analyse(rules: WordRules, chunks: Sequence[str], tokens: Sequence[str]) -> Analysis:
    """Split the chunks of running text, then the given tokens, and lemmatise their words."""
    splits = chain(map(rules.chunk_words, chunks), map(rules.token_words, tokens))
    lengths, numbers, words = _numbered(splits)
    folded = list(map(rules.fold, words))
    lemmas = list(map(rules.lemma, words, folded))
    forms = list(map(rules.respell, folded)) if rules.optional_letters else folded
    case = _CASE_OF_MARKS + bytes(map(case_of, words[len(MARKS) :]))
    return Analysis(lengths, numbers, words, forms, lemmas, case)


def as_they_are(chunks: Sequence[str], tokens: Sequence[str]) -> Analysis:
    """The analysis of tokenized text, in which each word is its own lemma."""
    lengths, numbers, words = _numbered(chain(map(str.split, chunks), zip(tokens)))
    own = words[len(MARKS) :]
    case = _CASE_OF_MARKS + bytes([_OTHER]) * len(own)
    return Analysis(lengths, numbers, words, words, [""] * len(MARKS) + own, case)
