"""Fit the pipelines of several languages together, so that a name is one term in all of them."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Int64
from scipy.sparse import csr_array

from jaxmuto.errors import InputError
from jaxmuto.exchange import ALONE, Hosts
from jaxmuto.text.corpus import Corpus
from jaxmuto.text.documents import Documents
from jaxmuto.text.files import collector_paused
from jaxmuto.text.grammar import GrammarCounter
from jaxmuto.text.language_check import Sample, check_samples
from jaxmuto.text.languages import language_code
from jaxmuto.text.letters import learn_optional_letters
from jaxmuto.text.names import learn_names
from jaxmuto.text.phrases import Phrase, learn_phrases
from jaxmuto.text.pipeline import Pipeline
from jaxmuto.text.settings import TextSettings
from jaxmuto.text.stop_words import function_words, learn_function_words
from jaxmuto.text.word_stream import WordStream

logger = logging.getLogger(__name__)


class LearntTerms(NamedTuple):
    """One language's fitted pipeline, and what it makes of the documents that it learnt from."""

    pipeline: Pipeline
    corpus: Corpus
    grammar: csr_array
    """For each of the corpus's terms, the counts that `grammar.GrammarCounts` describes."""
    grammar_kinds: Int64[np.ndarray, " features"]


class _Language(NamedTuple):
    """What one language's text shows by itself."""

    pipeline: Pipeline
    stream: WordStream
    ids: list[str]
    held: list[int]
    """The positions of the documents that are in this host's stream."""
    phrases: list[Phrase]


def _function_words(pipeline: Pipeline) -> frozenset[str]:
    """They tell names from words even where they are not dropped."""
    return function_words(pipeline.language) | pipeline.learnt_stop_words


def _with_function_words(pipeline: Pipeline, stream: WordStream) -> Pipeline:
    language = pipeline.language
    learnt = learn_function_words(stream, language)
    if learnt:
        logger.info(
            "%s: %d function words found in the corpus are dropped; --keep-words keeps any: %s",
            *(language, len(learnt), " ".join(sorted(learnt))),
        )
    elif not pipeline.stop_words:
        logger.warning(
            "%s has no built-in stop list and its text shows no function words, so they stay; "
            "give a list with --stop-words %s=FILE",
            *(language, language),
        )
    return replace(pipeline, learnt_stop_words=learnt)


def _learn(label: str, documents: Documents, settings: TextSettings, hosts: Hosts) -> _Language:
    pipeline, held = Pipeline.create(label, settings), documents.held()
    stream = pipeline.read(documents, hosts)
    if settings.tokenized:
        return _Language(pipeline, stream, documents.ids, held, [])
    if letters := learn_optional_letters(stream):
        logger.info("%s: the text often lacks the marks of %s, so terms do too", label, letters)
        pipeline = replace(pipeline, optional_letters=letters)
        stream = stream.respelt(pipeline.rules)
    if settings.drop_function_words and not pipeline.filters_nouns(documents, hosts):
        pipeline = _with_function_words(pipeline, stream)
    evidence = stream, pipeline.rules, _function_words(pipeline)
    phrases = learn_phrases(*evidence) if settings.phrases else []
    return _Language(
        replace(pipeline, names=learn_names(*evidence)), stream, documents.ids, held, phrases
    )


def _with_names_of_all(own: _Language, cased: set[str], phrases: set[Phrase]) -> Pipeline:
    """Another language's `May` keeps its capital here too, unless `may` is a word here."""
    pipeline, stream = own.pipeline, own.stream
    fold, functional = pipeline.rules.fold, _function_words(pipeline) if cased else frozenset()
    alike = [
        w for w in cased if fold(w) not in functional and stream.total(w) > stream.total(fold(w))
    ]
    names = dict(sorted({**pipeline.names, **dict(zip(alike, alike, strict=True))}.items()))
    used = [phrase for phrase in phrases if all(map(stream.index.__contains__, phrase))]
    # Of two spellings with the same lemmas, the shorter is less likely to be inflected.
    used.sort(key=lambda phrase: (sum(map(len, phrase)), phrase))
    return replace(pipeline, names=names, phrases=(*pipeline.phrases, *used))


@collector_paused()
def learn_terms(
    documents: Iterable[tuple[str, Documents]], settings: TextSettings, hosts: Hosts = ALONE
) -> dict[str, LearntTerms]:
    """Learn each language's function words, acronyms and names, and encode its documents.

    Parameters
    ----------
    documents
        Each language's label and documents. No text is held once it is read.
    settings
        How text becomes terms.
    hosts
        The processes that each hold some of the texts. All learn the same pipelines.

    Returns
    -------
    dict
        Each label's fitted pipeline, what its `encode` gives for those documents, and how the
        terms are used.

    Examples
    --------
    >>> texts = Documents(["a", "b"], ["They told us of the US.", "It was in the U.S."])
    >>> pipeline, corpus, *_ = learn_terms([("en", texts)], TextSettings())["en"]
    >>> corpus.vocabulary, pipeline.term("us")
    (['US', 'tell'], None)
    """
    languages, samples = {}, {}
    for label, own in documents:
        samples[label] = Sample(own.texts, hosts)
        check_samples({label: samples[label]})
        languages[label] = _learn(label, own, settings, hosts)
        del own
    check_samples(samples)
    codes = set(map(language_code, languages))
    for name in ("stop_words", "keep_words"):
        for label in getattr(settings, name):
            if language_code(label) not in codes:
                raise InputError(f"{name} names {label!r}, which is not among the languages")
    names = (own.pipeline.names for own in languages.values())
    cased = {word for terms in names for word, term in terms.items() if word == term}
    phrases = {phrase for own in languages.values() for phrase in own.phrases}
    learnt = {}
    for label in list(languages):
        language = languages.pop(label)
        pipeline = _with_names_of_all(language, cased, phrases)
        table = pipeline.table(language.stream)
        grammar = GrammarCounter(language.stream, table, settings.tokenized)
        corpus = table.corpus(language.stream, language.ids, language.held, grammar.add)
        counts, kinds = grammar.counts()
        rows = np.fromiter(map(table.number, corpus.vocabulary), np.int32)
        learnt[label] = LearntTerms(pipeline, corpus, counts[rows], kinds)
    return learnt
