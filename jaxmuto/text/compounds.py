"""Compounds and derived words, which are too rare to be matched but hold uses of their parts."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from jaxmuto.text.corpus import Corpus

_SHORTEST_START, _SHORTEST_PART, _LONGEST_JOINT, _LONGEST_COMPOUND = 3, 4, 2, 63


class CompoundSplitter:
    """Finds the known words that begin and end an unknown one.

    Examples
    --------
    >>> CompoundSplitter({"dampf", "maschine"}).parts("dampfkraftmaschine")
    ('dampf', 'maschine')
    """

    def __init__(self, known: Collection[str]) -> None:
        self._known = known
        self._ends = {word[-_SHORTEST_PART:] for word in known}

    def _end(self, word: str) -> str:
        if word[-_SHORTEST_PART:] in self._ends:
            for cut in range(_SHORTEST_START, len(word) - _SHORTEST_PART + 1):
                if word[cut:] in self._known:
                    return word[cut:]
        return ""

    def _start(self, word: str, longest: int, shortest: int) -> str:
        for cut in range(longest, shortest - 1, -1):
            if word[:cut] in self._known:
                return word[:cut]
        return ""

    @cached_property
    def _starts(self) -> set[str]:
        return {word[:_SHORTEST_PART] for word in self._known}

    def parts(self, word: str) -> tuple[str, str]:
        """The longest known end, after the longest known start that fits. Either may be empty.

        A known word is its own start.
        """
        if word in self._known:
            return word, ""
        if not _SHORTEST_PART + 1 < len(word) <= _LONGEST_COMPOUND:
            return "", ""
        end = self._end(word)
        if word[:_SHORTEST_PART] not in self._starts:
            return "", end
        return self._start(word, len(word) - len(end), _SHORTEST_PART), end

    def members(self, word: str) -> list[str]:
        """The end and the start of an unknown word, only where they are sure to carry its sense.

        The start must reach the end but for a joint, such as the `s` of `Arbeitsmarkt`.
        """
        if word in self._known or not 2 * _SHORTEST_PART <= len(word) <= _LONGEST_COMPOUND:
            return []
        if not (end := self._end(word)):
            return []
        cut = len(word) - len(end)
        if start := self._start(word, cut, max(cut - _LONGEST_JOINT, _SHORTEST_START)):
            return [end, start]
        return [end] if len(end) > _SHORTEST_PART else []


def split_compounds(corpus: Corpus, words: Sequence[str]) -> Corpus:
    """`corpus` over `words`, in which any other word counts as the words that begin and end it."""
    index = {word: place for place, word in enumerate(words)}
    parts = map(CompoundSplitter(index).parts, corpus.vocabulary)
    table = np.fromiter((index.get(part, -1) for pair in parts for part in pair), np.int32)
    return corpus.recode(words, table.reshape(-1, 2))
