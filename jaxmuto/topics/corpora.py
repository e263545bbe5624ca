"""What a fit works on: each language's corpus, and what is known of each matching."""

from dataclasses import dataclass
from functools import cached_property

from scipy import sparse

from jaxmuto.text.corpus import Corpus
from jaxmuto.text.pipeline import Pipeline
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.priors.weights import ProductPrior


@dataclass(frozen=True, eq=False)
class TermVocabulary:
    """How one language's text becomes the words that a model knows."""

    language: str
    pipeline: Pipeline
    words: list[str]
    """The capped vocabulary, the commonest word first."""

    @cached_property
    def index(self) -> dict[str, int]:
        """Each word's place in `words`."""
        return {word: place for place, word in enumerate(self.words)}

    def find(self, typed: str) -> int:
        """The place of a word as a user typed it, or -1."""
        return self.index.get(typed, self.index.get(self.pipeline.term(typed) or "", -1))

    def count(self, corpus: Corpus) -> sparse.csr_array:
        """Documents x `words`."""
        return corpus.restrict(self.words).counts()


@dataclass(frozen=True, eq=False)
class Side(TermVocabulary):
    """One language with its documents."""

    corpus: Corpus
    """Over every term, the rare ones too."""

    @cached_property
    def uses(self) -> dict[str, int]:
        """How often each term occurs, the rare ones too."""
        return dict(zip(self.corpus.vocabulary, self.corpus.frequencies().tolist(), strict=True))

    @cached_property
    def counts(self) -> sparse.csr_array:
        """Its own documents x `words`."""
        return self.count(self.corpus)


@dataclass(frozen=True, eq=False)
class LanguagePair:
    """The first language and one other."""

    first: Side
    second: Side
    prior: ProductPrior
    pinned: Edges

    @property
    def names(self) -> str:
        """Both languages, for messages."""
        return f"{self.first.language} and {self.second.language}"
