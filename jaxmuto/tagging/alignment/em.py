"""EM for one pair of languages. The devices do the E-step; the host keeps the sparse counts."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Bool, Float, Int

from jaxmuto.errors import InputError
from jaxmuto.tagging.alignment.agreement import HMM, IDLE, SPLIT, Words, compiled
from jaxmuto.tagging.alignment.jumps import jump_weights, move_weights
from jaxmuto.tagging.alignment.tiles import Shapes, Tiles, pack
from jaxmuto.tagging.alignment.words import AlignerSide

_NEGLIGIBLE = 1e-3
"""Links that weigh less are not added to the table."""
_JUMP_THRESHOLD = 0.1
"""Jumps are counted between the links above this."""


class LinkPosterior(NamedTuple):
    """Links between tokens, with the product of their two directions' posteriors."""

    tokens: Int[np.ndarray, "links 2"]
    weights: Float[np.ndarray, " links"]


_NO_LINKS = LinkPosterior(np.zeros((0, 2), np.int32), np.zeros(0, np.float32))


class _Tile:
    """A tile's place in the count table, and the links that it last added to it."""

    keys: Int[np.ndarray, " keys"]
    """Its distinct pairs of stems, sorted."""
    entries: Int[np.ndarray, " cells"]
    """Each cell's place among `keys`, and in the table once the tile has joined one."""
    cells: Int[np.ndarray, " links"]
    weights: Float[np.ndarray, " links"]
    linked: Float[np.ndarray, "2 width lanes"]
    """The weight of all of each token's links."""

    def __init__(
        self, tokens: Int[np.ndarray, "2 width lanes"], sides: tuple[AlignerSide, AlignerSide]
    ) -> None:
        self.tokens = tokens
        first, second = (side.stems[own] for side, own in zip(sides, tokens, strict=True))
        # Stems of the second side are numbered after those of the first.
        self.stems = np.stack([first, second + sides[0].stem_types])
        # Sorting each cell's number under its key finds the distinct keys and their cells at once.
        cells = np.flatnonzero((tokens[0, :, None] >= 0) & (tokens[1] >= 0))
        shift = int(cells[-1]).bit_length()
        if sides[0].stem_types * sides[1].stem_types << shift >= 2**63:
            raise InputError("the two languages have too many distinct words; use less text")
        keys = (first * sides[1].stem_types << shift)[:, None] + (second << shift)
        ordered = np.sort(keys.take(cells) | cells)
        new = _run_starts(ordered >> shift)
        self.keys = ordered.compress(new) >> shift
        # Padding reads the tile's first entry, and the kernel gives it no weight.
        self.entries = np.zeros(keys.size, np.int32)
        self.entries[ordered & (1 << shift) - 1] = np.cumsum(new, dtype=np.int32) - 1
        self.cells, self.weights = np.zeros(0, int), np.zeros(0, np.float32)
        self.linked = np.zeros(tokens.shape, np.float32)

    def join(self, table_keys: Int[np.ndarray, " table"]) -> None:
        places = np.searchsorted(table_keys, self.keys)
        self.entries = places.astype(np.min_scalar_type(len(table_keys))).take(self.entries)
        del self.keys

    def keep(self, links: Float[np.ndarray, "width width lanes"]) -> None:
        self.cells = np.flatnonzero(links > _NEGLIGIBLE)
        self.weights = links.take(self.cells)
        self.linked = np.stack([np.einsum("ijb->ib", links), links.sum(axis=0)])

    def posterior(self, threshold: float) -> LinkPosterior:
        _, width, lanes = self.tokens.shape
        likely = np.flatnonzero(self.weights > threshold)
        first, second, lane = np.unravel_index(self.cells[likely], (width, width, lanes))
        tokens = np.stack([self.tokens[0, first, lane], self.tokens[1, second, lane]], axis=1)
        return LinkPosterior(tokens, self.weights[likely])


class _Batch(NamedTuple):
    """Tiles of one width, at most one for each device."""

    tiles: list[_Tile]
    words: Words


