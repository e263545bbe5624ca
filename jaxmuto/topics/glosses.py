"""What a term says to a reader of another language: its translations and its rough spelling."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from anyascii import anyascii

from jaxmuto.topics.fitted import Fitted

Weights = dict[str, float]

_LEAST_PROBABILITY = 0.02
_MOST_TRANSLATIONS = 12
_OWN_SPELLING = 0.5
"""The weight of a term as a translation of itself, which is right for most names."""
_SHORTEST_COMPOUND, _SHORTEST_PART, _LONGEST_JOINT = 8, 4, 2
_PREFIXES = (4, 6)
# Letters that languages and transliterations swap for one sound, and doubled letters.
_SOUNDS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        "[^a-z0-9]": "",
        "ph": "f",
        "ts?ch": "ch",
        "sc?h": "s",
        "th": "t",
        "[ck]h|[cqz]": "k",
        "[jy]": "i",
        "w": "v",
        "[ao]e": "e",
        "ou": "u",
        r"([a-z])\1+": r"\1",
    }.items()
]


@lru_cache(2**18)
def _sound(term: str) -> str:
    sound = anyascii(term).lower()
    for pattern, replacement in _SOUNDS:
        sound = pattern.sub(replacement, sound)
    return sound or term


def spellings(term: str) -> Weights:
    """Keys that `Tchaikovsky` shares with `Чайковский`, or `photograph` with `Fotografie`."""
    sound = _sound(term) + "$"
    return dict.fromkeys([*(sound[:length] for length in _PREFIXES), sound], 1.0)


class Glossary:
    """Weighted translations from one language of a model into another, through the first."""

    def __init__(self, fitted: Fitted, source: str, target: str) -> None:
        steps = ((source, True), (target, False)) if source != target else ()
        self._steps = [
            _table(fitted, label, back) for label, back in steps if label != fitted.first
        ]
        self._known = self._steps[0] if steps else fitted.languages[source].vocabulary.index
        self._rank = fitted.languages[target].vocabulary.index

    def parts(self, term: str) -> Weights:
        """The term and, if it is an unknown compound, the known words that end and begin it."""
        if len(term) >= _SHORTEST_COMPOUND and term not in self._known:
            for cut in range(_SHORTEST_PART - 1, len(term) - _SHORTEST_PART + 1):
                if term[cut:] in self._known:
                    ends = range(cut, max(cut - _LONGEST_JOINT, _SHORTEST_PART - 1) - 1, -1)
                    start = [term[:end] for end in ends if term[:end] in self._known][:1]
                    if start or len(term) - cut > _SHORTEST_PART:
                        return dict.fromkeys([term, term[cut:], *start], 1.0)
        return {term: 1.0}

    def translations(self, term: str) -> Weights:
        """The heaviest translations of the term's parts; among equals, the commonest."""
        weights = self.parts(term)
        for table in self._steps:
            onward: Weights = defaultdict(float)
            for word, weight in weights.items():
                for other, share in table.get(word, {}).items():
                    onward[other] += weight * share
            weights = onward
        if len(weights) > _MOST_TRANSLATIONS:
            rank, last = self._rank, len(self._rank)
            ranked = sorted(weights, key=lambda w: (-weights[w], rank.get(w, last), w))
            weights = {word: weights[word] for word in ranked[:_MOST_TRANSLATIONS]}
        return {term: _OWN_SPELLING} | weights


def _table(fitted: Fitted, label: str, back: bool) -> Mapping[str, Weights]:
    """From the first language into another, or `back`: the dictionary plus the candidates."""
    language, order = fitted.languages[label], -1 if back else 1
    table: dict[str, Weights] = defaultdict(dict)
    for pair in language.dictionary:
        word, other = pair[::order]
        table[word][other] = 1.0
    for word, others in table.items():
        table[word] = dict.fromkeys(others, len(others) ** -0.5)
    edges = fitted.translations(label)
    edges = edges.select(edges.score > _LEAST_PROBABILITY)
    firsts = fitted.languages[fitted.first].vocabulary.words
    for i, j, score in zip(*(column.tolist() for column in edges), strict=True):
        word, other = (firsts[i], language.vocabulary.words[j])[::order]
        table[word][other] = table[word].get(other, 0) + score
    return table
