"""What a fit works on: each language's vocabulary and corpus."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Int
from scipy import sparse

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.machine import release_free_memory
from jaxmuto.text.corpus import Corpus
from jaxmuto.text.documents import Documents, Source, read_documents
from jaxmuto.text.learning import learn_terms
from jaxmuto.text.metadata import Metadata
from jaxmuto.text.pipeline import Pipeline
from jaxmuto.text.settings import TextSettings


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


class WordGrammar(NamedTuple):
    """How often each word has each function word beside it, and each written form."""

    counts: Int[np.ndarray, "words features"]
    kinds: Int[np.ndarray, " features"]
    """The features of one kind exclude each other."""


@dataclass(frozen=True, eq=False)
class Side(TermVocabulary):
    """One language with its documents."""

    corpus: Corpus
    """Over every term, the rare ones too."""
    grammar: WordGrammar
    excerpts: list[str]
    metadata: Metadata

    @cached_property
    def uses(self) -> dict[str, int]:
        """How often each term occurs, the rare ones too."""
        return dict(zip(self.corpus.vocabulary, self.corpus.frequencies().tolist(), strict=True))

    @cached_property
    def counts(self) -> sparse.csr_array:
        """Its own documents x `words`."""
        return self.count(self.corpus)


Corpora = dict[str, Side]


def excerpts(documents: Documents) -> list[str]:
    """The start of each document."""
    return [documents.excerpt(number) for number in range(len(documents))]


def read_corpora(sources: Mapping[str, Source], settings: TextSettings) -> Corpora:
    """Read every language, learn its terms and encode it."""
    if not isinstance(sources, Mapping) or not 2 <= len(sources) <= limits.LANGUAGES:
        raise InputError(
            f"give documents in 2 to {limits.LANGUAGES} languages, each under its language's code"
        )
    kept: dict[str, tuple[list[str], Metadata]] = {}

    def read(label: str) -> tuple[str, Documents]:
        documents = read_documents(sources[label], settings, label)
        kept[label] = excerpts(documents), documents.metadata
        return label, documents

    corpora = {}
    for label, learnt in learn_terms(map(read, sources), settings).items():
        pipeline, corpus = learnt.pipeline, learnt.corpus
        if not len(corpus.words):
            raise InputError(
                f"the {label} corpus is empty once numbers, marks and stop words are dropped; "
                "--tokenized keeps every token"
            )
        words = corpus.commonest(settings.vocabulary, pipeline.kept_terms)
        row = {term: number for number, term in enumerate(corpus.vocabulary)}
        grammar = WordGrammar(
            learnt.grammar[[row[w] for w in words]].toarray(), learnt.grammar_kinds
        )
        corpora[label] = Side(label, pipeline, words, corpus, grammar, *kept[label])
    release_free_memory()
    return {label: corpora[label] for label in sources}
