"""Compounds and derived words, which are too rare to be matched but hold uses of their parts."""

from collections.abc import Collection, Sequence

import numpy as np

from jaxmuto.text.corpus import Corpus

_SHORTEST_PART, _SHORTEST_START, _LONGEST_COMPOUND = 4, 3, 63


class CompoundSplitter:
    """Finds the known words that begin and end an unknown one.

    Examples
    --------
    >>> CompoundSplitter({"dampf", "maschine"}).parts("dampfkraftmaschine")
    ('dampf', 'maschine')
    """

    def __init__(self, known: Collection[str]) -> None:
        self._known = known
        self._starts = {word[:_SHORTEST_PART] for word in known}
        self._ends = {word[-_SHORTEST_PART:] for word in known}

    def parts(self, word: str) -> tuple[str, str]:
        """The longest known start that fits before the longest known end, and that end.

        Either is empty if there is none. A known word is its own start.
        """
        known, start, end = self._known, "", ""
        if word in known:
            return word, ""
        if not _SHORTEST_PART + 1 < len(word) <= _LONGEST_COMPOUND:
            return "", ""
        if word[-_SHORTEST_PART:] in self._ends:
            for cut in range(_SHORTEST_START, len(word) - _SHORTEST_PART + 1):
                if word[cut:] in known:
                    end = word[cut:]
                    break
        if word[:_SHORTEST_PART] in self._starts:
            for cut in range(len(word) - len(end), _SHORTEST_PART - 1, -1):
                if word[:cut] in known:
                    start = word[:cut]
                    break
        return start, end


def split_compounds(corpus: Corpus, words: Sequence[str]) -> Corpus:
    """`corpus` over `words`, in which any other word counts as the words that begin and end it."""
    index = {word: place for place, word in enumerate(words)}
    parts = map(CompoundSplitter(index).parts, corpus.vocabulary)
    table = np.fromiter((index.get(part, -1) for pair in parts for part in pair), np.int32)
    return corpus.recode(words, table.reshape(-1, 2))
