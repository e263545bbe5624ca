"""One language's side of the profile M-step: its words' views, in tiles of one shape."""

from collections.abc import Iterator, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from jaxmuto.text.compounds import split_compounds
from jaxmuto.topics.corpora import Side
from jaxmuto.topics.matching.neighbours import Neighbours
from jaxmuto.topics.matching.profile import profiles
from jaxmuto.topics.matching.profile.grammar import grammar_features
from jaxmuto.topics.word_counts import WordCounts

TILE, CORE_TILES = 2560, 2
"""Until the last pass only the core is matched: the commonest words, those of the first tiles."""

Views = list[Float[Array, "size tile"]]
"""The near context, the wide context, the grammar and, once there are topics, the topic profile."""


def tile_size(words: int) -> int:
    """The smallest tile that cuts a vocabulary into as few parts as `TILE` does."""
    tiles = -(-words // TILE)
    return -(-words // tiles)


def pad_tile(block: np.ndarray, shape: tuple[int, ...], fill: float = 0.0) -> np.ndarray:
    """`block` in the corner of an array of `shape`, so that all tiles share one compilation."""
    if block.shape == shape:
        return block
    whole = np.full(shape, fill, block.dtype)
    whole[tuple(map(slice, block.shape))] = block
    return whole


@jax.jit
def _by_anchor(
    counts: Float[Array, "tile columns"], anchor_words: Int[Array, " room"], in_use: int
) -> Float[Array, "room tile"]:
    """Without a word's own anchor, and without the rare anchors that follow the last word."""
    word = jnp.arange(len(counts))
    is_kept = (anchor_words[:, None] != word) & (word < in_use)
    return jnp.where(is_kept, counts[:, :-1].astype(jnp.bfloat16).T, 0)


class TiledSide:
    """What is known of a language's words before any matching."""

    def __init__(self, side: Side, rare_anchors: list[str], tile: int, room: int) -> None:
        """Anchors will be core words or `rare_anchors`, which number at most `room`."""
        self.size, self.tile, self._room = len(side.words), tile, room
        self.tiles = [slice(start, start + tile) for start in range(0, self.size, tile)]
        self.core = min(self.size, CORE_TILES * tile)
        words = [*side.words, *(word for word in rare_anchors if word not in side.index)]
        corpus = split_compounds(side.corpus, words)
        index = {word: place for place, word in enumerate(words)}
        self.rare_anchors = np.array([index[word] for word in rare_anchors], np.int64)
        self.frequencies = np.array([side.uses[word] for word in words])
        counts = WordCounts.of(corpus).table[:, : self.size]
        counts.data = np.log1p(counts.data, dtype=np.float32)
        self.presence = WordCounts(counts, corpus.hosts)
        self.grammar = grammar_features(side.grammar)
        self.usage = pad_tile(profiles.usage(side.counts), (len(self.tiles) * tile, 2))
        self.forms = pad_tile(profiles.forms(side.words), (len(self.tiles) * tile, 2))
        self._anchor_words = np.union1d(np.arange(self.core), self.rare_anchors)
        self._neighbours = Neighbours(corpus, self._anchor_words, len(profiles.CONTEXTS[-1]), room)
        self._core_contexts = [self._contexts(words) for words in self.tiles[:CORE_TILES]]
        if len(self.tiles) <= CORE_TILES:
            del self._neighbours

    def _contexts(self, tile: slice) -> list[Float[Array, "room tile"]]:
        """On the device, how often each word that may be an anchor stands near a tile's words."""
        words = range(tile.start, tile.stop)
        anchors = pad_tile(self._anchor_words.astype(np.int32), (self._room,), -1)
        counts = (self._neighbours.count(words, weights) for weights in profiles.CONTEXTS)
        return [_by_anchor(own, anchors - tile.start, self.size - tile.start) for own in counts]

    def views(
        self,
        anchors: Int[np.ndarray, " anchors"],
        widths: Sequence[int],
        others: Sequence[Float[np.ndarray, "size words"]],
    ) -> Iterator[Views]:
        """One tile's views after another. Each context takes its width of the first `anchors`.

        The `others` are whole views that the host has made.
        """
        places = np.array([np.searchsorted(self._anchor_words, anchors), anchors], np.int32)
        baselines: list[profiles.Baseline | None] = [None] * len(widths)
        for number, tile in enumerate(self.tiles):
            contexts = self._core_contexts[number] if number < CORE_TILES else self._contexts(tile)
            views = []
            for kind, (counts, width) in enumerate(zip(contexts, widths, strict=True)):
                rows, words = pad_tile(places[:, :width], (2, width), -1)
                view, baselines[kind] = profiles.context_view(
                    counts, rows, words - tile.start, baselines[kind]
                )
                views.append(view)
            for view in others:
                part = view[:, tile].astype(jnp.bfloat16)
                views.append(jax.device_put(pad_tile(part, (len(view), self.tile))))
            yield views
