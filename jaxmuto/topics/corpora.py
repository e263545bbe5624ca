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
from jaxmuto.exchange import ALONE, Hosts
from jaxmuto.machine import release_free_memory
from jaxmuto.text.corpus import Corpus
from jaxmuto.text.documents import Documents, Source, read_documents
from jaxmuto.text.learning import learn_terms
from jaxmuto.text.metadata import Metadata
from jaxmuto.text.pipeline import Pipeline
from jaxmuto.text.settings import TextSettings
from jaxmuto.topics.word_counts import WordCounts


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
    def counts(self) -> WordCounts:
        """Its own documents x `words`."""
        return WordCounts.of(self.corpus.restrict(self.words))


Corpora = dict[str, Side]


def excerpts(documents: Documents, hosts: Hosts = ALONE) -> list[str]:
    """The start of each document."""
    held, starts = documents.held(), [""] * len(documents)
    for places, own in hosts.gather([held, list(map(documents.excerpt, held))]):
        for place, start in zip(places, own, strict=True):
            starts[place] = start
    return starts


def read_corpora(
    sources: Mapping[str, Source], settings: TextSettings, hosts: Hosts = ALONE
) -> Corpora:
    """Read every language, learn its terms and encode it. Each host takes a part of the text."""
    if not isinstance(sources, Mapping) or not 2 <= len(sources) <= limits.LANGUAGES:
        raise InputError(
            f"give documents in 2 to {limits.LANGUAGES} languages, each under its language's code"
        )
    kept: dict[str, tuple[list[str], Metadata]] = {}

    def read(label: str) -> tuple[str, Documents]:
        documents = read_documents(sources[label], settings, label, hosts)
        kept[label] = excerpts(documents, hosts), documents.metadata
        return label, documents

    with hosts.together():
        languages = learn_terms(map(read, sources), settings, hosts)
    corpora = {}
    for label, learnt in languages.items():
        pipeline, corpus = learnt.pipeline, learnt.corpus
        if not corpus.vocabulary:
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
