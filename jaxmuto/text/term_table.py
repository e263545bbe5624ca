"""The term of every word of a stream, given its neighbours."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
from jaxtyping import Bool, Int32

from jaxmuto.text.analysis import Case
from jaxmuto.text.cores import in_threads
from jaxmuto.text.corpus import Corpus, Part, without_gaps
from jaxmuto.text.phrases import Phrase, PhraseFinder
from jaxmuto.text.spellings import Block
from jaxmuto.text.word_stream import WordStream, shouted


class TermTable:
    """A pipeline's rules as arrays over one stream's words. An empty term drops its word.

    Parameters
    ----------
    stream
        The words. Each has its lemma for a term, but for the following.
    is_dropped
        The words that have none.
    special
        For a word, its terms where its capitals say nothing and where they do.
    pairs
        The term of the second of two words.
    phrases
        For a run of lemmas, its term and whether it needs capitals.
    """

    def __init__(
        self,
        stream: WordStream,
        is_dropped: Bool[np.ndarray, " words"],
        special: Iterable[tuple[int, tuple[str, str]]],
        pairs: Mapping[tuple[int, int], str],
        phrases: Mapping[Phrase, tuple[str, bool]],
    ) -> None:
        keys, number = stream.key_index, self.number
        self.terms, self._keys, self._others = list(keys), keys, {"": -1}
        self._case = stream.case
        self.plain = np.where(stream.has_lemma & ~is_dropped, stream.keys, np.int32(-1))
        self._marked = self.plain.copy()
        for word, terms in special:
            self.plain[word], self._marked[word] = map(number, terms)
        self._is_special = self.plain != self._marked
        self._is_special[[word for _, word in pairs]] = True
        coded = sorted((a * len(stream.words) + b, number(t)) for (a, b), t in pairs.items())
        self._pairs, self._pair_terms = np.array([*coded, (2**62, -1)]).T.copy()
        known = [run for run in phrases if all(map(keys.__contains__, run))]
        self._finder = PhraseFinder(stream, [[keys[key] for key in run] for run in known])
        self._phrase_terms = np.array([number(phrases[run][0]) for run in known], np.int32)
        self._needs_capitals = np.array([phrases[run][1] for run in known], bool)

    def number(self, term: str) -> int:
        """A term's index in `terms`, to which a new one is added."""
        if term and term in self._keys:
            return self._keys[term]
        if term not in self._others:
            self._others[term] = len(self.terms)
            self.terms.append(term)
        return self._others[term]

    def __call__(self, block: Block) -> Int32[np.ndarray, " items"]:
        """Each item's index in `terms`, or -1. A phrase's term stands at its first word."""
        items = block.items
        terms, case = self.plain.take(items), self._case.take(items)
        places = np.flatnonzero(self._is_special.take(items))
        is_inner = (case[places - 1] != Case.FULL_STOP) | (case[places] == Case.UPPER)
        marked = places[is_inner & ~np.isin(places, shouted(case))]
        terms[marked] = self._marked[items[marked]]

        pairs = items[places - 1].astype(np.int64) * len(self.plain) + items[places]
        at = np.searchsorted(self._pairs, pairs)
        is_pair = self._pairs[at] == pairs
        terms[places[is_pair]] = self._pair_terms[at[is_pair]]

        first, last, phrase = self._finder.apart(block, case, self._needs_capitals)
        for step in range(1, (last - first).max(initial=0) + 1):
            terms[np.minimum(first + step, last)] = -1
        terms[first] = self._phrase_terms[phrase]
        return terms

    def corpus(
        self,
        stream: WordStream,
        ids: list[str],
        held: list[int],
        visit: Callable[[Block, np.ndarray], None] = lambda block, terms: None,
    ) -> Corpus:
        """The stream's documents, which are those `held` of `ids`. Its blocks are used up.

        Before that, `visit` gets each with its terms.
        """

        def part(block: Block) -> Part:
            visit(block, terms := self(block))
            return without_gaps((terms, block.offsets))

        parts = list(in_threads(part, stream.drain()))
        return Corpus.joined(ids, held, self.terms, parts, stream.hosts)
