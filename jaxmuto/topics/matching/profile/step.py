"""The default M-step's weights: how well the profiles of two words agree.

An edge's score is a sum of log odds: the cosine of each view of the two words, in standard
deviations of unrelated words' cosines; the prior's evidence; and a penalty where the words differ
in frequency or burstiness. The weights were fitted once, by logistic regression on German-English
Wikipedia, and rounded.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxmuto.topics.corpora import LanguagePair, Side
from jaxmuto.topics.matching.edges import Edges, assign_sparse, identical_pairs
from jaxmuto.topics.matching.profile import profiles
from jaxmuto.topics.matching.profile.candidates import gather_candidates, match_probabilities
from jaxmuto.topics.matching.profile.tiles import CORE_TILES, TiledSide, Views, pad_tile, tile_size
from jaxmuto.topics.priors.weights import EditPrior
from jaxmuto.topics.ranking import among_best

VIEW_WEIGHTS = (0.5, 2.2, 1.2)
"""Of the near context, the wide context and the topic profile."""
HABIT_WEIGHTS = (0.4, 1.6)
"""Of the differences in log frequency and in burstiness."""
FORM_WEIGHT = 0.6
"""Of the affinity that the matching shows between endings, and between lengths."""
HUB_WEIGHT, USE_WEIGHT, TEMPERATURE = 0.35, 1.2, 1.5
"""Of a word's crowding and of log uses; the sum is divided by the temperature."""
HUB_EDGES = 10
ANCHORS = (1024, 2048)
"""The most anchors in the near and in the wide context."""
SEED_EVIDENCE = 7.5
"""The prior's log odds above which a pair starts in the matching."""
_ANCHOR_LETTERS, _ANCHOR_USES = 4, 3

Topics = Sequence[Float[np.ndarray, "size words"] | None]
"""Each language's topic profiles, or None before there are any."""
Rows = list[Float[Array, "tile size"]]
"""Views with a row for each word. A CPU is slow at bfloat16 products that have to transpose."""


def _cosines(rows: Float[Array, "first size"], columns: Float[Array, "size second"]) -> Array:
    return jnp.matmul(rows, columns, preferred_element_type=jnp.float32)


@jax.jit
def _as_rows(views: Views) -> Rows:
    return [view.T for view in views]


