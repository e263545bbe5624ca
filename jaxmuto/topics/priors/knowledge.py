"""Turn what the user knows (dictionaries, parallel text, pins) into priors over the matchings."""

import logging
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from jaxmuto.errors import InputError
from jaxmuto.text.dictionary import orient
from jaxmuto.text.languages import find_language
from jaxmuto.text.settings import ReadSettings
from jaxmuto.topics.corpora import LanguagePair, Side
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.priors.mcca import MCCAPrior
from jaxmuto.topics.priors.pins import check_pins, listed_edges
from jaxmuto.topics.priors.pmi import read_pmi_prior
from jaxmuto.topics.priors.weights import (
    EditPrior,
    FunctionPrior,
    Prior,
    PriorFunction,
    ProductPrior,
    dictionary_prior,
)
from jaxmuto.topics.priors.word_lists import (
    PairSource,
    WordList,
    WordPair,
    file_stamp,
    joined_language,
    word_lists,
)
from jaxmuto.topics.settings import MatchingSettings, TopicSettings

logger = logging.getLogger(__name__)

T = TypeVar("T")

_SHARED: WeakKeyDictionary[Side, dict[Hashable, Any]] = WeakKeyDictionary()
"""The results of `_shared`, under the second language's corpus."""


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
        if function is not None and not callable(function):
            raise InputError(
                "fit's prior is a function of two lists of words; to name a built-in prior, "
                "write MuTo(prior=...)"
            )
        if not isinstance(settings, MatchingSettings):
            if dictionary or pin or forbid or function:
                raise InputError(
                    f"method {settings.method!r} uses no dictionary, prior or pinned pair"
                )
            return cls([], [], [], (), None)
        dictionaries, pinned, forbidden = (
            word_lists(name, getattr(settings, name), settings.encoding)
            + word_lists(name, given, settings.encoding)
            for name, given in (("dictionary", dictionary), ("pin", pin), ("forbid", forbid))
        )
        implied = ("dictionary",) * bool(dictionaries) + ("pmi",) * bool(settings.parallel)
        priors = settings.prior or implied or (() if function else ("edit",))
        if ("dictionary" in priors) != bool(dictionaries):
            raise InputError("prior 'dictionary' and a dictionary (--dictionary FILE) go together")
        return cls(dictionaries, pinned, forbidden, priors, function)

    def language_pairs(
        self, sides: Sequence[Side], settings: TopicSettings
    ) -> tuple[list[LanguagePair], list[list[WordPair]]]:
        """Each later language's pairing with the first, and its whole dictionary as terms."""
        if not isinstance(settings, MatchingSettings):
            return [], [[] for _ in sides[1:]]
        first = sides[0]
        parallel = _parallel_files(settings.parallel, sides)
        pinned = listed_edges(self.pinned, sides, pinned=True)
        forbidden = listed_edges(self.forbidden, sides, pinned=False)
        pairs, dictionaries = [], []
        for second, entries, pins, bans in zip(
            sides[1:], _dictionaries(self.dictionaries, sides), pinned, forbidden, strict=True
        ):
            banned = {(first.words[i], second.words[j]) for i, j, _ in zip(*bans, strict=True)}
            dictionaries.append([entry for entry in entries if entry not in banned])
            priors = self._priors(first, second, dictionaries[-1], parallel, pins, settings)
            prior = ProductPrior((len(first.words), len(second.words)), priors, bans)
            pairs.append(LanguagePair(first, second, prior, pins))
            check_pins(pairs[-1], settings.pairs)
        return pairs, dictionaries

    def _priors(
        self,
        first: Side,
        second: Side,
        entries: list[WordPair],
        parallel: dict[str, Path],
        pins: Edges,
        settings: TopicSettings,
    ) -> list[Prior]:
        priors: list[Prior] = []
        edges = Edges.of(
            [
                (first.index[a], second.index[b])
                for a, b in entries
                if a in first.index and b in second.index
            ]
        )
        if len(edges.first):
            priors.append(dictionary_prior((len(first.words), len(second.words)), edges))
        if second.language in parallel:
            files = {side.language: parallel[side.language] for side in (first, second)}
            reading = ReadSettings(**settings.model_dump(include=set(ReadSettings.model_fields)))
            key: Hashable = reading, *map(file_stamp, files.values())
            priors.append(
                _shared(first, second, key, partial(read_pmi_prior, files=files, reading=reading))
            )
        if "mcca" in self.priors:
            key = "mcca", pins.first.tobytes(), pins.second.tobytes()
            priors.append(_shared(first, second, key, partial(MCCAPrior, pinned=pins)))
        if self.function:
            priors.append(FunctionPrior(self.function, first.words, second.words))
        if uncovered := not priors and self.priors not in (("none",), ("edit",)):
            logger.warning(
                "no dictionary or parallel text joins the %s and %s vocabularies, so they are "
                "matched under the edit prior",
                *(first.language, second.language),
            )
        if "edit" in self.priors or uncovered:
            priors.append(EditPrior(first.words, second.words))
        return priors


def _shared(first: Side, second: Side, key: Hashable, compute: Callable[[Side, Side], T]) -> T:
    """Compute once for all the fits that are given the same corpora, while those corpora live."""
    known = _SHARED.setdefault(second, {})
    if (first, key) not in known:
        known[first, key] = compute(first, second)
    return known[first, key]


def _dictionaries(lists: Sequence[WordList], sides: Sequence[Side]) -> list[list[WordPair]]:
    """Give each dictionary to the language whose corpus it fits best, the right way round."""
    terms: list[dict[WordPair, None]] = [{} for _ in sides]
    for name, pairs in lists:
        number = 1
        if len(sides) > 2:
            number = joined_language(name, pairs, {side.language: side.words for side in sides})[0]
        oriented = partial(_oriented, name=name, pairs=pairs)
        terms[number] |= dict.fromkeys(_shared(sides[0], sides[number], tuple(pairs), oriented))
    return [list(found) for found in terms[1:]]


def _oriented(first: Side, second: Side, name: str, pairs: list[WordPair]) -> list[WordPair]:
    words = first.corpus.vocabulary, second.corpus.vocabulary
    try:
        return orient(pairs, first.pipeline, words[0], second.pipeline, words[1])
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _parallel_files(parallel: dict[str, Path], sides: Sequence[Side]) -> dict[str, Path]:
    """The files of aligned sentences, under the corpora's own labels."""
    labels = [side.language for side in sides]
    try:
        files = {find_language(given, labels): path for given, path in parallel.items()}
    except InputError as error:
        raise InputError(f"parallel: {error}") from None
    if files and (labels[0] not in files or len(files) < 2):
        raise InputError(f"parallel needs a file for {labels[0]} and one for another language")
    return files
