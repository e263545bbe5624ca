"""Documents as one flat array of word indices."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, repeat

import numpy as np
from jaxtyping import Int, Int32, Int64
from scipy.sparse import csr_array, vstack

from jaxmuto.exchange import ALONE, Hosts
from jaxmuto.text.cores import in_threads

_BLOCK_TOKENS = 1 << 19

Part = tuple[Int32[np.ndarray, " _tokens"], Int64[np.ndarray, " _offsets"]]
"""The words and the offsets of consecutive documents."""


def without_gaps(part: Part) -> Part:
    """The part without its words of index -1."""
    words, offsets = part
    kept = np.flatnonzero(words >= 0)
    return words.take(kept), np.searchsorted(kept, offsets)


def count_pairs(
    rows: Int32[np.ndarray, " pairs"], columns: Int[np.ndarray, " pairs"], shape: tuple[int, int]
) -> csr_array:
    """How often each pair occurs. One sort is several times quicker than SciPy's, row by row."""
    height, width = shape
    starts = np.arange(height + 1, dtype=np.int32 if height * width < 2**31 else np.int64) * width
    cells = rows.astype(starts.dtype) * width + columns
    cells.sort()
    firsts = np.flatnonzero(np.append(True, cells[1:] != cells[:-1])[: len(cells)])
    cells, counts = cells.take(firsts), np.diff(firsts, append=len(cells)).astype(np.int32)
    ends = np.searchsorted(cells, starts).astype(np.int32)
    indices = cells - np.repeat(starts[:-1], np.diff(ends))
    return csr_array((counts, indices.astype(np.int32, copy=False), ends), shape=shape)


def _concatenated(parts: list[Part]) -> Part:
    """The parts are let go as they are copied, so that the words are not held twice."""
    lengths = [np.zeros(1, np.int64), *(np.diff(offsets) for _, offsets in parts)]
    offsets = np.cumsum(np.concatenate(lengths))
    words, end = np.empty(offsets[-1], np.int32), offsets[-1]
    while parts:
        own, _ = parts.pop()
        words[end - len(own) : end] = own
        end -= len(own)
    return words, offsets


@dataclass(frozen=True, eq=False)
class Corpus:
    """Document `d` is `words[offsets[d] : offsets[d + 1]]`, as indices into `vocabulary`.

    Of several hosts, each has the words of its own documents, and the others' are empty there.
    """

    ids: list[str]
    vocabulary: list[str]
    words: Int32[np.ndarray, " tokens"]
    offsets: Int64[np.ndarray, " documents+1"]
    hosts: Hosts = ALONE

    @classmethod
    def joined(
        cls,
        ids: list[str],
        held: list[int],
        vocabulary: Sequence[str],
        parts: list[Part],
        hosts: Hosts,
    ) -> "Corpus":
        """The parts' documents, at the positions `held`, over the words in use, sorted.

        The parts are used up.
        """
        is_used = np.zeros(len(vocabulary), bool)
        list(in_threads(lambda part: is_used.put(part[0], True), parts))
        order = sorted(np.flatnonzero(hosts.sum(is_used)).tolist(), key=vocabulary.__getitem__)
        places = np.zeros(len(vocabulary), np.int32)
        places[order] = np.arange(len(order))
        list(in_threads(lambda part: np.copyto(part[0], places.take(part[0])), parts))
        words, offsets = _concatenated(parts)
        offsets = offsets[np.searchsorted(held, np.arange(len(ids) + 1))]
        return cls(ids, [vocabulary[word] for word in order], words, offsets, hosts)

    def whole(self) -> "Corpus":
        """With the words of every host's documents."""
        if self.hosts.count == 1:
            return self
        offsets = self.hosts.sum(self.offsets)
        words = np.zeros(offsets[-1], np.int32)
        words[np.repeat(np.diff(self.offsets) > 0, np.diff(offsets))] = self.words
        return Corpus(self.ids, self.vocabulary, self.hosts.sum(words), offsets)

    def parts(self) -> Iterator[Part]:
        """Runs of documents whose temporary arrays stay small."""
        cuts = np.searchsorted(self.offsets, range(_BLOCK_TOKENS, len(self.words), _BLOCK_TOKENS))
        for start, end in pairwise([0, *np.unique(cuts).tolist(), len(self.offsets) - 1]):
            offsets = self.offsets[start : end + 1]
            yield self.words[offsets[0] : offsets[-1]], offsets - offsets[0]

    @cached_property
    def _frequencies(self) -> Int64[np.ndarray, " vocabulary"]:
        size = len(self.vocabulary)
        counts = in_threads(lambda part: np.bincount(part[0], minlength=size), self.parts())
        return self.hosts.sum(sum(counts, np.zeros(size, np.int64)))

    def frequencies(self) -> Int64[np.ndarray, " vocabulary"]:
        """How often each word occurs, on all hosts."""
        return self._frequencies.copy()

    def commonest(self, count: int, kept: Collection[str] = ()) -> list[str]:
        """The commonest words first. Ties go by spelling, not by the order of the documents.

        The words of `kept` that occur take the places of the rarest.
        """
        frequencies = self._frequencies
        least = np.sort(frequencies)[-count:].min(initial=frequencies.sum())
        is_contender = frequencies >= least
        if kept:
            is_contender |= np.fromiter(map(kept.__contains__, self.vocabulary), bool)
        contenders = np.flatnonzero(is_contender & (frequencies > 0)).tolist()
        ranked = sorted((-frequencies.item(word), self.vocabulary[word]) for word in contenders)
        chosen = sorted(ranked, key=lambda pair: pair[1] not in kept)[:count]
        return [word for _, word in sorted(chosen)]

    def recode(self, vocabulary: Sequence[str], table: Int32[np.ndarray, "words n"]) -> "Corpus":
        """The documents with each word replaced by its row of indices, in which -1 is no word."""

        def recoded(part: Part) -> Part:
            return without_gaps((table.take(part[0], axis=0).ravel(), table.shape[1] * part[1]))

        parts = list(in_threads(recoded, self.parts()))
        return Corpus(self.ids, list(vocabulary), *_concatenated(parts), self.hosts)

    def restrict(self, vocabulary: Sequence[str]) -> "Corpus":
        """The same documents over `vocabulary`, in its order, without their other words."""
        index = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
        table = np.fromiter(map(index.get, self.vocabulary, repeat(-1)), np.int32)
        return self.recode(vocabulary, table[:, None])

    def counts(self) -> csr_array:
        """The documents × vocabulary matrix of counts."""

        def counted(part: Part) -> csr_array:
            words, offsets = part
            documents = len(offsets) - 1
            rows = np.repeat(np.arange(documents, dtype=np.int32), np.diff(offsets))
            return count_pairs(rows, words, (documents, len(self.vocabulary)))

        return vstack(list(in_threads(counted, self.parts())), format="csr")
