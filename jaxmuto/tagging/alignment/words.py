"""One side of a parallel text as the aligner sees it: a stem and a spelling for each token."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from anyascii import anyascii
from jaxtyping import Int, UInt32

from jaxmuto.text.normalise import fold

_SHORTEST_STEM, _LONGEST_STEM = 3, 32
_SPELT_LETTERS = 8


class Side(NamedTuple):
    """Sentences end to end. The arrays have one more entry than tokens: index -1 is padding."""

    offsets: Int[np.ndarray, " sentences+1"]
    stems: Int[np.ndarray, " tokens+1"]
    spellings: UInt32[np.ndarray, "tokens+1 2"]

    @property
    def stem_types(self) -> int:
        """The number of stems, padding's included."""
        return int(self.stems[-1]) + 1


def sentence_offsets(sentences: Sequence[Sequence[str]]) -> Int[np.ndarray, " sentences+1"]:
    """Where each sentence starts among the tokens, and where the last one ends."""
    return np.cumsum([0, *map(len, sentences)])


def encode(sentences: Sequence[Sequence[str]], language: str, stem_count: int) -> Side:
    """Fold each form, and give it its stem's number and its spelling."""
    forms = Counter(chain.from_iterable(sentences))
    words = [fold(form, language) for form in forms]
    frequencies: Counter[str] = Counter()
    for word, count in zip(words, forms.values(), strict=True):
        frequencies[word] += count
    stem_of = stems(frequencies, stem_count)
    numbers = {stem: number for number, stem in enumerate(dict.fromkeys(stem_of.values()))}
    rows = {form: row for row, form in enumerate(forms)}
    tokens = np.array([*map(rows.__getitem__, chain.from_iterable(sentences)), len(forms)])
    form_stems = np.array([*(numbers[stem_of[word]] for word in words), len(numbers)])
    spellings = np.array([*map(spelling, words), 0], np.uint64).view(np.uint32).reshape(-1, 2)
    return Side(sentence_offsets(sentences), form_stems[tokens], spellings[tokens])


def stems(frequencies: Mapping[str, int], stem_count: int) -> dict[str, str]:
    """Each word's longest prefix that starts `stem_count` tokens or more.

    Frequent words stay whole and rare ones pool with their kin, so stems lengthen as a corpus grows.
    """
    found = {word: word[:_SHORTEST_STEM] for word in frequencies}
    growing = list(frequencies)
    for length in range(_SHORTEST_STEM + 1, _LONGEST_STEM + 1):
        growing = [word for word in growing if len(word) >= length]
        starts: Counter[str] = Counter()
        for word in growing:
            starts[word[:length]] += frequencies[word]
        growing = [word for word in growing if starts[word[:length]] >= stem_count]
        found.update((word, word[:length]) for word in growing)
    return found | {word: word for word in growing if frequencies[word] >= stem_count}


def spelling(word: str) -> int:
    """A set of 64 bits: the hashed pairs of neighbours and next-but-ones in the romanised word."""
    letters = ("^" + (anyascii(word).lower() or word)[:_SPELT_LETTERS]).encode()
    bits = 0
    for pair in chain(*(zip(letters, letters[gap:], strict=False) for gap in (1, 2))):
        bits |= 1 << zlib.crc32(bytes(pair)) % 64
    return bits
