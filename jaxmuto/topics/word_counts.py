"""Tables of documents x words, whose sums over documents do not depend on the number of hosts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float, Int, Real
from scipy import sparse

from jaxmuto.exchange import ALONE, Hosts
from jaxmuto.text.corpus import Corpus


def regrouped(
    table: sparse.csr_array, axis: int, wanted: Iterable[Bool[np.ndarray, " size"]], hosts: Hosts
) -> sparse.csr_array:
    """The hosts' tables added up, in the rows or columns that this host has `wanted`.

    Without any other host, the table stays whole.
    """
    if hosts.count == 1:
        return table
    cells = table.tocoo()
    masks = (own[cells.coords[axis]] for own in wanted)
    pieces = hosts.exchange([[x[kept] for x in (cells.data, *cells.coords)] for kept in masks])
    data, *places = map(np.concatenate, zip(*pieces, strict=True))
    return sparse.csr_array((data, tuple(places)), table.shape)


@dataclass(frozen=True, eq=False)
class WordCounts:
    """Of several hosts, each has some words' whole columns in its `table`, and 0 for the others.

    So one host adds up all of a word's documents, in their order, and rounds as a lone host does.
    """

    table: sparse.csr_array
    hosts: Hosts = ALONE

    @classmethod
    def of(cls, corpus: Corpus) -> "WordCounts":
        """Over the corpus's vocabulary."""
        hosts = corpus.hosts
        host = np.arange(len(corpus.vocabulary)) % hosts.count
        return cls(
            regrouped(corpus.counts(), 1, map(host.__eq__, range(hosts.count)), hosts), hosts
        )

    @property
    def documents(self) -> int:
        """Their number."""
        return self.table.shape[0]

    @cached_property
    def uses(self) -> Real[np.ndarray, " words"]:
        """How often each word occurs."""
        return self.hosts.sum(self.table.sum(axis=0))

    @cached_property
    def holders(self) -> Int[np.ndarray, " words"]:
        """How many documents have each word."""
        return self.hosts.sum(np.bincount(self.table.indices, minlength=self.table.shape[1]))

    def presence(self) -> "WordCounts":
        """With 1 wherever a document has a word."""
        table, ones = self.table, np.ones(self.table.nnz, np.float32)
        return WordCounts(
            sparse.csr_array((ones, table.indices, table.indptr), table.shape), self.hosts
        )

    def summed(
        self, values: Float[np.ndarray, "documents *size"]
    ) -> Float[np.ndarray, "words *size"]:
        """For each word, the documents' `values` times its counts there."""
        return self.hosts.sum(self.table.T @ values)
