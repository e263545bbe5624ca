"""Topic shares of documents under fixed topics.

Starting from equal shares, each step sets

    theta_k ~ alpha + sum over pairs w of count_w * theta_k beta_kw / (theta . beta_w),

whose fixed point approximates the posterior mean: each token's topic is replaced by its
expectation. It is deterministic, and a document's shares depend on no other document.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jaxtyping import Array, Float, Int
from scipy import sparse

from jaxmuto.sampling.devices import jit_for, platform

_WIDTH = 16
"""A document's distinct pairs are cut into segments of this many, so any length fits one shape."""
_CPU_SEGMENTS, _ACCELERATOR_SEGMENTS = 256, 16384


def _fold_in(
    beta: Float[Array, "pairs topics"],
    alpha: Float[Array, ""],
    steps: Int[Array, ""],
    pair: Int[Array, "segments width"],
    count: Float[Array, "segments width"],
    bounds: Int[Array, "2 segments"],
) -> Float[Array, "segments topics"]:
    """The shares of each segment's document, whose segments run between its `bounds`."""
    likelihood = beta[pair]
    product = partial(jnp.einsum, precision="highest")

    def update(_: Array, theta: Array) -> Array:
        ratio = count / jnp.maximum(product("swk,sk->sw", likelihood, theta), 1e-30)
        return alpha + theta * _sum_between(product("sw,swk->sk", ratio, likelihood), *bounds)

    theta = lax.fori_loop(0, steps, update, jnp.ones((len(pair), beta.shape[1]), beta.dtype))
    return theta / theta.sum(axis=1, keepdims=True)


def _sum_between(
    rows: Float[Array, "segments topics"],
    start: Int[Array, " segments"],
    stop: Int[Array, " segments"],
) -> Float[Array, "segments topics"]:
    """For each row, the sum of its run of rows. A GPU's scatter would add them in any order."""

    def double(step: Array, sums: Array) -> Array:
        ahead = jnp.arange(len(rows)) + (1 << step)
        return sums + jnp.where((ahead < stop)[:, None], sums[ahead], 0)

    doublings = 32 - lax.clz((stop - start).max() - 1)
    return lax.fori_loop(0, doublings, double, rows)[start]


@cache
def _compiled(mesh: Mesh) -> Any:
    return jit_for(mesh, _fold_in)


class ShareInference:
    """Fixed topics on the devices. Every call runs the same compiled program."""

    def __init__(
        self, beta: Float[np.ndarray, "topics pairs"], alpha: float, steps: int, mesh: Mesh
    ) -> None:
        self.topics, self.alpha, self.mesh = len(beta), np.float32(alpha), mesh
        self.steps = np.int32(steps)
        # Rounded up, so that matchings of about the same size share a compilation.
        table = np.zeros((max(4096, 1 << (beta.shape[1] - 1).bit_length()), len(beta)), np.float32)
        table[: beta.shape[1]] = beta.T
        self.tables = [jax.device_put(table, device) for device in mesh.local_devices]
        usual = _CPU_SEGMENTS if platform(mesh) == "cpu" else _ACCELERATOR_SEGMENTS
        self.segments = max(usual, -(-len(table) // _WIDTH))

    def __call__(self, counts: sparse.csr_array) -> Float[np.ndarray, "documents topics"]:
        """The shares of documents x pairs. An empty document gets the prior's equal shares."""
        needs = np.maximum(-(-np.diff(counts.indptr) // _WIDTH), 1)
        starts = np.concatenate([[0], np.cumsum(needs)])
        shares = np.empty((counts.shape[0], self.topics), np.float32)

        def infer(number: int, block: tuple[int, int]) -> None:
            first, last = block
            offsets = counts.indptr[first : last + 1]
            shift = (starts[first:last] - starts[first]) * _WIDTH - offsets[:-1]
            slots = np.arange(offsets[0], offsets[-1]) + np.repeat(shift, np.diff(offsets))
            pair, count = (np.zeros((self.segments, _WIDTH), t) for t in (np.int32, np.float32))
            pair.flat[slots] = counts.indices[offsets[0] : offsets[-1]]
            count.flat[slots] = counts.data[offsets[0] : offsets[-1]]
            own = starts[first : last + 1] - starts[first]
            bounds = np.zeros((2, self.segments), np.int32)
            bounds[:, : own[-1]] = np.repeat([own[:-1], own[1:]], needs[first:last], axis=1)
            table = self.tables[number % len(self.tables)]
            found = _compiled(self.mesh)(table, self.alpha, self.steps, pair, count, bounds)
            shares[first:last] = np.asarray(found)[own[:-1]]

        blocks = list(self._blocks(starts))
        with ThreadPoolExecutor(len(self.tables)) as pool:
            list(pool.map(infer, range(len(blocks)), blocks))
        return shares

    def _blocks(self, starts: Int[np.ndarray, " documents+1"]) -> Iterator[tuple[int, int]]:
        first = 0
        while first < len(starts) - 1:
            last = int(np.searchsorted(starts, starts[first] + self.segments, side="right")) - 1
            yield first, last
            first = last


def word_topic_counts(
    counts: sparse.csr_array,
    shares: Float[np.ndarray, "documents topics"],
    likelihood: Float[np.ndarray, "words topics"],
) -> Float[np.ndarray, "words topics"]:
    """The expected number of each word's tokens in each topic.

    An unmatched word has a flat row of `likelihood`, so its topics follow its documents' alone.
    """
    ratios = counts.astype(np.float32)
    ratios.data /= mixtures(ratios, shares, likelihood)
    return ((ratios.T @ shares) * likelihood).astype(np.float32)


def mixtures(
    counts: sparse.csr_array,
    shares: Float[np.ndarray, "documents topics"],
    likelihood: Float[np.ndarray, "words topics"],
) -> Float[np.ndarray, " entries"]:
    """The product of `shares` and `likelihood` at the entries of documents x words alone."""
    documents, words = counts.tocoo().coords
    mixed, step = np.empty(counts.nnz, shares.dtype), max(1, 2**16 // shares.shape[1])
    for start in range(0, counts.nnz, step):
        part = slice(start, start + step)
        rows = shares.take(documents[part], axis=0), likelihood.take(words[part], axis=0)
        mixed[part] = np.einsum("ek,ek->e", *rows)
    return mixed
