"""Topic proportions of documents under fixed topics.

Starting from equal proportions, each step sets

    theta_k ~ alpha + sum over words w of count_w * theta_k phi_kw / (theta . phi_w),

where phi is the topics in the document's language. The fixed point approximates the posterior mean:
each token's topic is replaced by its expectation. It is deterministic, and a document's proportions
depend on no other document. A topic whose alpha is 0 starts at 0, and stays there.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import accumulate
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh
from jaxtyping import Array, Float, Int
from scipy import sparse

from jaxmuto.sampling.devices import jit_for, platform
from jaxmuto.sampling.isolation import IsolatedPool
from jaxmuto.text.cores import in_threads
from jaxmuto.text.corpus import Corpus
from jaxmuto.topics.corpora import TermVocabulary
from jaxmuto.topics.matching.pairing import Pairing

_WIDTH = 16
"""A document's distinct words are cut into segments of this many, so any length fits one shape."""
_CPU_SEGMENTS, _ACCELERATOR_SEGMENTS = 2048, 16384
_CPU_CELLS = 2**17
"""Segments x topics. A larger call spreads its own cost, until it outgrows the cache."""
_BLOCK_DOCUMENTS = 4096
_SHORTEST_LOAN = 4
"""Shorter words of plain lower-case letters are spelt alike by chance."""


def _fold_in(
    table: Float[Array, "words topics"],
    scale: Float[Array, " topics"],
    alpha: Float[Array, " topics"],
    steps: Int[Array, ""],
    word: Int[Array, "segments width"],
    count: Float[Array, "segments width"],
    bounds: Int[Array, "2 segments"],
) -> Float[Array, "segments topics"]:
    """The proportions of each segment's document, whose segments run between its `bounds`."""
    likelihood = table[word] * scale
    product = partial(jnp.einsum, precision="highest")

    def update(_: Array, theta: Array) -> Array:
        ratio = count / jnp.maximum(product("swk,sk->sw", likelihood, theta), 1e-30)
        return alpha + theta * _sum_between(product("sw,swk->sk", ratio, likelihood), *bounds)

    theta = lax.fori_loop(0, steps, update, jnp.tile(jnp.sign(alpha), (len(word), 1)))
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