@jax.jit
def _spreads(first: Rows, second: Views) -> Float[Array, " views"]:
    """The standard deviation of each view's cosine between unrelated words."""
    spreads = []
    for a, b in zip(first, second, strict=True):
        step = max(1, len(a) // 256)
        cosines = _cosines(a[::step], b[:, step // 2 :: step])
        spreads.append(jnp.sqrt((cosines**2).sum() / jnp.maximum((cosines != 0).sum(), 1)))
    return jnp.maximum(jnp.stack(spreads), 1e-6)


@jax.jit
def _score_tile(
    first: Rows,
    second: Views,
    spreads: Float[Array, " views"],
    habits: tuple[Float[Array, "tile 2"], Float[Array, "tile 2"]],
    forms: tuple[Int[Array, "tile 2"], Int[Array, "tile 2"]],
    affinity: Float[Array, "2 forms forms"],
    evidence: Float[Array, "tile tile"],
) -> Float[Array, "tile tile"]:
    scores = evidence
    for kind, table in enumerate(affinity):
        scores += FORM_WEIGHT * table[:, forms[1][:, kind]][forms[0][:, kind]]
    for a, b, weight, spread in zip(first, second, VIEW_WEIGHTS, spreads, strict=False):
        scores += weight / spread * _cosines(a, b)
    for kind, weight in enumerate(HABIT_WEIGHTS):
        scores -= weight * jnp.abs(habits[0][:, kind, None] - habits[1][:, kind])
    return scores


def device_bytes(words: int, language_pairs: int, topic_size: int) -> int:
    """What the M-step holds on one device: every pair's core tables, and one pair's views."""
    core = min(words, CORE_TILES * tile_size(words))
    evidence, contexts = 4 * core**2, 8 * core * (core + ANCHORS[-1])
    return language_pairs * (evidence + contexts) + words * (2 * sum(ANCHORS) + 8 * topic_size)


class ProfileStep:
    """Scores the edges between the words of one pair of languages."""

    def __init__(self, pair: LanguagePair) -> None:
        self.pair = pair
        sizes = len(pair.first.words), len(pair.second.words)
        self.tile = tile_size(max(sizes))
        rare = _shared_rare_words(pair.first, pair.second)
        cores = [min(size, CORE_TILES * self.tile) for size in sizes]
        self.widths = [min(most, min(cores) + len(rare)) for most in ANCHORS]
        self.first, self.second = (
            TiledSide(side, rare, self.tile, max(cores) + self.widths[-1])
            for side in (pair.first, pair.second)
        )
        self._core_evidence = {
            (r, c): self._evidence(rows, columns)
            for r, rows in enumerate(self.first.tiles[:CORE_TILES])
            for c, columns in enumerate(self.second.tiles[:CORE_TILES])
        }

    def _evidence(self, rows: slice, columns: slice) -> Float[Array, "tile tile"]:
        block = self.pair.prior.evidence(rows, columns)
        return jax.device_put(pad_tile(block, (self.tile, self.tile), -np.inf))

    def seed(self) -> Edges:
        """The pairs that need no profile: pinned, strongly backed by the prior, or identical."""
        pair, tiles = self.pair, self._core_evidence
        backed = gather_candidates(
            [tile for (r, _), tile in tiles.items() if r == row] for row in range(CORE_TILES)
        )
        seed = pair.pinned.extend(assign_sparse(backed.apart_from(pair.pinned), SEED_EVIDENCE))
        return seed.extend(pair.prior.allowed(identical_pairs(pair.first.words, pair.second.words)))

    def agreement(self, seed: Edges) -> float:
        """How far the seed's pairs share their wide contexts, in standard deviations of chance."""
        first, second = map(next, self._views(seed, (None, None)))
        seed = seed.select((seed.first < self.tile) & (seed.second < self.tile))
        a, b, spreads = jax.device_get((first[1], second[1], _spreads(first, second)))
        products = a[seed.first].astype(np.float32) * b.T[seed.second].astype(np.float32)
        return float(products.sum() / max(len(products), 1) / spreads[1])

    def topic_profiles(self, shares: Sequence[np.ndarray]) -> Topics:
        """Both languages' topic profiles, from their chains x documents x topics shares."""
        both = zip((self.first, self.second), shares, strict=True)
        return [profiles.topic_profiles(side.presence, own) for side, own in both]

    def candidates(self, matching: Edges, topics: Topics, whole: bool) -> Edges:
        """Each word's likeliest partners with their probabilities, given the last matching."""
        first, second = self.first, self.second
        tiles = None if whole else CORE_TILES
        # The first language's views are used once, so only the second's are all held.
        rows, others = (islice(views, tiles) for views in self._views(matching, topics))
        commonest, columns = next(rows), list(others)
        spreads = _spreads(commonest, columns[0])
        affinity = profiles.affinity(first.forms[matching.first], second.forms[matching.second])
        affinity *= any(isinstance(prior, EditPrior) for prior in self.pair.prior.priors)

        def score(r: int, views: Rows) -> Iterator[Float[Array, "tile tile"]]:
            for c, other in enumerate(columns):
                i, j = first.tiles[r], second.tiles[c]
                habits = first.habits[i], second.habits[j]
                forms = first.forms[i], second.forms[j]
                kept = self._core_evidence.get((r, c))
                evidence = self._evidence(i, j) if kept is None else kept
                yield _score_tile(views, other, spreads, habits, forms, affinity, evidence)

        edges = gather_candidates(score(*row) for row in enumerate(chain([commonest], rows)))
        return self._as_probabilities(edges.apart_from(self.pair.pinned))

    def _views(self, matching: Edges, topics: Topics) -> tuple[Iterator[Rows], Iterator[Views]]:
        """Each language's tiles. The anchors are the core's pairs, then rare words spelt alike."""
        first, second = self.first, self.second
        core = matching.select((matching.first < first.core) & (matching.second < second.core))
        rare = Edges(first.rare_anchors, second.rare_anchors, np.zeros(len(first.rare_anchors)))
        anchors = core.extend(rare).select(slice(self.widths[-1]))
        anchors = anchors._replace(score=self._uses(anchors)).best()
        return (
            map(_as_rows, first.views(anchors.first, self.widths, topics[0])),
            second.views(anchors.second, self.widths, topics[1]),
        )

    def _uses(self, edges: Edges) -> Int[np.ndarray, " edges"]:
        """Of each edge's rarer word."""
        return np.minimum(
            self.first.frequencies[edges.first], self.second.frequencies[edges.second]
        )

    def _as_probabilities(self, edges: Edges) -> Edges:
        if not len(edges.first):
            return edges
        crowd = _crowding(edges.first, edges.score) + _crowding(edges.second, edges.score)
        uses = np.log(self._uses(edges))
        # An edge stands out against its words' other candidates, and rare words are less sure.
        odds = edges.score - crowd.mean() / 2 - HUB_WEIGHT * (crowd - crowd.mean())
        odds += USE_WEIGHT * (uses - uses.mean())
        return edges._replace(score=match_probabilities(edges._replace(score=odds / TEMPERATURE)))


def _crowding(
    word: Int[np.ndarray, " edges"], score: Float[np.ndarray, " edges"]
) -> Float[np.ndarray, " edges"]:
    """For each edge, the mean score of its word's best edges (the hub correction CSLS)."""
    best = among_best(word, score, HUB_EDGES)
    return np.bincount(word[best], score[best])[word] / np.bincount(word[best])[word]


def _shared_rare_words(first: Side, second: Side) -> list[str]:
    """Words past the vocabulary cap, mostly names, that both corpora spell alike: free anchors."""
    shared = (first.uses.keys() & second.uses.keys()) - (first.index.keys() & second.index.keys())
    uses = {w: min(first.uses[w], second.uses[w]) for w in shared if len(w) >= _ANCHOR_LETTERS}
    ranked = sorted((-count, word) for word, count in uses.items() if count >= _ANCHOR_USES)
    return [word for _, word in ranked[: ANCHORS[-1]]]
