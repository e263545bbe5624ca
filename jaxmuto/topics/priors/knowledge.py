"""Turn what the user knows (dictionaries, parallel text, pins) into priors over the matchings."""

import logging
import weakref
from collections.abc import Callable, Hashable, MutableMapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from jaxmuto.errors import InputError
from jaxmuto.text.dictionary import orient
from jaxmuto.text.languages import find_language
from jaxmuto.text.settings import ReadSettings
from jaxmuto.topics.corpora import Side
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.priors.embeddings import EmbeddingPrior, Vectors, encode, read_vectors
from jaxmuto.topics.priors.language_pair import LanguagePair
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

_SHARED: MutableMapping[Side, dict[Hashable, Any]] = weakref.WeakKeyDictionary()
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
        languages: Sequence[str],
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
        given = {
            name: word_lists(name, source, settings.encoding, languages)
            for name, source in (("dictionary", dictionary), ("pin", pin), ("forbid", forbid))
        }
        if not isinstance(settings, MatchingSettings):
            if any(given.values()) or function:
                raise InputError(
                    f"method {settings.method!r} uses no dictionary, prior or pinned pair"
                )
            return cls([], [], [], (), None)
        dictionaries, pinned, forbidden = (
            word_lists(name, getattr(settings, name), settings.encoding, languages) + lists
            for name, lists in given.items()
        )
        implied = ("dictionary",) * bool(dictionaries) + ("pmi",) * bool(settings.parallel)
        implied += ("embedding",) * bool(settings.encoder or settings.vectors)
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
        parallel = _files_by_language("parallel", settings.parallel, sides)
        embeddings = _embeddings(settings, sides)
        pinned = listed_edges(self.pinned, sides, pinned=True)
        forbidden = listed_edges(self.forbidden, sides, pinned=False)
        pairs, dictionaries = [], []
        for second, entries, pins, bans in zip(
            sides[1:], _dictionaries(self.dictionaries, sides), pinned, forbidden, strict=True
        ):
            banned = {(first.words[i], second.words[j]) for i, j, _ in zip(*bans, strict=True)}
            dictionaries.append([entry for entry in entries if entry not in banned])
            priors = self._priors(
                first, second, dictionaries[-1], parallel, embeddings, pins, settings
            )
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
        embeddings: dict[str, Vectors],
        pins: Edges,
        settings: MatchingSettings,
    ) -> dict[Prior, float]:
        priors: dict[str, Prior] = {}
        edges = Edges.of(
            [
                (first.index[a], second.index[b])
                for a, b in entries
                if a in first.index and b in second.index
            ]
        )
        if len(edges.first):
            priors["dictionary"] = dictionary_prior((len(first.words), len(second.words)), edges)
        if second.language in parallel:
            files = {side.language: parallel[side.language] for side in (first, second)}
            reading = ReadSettings(**settings.model_dump(include=set(ReadSettings.model_fields)))
            key: Hashable = reading, *map(file_stamp, files.values())
            read = partial(read_pmi_prior, files=files, reading=reading)
            priors["pmi"] = _shared(first, second, key, read)
        if second.language in embeddings:
            priors["embedding"] = EmbeddingPrior(
                embeddings[first.language], embeddings[second.language]
            )
        if "mcca" in self.priors:
            key = "mcca", pins.first.tobytes(), pins.second.tobytes()
            priors["mcca"] = _shared(first, second, key, partial(MCCAPrior, pinned=pins))
        if (
            uncovered := not priors
            and not self.function
            and self.priors not in (("none",), ("edit",))
        ):
            logger.warning(
                "no dictionary, parallel text or vectors join the %s and %s vocabularies, so they "
                "are matched under the edit prior",
                *(first.language, second.language),
            )
        if "edit" in self.priors or uncovered:
            priors["edit"] = EditPrior(first.words, second.words)
        weighted = {prior: settings.prior_weight(name) for name, prior in priors.items()}
        if self.function:
            weighted[FunctionPrior(self.function, first.words, second.words)] = 1.0
        return weighted


def _shared(first: Side, second: Side, key: Hashable, compute: Callable[[Side, Side], T]) -> T:
    """Compute once for all the fits that are given the same corpora, while those corpora live."""
    known, key = _SHARED.setdefault(second, {}), (weakref.ref(first), key)
    if key not in known:
        known[key] = compute(first, second)
    return known[key]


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


def _embeddings(settings: MatchingSettings, sides: Sequence[Side]) -> dict[str, Vectors]:
    """The vocabularies of the languages that the encoder or a file of vectors covers."""
    files, found = _files_by_language("vectors", settings.vectors, sides), {}
    for side in sides:
        if settings.encoder:
            embed = partial(_encoded, name=settings.encoder)
            found[side.language] = _shared(side, side, settings.encoder, embed)
        elif side.language in files:
            found[side.language] = read_vectors(side, files[side.language])
    if len(sizes := {own.shape[1] for own in found.values()}) > 1:
        raise InputError(f"aligned vectors are of one size, but these have {sorted(sizes)} numbers")
    return found


def _encoded(side: Side, _: Side, name: str) -> Vectors:
    return encode(side, name)


def _files_by_language(name: str, given: dict[str, Path], sides: Sequence[Side]) -> dict[str, Path]:
    """A setting's files, under the corpora's own labels."""
    labels = [side.language for side in sides]
    try:
        files = {find_language(label, labels): path for label, path in given.items()}
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if files and (labels[0] not in files or len(files) < 2):
        raise InputError(f"{name} needs a file for {labels[0]} and one for another language")
    return files
