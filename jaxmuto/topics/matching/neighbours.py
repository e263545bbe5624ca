"""Count, on the device, the words that stand around each word of a corpus."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, UInt, UInt32

from jaxmuto.sampling.tables import add
from jaxmuto.text.corpus import Corpus, Part

MOST_PLACES = 1500
_CHUNK_PLACES, _STEPS = 2**16, 32
"""The places of one call, which takes them in steps that fit a CPU's cache."""
_LEAST_PIECE, _PIECE = 2**20, 2**23
"""The sizes of a piece of text. They are powers of two, so that corpora share compilations."""


def _hashes(
    words: Int[np.ndarray, " tokens"], offsets: Int[np.ndarray, " _"]
) -> UInt32[np.ndarray, " tokens"]:
    """Evenly spread numbers that follow from a token's document, wherever that stands."""
    sums = np.concatenate([np.zeros(1, np.uint32), np.cumsum(words + 1, dtype=np.uint32)])
    starts, ends = sums[offsets[:-1]], sums[offsets[1:]]
    return (sums[1:] + np.repeat(ends * 7919 - starts * 7920, np.diff(offsets))) * 2654435761


class _Piece(NamedTuple):
    """Whole documents, and the places in them that count, word by word."""

    text: UInt[Array, " size"]
    """Each token's column, with gaps that keep the documents apart."""
    words: Int[np.ndarray, " places"]
    places: Int[np.ndarray, " places"]


@partial(jax.jit, static_argnames=("weights", "width"), donate_argnames="table")
def _add_neighbours(
    table: Float[Array, " cells"],
    text: UInt[Array, " size"],
    rows: Int[Array, "steps places"],
    places: Int[Array, "steps places"],
    weights: tuple[float, ...],
    width: int,
) -> Float[Array, " cells"]:
    """A row past the table is padding."""
    reach, window = len(weights), jnp.array([*weights[::-1], 0, *weights])
    slices = lax.GatherDimensionNumbers((1,), (), (0,))

    def step(table: Array, own: tuple[Array, Array]) -> tuple[Array, None]:
        row, start = own[0][:, None], own[1][:, None] - reach
        around = lax.gather(text, start, slices, window.shape, mode="promise_in_bounds")
        # Stored, since a CPU would fuse these into the scatter as scalar code.
        cells = row * width + lax.optimization_barrier(around).astype(jnp.int32)
        return add(table, lax.optimization_barrier(cells), jnp.tile(window, len(row))), None

    return lax.scan(step, table, (rows, places))[0]


class Neighbours:
    """Where each word occurs, and which of `columns` stand within `reach` terms of that place.

    A common word keeps a sample of its places, so the counting does not grow with the corpus.
    """

    def __init__(
        self, corpus: Corpus, columns: Int[np.ndarray, " columns"], reach: int, width: int = 0
    ) -> None:
        """The tables have `width` columns, if that is more."""
        self.width, self.reach, self._hosts = max(width, len(columns)), reach, corpus.hosts
        # One more column takes the other words, and the gaps.
        self._column = np.full(len(corpus.vocabulary), self.width, np.min_scalar_type(self.width))
        self._column[columns] = np.arange(len(columns))
        chances = MOST_PLACES / np.maximum(corpus.frequencies(), MOST_PLACES)
        self._bounds = (chances * (2**32 - 1)).astype(np.uint32)
        self._pieces = [self._piece(*run) for run in self._runs(corpus)]

    def _runs(self, corpus: Corpus) -> Iterator[tuple[list[Part], int]]:
        """The parts of each piece, and its size."""
        run: list[Part] = []
        size = self.reach
        for words, every in corpus.parts():
            offsets = np.unique(every)  # An empty document needs no gap.
            needed = len(words) + self.reach * (len(offsets) - 1)
            if run and size + needed > _PIECE:
                yield run, size
                run, size = [], self.reach
            run.append((words, offsets))
            size += needed
        yield run, size

    def _piece(self, parts: list[Part], size: int) -> _Piece:
        room = max(_LEAST_PIECE, 1 << (size - 1).bit_length())
        text, sampled, start = np.full(room, self.width, self._column.dtype), [], 0
        for words, offsets in parts:
            gaps = start + self.reach * np.arange(1, len(offsets))
            places = np.arange(len(words)) + np.repeat(gaps, np.diff(offsets))
            text[places] = self._column.take(words)
            kept = np.flatnonzero(_hashes(words, offsets) <= self._bounds.take(words))
            sampled.append(words.take(kept).astype(np.int64) << 32 | places.take(kept))
            start += len(words) + self.reach * len(gaps)
        by_word = np.concatenate(sampled)
        by_word.sort()
        return _Piece(
            jax.device_put(text), (by_word >> 32).astype(np.int32), by_word.astype(np.int32)
        )

    def count(
        self, words: range, weights: Float[np.ndarray, " reach"]
    ) -> Float[Array, "words columns"]:
        """Each word's neighbours on both sides. One at distance d counts `weights[d - 1]`.

        The last column has the rest. The sums are exact, and so the same on any device, if the
        weights have few binary digits.
        """
        shape = len(words), self.width + 1
        table, fixed = jnp.zeros(shape[0] * shape[1]), (tuple(weights.tolist()), shape[1])
        for piece in self._pieces:
            first, last = piece.words.searchsorted(np.array([words.start, words.stop], np.int32))
            for start in range(first, last, _CHUNK_PLACES):
                own = slice(start, min(start + _CHUNK_PLACES, last))
                chunk = np.full((2, _CHUNK_PLACES), len(words), np.int32)
                chunk[:, : own.stop - start] = piece.words[own] - words.start, piece.places[own]
                table = _add_neighbours(table, piece.text, *chunk.reshape(2, _STEPS, -1), *fixed)
        if self._hosts.count > 1:
            table = jax.device_put(self._hosts.sum(np.asarray(table)))
        return table.reshape(shape)
