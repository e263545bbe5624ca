"""The default M-step: match the words whose profiles agree.

An edge's score is a sum of log odds: the cosine of each view of the two words, in standard
deviations of unrelated words' cosines; the prior's evidence; and a penalty where the words differ
in frequency or burstiness. The weights were fitted once, by logistic regression on German-English
Wikipedia, and rounded.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxmuto.topics import profiles
from jaxmuto.topics.candidates import (
    Best,
    best_in_tile,
    gather_candidates,
    match_probabilities,
    pad_tile,
)
from jaxmuto.topics.matching import Edges, assign_sparse, identical_pairs
from jaxmuto.topics.priors import EditPrior
from jaxmuto.topics.problem import LanguagePair, Side

VIEW_WEIGHTS = (0.5, 2.2, 1.2)
"""Of the near context, the wide context and the topic profile."""
HABIT_WEIGHTS = (0.4, 1.6)
"""Of the differences in log frequency and in burstiness."""
FORM_WEIGHT = 0.6
"""Of the affinity that the matching shows between endings, and between lengths."""
HUB_WEIGHT, USE_WEIGHT, TEMPERATURE = 0.35, 1.2, 1.5
ANCHORS = (1024, 2048)
"""The most anchors in the near and in the wide context."""
SEED_EVIDENCE = 7.5
TILE, CORE_TILES = 2560, 2
"""Until the last pass only the commonest words, those of the first tiles, are matched."""

Views = list[Float[Array, "tile size"]]


def _cosines(first: Float[Array, "rows size"], second: Float[Array, "columns size"]) -> Array:
    return jnp.matmul(first.astype(jnp.float32), second.astype(jnp.float32).T, precision="highest")


@jax.jit
def _spreads(first: Views, second: Views) -> Float[Array, " views"]:
    """The standard deviation of each view's cosine between unrelated words."""
    spreads = []
    for a, b in zip(first, second, strict=True):
        step = max(1, len(a) // 256)
        cosines = _cosines(a[::step], b[step // 2 :: step])
        spreads.append(jnp.sqrt((cosines**2).sum() / jnp.maximum((cosines != 0).sum(), 1)))
    return jnp.maximum(jnp.stack(spreads), 1e-6)


@jax.jit
def _score_tile(
    first: Views,
    second: Views,
    weights: Float[Array, " views"],
    habits: tuple[Float[Array, "tile 2"], Float[Array, "tile 2"]],
    forms: tuple[Int[Array, "tile 2"], Int[Array, "tile 2"]],
    affinity: Float[Array, "2 forms forms"],
    prior: Float[Array, "tile tile"],
) -> tuple[Best, Best]:
    scores = prior
    for column, table in enumerate(affinity):
        scores += FORM_WEIGHT * table[forms[0][:, column]][:, forms[1][:, column]]
    for a, b, weight in zip(first, second, weights, strict=True):
        scores += weight * _cosines(a, b)
    for column, weight in enumerate(HABIT_WEIGHTS):
        scores -= weight * jnp.abs(habits[0][:, column, None] - habits[1][:, column])
    return best_in_tile(scores)


class _Vocabulary:
    """One language's side of the M-step, cut into tiles."""

    def __init__(self, side: Side, extra_anchors: list[str], tile: int) -> None:
        self.size, self.tile = len(side.words), tile
        self.tiles = [slice(start, start + tile) for start in range(0, self.size, tile)]
        self.core = min(self.size, CORE_TILES * tile)
        known = set(side.words)
        words = [*side.words, *(word for word in extra_anchors if word not in known)]
        corpus = profiles.split_compounds(side.corpus, words)
        index = {word: i for i, word in enumerate(corpus.vocabulary)}
        self.extra_anchors = np.array([index[word] for word in extra_anchors], np.int64)
        self.columns = np.union1d(np.arange(self.core), self.extra_anchors)
        self.neighbours = profiles.neighbours(corpus, self.size, self.columns)
        self.frequencies = side.corpus.restrict(words).frequencies()
        self.counts = corpus.counts()[:, : self.size]
        habits = profiles.habits(side.counts)
        self.habits = [pad_tile(habits[rows], (tile, 2)) for rows in self.tiles]
        self.forms = pad_tile(profiles.forms(side.words), (len(self.tiles) * tile, 2))

    def views(
        self, anchors: np.ndarray, widths: Sequence[int], topics: np.ndarray | None, tiles: int
    ) -> list[Views]:
        """Each tile's views, with the contexts read off the `anchors`."""
        by_view = []
        # Half precision is ample for unit vectors, and a large vocabulary's are most of the memory.
        kept = jnp.float32 if tiles <= CORE_TILES else jnp.float16
        for table, width in zip(self.neighbours, widths, strict=True):
            counts = table[: tiles * self.tile][:, np.searchsorted(self.columns, anchors[:width])]
            shares = pad_tile(counts.sum(axis=0) / max(counts.sum(), 1), (width,))
            own = np.full(len(self.frequencies) + self.tile, -1, np.int32)
            own[anchors] = np.arange(len(anchors))
            vectors = (
                profiles.association(
                    pad_tile(counts[rows].toarray(), (self.tile, width)), shares, own[rows]
                )
                for rows in self.tiles[:tiles]
            )
            common = next(vectors)
            centred = (profiles.centred(vector, common) for vector in chain([common], vectors))
            by_view.append([tile.astype(kept).block_until_ready() for tile in centred])
        if topics is not None:
            shape = (self.tile, topics.shape[1])
            by_view.append([jnp.asarray(pad_tile(topics[r], shape)) for r in self.tiles[:tiles]])
        return [list(views) for views in zip(*by_view, strict=True)]


class ProfileStep:
    """Scores and matches the words of one pair of languages."""

    def __init__(self, pair: LanguagePair) -> None:
        self.pair = pair
        sides = pair.first, pair.second
        largest = max(len(side.words) for side in sides)
        self.tile = -(-largest // -(-largest // TILE))
        shared = _shared_rare_words(*sides)
        self.sides = [_Vocabulary(side, shared, self.tile) for side in sides]
        room = min(side.core for side in self.sides) + len(shared)
        self.widths = [min(most, room) for most in ANCHORS]
        self._prior = lru_cache(CORE_TILES**2)(self._prior_tile)

    def _prior_tile(self, row: int, column: int) -> Array:
        first, second = self.sides
        block = self.pair.prior.evidence(first.tiles[row], second.tiles[column])
        return jnp.asarray(pad_tile(block, (self.tile, self.tile), -np.inf))

    def seed(self) -> Edges:
        """The pairs that need no profile: pinned, strongly backed by the prior, or identical."""
        tiles = [side.tiles[:CORE_TILES] for side in self.sides]
        best = jax.jit(best_in_tile)
        backed = gather_candidates(tiles[0], tiles[1], lambda r, c: best(self._prior(r, c)))
        pair = self.pair
        seed = Edges.join(
            [pair.pinned, assign_sparse(backed.apart_from(pair.pinned), SEED_EVIDENCE)]
        )
        identical = pair.prior.allowed(identical_pairs(pair.first.words, pair.second.words))
        return Edges.join([seed, identical.apart_from(seed)])

    def _views(
        self, matching: Edges, topics: Sequence[np.ndarray | None], tiles: int
    ) -> tuple[list[list[Views]], Array]:
        first, second = self.sides
        matching = matching.select((matching.first < first.core) & (matching.second < second.core))
        extra = Edges(first.extra_anchors, second.extra_anchors, np.zeros(len(first.extra_anchors)))
        anchors = Edges.join([matching, extra.apart_from(matching)]).select(slice(self.widths[-1]))
        uses = np.minimum(first.frequencies[anchors.first], second.frequencies[anchors.second])
        anchors = anchors._replace(score=uses).best()
        views = [
            side.views(words, self.widths, profile, tiles)
            for side, words, profile in zip(self.sides, anchors[:2], topics, strict=True)
        ]
        return views, _spreads(views[0][0], views[1][0])

    def agreement(self, seed: Edges) -> float:
        """How far the seed's pairs share their wide contexts, in standard deviations of chance."""
        (first, second), spreads = self._views(seed, (None, None), 1)
        seed = seed.select((seed.first < self.tile) & (seed.second < self.tile))
        a, b = np.asarray(first[0][1])[seed.first], np.asarray(second[0][1])[seed.second]
        return float((a * b).sum() / max(len(a), 1) / float(spreads[1]))

    def candidates(
        self, matching: Edges, topics: Sequence[np.ndarray | None], whole: bool
    ) -> Edges:
        """Each word's likeliest partners with their probabilities, given the last matching."""
        first, second = self.sides
        tiles = max(len(first.tiles), len(second.tiles)) if whole else CORE_TILES
        views, spreads = self._views(matching, topics, tiles)
        weights = np.array(VIEW_WEIGHTS[: len(spreads)], np.float32) / np.asarray(spreads)
        affinity = profiles.affinity(first.forms[matching.first], second.forms[matching.second])
        affinity *= any(isinstance(prior, EditPrior) for prior in self.pair.prior.priors)

        def best(r: int, c: int) -> tuple[Best, Best]:
            habits = first.habits[r], second.habits[c]
            forms = first.forms[first.tiles[r]], second.forms[second.tiles[c]]
            prior = self._prior(r, c)
            return _score_tile(views[0][r], views[1][c], weights, habits, forms, affinity, prior)

        edges = gather_candidates(first.tiles[:tiles], second.tiles[:tiles], best)
        return self._as_probabilities(edges.apart_from(self.pair.pinned))

    def _as_probabilities(self, edges: Edges) -> Edges:
        if not len(edges.first):
            return edges
        first, second = self.sides
        crowd = _crowding(edges.first, edges.score) + _crowding(edges.second, edges.score)
        uses = np.log(np.minimum(first.frequencies[edges.first], second.frequencies[edges.second]))
        # An edge stands out against its words' other candidates, and rare words are less sure.
        odds = edges.score - crowd.mean() / 2 - HUB_WEIGHT * (crowd - crowd.mean())
        odds += USE_WEIGHT * (uses - uses.mean())
        return edges._replace(score=match_probabilities(edges._replace(score=odds / TEMPERATURE)))

    def topic_views(self, shares: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Both languages' topic profiles, from their chains x documents x topics shares."""
        both = zip(self.sides, shares, strict=True)
        return [profiles.topic_profiles(side.counts, own) for side, own in both]


def _crowding(word: np.ndarray, score: np.ndarray, nearest: int = 10) -> np.ndarray:
    """For each edge, the mean score of its word's best edges (the hub correction CSLS)."""
    order = np.lexsort((-score, word))
    top = order[np.arange(len(order)) - np.searchsorted(word[order], word[order]) < nearest]
    return np.bincount(word[top], score[top])[word] / np.bincount(word[top])[word]


def _shared_rare_words(first: Side, second: Side) -> list[str]:
    """Words past the vocabulary cap, mostly names, that both corpora spell alike: free anchors."""
    uses = [
        dict(zip(s.corpus.vocabulary, s.corpus.frequencies(), strict=True)) for s in (first, second)
    ]
    shared = (uses[0].keys() & uses[1].keys()) - (set(first.words) & set(second.words))
    ranked = sorted((-min(uses[0][w], uses[1][w]), w) for w in shared if len(w) > 3)
    return [word for rarity, word in ranked[: ANCHORS[-1]] if rarity <= -3]
