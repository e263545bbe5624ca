"""Priors that a user's function or keywords set, anew under each matching."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Float, Int

from jaxmuto.errors import InputError, suggest
from jaxmuto.topics.corpora import Side
from jaxmuto.topics.covariates import covariates
from jaxmuto.topics.keywords import Keywords, KeywordSource, SeededTopics, read_keywords
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.settings import TopicSettings

if TYPE_CHECKING:
    from jaxmuto.sampling.priors import PriorProgram
    from jaxmuto.topics.matching.problem import EStepFunction


class TopicContext:
    """What a function of priors is given. Documents come one language after another.

    Attributes
    ----------
    topics
        The number of topics.
    languages
        The languages' labels.
    language
        Each document's place in `languages`.
    ids
        Each document's id.
    metadata
        The documents' other columns, as arrays. Numbers are floats and dates are years with a
        fraction, with NaN for a missing one. Other columns hold strings, or None.
    pairs
        The current matching: for each pair its word in each language, or ''.
    alpha, smoothing
        The priors of a fit without the function, for each topic and for each pair.
    """

    def __init__(self, sides: Sequence[Side], pairing: Pairing, settings: TopicSettings) -> None:
        self._sides, self._pairing, self.topics = sides, pairing, settings.topics
        self.alpha, self.smoothing = settings.alpha_per_topic, settings.lambda_per_pair
        self.languages = [side.language for side in sides]
        self.ids = [id_ for side in sides for id_ in side.corpus.ids]
        self._sizes = [len(side.corpus.ids) for side in sides]
        self.language: Int[np.ndarray, " documents"] = np.repeat(range(len(sides)), self._sizes)

    @cached_property
    def metadata(self) -> dict[str, np.ndarray]:
        return _Columns(covariates([side.metadata for side in self._sides], self._sizes))

    @cached_property
    def pairs(self) -> list[tuple[str, ...]]:
        columns = zip(self._sides, self._pairing.words.T, strict=True)
        spelt = (np.array([*side.words, ""], object)[own] for side, own in columns)
        return list(zip(*spelt, strict=True))


class _Columns(dict[str, np.ndarray]):
    def __missing__(self, name: str) -> np.ndarray:
        hint = suggest(name, self) if self else "they have none but their text"
        raise InputError(f"priors reads the column {name!r}, which the documents lack; {hint}")


PriorsFunction = Callable[[TopicContext], Mapping[str, Any]]


class CustomPriors:
    """The program of each E-step."""

    def __init__(
        self,
        function: PriorsFunction | None,
        keywords: SeededTopics,
        context: Callable[[Pairing], TopicContext],
    ) -> None:
        self.function, self.keywords, self._context = function, keywords, context
        self._lasting: PriorProgram | None = None

    def program(self, pairing: Pairing) -> "PriorProgram":
        """A function that never reads the pairs keeps one program, which is compiled once."""
        from jaxmuto.sampling.priors import PriorProgram  # It imports NumPyro.

        if self._lasting:
            return self._lasting
        context = self._context(pairing)
        seeds = None
        if self.keywords:  # Counted now, since hosts cannot talk while the program is traced.
            seeds = {
                "alpha": self.keywords.in_documents,
                "smoothing": self.keywords.pseudocounts(pairing),
            }
        program = PriorProgram(partial(self._priors, context, seeds))
        program.preview  # noqa: B018  Runs the function, which shows what it reads.
        if seeds is None and "pairs" not in vars(context):
            self._lasting = program
        return program

    def _priors(
        self, context: TopicContext, seeds: dict[str, Float[np.ndarray, "..."]] | None
    ) -> Any:
        priors = self.function(context) if self.function else {}
        if seeds is None or not isinstance(priors, Mapping):
            return priors
        from jaxmuto.sampling.priors import check_shape

        seeded = dict(priors)
        for name, added in seeds.items():
            prior = priors.get(name, getattr(context, name))
            check_shape(name, np.shape(prior), added.shape)
            seeded[name] = prior + added
        return seeded


@dataclass(frozen=True)
class Extensions:
    """A user's changes to the topics' side of a fit."""

    priors: PriorsFunction | None = None
    keywords: Keywords = field(default_factory=dict)
    e_step: "EStepFunction | None" = None

    @classmethod
    def gather(
        cls,
        settings: TopicSettings,
        languages: Sequence[str],
        priors: PriorsFunction | None,
        keywords: KeywordSource | None,
        e_step: "EStepFunction | None",
    ) -> "Extensions":
        """Read the keywords, and refuse what does not go together, before any text is read."""
        named: Keywords = {}
        for source in filter(None, (settings.keywords, keywords)):
            for name, words in read_keywords(source, settings.encoding, languages).items():
                named.setdefault(name, []).extend(words)
        if priors is not None and not callable(priors):
            raise InputError("priors must be a function; for the matching's prior, use prior")
        if (priors or named) and e_step:
            raise InputError("an e_step has its own priors, and takes neither priors nor keywords")
        if (priors or named) and settings.learn_priors:
            raise InputError(
                "learn_priors goes neither with priors nor with keywords; sample alpha and "
                "smoothing in a function of priors instead"
            )
        return cls(priors, named, e_step)

    def prepare(
        self, sides: Sequence[Side], settings: TopicSettings
    ) -> tuple[Sequence[Side], CustomPriors | None]:
        """The sides with every keyword in their vocabularies, and any priors but the settings'."""
        if not (self.priors or self.keywords):
            return sides, None
        keywords = SeededTopics(self.keywords, sides, settings.topics)
        context = partial(TopicContext, keywords.sides, settings=settings)
        return keywords.sides, CustomPriors(self.priors, keywords, context)
