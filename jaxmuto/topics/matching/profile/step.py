"""The default M-step's weights: how well the profiles of two words agree.

An edge's score is a sum of log odds: the cosine of each view of the two words, in standard
deviations of unrelated words' cosines; the prior's evidence; and a penalty where the words differ
in frequency or burstiness. The weights are settings.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxmuto.sampling.isolation import side_by_side
from jaxmuto.topics.corpora import Side
from jaxmuto.topics.matching.edges import Edges, assign_sparse, identical_pairs
from jaxmuto.topics.matching.pairing import Apart
from jaxmuto.topics.matching.profile import calibration, profiles
from jaxmuto.topics.matching.profile.candidates import Tile, gather_candidates, match_probabilities
from jaxmuto.topics.matching.profile.grammar import grammar_views
from jaxmuto.topics.matching.profile.tiles import CORE_TILES, TiledSide, Views, pad_tile, tile_size
from jaxmuto.topics.priors.language_pair import LanguagePair
from jaxmuto.topics.priors.weights import EditPrior
from jaxmuto.topics.ranking import among_best
from jaxmuto.topics.settings import ProfileSettings

HUB_EDGES = 10
ANCHORS = (1024, 2048)
"""The most anchors in the near and in the wide context."""
_ANCHOR_LETTERS, _ANCHOR_USES = 4, 3
_LEAST_MARGINAL, _IDENTICAL_EVIDENCE = 1e-5, 10.0
_ALIKE_IN_FREQUENCY = (0.6, 0.9)

Topics = Sequence[Float[np.ndarray, "size words"] | None]
"""Each language's topic profiles, or None before there are any."""
Rows = list[Float[Array, "tile size"]]
"""Views with a row for each word. A CPU is slow at bfloat16 products that have to transpose."""


class Weights(NamedTuple):
    """Of the terms of a tile's scores."""

    views: tuple[float, ...]
    usage: tuple[float, float]
    form: float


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
    weights: Weights,
    usage: tuple[Float[Array, "tile 2"], Float[Array, "tile 2"]],
    forms: tuple[Int[Array, "tile 2"], Int[Array, "tile 2"]],
    affinity: Float[Array, "2 forms forms"],
    evidence: Float[Array, "tile tile"],
) -> Float[Array, "tile tile"]:
    scores = evidence
    for kind, table in enumerate(affinity):
        scores += weights.form * table[:, forms[1][:, kind]][forms[0][:, kind]]
    for a, b, weight, spread in zip(first, second, weights.views, spreads, strict=False):
        scores += weight / spread * _cosines(a, b)
    for kind, weight in enumerate(weights.usage):
        scores -= weight * jnp.abs(usage[0][:, kind, None] - usage[1][:, kind])
    return scores


def device_bytes(words: int, language_pairs: int, topic_size: int) -> int:
    """What the M-step holds on one device: every pair's core tables, and one pair's views."""
    core = min(words, CORE_TILES * tile_size(words))
    evidence, contexts = 4 * core**2, 8 * core * (core + ANCHORS[-1])
    return language_pairs * (evidence + contexts) + words * (2 * sum(ANCHORS) + 8 * topic_size)


