"""What a fit reports: figures about its input, and what its chains' last states say."""

import logging
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from jaxmuto.errors import InputError
from jaxmuto.tagging.gibbs import TagState
from jaxmuto.tagging.hmm import LanguageHMM
from jaxmuto.tagging.inputs import Sets
from jaxmuto.tagging.layout import TagData, in_corpus_order
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.tagging.training import TrainingText
from jaxmuto.tagging.vocabulary import is_symbol
from jaxmuto.text.parallel import ParallelText

logger = logging.getLogger(__name__)

_SAMPLES = 6
_SAMPLE_LENGTH = 10
_FEW_ALIGNED = 0.2


def lexicon_coverage(text: TrainingText) -> dict[str, dict[str, Any]]:
    """How well each lexicon covers its text. One that has none of its words is refused."""
    figures = {}
    for vocabulary, tokens in zip(text.vocabularies, text.words, strict=True):
        language, words = vocabulary.language, vocabulary.words
        frequencies = np.bincount(tokens - 1, minlength=len(words))
        known = vocabulary.known(words) * frequencies
        share = known.sum() / len(tokens)
        if vocabulary.lexicon:
            if all(is_symbol(words[index][1:]) for index in np.flatnonzero(known)):
                raise InputError(
                    f"the {language} lexicon has no word of the {language} text; is it of another "
                    "language, or are its columns not the word and then its tags?"
                )
            logger.info("%s: the lexicon has %.1f%% of the tokens", language, 100 * share)
        figures[language] = {
            "tokens": len(tokens),
            "word_types": int(np.count_nonzero(frequencies)),
            "tags": len(vocabulary.tags),
            "lexicon_words": len(vocabulary.lexicon),
            "lexicon_coverage": float(share),
        }
    return figures


def aligned_shares(
    text: TrainingText, sets: Sets, settings: TagSettings
) -> dict[str, dict[str, float]]:
    """The share of each language's tokens that are in a set. Without a lexicon, it needs some."""
    figures = {}
    shares = (sets >= 0).sum(0) / text.lengths.sum(1)
    for vocabulary, share in zip(text.vocabularies, shares.tolist(), strict=True):
        language = vocabulary.language
        if not (share or vocabulary.lexicon):
            raise InputError(f"{language} has neither a lexicon nor a word linked to another's")
        if settings.method != "monolingual" and len(shares) > 1 and share < _FEW_ALIGNED:
            logger.warning(
                "%s: only %.0f%% of the tokens are aligned; is the text parallel, and in the same "
                "order?",
                language,
                100 * share,
            )
        figures[language] = {"aligned": share}
    return figures


def commonest_tags(
    state: TagState, data: TagData, text: TrainingText
) -> tuple[list[Int[np.ndarray, " tokens"]], Float[np.ndarray, "chains chains"]]:
    """Each language's tokens' commonest states over all chains, and how far the chains agree."""
    tally = np.asarray(state.tally)
    pooled = in_corpus_order(tally.sum(0, np.int32).argmax(-1)[None], data.text.numbers)[0]
    own = in_corpus_order(tally.argmax(-1).astype(np.uint8), data.text.numbers)
    agreement = 100 * np.array([(own == tags).mean(1) for tags in own])
    return np.split(pooled, np.cumsum(text.lengths.sum(1))[:-1]), agreement


def fitted_hmms(
    text: TrainingText, tags: list[np.ndarray], state: TagState, settings: TagSettings
) -> dict[str, LanguageHMM]:
    """Each language's HMM, counted from its tags, with the priors that the chains ended on."""
    hmms = {}
    for index, vocabulary in enumerate(text.vocabularies):
        priors = [settings.transition_prior_per_tag, settings.emission_prior_per_word]
        if not settings.value("spelling"):
            priors = [
                p * float(s[:, index].mean()) for p, s in zip(priors, state.scales[:2], strict=True)
            ]
        own = np.searchsorted(text.states(vocabulary), tags[index])
        tagged = (text.words[index], text.lengths[index], own)
        hmms[vocabulary.language] = LanguageHMM.from_tags(vocabulary, *tagged, *priors)
    return hmms


def superlingual(
    state: TagState, text: TrainingText
) -> tuple[Float[np.ndarray, "chains values languages tags"], Int[np.ndarray, "chains values"]]:
    """The share of each tag under each value, and each value's number of sets."""
    if "superlingual" not in state.counts:
        empty = np.zeros((len(state.tags), 0), np.int32)
        return np.zeros((*empty.shape, len(text.words), len(text.tags))), empty
    counts = np.asarray(state.counts["superlingual"]).swapaxes(1, 2)[..., 1 : 1 + len(text.tags)]
    return counts / np.maximum(counts.sum(-1, keepdims=True), 1), np.asarray(state.counts["sticks"])


def samples(
    source: ParallelText,
    text: TrainingText,
    tags: list[np.ndarray],
    sets: Sets,
    state: TagState,
    data: TagData,
) -> list[dict[str, Any]]:
    """A few sentences of a length that fits a page, with their tags and aligned sets."""
    languages, ends = list(source.sentences), text.lengths.cumsum(1)
    values = in_corpus_order(np.asarray(state.values[:1]), data.text.set_numbers)[0]
    distance = np.abs(text.lengths - _SAMPLE_LENGTH).sum(0)
    chosen = np.argsort(distance, kind="stable")[:_SAMPLES]
    found = []
    for sentence in np.sort(chosen[text.lengths[:, chosen].any(0)]):
        start, end = ends[:, sentence] - text.lengths[:, sentence], ends[:, sentence]
        inside = np.flatnonzero(((sets >= start) & (sets < end)).any(1))
        found.append(
            {
                "id": source.ids[sentence],
                "words": {name: source.sentences[name][sentence] for name in languages},
                "tags": {
                    name: [text.tags[tag - 1] for tag in tags[i][start[i] : end[i]]]
                    for i, name in enumerate(languages)
                },
                "sets": [
                    {
                        "value": int(values[row]) if "superlingual" in state.counts else None,
                        "members": {
                            languages[i]: int(sets[row, i] - start[i])
                            for i in np.flatnonzero(sets[row] >= 0)
                        },
                    }
                    for row in inside
                ],
            }
        )
    return found
