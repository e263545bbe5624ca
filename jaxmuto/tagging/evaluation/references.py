"""The reference taggers that a score is read against: random, noun and supervised."""

from itertools import chain

import numpy as np

from jaxmuto.errors import InputError
from jaxmuto.tagging.decoding.hmm import LanguageHMM
from jaxmuto.tagging.inputs.sentences import Sentences, by_sentence, sentence_lengths
from jaxmuto.tagging.inputs.vocabulary import Vocabulary
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.text.lexicon import Lexicon

_NOUNS = ("NOUN", "N", "NN")


def tag(
    reference: str,
    language: str,
    sentences: Sentences,
    gold: Sentences,
    training: int,
    lexicon: Lexicon,
    settings: TagSettings,
) -> list[list[str]]:
    """Tags for all but the first `training` sentences, whose gold tags only `supervised` reads."""
    rest = sentences[training:]
    if reference == "supervised":
        hmm = _supervised(language, sentences[:training], gold[:training], lexicon, settings)
        names = np.array(hmm.vocabulary.tags, object)[hmm.tag(rest)[0]]
        return by_sentence(names, sentence_lengths(rest))
    vocabulary, tokens = Vocabulary.create(language, rest, lexicon, [lexicon], cased=False)
    allowed = vocabulary.allowed(vocabulary.words)[:, 1:]
    weights = allowed[tokens - 1] * (
        1 + np.random.default_rng(settings.seed).random((len(tokens), allowed.shape[1]))
    )
    if reference == "noun":
        noun = next((tag for tag in _NOUNS if tag in vocabulary.tags), None)
        if noun is None:
            raise InputError(f"the noun reference needs one of the tags {', '.join(_NOUNS)}")
        unknown = ~vocabulary.known(vocabulary.words)[tokens - 1]
        weights[unknown, vocabulary.tags.index(noun)] *= 2
    tags = np.array(vocabulary.tags, object)[weights.argmax(1)]
    return by_sentence(tags, sentence_lengths(rest))


def _supervised(
    language: str, sentences: Sentences, gold: Sentences, lexicon: Lexicon, settings: TagSettings
) -> LanguageHMM:
    """The decoder of a fit, counted from gold tags instead of sampled ones."""
    names = list(chain.from_iterable(gold))
    source = [lexicon, {"word": frozenset(names)}]
    vocabulary, words = Vocabulary.create(language, sentences, lexicon, source, settings.spelling)
    lengths = sentence_lengths(sentences)
    tags = 1 + np.searchsorted(vocabulary.tags, names)
    priors = settings.transition_prior_per_tag, settings.emission_prior_per_word
    return LanguageHMM.from_tags(vocabulary, words, lengths, tags, *priors)