class ProfileStep:
    """Scores the edges between the words of one pair of languages."""

    def __init__(self, pair: LanguagePair, settings: ProfileSettings) -> None:
        self.pair, self.settings = pair, settings
        self.informed = not all(isinstance(own, EditPrior) for own in pair.prior.priors)
        self._reads_spelling = any(isinstance(own, EditPrior) for own in pair.prior.priors)
        self._twins = _twins(pair.first, pair.second), _twins(pair.second, pair.first)
        sizes = len(pair.first.words), len(pair.second.words)
        self.tile = tile_size(max(sizes))
        rare = _shared_rare_words(pair.first, pair.second)
        cores = [min(size, CORE_TILES * self.tile) for size in sizes]
        self.widths = [min(most, min(cores) + len(rare)) for most in ANCHORS]
        room = max(cores) + self.widths[-1]
        self._hosts = pair.first.corpus.hosts
        self.first, self.second = side_by_side(
            lambda side: TiledSide(side, rare, self.tile, room),
            (pair.first, pair.second),
            self._hosts,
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
        backed, _ = gather_candidates(
            [(tile, tile) for (r, _), tile in tiles.items() if r == row]
            for row in range(CORE_TILES)
        )
        backed = assign_sparse(backed.apart_from(pair.pinned), self.settings.seed_evidence)
        seed = pair.pinned.extend(backed)
        return seed.extend(pair.prior.allowed(identical_pairs(pair.first.words, pair.second.words)))

    def agreement(self, seed: Edges) -> float:
        """How far the seed's pairs share their wide contexts, in standard deviations of chance."""
        first, second = map(next, self._views(seed, (None, None)))
        seed = seed.select((seed.first < self.tile) & (seed.second < self.tile))
        a, b, spreads = jax.device_get((first[1], second[1], _spreads(first, second)))
        products = a[seed.first].astype(np.float32) * b.T[seed.second].astype(np.float32)
        return float(products.sum() / max(len(products), 1) / spreads[1])

    def topic_profiles(self, proportions: Sequence[np.ndarray]) -> Topics:
        """Both languages' topic profiles, from their chains x documents x topics proportions."""
        both = list(zip((self.first.presence, self.second.presence), proportions, strict=True))
        return side_by_side(lambda own: profiles.topic_profiles(*own), both, self._hosts)

    def candidates(
        self, matching: Edges, topics: Topics, apart: Apart, whole: bool
    ) -> tuple[Edges, Edges]:
        """Each word's likeliest partners, with their marginals and with their chances."""
        found = self.weigh(*gather_candidates(self.tiles(matching, topics, whole)), apart)
        if found is None:
            return Edges.of([]), Edges.of([])
        kept = found.marginal > _LEAST_MARGINAL
        edges = found.edges.select(kept)
        chances = calibration.chances(found)[kept]
        return edges._replace(score=found.marginal[kept]), edges._replace(score=chances)

    def tiles(
        self, matching: Edges, topics: Topics, whole: bool, weights: Weights | None = None
    ) -> Iterator[Iterator[Tile]]:
        """The scores of all edges given the last matching, a row of tiles at a time."""
        first, second, own = self.first, self.second, self.settings
        weights = weights or Weights(
            (
                own.near_context_weight,
                own.wide_context_weight,
                own.grammar_weight,
                own.topic_profile_weight,
            ),
            (own.frequency_weight, own.burstiness_weight),
            own.ending_weight,
        )
        near, wide, grammar, topic = weights.views
        weights = weights._replace(
            views=(near, wide, grammar * self._grammar_trust(matching), topic),
            usage=(weights.usage[0] * self._frequency_trust, weights.usage[1]),
        )
        tiles = None if whole else CORE_TILES
        # The first language's views are used once, so only the second's are all held.
        rows, others = (islice(views, tiles) for views in self._views(matching, topics))
        commonest, columns = next(rows), list(others)
        spreads = _spreads(commonest, columns[0])
        affinity = profiles.affinity(first.forms[matching.first], second.forms[matching.second])
        affinity *= self._reads_spelling

        def score(r: int, views: Rows) -> Iterator[Tile]:
            for c, other in enumerate(columns):
                i, j = first.tiles[r], second.tiles[c]
                usage, forms = (first.usage[i], second.usage[j]), (first.forms[i], second.forms[j])
                kept = self._core_evidence.get((r, c))
                evidence = self._evidence(i, j) if kept is None else kept
                terms = spreads, weights, usage, forms, affinity, evidence
                yield _score_tile(views, other, *terms), evidence

        return (score(*row) for row in enumerate(chain([commonest], rows)))

    @cached_property
    def _frequency_trust(self) -> float:
        """From 0 to 1: how well the corpora agree on the frequencies of identical words."""
        same = self._twins[0][1]
        words = np.flatnonzero(same >= 0)
        logs = self.first.usage[words, 0], self.second.usage[same[words], 0]
        if len(words) < 3 or not all(map(np.ptp, logs)):
            return 0.0
        return float(np.interp(np.corrcoef(*logs)[0, 1], _ALIKE_IN_FREQUENCY, (0, 1)))

    def _grammar_trust(self, matching: Edges) -> float:
        """From 0 to 1: how well the grammar of half of the pairs foretells that of the others."""
        fitted, tested = (matching.select(slice(half, None, 2)) for half in (0, 1))
        if len(tested.first) < 2:
            return 0.0
        own = self.first.grammar[matching.first], self.second.grammar[matching.second]
        places = np.arange(len(matching.first))[::2]
        first, second = (
            x[:, 1::2] for x in grammar_views(*own, Edges(places, places, fitted.score))
        )
        right, wrong = ((first * np.roll(second, by, axis=1)).sum(axis=0) for by in (0, 1))
        return float(np.clip((right.mean() - wrong.mean()) / (wrong.std() + 1e-6), 0, 1))

    def _views(self, matching: Edges, topics: Topics) -> tuple[Iterator[Rows], Iterator[Views]]:
        """Each language's tiles. The anchors are the core's pairs, then rare words spelt alike."""
        first, second = self.first, self.second
        core = matching.select((matching.first < first.core) & (matching.second < second.core))
        rare = Edges(first.rare_anchors, second.rare_anchors, np.zeros(len(first.rare_anchors)))
        anchors = core.extend(rare).select(slice(self.widths[-1]))
        anchors = anchors._replace(score=self._uses(anchors)).best()
        grammar = grammar_views(first.grammar, second.grammar, matching)
        others = [[x for x in own if x is not None] for own in zip(grammar, topics, strict=True)]
        return (
            map(_as_rows, first.views(anchors.first, self.widths, others[0])),
            second.views(anchors.second, self.widths, others[1]),
        )

    def _uses(self, edges: Edges) -> Int[np.ndarray, " edges"]:
        """Of each edge's rarer word."""
        return np.minimum(
            self.first.frequencies[edges.first], self.second.frequencies[edges.second]
        )

    def documents(self, edges: Edges) -> Float[np.ndarray, " edges"]:
        """The log number of documents that hold a word, for the word where that is less."""
        sides = (self.first, edges.first), (self.second, edges.second)
        return np.minimum(*(np.log(x.frequencies[words]) - x.usage[words, 1] for x, words in sides))

    def weigh(
        self, edges: Edges, prior: Float[np.ndarray, " edges"], apart: Apart
    ) -> calibration.Candidates | None:
        """The marginals of the candidates whose words are free, with all else that is known."""
        pinned, settings = self.pair.pinned, self.settings
        free = ~np.isin(edges.first, pinned.first) & ~np.isin(edges.second, pinned.second)
        free &= ~apart[0][edges.first] & ~apart[1][edges.second]
        if not free.any():
            return None
        edges, prior = edges.select(free), prior[free]
        crowd, documents = crowding(edges), self.documents(edges)
        # An edge stands out against its words' other candidates, and rare words are less sure.
        odds = edges.score - crowd.mean() / 2 - settings.hub_weight * (crowd - crowd.mean())
        odds += settings.documents_weight * (documents - documents.mean())
        marginal = match_probabilities(edges._replace(score=odds / settings.temperature))
        (first, same), (second, _) = self._twins
        identical = same[edges.first] == edges.second
        twins = (first[edges.first] + second[edges.second]) * ~identical
        if not self._reads_spelling:  # The regression expects the prior to know identical words.
            missing = identical * np.maximum(_IDENTICAL_EVIDENCE - prior, 0)
            edges, prior = edges._replace(score=edges.score + missing), prior + missing
        return calibration.Candidates(
            edges, marginal, prior, self._uses(edges), documents, twins, identical, self.informed
        )


def _twins(
    side: Side, other: Side
) -> tuple[Float[np.ndarray, " words"], Int[np.ndarray, " words"]]:
    """How common each word's own spelling is in the other corpus, and its place there or -1."""
    uses = np.log1p([(other.uses.get(word, 0), side.uses[word]) for word in side.words])
    places = np.array([other.index.get(word, -1) for word in side.words])
    return np.minimum(uses[:, 0] / uses[:, 1], 1), places


def crowding(edges: Edges) -> Float[np.ndarray, " edges"]:
    """For each edge, its words' mean scores over their best edges (the hub correction CSLS)."""
    total = np.zeros(len(edges.score))
    for word in edges[:2]:
        best = among_best(word, edges.score, HUB_EDGES)
        total += np.bincount(word[best], edges.score[best])[word] / np.bincount(word[best])[word]
    return total


def _shared_rare_words(first: Side, second: Side) -> list[str]:
    """Words past the vocabulary cap, mostly names, that both corpora spell alike: free anchors."""
    shared = (first.uses.keys() & second.uses.keys()) - (first.index.keys() & second.index.keys())
    uses = {w: min(first.uses[w], second.uses[w]) for w in shared if len(w) >= _ANCHOR_LETTERS}
    ranked = sorted((-count, word) for word, count in uses.items() if count >= _ANCHOR_USES)
    return [word for _, word in ranked[: ANCHORS[-1]]]
