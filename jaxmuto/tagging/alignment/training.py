"""EM for one pair of languages. The devices do the E-step; the host keeps the sparse counts."""

from collections.abc import Iterator
from typing import NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Float, Int

from jaxmuto.sampling.devices import SHARDS
from jaxmuto.tagging.alignment.agreement import HMM, IDLE, MODEL_ONE, Words, expect_on
from jaxmuto.tagging.alignment.tiles import WIDEST, Tiles, pack
from jaxmuto.tagging.alignment.words import Side

_NEGLIGIBLE = 1e-3
_JUMP_FLOOR = 0.005
_JUMPS = np.arange(-WIDEST, WIDEST + 1)


class Posterior(NamedTuple):
    """The links that are not negligible, with the product of their two directions' posteriors."""

    tokens: Int[np.ndarray, "links 2"]
    weights: Float[np.ndarray, " links"]


class _Tile:
    """A tile's place in the count table, and the links that it last added to it."""

    def __init__(self, tokens: Int[np.ndarray, "2 width lanes"], sides: tuple[Side, Side]) -> None:
        self.tokens = tokens
        first, second = (side.stems[own] for side, own in zip(sides, tokens, strict=True))
        # Stems of the second side are numbered after those of the first.
        self.stems = np.stack([first, second + sides[0].stem_types])
        keys = first[:, None] * sides[1].stem_types + second
        self.keys, entries = np.unique(keys.ravel(), return_inverse=True)
        self.entries = entries.astype(np.int32)
        self.keep(np.zeros(keys.shape, np.float32))

    def keep(self, links: Float[np.ndarray, "width width lanes"]) -> None:
        self.cells = np.flatnonzero(links > _NEGLIGIBLE)
        self.weights = links.ravel()[self.cells]
        self.linked = np.stack([links.sum(axis=1), links.sum(axis=0)])

    def posterior(self) -> Posterior:
        _, width, lanes = self.tokens.shape
        first, second, lane = np.unravel_index(self.cells, (width, width, lanes))
        tokens = np.stack([self.tokens[0, first, lane], self.tokens[1, second, lane]], axis=1)
        return Posterior(tokens, self.weights)


class _Batch(NamedTuple):
    """Tiles of one width, at most one for each device."""

    tiles: list[_Tile]
    words: Words


class Training:
    """The state of EM: link counts by pair of stems and by stem, and each direction's jumps."""

    def __init__(self, first: Side, second: Side, mesh: Mesh) -> None:
        self._mesh = mesh
        packed = pack(np.stack([first.offsets, second.offsets], axis=1))
        self._batches = [b for tiles in packed for b in self._batched(tiles, (first, second))]
        self._tiles = [tile for batch in self._batches for tile in batch.tiles]
        keys = np.sort(np.concatenate([[-1], *(tile.keys for tile in self._tiles)]))
        keys = keys[1:][keys[1:] != keys[:-1]]
        for tile in self._tiles:
            tile.entries = np.searchsorted(keys, tile.keys).astype(np.int32)[tile.entries]
            del tile.keys
        self._counts = np.zeros(len(keys), np.float32)
        self._totals = np.zeros(first.stem_types + second.stem_types, np.float32)
        self._jumps = np.stack([1 / (1 + np.abs(_JUMPS - 1))] * 2)
        self._started = False

    def step(self, model: int) -> None:
        """One round of EM with `MODEL_ONE` or the `HMM`."""
        counts, totals = np.zeros(len(self._counts)), np.zeros(len(self._totals))
        jumps = np.zeros_like(self._jumps)
        for tile, links, moves in self._expectations(model):
            # The first posteriors are nearly flat, and their product would count almost nothing.
            tile.keep(links if self._started else np.sqrt(links))
            np.add.at(counts, tile.entries[tile.cells], tile.weights.astype(float))
            np.add.at(totals, tile.stems.ravel(), tile.linked.ravel().astype(float))
            if model == HMM:
                distances = _distances(len(links)).ravel()
                for direction in range(2):
                    jumps[direction] += np.bincount(distances, moves[direction].ravel(), len(_JUMPS))
        self._counts, self._totals = counts.astype(np.float32), totals.astype(np.float32)
        if model != MODEL_ONE:
            self._jumps = jumps / (jumps.sum(axis=1, keepdims=True) + 1) + _JUMP_FLOOR
        self._started = True

    def posterior(self) -> Posterior:
        """The links of the last round."""
        empty = Posterior(np.zeros((0, 2), np.int32), np.zeros(0, np.float32))
        parts = [empty, *(tile.posterior() for tile in self._tiles)]
        return Posterior(*map(np.concatenate, zip(*parts, strict=True)))

    def _batched(self, tiles: Tiles, sides: tuple[Side, Side]) -> Iterator[_Batch]:
        devices, count = self._mesh.size, len(tiles.tokens)
        spare = ((0, -count % devices), (0, 0), (0, 0), (0, 0))
        tokens, owned = np.pad(tiles.tokens, spare, constant_values=-1), np.pad(tiles.owned, spare)
        rarity, spellings = [], []
        for side, own in zip(sides, tokens.swapaxes(0, 1), strict=True):
            rarities = (len(side.stems) / np.bincount(side.stems)).astype(np.float32)
            rarity.append(rarities[side.stems[own]] * (own >= 0))
            spellings.append(np.moveaxis(side.spellings[own], -1, 1))
        fields = np.stack(rarity, axis=1), np.stack(spellings, axis=1), owned
        split = NamedSharding(self._mesh, PartitionSpec(SHARDS))
        for start in range(0, count, devices):
            words = jax.device_put([field[start : start + devices] for field in fields], split)
            members = tiles.tokens[start : start + devices]
            yield _Batch([_Tile(member, sides) for member in members], Words(*words))

    def _expectations(self, model: int) -> Iterator[tuple[_Tile, np.ndarray, np.ndarray]]:
        """Each tile's result, in an order that does not depend on the number of devices."""
        launched = (self._launch(model, batch) for batch in self._batches)
        result = next(launched, None)
        for batch in self._batches:
            assert result is not None
            # The devices work on the next batch while the host counts this one.
            (links, moves), result = result, next(launched, None)
            for device, tile in enumerate(batch.tiles):
                yield tile, *(np.asarray(x.addressable_data(device)) for x in (links, moves))

    def _launch(self, model: int, batch: _Batch) -> tuple[jax.Array, jax.Array]:
        devices, _, width, lanes = batch.words.rarity.shape
        counts = np.empty((devices, width, width, lanes), np.float32)
        totals = np.empty((devices, 2, width, lanes), np.float32)
        for device, tile in enumerate(batch.tiles):
            cells = counts[device].ravel()
            self._counts.take(tile.entries, out=cells, mode="wrap")
            cells[tile.cells] -= tile.weights
            totals[device] = self._totals[tile.stems] - tile.linked
        models = np.where(np.arange(devices) < len(batch.tiles), model, IDLE).astype(np.int32)
        moves = self._jumps[:, _distances(width)].astype(np.float32)
        return expect_on(self._mesh)(models, batch.words, counts, totals, moves)


def _distances(width: int) -> Int[np.ndarray, "width+1 width+1"]:
    """For each move between two states, its jump's place in `_JUMPS`."""
    states = np.arange(width + 1)
    return states - states[:, None] + WIDEST
