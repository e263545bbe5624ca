"""A fitted MuTo model as plain values, and its stored form."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import sparse

from jaxmuto.sampling.sites import SiteDraws
from jaxmuto.storage import MODEL_FILE, open_bundle, save_bundle
from jaxmuto.text.corpus import Corpus
from jaxmuto.text.metadata import Metadata
from jaxmuto.text.pipeline import Pipeline
from jaxmuto.topics.corpora import TermVocabulary
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.matching.ties import Ties
from jaxmuto.topics.sampler.estimates import SweepCounts
from jaxmuto.topics.settings import ProfileSettings, TopicSettings

KIND = "topic model"
_SPARSE = ("data", "indices", "indptr")


class DocumentTopics(NamedTuple):
    """Documents of one language, in input order."""

    ids: list[str]
    shares: Float[np.ndarray, "documents topics"]
    excerpts: list[str]
    tokens: Int[np.ndarray, " documents"]
    """Tokens of matched words. A document without any has the prior's mean proportions."""
    unknown_rate: float
    """The share of terms that are outside the vocabulary."""
    metadata: Metadata
    """The input's other columns."""

    @property
    def proportions(self) -> Float[np.ndarray, "documents topics"]:
        """Each document's topic proportions: `shares`, by the field's name."""
        return self.shares


@dataclass(frozen=True, eq=False)
class Language:
    """What a model keeps of one language."""

    vocabulary: TermVocabulary
    documents: DocumentTopics
    word_topics: Float[np.ndarray, "words topics"]
    """The expected number of each word's tokens in each topic, for unmatched words too."""
    candidates: Edges
    """Scored translations of the first language's words; empty for the first language."""
    dictionary: list[tuple[str, str]]
    """The user's translations of the first language's terms, in the vocabularies or not."""


