"""One side of a parallel text as the aligner sees it: a stem and a spelling for each token."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from anyascii import anyascii
from jaxtyping import Int, UInt32

from jaxmuto.tagging.inputs.sentences import Sentences, distinct_forms, sentence_offsets
from jaxmuto.text.normalise import fold

_SHORTEST_STEM, _LONGEST_STEM = 3, 32
_DIGIT = re.compile(r"\d")
_SPELT_LETTERS = 8
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class AlignerSide(NamedTuple):
    """Sentences end to end. The arrays have one more entry than tokens: index -1 is padding."""

    offsets: Int[np.ndarray, " sentences+1"]
    stems: Int[np.ndarray, " tokens+1"]
    spellings: UInt32[np.ndarray, "tokens+1 2"]

    @property
    def stem_types(self) -> int:
        """The number of stems, padding's included."""
        return int(self.stems[-1]) + 1


def encode(sentences: Sentences, language: str, stem_count: int) -> AlignerSide:
    """Fold each form, and give it its stem's number and its spelling."""
    forms, tokens = distinct_forms(sentences)
    words = [fold(form, language) for form in forms]
    frequencies: Counter[str] = Counter()
    for word, count in zip(words, np.bincount(tokens).tolist(), strict=True):
        frequencies[word] += count
    stem_of = stems(frequencies, stem_count)
    by_frequency = dict.fromkeys(stem_of[word] for word, _ in frequencies.most_common())
    numbers = {stem: number for number, stem in enumerate(by_frequency)}
    tokens = np.append(tokens, len(forms))
    form_stems = np.array([*(numbers[stem_of[word]] for word in words), len(numbers)])
    return AlignerSide(
        sentence_offsets(sentences), form_stems[tokens], spellings([*words, ""])[tokens]
    )


def stems(frequencies: Mapping[str, int], stem_count: int) -> dict[str, str]:
    """Each word's longest prefix that starts `stem_count` tokens or more.

    Frequent words stay whole and rare ones pool with their kin, so stems lengthen with more text.
    Numbers and codes do not inflect, so a word with a digit stays whole.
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
    whole = [word for word in growing if frequencies[word] >= stem_count]
    return found | {word: word for word in chain(whole, filter(_DIGIT.search, frequencies))}


def spellings(words: Sequence[str]) -> UInt32[np.ndarray, "words 2"]:
    """Sets of 64 bits: the hashed pairs of neighbours and next-but-ones in the romanised words."""
    starts = (word[:_SPELT_LETTERS] for word in words)
    romanised = [f"^{anyascii(start).lower() or start}".encode() for start in starts]
    letters = (
        np.array(romanised, f"S{_SPELT_LETTERS + 1}")[:, None].view(np.uint8).astype(np.uint64)
    )
    before = np.hstack([letters[:, :-1], letters[:, :-2]])
    after = np.hstack([letters[:, 1:], letters[:, 2:]])
    hashes = (before << 8 | after) * _GOLDEN_RATIO >> 58
    bits = np.bitwise_or.reduce((after > 0).astype(np.uint64) << hashes, axis=1)
    return bits[:, None].view(np.uint32)
