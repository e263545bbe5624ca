"""Letters that a corpus's writers take or leave, such as Hausa's `ƙ` or Russian's `ё`."""

import unicodedata
from collections import Counter, defaultdict

import numpy as np

from jaxmuto.text.normalise import bare_letter
from jaxmuto.text.word_stream import WordStream

_LEAST_USES, _LEAST_RATE, _LEAST_WORDS = 3, 5e-6, 20
_LONG_WORD = 6
"""A shorter word without its mark is often another word."""


def learn_optional_letters(stream: WordStream) -> str:
    """The letters whose words are nearly all often written with the bare letter too."""
    totals = np.bincount(stream.keys, stream.uses.total)
    index, lemmas = stream.key_index, list(stream.key_index)
    any_word: dict[str, Counter[bool]] = defaultdict(Counter)
    long_word: dict[str, Counter[bool]] = defaultdict(Counter)
    for key in np.flatnonzero(totals >= max(_LEAST_USES, _LEAST_RATE * stream.size)).tolist():
        lemma = lemmas[key]
        for letter in () if lemma.isascii() else set(lemma):
            if unicodedata.category(letter)[0] == "L" and (bare := bare_letter(letter)) != letter:
                twin = index.get(lemma.replace(letter, bare))
                has_twin = twin is not None and bool(totals[twin] >= 0.2 * totals[key])
                any_word[letter][has_twin] += 1
                long_word[letter][has_twin] += len(lemma) >= _LONG_WORD
    if not any(own[True] >= max(_LEAST_WORDS, 4 * own[False]) for own in long_word.values()):
        return ""
    # Where one letter is plainly optional, a rarer one needs less proof.
    return "".join(sorted(c for c, own in any_word.items() if own[True] >= max(3, own[False])))