class Training:
    """The state of EM: the expected links of each pair of stems, of each stem and of each tile."""

    def __init__(self, first: AlignerSide, second: AlignerSide, shapes: Shapes, mesh: Mesh) -> None:
        self._mesh, self._sides = mesh, (first, second)
        packed = pack(first, second, shapes)
        self._batches = [batch for tiles in packed for batch in self._batched(tiles)]
        self._tiles = [tile for batch in self._batches for tile in batch.tiles]
        keys = np.sort(np.concatenate([[-1], *(tile.keys for tile in self._tiles)]))
        keys = keys.compress(_run_starts(keys))
        for tile in self._tiles:
            tile.join(keys)
        self._counts = np.zeros(len(keys), np.float32)
        self._totals = np.zeros(first.stem_types + second.stem_types, np.float32)
        self._started = False

    def step(self, model: int) -> None:
        """One round of EM with `MODEL_ONE` or the `HMM`."""
        counts, totals = np.zeros(len(self._counts)), np.zeros(len(self._totals))
        for tile, links in self._expectations(model):
            # The first posteriors are nearly flat, and their product would count almost nothing.
            tile.keep(links if self._started else np.sqrt(links))
            np.add.at(counts, tile.entries.take(tile.cells), tile.weights.astype(float))
            np.add.at(totals, tile.stems.ravel(), tile.linked.ravel().astype(float))
        self._counts, self._totals = counts.astype(np.float32), totals.astype(np.float32)
        self._started = True

    def posterior(self, threshold: float) -> LinkPosterior:
        """The last round's links that weigh more than `threshold`."""
        parts = [_NO_LINKS, *(tile.posterior(threshold) for tile in self._tiles)]
        return LinkPosterior(*map(np.concatenate, zip(*parts, strict=True)))

    def _batched(self, tiles: Tiles) -> Iterator[_Batch]:
        devices, count = self._mesh.size, len(tiles.tokens)
        spare = ((0, -count % devices), (0, 0), (0, 0), (0, 0))
        tokens, owned = np.pad(tiles.tokens, spare, constant_values=-1), np.pad(tiles.owned, spare)
        rarity, spellings = [], []
        for side, own in zip(self._sides, tokens.swapaxes(0, 1), strict=True):
            rarities = (len(side.stems) / np.bincount(side.stems)).astype(np.float32)
            rarity.append(rarities[side.stems[own]] * (own >= 0))
            spellings.append(np.moveaxis(side.spellings.take(own, axis=0), -1, 1))
        lengths = np.maximum((tokens >= 0).sum(axis=2, keepdims=True), 1)
        places = ((np.arange(tokens.shape[2])[:, None] + 0.5) / lengths).astype(np.float32)
        fields = np.stack(rarity, axis=1), places, np.stack(spellings, axis=1), owned
        split = NamedSharding(self._mesh, SPLIT)
        for start in range(0, count, devices):
            words = jax.device_put([field[start : start + devices] for field in fields], split)
            members = tiles.tokens[start : start + devices]
            yield _Batch([_Tile(member, self._sides) for member in members], Words(*words))

    def _expectations(self, model: int) -> Iterator[tuple[_Tile, np.ndarray]]:
        """Each tile's links, in an order that does not depend on the number of devices."""
        launched = self._launches(model)
        following = next(launched, None)
        for batch in self._batches:
            # The devices work on the next batch while the host counts this one.
            links, following = following, next(launched, None)
            assert links is not None
            for device, tile in enumerate(batch.tiles):
                yield tile, np.asarray(links.addressable_data(device))

    def _launches(self, model: int) -> Iterator[jax.Array]:
        # Model 1 reads no jumps, so it is spared the search for links.
        agreed = self.posterior(_JUMP_THRESHOLD).tokens if model == HMM else _NO_LINKS.tokens
        jumps = jump_weights(agreed, self._sides)
        moves: dict[int, jax.Array] = {}
        for tiles, words in self._batches:
            devices, _, width, lanes = words.rarity.shape
            if width not in moves:
                everywhere = NamedSharding(self._mesh, PartitionSpec())
                moves[width] = jax.device_put(move_weights(jumps, width), everywhere)
            counts = _aligned_empty(devices, width, width, lanes)
            totals = np.empty((devices, 2, width, lanes), np.float32)
            for device, tile in enumerate(tiles):
                cells = counts[device].ravel()
                if self._started:
                    self._counts.take(tile.entries, out=cells, mode="wrap")
                    np.subtract.at(cells, tile.cells, tile.weights)
                else:
                    cells.fill(0)
                totals[device] = self._totals.take(tile.stems) - tile.linked
            models = np.where(np.arange(devices) < len(tiles), model, IDLE).astype(np.int32)
            links = compiled(self._mesh, width, lanes)(models, words, counts, totals, moves[width])
            links.copy_to_host_async()
            yield links


def _aligned_empty(*shape: int) -> Float[np.ndarray, "..."]:
    """An array on a 64-byte boundary, which a CPU device reads without a copy."""
    spare = np.empty(math.prod(shape) + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][: math.prod(shape)].reshape(shape)


def _run_starts(ordered: Int[np.ndarray, " values"]) -> Bool[np.ndarray, " values"]:
    return np.concatenate([[True], ordered[1:] != ordered[:-1]])
