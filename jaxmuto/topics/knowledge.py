"""Turn what the user knows (dictionaries, parallel text, pins) into priors over the matchings."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jaxmuto.errors import InputError
from jaxmuto.text.dictionary import orient
from jaxmuto.topics.matching import Edges
from jaxmuto.topics.priors import (
    EditPrior,
    FunctionPrior,
    Prior,
    PriorFunction,
    ProductPrior,
    dictionary_prior,
)
from jaxmuto.topics.problem import LanguagePair, Side
from jaxmuto.topics.settings import TopicSettings
from jaxmuto.topics.word_lists import PairSource, WordList, WordPair, word_lists

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Knowledge:
    """Everything but the corpora that bears on the matchings."""

    dictionaries: list[WordList]
    pinned: list[WordList]
    forbidden: list[WordList]
    priors: tuple[str, ...]
    function: PriorFunction | None

    @classmethod
    def gather(
        cls,
        settings: TopicSettings,
        dictionary: PairSource,
        pin: PairSource,
        forbid: PairSource,
        function: PriorFunction | None,
    ) -> "Knowledge":
        """Read the files that the settings name, and add the pairs given in Python."""

        def lists(name: str, paths: Sequence[Path], given: PairSource) -> list[WordList]:
            return [own for x in (paths, given) for own in word_lists(name, x, settings.encoding)]

        dictionaries = lists("dictionary", settings.dictionary, dictionary)
        pinned, forbidden = (
            lists("pin", settings.pin, pin),
            lists("forbid", settings.forbid, forbid),
        )
        implied = ("dictionary",) * bool(dictionaries) + ("pmi",) * bool(settings.parallel)
        priors = settings.prior or implied or (() if function else ("edit",))
        if ("dictionary" in priors) != bool(dictionaries):
            raise InputError("prior 'dictionary' and a dictionary (--dictionary FILE) go together")
        if settings.method in ("union", "intersection") and (
            implied or pinned or forbidden or function
        ):
            raise InputError(f"method {settings.method!r} uses no dictionary, prior or pinned pair")
        return cls(dictionaries, pinned, forbidden, priors, function)

    def language_pairs(
        self, sides: Sequence[Side], settings: TopicSettings
    ) -> tuple[list[LanguagePair], list[list[WordPair]]]:
        """Each later language's pairing with the first, and its whole dictionary as terms."""
        first, others = sides[0], sides[1:]
        dictionaries = _dictionaries(self.dictionaries, sides)
        pinned = _listed_edges(self.pinned, sides, required=True)
        forbidden = _listed_edges(self.forbidden, sides, required=False)
        pairs = []
        for second, entries, pins, bans in zip(
            others, dictionaries, pinned, forbidden, strict=True
        ):
            shape = len(first.words), len(second.words)
            priors = [
                self._prior(n, first, second, entries, settings) for n in self.priors if n != "none"
            ]
            if self.function:
                priors.append(FunctionPrior(self.function, first.words, second.words))
            prior = ProductPrior(shape, priors, bans)
            _check_pins(pins, prior, first, second, settings.pairs)
            pairs.append(LanguagePair(first, second, prior, pins))
        return pairs, dictionaries

    def _prior(
        self, name: str, first: Side, second: Side, entries: list[WordPair], settings: TopicSettings
    ) -> Prior:
        if name == "dictionary" and entries:
            edges = Edges.of(
                [
                    (first.index[a], second.index[b])
                    for a, b in entries
                    if a in first.index and b in second.index
                ]
            )
            return dictionary_prior((len(first.words), len(second.words)), edges)
        # A language that no dictionary covers falls back on its spelling.
        return EditPrior(first.words, second.words)


def _dictionaries(lists: Sequence[WordList], sides: Sequence[Side]) -> list[list[WordPair]]:
    """Give each dictionary to the language whose corpus it fits best, the right way round."""
    first, others = sides[0], sides[1:]
    terms: list[dict[WordPair, None]] = [{} for _ in others]
    for name, pairs in lists:
        entries = {word.lower() for pair in pairs for word in pair} - set(first.words)
        best = int(np.argmax([len(entries.intersection(side.words)) for side in others]))
        second = others[best]
        try:
            oriented = orient(
                pairs,
                first.pipeline,
                first.corpus.vocabulary,
                second.pipeline,
                second.corpus.vocabulary,
            )
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        terms[best].update(dict.fromkeys(oriented))
    return [list(found) for found in terms]


def _listed_edges(lists: Sequence[WordList], sides: Sequence[Side], required: bool) -> list[Edges]:
    """Each pair as an edge from the first language to every other language that has its word."""
    first, others = sides[0], sides[1:]
    edges: list[dict[tuple[int, int], None]] = [{} for _ in others]
    for name, pairs in lists:
        for a, b in pairs:
            readings = (
                [
                    (own, (first.find(x), side.find(y)))
                    for own, side in zip(edges, others, strict=True)
                ]
                for x, y in ((a, b), (b, a))
            )
            found = next(filter(None, ([r for r in own if min(r[1]) >= 0] for own in readings)), [])
            for own, edge in found:
                own[edge] = None
            if not found and required:
                raise InputError(
                    f"{name}: {a!r} and {b!r} are not both in the vocabularies; "
                    "raise vocabulary or remove the pair"
                )
            if not found:
                logger.info("%s: %r and %r are not both in the vocabularies", name, a, b)
    return [Edges.of(list(own)) for own in edges]


def _check_pins(
    pins: Edges, prior: ProductPrior, first: Side, second: Side, size: int | None
) -> None:
    for side, words in ((first, pins.first), (second, pins.second)):
        if len(words) and (uses := np.bincount(words)).max() > 1:
            raise InputError(f"{side.words[uses.argmax()]!r} is pinned to more than one word")
    if len(banned := pins.apart_from(prior.allowed(pins)).first):
        raise InputError(f"a pair of {first.words[banned[0]]!r} is both pinned and forbidden")
    if size and len(pins.first) > size:
        raise InputError(f"{len(pins.first)} pairs are pinned, but pairs = {size}")