class Inference:
    """Fixed topics on the devices, over the words that count for some pair.

    Every call runs the same compiled program.
    """

    def __init__(
        self,
        vocabularies: Sequence[TermVocabulary],
        pairing: Pairing,
        beta: Float[np.ndarray, "topics pairs"],
        alpha: float | Float[np.ndarray, "languages topics"],
        steps: int,
        mesh: Mesh,
    ) -> None:
        self.topics, self.steps, self.mesh = len(beta), np.int32(steps), mesh
        labels = [own.language for own in vocabularies]
        alphas = np.broadcast_to(np.float32(alpha), (len(labels), len(beta)))
        self.alphas = dict(zip(labels, alphas, strict=True))
        self._scales = dict(zip(labels, 1 / pairing.exposures(beta), strict=True))
        self._borrows = pairing.rates is not None
        known = [np.flatnonzero(own.sum(axis=1) > 0) for own in pairing.matrices]
        starts = accumulate(map(len, known), initial=0)
        self._columns = {
            own.language: {own.words[word]: at for at, word in enumerate(words.tolist(), start)}
            for own, words, start in zip(vocabularies, known, starts, strict=False)
        }
        self._vocabularies = dict(zip(labels, vocabularies, strict=True))
        matrix = sparse.vstack([own[x] for own, x in zip(pairing.matrices, known, strict=True)])
        self.weights = matrix.sum(axis=1)
        # Rounded up, so that matchings of about the same size share a compilation.
        rows = max(4096, 1 << (matrix.shape[0] - 1).bit_length())
        table = np.zeros((rows, len(beta)), np.float32)
        # A word with several candidates is a mixture of their distributions over the topics.
        table[: matrix.shape[0]] = matrix @ (beta / beta.sum(axis=0)).T / self.weights[:, None]
        self.tables = [jax.device_put(table, device) for device in mesh.local_devices]
        on_cpu = min(_CPU_SEGMENTS, _CPU_CELLS // len(beta))
        usual = on_cpu if platform(mesh) == "cpu" else _ACCELERATOR_SEGMENTS
        self.segments = max(usual, -(-len(table) // _WIDTH))

    def counts(self, label: str, corpus: Corpus) -> sparse.csr_array:
        """Documents x the known words of all languages.

        Under the default model, a term outside its language's vocabulary counts as the word that
        another language spells alike: mostly a name that only the other corpus has often.
        """
        own, vocabulary = self._columns[label], self._vocabularies[label].index
        others = [words for words in self._columns.values() if words is not own and self._borrows]
        columns = dict(own)
        for words in others:
            for term in words.keys() & corpus.vocabulary:
                plain = len(term) < _SHORTEST_LOAN and term.isalpha() and term.islower()
                if not plain and term not in vocabulary:
                    columns.setdefault(term, words[term])
        found = corpus.restrict(list(columns)).counts()
        indices = np.fromiter(columns.values(), np.int32)[found.indices]
        shape = found.shape[0], len(self.weights)
        return sparse.csr_array((found.data, indices, found.indptr), shape).sorted_indices()

    def proportions(self, label: str, corpus: Corpus) -> Float[np.ndarray, "documents topics"]:
        """Of documents in one language. An empty document gets the prior's mean."""
        return self(label, self.counts(label, corpus))

    def __call__(
        self, label: str, counts: sparse.csr_array
    ) -> Float[np.ndarray, "documents topics"]:
        """The proportions for a result of `counts`."""
        needs = np.maximum(-(-np.diff(counts.indptr) // _WIDTH), 1)
        starts = np.concatenate([[0], np.cumsum(needs)])
        found = np.empty((counts.shape[0], self.topics), np.float32)
        fixed = self._scales[label].astype(np.float32), self.alphas[label], self.steps

        def infer(number: int, block: tuple[int, int]) -> None:
            first, last = block
            offsets = counts.indptr[first : last + 1]
            shift = (starts[first:last] - starts[first]) * _WIDTH - offsets[:-1]
            slots = np.arange(offsets[0], offsets[-1]) + np.repeat(shift, np.diff(offsets))
            word, count = (np.zeros((self.segments, _WIDTH), t) for t in (np.int32, np.float32))
            word.ravel()[slots] = words = counts.indices[offsets[0] : offsets[-1]]
            count.ravel()[slots] = counts.data[offsets[0] : offsets[-1]] * self.weights[words]
            own = starts[first : last + 1] - starts[first]
            bounds = np.zeros((2, self.segments), np.int32)
            bounds[:, : own[-1]] = np.repeat([own[:-1], own[1:]], needs[first:last], axis=1)
            table = self.tables[number % len(self.tables)]
            theta = _compiled(self.mesh)(table, *fixed, word, count, bounds)
            found[first:last] = np.asarray(theta)[own[:-1]]

        blocks = list(self._blocks(starts))
        with IsolatedPool(len(self.tables)) as pool:
            list(pool.map(infer, range(len(blocks)), blocks))
        return found

    def _blocks(self, starts: Int[np.ndarray, " documents+1"]) -> Iterator[tuple[int, int]]:
        first = 0
        while first < len(starts) - 1:
            last = int(np.searchsorted(starts, starts[first] + self.segments, side="right")) - 1
            yield first, last
            first = last


def word_topic_counts(
    counts: sparse.csr_array,
    proportions: Float[np.ndarray, "documents topics"],
    likelihood: Float[np.ndarray, "words topics"],
) -> Float[np.ndarray, "words topics"]:
    """The expected number of each word's tokens in each topic.

    An unmatched word has a flat row of `likelihood`, so its topics follow its documents' alone.
    """

    def in_block(start: int) -> np.ndarray:
        rows = slice(start, start + _BLOCK_DOCUMENTS)
        ratios = counts[rows].astype(np.float32)
        ratios.data /= mixtures(ratios, proportions[rows], likelihood)
        return ratios.T @ proportions[rows]

    blocks = in_threads(in_block, range(0, counts.shape[0], _BLOCK_DOCUMENTS))
    return (sum(blocks) * likelihood).astype(np.float32)


def mixtures(
    counts: sparse.csr_array,
    proportions: Float[np.ndarray, "documents topics"],
    likelihood: Float[np.ndarray, "words topics"],
) -> Float[np.ndarray, " entries"]:
    """The product of `proportions` and `likelihood` at the entries of documents x words alone."""
    documents, words = counts.tocoo().coords
    mixed, step = np.empty(counts.nnz, proportions.dtype), max(1, 2**16 // proportions.shape[1])
    for start in range(0, counts.nnz, step):
        part = slice(start, start + step)
        rows = proportions.take(documents[part], axis=0), likelihood.take(words[part], axis=0)
        mixed[part] = np.einsum("ek,ek->e", *rows)
    return mixed