@dataclass(frozen=True, eq=False)
class Fitted:
    """Everything that a fit leaves."""

    settings: TopicSettings
    languages: dict[str, Language]
    pairing: Pairing
    scores: Float[np.ndarray, " pairs"]
    """The mean over a pair's later languages."""
    chain_topics: Float[np.ndarray, "chains topics pairs"]
    """The model's own topics come first: the likeliest chain's, as `fitting` numbers them."""
    alpha: float | Float[np.ndarray, "languages topics"]
    """What inference uses. Under a user's prior, its mean over each language's documents. It is 0
    where a topic is closed to a language."""
    trace_sweeps: Int[np.ndarray, " points"]
    trace: dict[str, Float[np.ndarray, "chains points"]]
    metrics: dict[str, Any]
    ties: Ties | None
    """None in a model of format 1, which tested none."""
    topic_names: tuple[str, ...] = ()
    """Of the first topics, which keywords seeded."""
    site_draws: SiteDraws | None = None
    """Of a user's program. Its `priors` hold only `smoothing`, since `alpha` is above."""
    count_draws: SweepCounts | None = None
    """Numbered as `chain_topics` is. None in a model of format 1, or of a user's E-step."""

    @property
    def first(self) -> str:
        """The language that the others are matched to."""
        return next(iter(self.languages))

    def number(self, label: str) -> int:
        """A language's column in the pairing."""
        return list(self.languages).index(label)

    def is_open(self, label: str) -> Bool[np.ndarray, " topics"]:
        """Which topics a language's documents may have."""
        shape = len(self.languages), self.chain_topics.shape[1]
        return np.broadcast_to(self.alpha, shape)[self.number(label)] > 0

    def pair_counts(self, label: str, corpus: Corpus) -> sparse.csr_array:
        """Documents x pairs, weighted as in the fit."""
        counts = self.languages[label].vocabulary.count(corpus)
        return self.pairing.count(counts, self.number(label))

    def translations(self, label: str) -> Edges:
        """A later language's candidates, each with its chance of being a translation."""
        edges = self.languages[label].candidates
        if isinstance(self.settings, ProfileSettings):
            return edges
        # The other methods keep their matching alone, and its scores are log weights.
        return edges._replace(score=np.ones(len(edges.score)))

    def save(self, folder: Path) -> None:
        """Write `model.npz` atomically."""
        arrays = {
            "pair_words": self.pairing.words,
            "scores": self.scores,
            "chain_topics": self.chain_topics,
            "trace_sweeps": self.trace_sweeps,
            **{f"trace/{name}": values for name, values in self.trace.items()},
        }
        if self.pairing.rates is not None:
            arrays["rates"] = self.pairing.rates
        if self.ties is not None:
            arrays |= {f"ties/{name}": values for name, values in self.ties._asdict().items()}
        if not isinstance(self.alpha, float):
            arrays["alpha"] = self.alpha
        arrays |= self.site_draws.flat() if self.site_draws else {}
        arrays |= self.count_draws.flat() if self.count_draws else {}
        languages = []
        for number, (label, language) in enumerate(self.languages.items()):
            documents, matrix = language.documents, self.pairing.matrices[number]
            languages.append(
                {
                    "label": label,
                    "pipeline": language.vocabulary.pipeline.to_json(),
                    "words": language.vocabulary.words,
                    "ids": documents.ids,
                    "excerpts": documents.excerpts,
                    "unknown_rate": documents.unknown_rate,
                    "metadata": documents.metadata,
                    "dictionary": language.dictionary,
                }
            )
            own = {
                "shares": documents.shares,
                "tokens": documents.tokens,
                "word_topics": language.word_topics,
                **language.candidates._asdict(),
                **{f"pairing/{name}": getattr(matrix, name) for name in _SPARSE},
            }
            arrays |= {f"{number}/{name}": values for name, values in own.items()}
        header = {
            "settings": self.settings.model_dump(mode="json"),
            "languages": languages,
            "alpha": float(np.mean(self.alpha)),
            "topic_names": self.topic_names,
            "traced": list(self.trace),
            "metrics": self.metrics,
        }
        save_bundle(folder / MODEL_FILE, KIND, header, arrays)

    @classmethod
    def load(cls, folder: Path) -> "Fitted":
        """The inverse of `save`."""
        with open_bundle(folder / MODEL_FILE, KIND) as (header, arrays):
            languages = {}
            for number, own in enumerate(header["languages"]):
                shares, tokens, word_topics, *candidates = (
                    arrays[f"{number}/{name}"]
                    for name in ("shares", "tokens", "word_topics", *Edges._fields)
                )
                languages[own["label"]] = Language(
                    TermVocabulary(own["label"], Pipeline.from_json(own["pipeline"]), own["words"]),
                    DocumentTopics(
                        own["ids"],
                        shares,
                        own["excerpts"],
                        tokens,
                        own["unknown_rate"],
                        own.get("metadata", {}),
                    ),
                    word_topics,
                    Edges(*candidates),
                    [(first, second) for first, second in own["dictionary"]],
                )
            sizes = [len(own.vocabulary.words) for own in languages.values()]
            tested = "ties/strength" in arrays
            return cls(
                TopicSettings.stored(header["settings"]),
                languages,
                _stored_pairing(arrays, sizes, header["format_version"]),
                arrays["scores"],
                arrays["chain_topics"],
                arrays.get("alpha", header["alpha"]),
                arrays["trace_sweeps"],
                {name: arrays[f"trace/{name}"] for name in header["traced"]},
                header["metrics"],
                Ties(*(arrays[f"ties/{name}"] for name in Ties._fields)) if tested else None,
                tuple(header.get("topic_names", ())),
                SiteDraws.from_flat(arrays),
                SweepCounts.from_flat(arrays),
            )


def _stored_pairing(arrays: dict[str, np.ndarray], sizes: list[int], version: int) -> Pairing:
    words = arrays["pair_words"]
    if version == 1:
        return Pairing.certain(words, sizes, arrays["pair_weights"])
    matrices = [
        sparse.csr_array(
            tuple(arrays[f"{n}/pairing/{name}"] for name in _SPARSE), (size, len(words))
        )
        for n, size in enumerate(sizes)
    ]
    for matrix in matrices:
        matrix.check_format()
    return Pairing(words, matrices, arrays.get("rates"))
