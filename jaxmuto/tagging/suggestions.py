"""Which sentences are most worth labelling."""

from collections.abc import Mapping

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from jaxmuto.tagging.classifier.features import TokenFeatures

_OVERHEAD = 10
"""The effort of reading a sentence, in tokens. Without it the shortest would win."""
_LEFT_AFTER_A_LABEL = 0.35
_AFFIX_WEIGHT = 0.25


def most_useful(
    features: TokenFeatures,
    confidences: Float[np.ndarray, " tokens"],
    labelled: Mapping[str, Mapping[str, float]],
    count: int,
) -> Int[np.ndarray, " chosen"]:
    """The sentences that would mend the most errors for each token labelled, best first.

    A word, a prefix or a suffix is worth the errors expected of all its tokens in the text. Each
    label that it has had already, or gets from a sentence chosen earlier, leaves less of that.
    """
    words, lengths = features.words, features.lengths
    sentence = np.repeat(np.arange(len(lengths)), lengths)
    blocks, worth = [], []
    for part, weight in (
        (slice(None), 1),
        (slice(3), _AFFIX_WEIGHT),
        (slice(-3, None), _AFFIX_WEIGHT),
    ):
        numbers: dict[str, int] = {}
        own = np.array([numbers.setdefault(word[part], len(numbers)) for word in words], int)
        tokens, labels = own[features.form_of], np.zeros(len(numbers))
        for word, counts in labelled.items():
            if word[part] in numbers:
                labels[numbers[word[part]]] += sum(counts.values())
        errors = np.bincount(tokens, 1 - confidences, len(numbers))
        worth.append(weight * errors * _LEFT_AFTER_A_LABEL**labels)
        cells = np.ones(len(tokens)), (sentence, tokens)
        blocks.append(sparse.csr_array(cells, shape=(len(lengths), len(numbers))))
    uses, left = sparse.hstack(blocks, format="csr"), np.concatenate(worth)
    kept = _LEFT_AFTER_A_LABEL**uses.data
    gains = sparse.csr_array((1 - kept, uses.indices, uses.indptr), shape=uses.shape)

    # Sentences with the same words as a chosen one are no longer on offer.
    contents = uses @ np.random.default_rng(0).random(uses.shape[1])
    is_free, chosen = lengths > 0, list[int]()
    while len(chosen) < count and is_free.any():
        best = int(np.where(is_free, gains @ left / (lengths + _OVERHEAD), -1).argmax())
        row = slice(*uses.indptr[best : best + 2])
        left[uses.indices[row]] *= kept[row]
        is_free &= contents != contents[best]
        chosen.append(best)
    return np.array(chosen, int)
