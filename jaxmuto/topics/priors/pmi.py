"""The PMI prior: words that occur in translations of the same sentences."""

import logging
from pathlib import Path

import numpy as np
from jaxtyping import Float
from scipy import sparse

from jaxmuto.errors import InputError
from jaxmuto.text.documents import Documents
from jaxmuto.text.parallel import read_parallel
from jaxmuto.text.settings import ReadSettings
from jaxmuto.topics.corpora import Side
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.priors.weights import ListedPrior
from jaxmuto.topics.ranking import among_best

logger = logging.getLogger(__name__)

PARTNERS = 200
"""Each word keeps this many of its strongest associations, so memory follows the vocabulary."""
_BLOCK_WORDS = 256


def read_pmi_prior(
    first: Side, second: Side, files: dict[str, Path], reading: ReadSettings
) -> ListedPrior:
    """The prior from each language's file of aligned sentences, read as the corpora were."""
    text = read_parallel(files, reading)
    counts = []
    for side in (first, second):
        corpus = side.pipeline.encode(Documents(text.ids, list(text.sentences[side.language])))
        counts.append(side.count(corpus))
    covered = [int((own.sum(axis=0) > 0).sum()) for own in counts]
    logger.info(
        "parallel text: %d sentences hold %d of %d %s words and %d of %d %s",
        *(len(text.ids), covered[0], len(first.words), first.language),
        *(covered[1], len(second.words), second.language),
    )
    turned = [
        len(set(side.words).intersection(w.lower() for s in text.sentences[other] for w in s))
        for side, other in ((first, second.language), (second, first.language))
    ]
    if not min(covered) or (turned[0] > covered[0] and turned[1] > covered[1]):
        raise InputError(
            f"the parallel text does not fit the corpora: is {files[first.language]} in "
            f"{first.language} and {files[second.language]} in {second.language}?"
        )
    return pmi_prior(*counts)


def pmi_prior(first: sparse.csr_array, second: sparse.csr_array) -> ListedPrior:
    """From the sentences x words counts of two languages, whose equal rows are translations.

    pi is the pointwise mutual information where that is positive, discounted for small counts, at
    which PMI is largest by chance. Pairs that meet no more often than chance are ruled out.
    """
    a, b = ((counts > 0).astype(np.int64) for counts in (first, second))
    present = (a.sum(axis=1) > 0) & (b.sum(axis=1) > 0)
    a, b, sentences = a[present].T.tocsr(), b[present], int(present.sum())
    uses = a.sum(axis=1), b.sum(axis=0)
    parts, strengths = [], []
    for start in range(0, a.shape[0], _BLOCK_WORDS):
        block = (a[start : start + _BLOCK_WORDS] @ b).sorted_indices().tocoo()
        i, j, both = block.row + start, block.col, block.data
        left, right = uses[0][i], uses[1][j]
        pmi = np.log(both * sentences / (left * right))
        rarer = np.minimum(left, right)
        strength = _log_likelihood_ratio(both, left, right, sentences) * (pmi > 0)
        kept = among_best(i, strength, PARTNERS) & (strength > 0)
        parts.append(Edges(i, j, pmi * both / (both + 1) * rarer / (rarer + 1)).select(kept))
        strengths.append(strength[kept])
    edges = Edges.join(parts)
    return ListedPrior((a.shape[0], b.shape[1]), edges, _odds(edges, np.concatenate(strengths)))


def _log_likelihood_ratio(
    both: np.ndarray, left: np.ndarray, right: np.ndarray, total: int
) -> Float[np.ndarray, " edges"]:
    """Of the observed two-by-two table against independence, in nats."""
    cells = both, left - both, right - both, total - left - right + both
    margins = left, total - left, right, total - right
    return _n_log_n(total) + sum(map(_n_log_n, cells)) - sum(map(_n_log_n, margins))


def _n_log_n(counts: np.ndarray | int) -> np.ndarray:
    return counts * np.log(np.maximum(counts, 1))


def _odds(edges: Edges, strength: Float[np.ndarray, " edges"]) -> Float[np.ndarray, " edges"]:
    """High for a strong association that is also the best of both words.

    A word is associated with its translation's companions too, but less than with the translation.
    """
    strongest = []
    for words in edges[:2]:
        best = np.zeros(words.max(initial=0) + 1)
        np.maximum.at(best, words, strength)
        strongest.append(best[words])
    lead = strength / np.sqrt(strongest[0] * strongest[1])
    return 5.5 * np.sqrt(np.minimum(np.log1p(strength), 4) * lead)
