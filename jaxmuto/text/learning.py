"""Fit the pipelines of several languages together, so that a name is one term in all of them."""

import logging
from collections.abc import Iterable
from dataclasses import replace

from jaxmuto.errors import InputError
from jaxmuto.text.corpus import Corpus
from jaxmuto.text.documents import Documents
from jaxmuto.text.languages import language_code
from jaxmuto.text.names import learn_names
from jaxmuto.text.phrases import learn_phrases
from jaxmuto.text.pipeline import Pipeline
from jaxmuto.text.settings import TextSettings
from jaxmuto.text.stop_words import function_words, learn_function_words
from jaxmuto.text.word_stream import WordStream

logger = logging.getLogger(__name__)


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


def learn_terms(
    documents: Iterable[tuple[str, Documents]], settings: TextSettings
) -> dict[str, tuple[Pipeline, Corpus]]:
    """Learn each language's function words, acronyms and names, and encode its documents.

    Parameters
    ----------
    documents
        Each language's label and documents. No text is held once it is read.
    settings
        How text becomes terms.

    Returns
    -------
    dict
        Each label's fitted pipeline, and what its `encode` gives for those documents.

    Examples
    --------
    >>> texts = Documents(["a", "b"], ["They told us of the US.", "It was in the U.S."])
    >>> pipeline, corpus = learn_terms([("en", texts)], TextSettings())["en"]
    >>> corpus.vocabulary, pipeline.term("us")
    (['US', 'tell'], None)
    """
    learnt, read, names, phrases = {}, {}, {}, set()
    for label, own in documents:
        pipeline = Pipeline.create(label, settings)
        if settings.tokenized:
            learnt[label] = pipeline, pipeline.encode(own)
            continue
        stream, nouns_only = pipeline.read(own), pipeline.filters_nouns(own)
        if settings.drop_function_words and not nouns_only:
            pipeline = _with_function_words(pipeline, stream)
        functional = function_words(label) | pipeline.learnt_stop_words
        pipeline = replace(pipeline, names=learn_names(stream, pipeline.rules, functional))
        names |= {word: term for word, term in pipeline.names.items() if word == term}
        if settings.phrases:
            phrases.update(learn_phrases(stream, pipeline.rules, functional))
        read[label] = pipeline, stream, functional, own.ids, nouns_only
        del own
    codes = set(map(language_code, [*learnt, *read]))
    for name in ("stop_words", "keep_words"):
        for label in getattr(settings, name):
            if language_code(label) not in codes:
                raise InputError(f"{name} names {label!r}, which is not among the languages")

    for label in list(read):
        pipeline, stream, functional, ids, nouns_only = read.pop(label)
        # Another language's `May` or `EU` keeps its capitals here too, unless it is a word here.
        alike = {
            word: word
            for word in names
            if (number := stream.index.get(word)) is not None
            and stream.folded[number] not in functional
            and stream.uses.total[number] > stream.total(stream.folded[number])
        }
        used = [phrase for phrase in phrases if all(map(stream.index.__contains__, phrase))]
        used.sort(key=lambda phrase: (sum(map(len, phrase)), phrase))
        own_names = dict(sorted({**pipeline.names, **alike}.items()))
        pipeline = replace(pipeline, names=own_names, phrases=(*pipeline.phrases, *used))
        learnt[label] = pipeline, pipeline.corpus(stream, ids, nouns_only)
    return learnt
