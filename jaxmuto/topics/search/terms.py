"""What a term says to a reader of another language: its translations and its rough spelling."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from anyascii import anyascii

from jaxmuto.text.compounds import CompoundSplitter
from jaxmuto.topics.fitted import Fitted

Weights = dict[str, float]

_LEAST_PROBABILITY = 0.02
_MOST_TRANSLATIONS = 12
_OWN_SPELLING = 0.5
"""The weight of a term as a translation of itself, which is right for most names."""
_PREFIXES = (4, 6, None)
_NO_SOUND = re.compile("[^a-z0-9]")
# Letters that languages and transliterations swap for one sound, and doubled letters.
_SOUNDS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        "ph": "f",
        "ts?ch": "ch",
        "sc?h": "s",
        "th": "t",
        "[ck]h|[cqz]": "k",
        "[jy]": "i",
        "w": "v",
        "[ao]e": "e",
        "ou": "u",
        r"([a-z])(?=\1)": "",
    }.items()
]


def spellings(terms: Sequence[str]) -> Iterator[Weights]:
    """Keys that `Tchaikovsky` shares with `Чайковский`, or `photograph` with `Fotografie`."""
    plain = (term if term.isascii() else anyascii(term) for term in terms)
    sounds = " ".join([_NO_SOUND.sub("", term.lower()) for term in plain])
    for pattern, replacement in _SOUNDS:
        sounds = pattern.sub(replacement, sounds)
    for term, sound in zip(terms, sounds.split(" "), strict=False):
        whole = f"{sound or term}$"
        yield {whole[:length]: 1.0 for length in _PREFIXES}


class Translator:
    """Weighted translations from one language of a model into another, through the first."""

    def __init__(self, fitted: Fitted, source: str, target: str) -> None:
        steps = ((source, True), (target, False)) if source != target else ()
        self._steps = [
            _table(fitted, label, back) for label, back in steps if label != fitted.first
        ]
        known = self._steps[0] if steps else fitted.languages[source].vocabulary.index
        self._splitter = CompoundSplitter(known)
        self._rank = fitted.languages[target].vocabulary.index

    def parts(self, terms: Sequence[str]) -> Iterator[Weights]:
        """Each term and, if it is an unknown compound, the known words that end and begin it."""
        return map(self._parts, terms)

    def _parts(self, term: str) -> Weights:
        return dict.fromkeys([term, *self._splitter.members(term)], 1.0)

    def translations(self, terms: Sequence[str]) -> Iterator[Weights]:
        """The heaviest translations of each term's parts; among equals, the commonest."""
        rank, last = self._rank, len(self._rank)
        for term in terms:
            weights = self._parts(term)
            for table in self._steps:
                onward: Weights = {}
                for word in filter(table.__contains__, weights):
                    for other, share in table[word].items():
                        onward[other] = onward.get(other, 0) + weights[word] * share
                weights = onward
            if len(weights) > _MOST_TRANSLATIONS:
                ranked = sorted((-weight, rank.get(w, last), w) for w, weight in weights.items())
                weights = {word: -weight for weight, _, word in ranked[:_MOST_TRANSLATIONS]}
            yield {term: _OWN_SPELLING} | weights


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
