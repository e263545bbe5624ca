"""Between lists of sentences and flat arrays of their tokens."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from jaxtyping import Int, Shaped

Sentences = Sequence[Sequence[str]]


def sentence_lengths(sentences: Sentences) -> Int[np.ndarray, " sentences"]:
    """The number of tokens of each sentence."""
    return np.fromiter(map(len, sentences), np.int64, len(sentences))


def parallel_lengths(translations: Iterable[Sentences]) -> Int[np.ndarray, "languages sentences"]:
    """The number of tokens of each sentence in each language."""
    return np.stack(list(map(sentence_lengths, translations)))


def sentence_offsets(sentences: Sentences) -> Int[np.ndarray, " sentences+1"]:
    """Where each sentence starts among the tokens, and where the last one ends."""
    return np.append(0, np.cumsum(sentence_lengths(sentences)))


def distinct_forms(sentences: Sentences) -> tuple[list[str], Int[np.ndarray, " tokens"]]:
    """The forms in the order of their first use, and each token's place among them."""
    forms = list(chain.from_iterable(sentences))
    place = {form: index for index, form in enumerate(dict.fromkeys(forms))}
    return list(place), np.fromiter(map(place.__getitem__, forms), np.int64, len(forms))


def by_sentence(
    tokens: Shaped[np.ndarray, " tokens"], lengths: Int[np.ndarray, " sentences"]
) -> list[list[Any]]:
    """A flat array as one list a sentence."""
    flat, ends = tokens.tolist(), np.cumsum(lengths).tolist()
    return [flat[end - length : end] for end, length in zip(ends, lengths.tolist(), strict=True)]
