"""The MCCA prior: matching canonical correlation analysis (Haghighi et al. 2008).

A word is a vector of spelling and context features of its own language. Canonical correlation
analysis of the matched pairs maps both languages into one latent space, the assignment of nearest
points gives the next matching, and the two alternate while the matching grows.
"""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from scipy import linalg, sparse

from jaxmuto.errors import InputError
from jaxmuto.topics.corpora import Side
from jaxmuto.topics.matching.edges import Edges, assign_sparse, identical_pairs
from jaxmuto.topics.matching.neighbours import Neighbours
from jaxmuto.topics.matching.paper.step import SEED_LETTERS
from jaxmuto.topics.priors.weights import Block
from jaxmuto.topics.ranking import top

WINDOW = 2
"""Context words on each side."""
SUBSTRING = 3
CONTEXT_WEIGHT = 1.7
"""Against spelling, which otherwise wins because the seed is spelt alike."""
DIMENSIONS = 150
RIDGE = 6.0
ROUNDS = 6
FINAL_SHARE, MOST_PAIRS = 0.5, 2000
"""The last analysis takes this share of the smaller vocabulary, up to this many pairs."""
_MATCHED_WORDS, _PARTNERS = 4000, 16
"""The rounds match the commonest words only. The prior covers every word."""
_CERTAIN_ODDS = 9.0
_SMALL_SEED = 50
_BLOCK_WORDS = 1024
_JITTER = 1e-8

Points = Float[np.ndarray, "words dimensions"]


def spelling_features(words: Sequence[str]) -> sparse.csr_array:
    """The counts of each word's substrings of up to three characters, its ends marked."""
    index: dict[str, int] = {}
    entries = [
        (row, index.setdefault(marked[start : start + length], len(index)))
        for row, marked in enumerate(f"\t{word}\t" for word in words)
        for length in range(1, SUBSTRING + 1)
        for start in range(len(marked) - length + 1)
    ]
    return sparse.csr_array((np.ones(len(entries)), tuple(np.array(entries).T)))


def context_features(side: Side) -> sparse.csr_array:
    """How often each word of the vocabulary stands within the window around each other."""
    words = range(len(side.words))
    neighbours = Neighbours(side.corpus.restrict(side.words), np.array(words), WINDOW)
    size = min(len(words), _BLOCK_WORDS)
    blocks = (neighbours.count(range(x, x + size), np.ones(WINDOW)) for x in words[::size])
    return sparse.vstack([sparse.csr_array(np.asarray(own)) for own in blocks])[: len(words), :-1]


def _features(side: Side) -> sparse.csr_array:
    """Both kinds side by side, each damped, weighed by its features' rarity and of unit length."""
    kinds = []
    for counts in (spelling_features(side.words), context_features(side)):
        rarity = np.log((counts.shape[0] + 1) / np.maximum((counts > 0).sum(axis=0), 1))
        weighed = counts.log1p() @ sparse.diags_array(rarity)
        kinds.append(sparse.diags_array((weighed.power(2).sum(axis=1) + 1e-20) ** -0.5) @ weighed)
    return sparse.hstack([kinds[0], CONTEXT_WEIGHT * kinds[1]], format="csr", dtype=np.float32)


def canonical_points(features: Sequence[sparse.csr_array], pairs: Edges) -> list[Points]:
    """Ridge CCA in its dual form: each word's canonical coordinates times root correlations.

    With K the centred inner products of a language's matched words, its hat matrix is
    H = K (K + ridge)^-1. The first language's canonical variates t solve H1 H2 t = rho^2 t, and
    the second's are H2 t / rho. Each language's directions are the ridge regression of the other's
    variates on its own features.
    """
    matched = (x[words] for x, words in zip(features, pairs[:2], strict=True))
    identity = np.eye(len(pairs.first))
    kernels = ((x @ x.T.toarray(order="C")).astype(np.float64) for x in matched)
    inverses = [linalg.inv(_centred(_centred(kernel).T) + RIDGE * identity) for kernel in kernels]
    hats = [identity - RIDGE * inverse for inverse in inverses]
    largest = max(len(identity) - DIMENSIONS, 0), len(identity) - 1
    # The solver needs H1 to be definite, which centring alone prevents.
    definite = hats[0] + _JITTER * identity
    squares, first = linalg.eigh(hats[1], definite, type=3, subset_by_index=largest)
    correlations = np.sqrt(np.maximum(squares, _JITTER))
    variates = hats[1] @ first / correlations, first
    points = []
    for x, inverse, other, words in zip(features, inverses, variates, pairs[:2], strict=True):
        dual = _centred(inverse @ other / np.sqrt(correlations))
        projected = x @ (x[words].T @ dual.astype(x.dtype))
        points.append(projected - projected[words].mean(axis=0))
    return points


def _centred(rows: np.ndarray) -> np.ndarray:
    return rows - rows.mean(axis=0)


def _seed(first: Side, second: Side, pinned: Edges) -> Edges:
    """The pinned pairs and MuTo's own seed; where that is small, short identical words too."""
    identical = identical_pairs(first.words, second.words, SEED_LETTERS)
    if len(identical.first) < _SMALL_SEED:
        identical = identical_pairs(first.words, second.words)
    seed = pinned.extend(identical)
    if len(seed.first) < 2:
        raise InputError(
            f"prior 'mcca' starts from words that {first.language} and {second.language} spell "
            "alike, and there are too few; supply some pairs (--pin) or a dictionary (--dictionary)"
        )
    return seed


class MCCAPrior:
    """log pi is minus the distance between two words' latent points."""

    def __init__(self, first: Side, second: Side, pinned: Edges) -> None:
        seed = _seed(first, second, pinned)
        features = [_features(side) for side in (first, second)]
        full = min(FINAL_SHARE * min(len(first.words), len(second.words)), MOST_PAIRS)
        matching = seed.select(slice(MOST_PAIRS))
        for size in np.linspace(len(matching.first), full, ROUNDS).astype(int)[1:]:
            self._analyse(features, matching)
            matching = self._nearest().select(slice(max(size, len(seed.first))))
        self._analyse(features, matching)

    def _analyse(self, features: Sequence[sparse.csr_array], matching: Edges) -> None:
        # Unmatched words land nearer the origin, where they would all be near one another, so
        # every point is put at the length that the latent standard normal gives it.
        self.first, self.second = (
            points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-20)
            for points in canonical_points(features, matching)
        )

    def _nearest(self) -> Edges:
        """The heaviest assignment. An edge weighs how much nearer than chance its ends are."""
        common = slice(_MATCHED_WORDS)
        gains = self.log_weights(common, common) + np.sqrt(2 * self.first.shape[1])
        second = top(gains, _PARTNERS)
        first = np.repeat(np.arange(len(gains)), second.shape[1])
        return assign_sparse(Edges(first, second.ravel(), gains[first, second.ravel()]))

    def _cosines(self, rows: slice, columns: slice) -> Block:
        return self.first[rows] @ self.second[columns].T

    def log_weights(self, rows: slice, columns: slice) -> Block:
        return -np.sqrt(2 * self.first.shape[1] * np.maximum(1 - self._cosines(rows, columns), 0))

    def evidence(self, rows: slice, columns: slice) -> Block:
        return _CERTAIN_ODDS * np.maximum(self._cosines(rows, columns), 0)
