"""What the last states of a fit's chains say."""

from typing import Any

import numpy as np
from jaxtyping import Float, Int

from jaxmuto.sampling.driver import Chains
from jaxmuto.tagging.decoding.hmm import LanguageHMM
from jaxmuto.tagging.fitting import Problem
from jaxmuto.tagging.gibbs import TALLIED_SWEEPS, TagState
from jaxmuto.tagging.inputs.layout import TagData, in_corpus_order
from jaxmuto.tagging.inputs.training_text import TrainingText
from jaxmuto.tagging.settings import TagSettings

_SAMPLES = 6
_SAMPLE_LENGTH = 10


def commonest_tags(
    state: TagState, data: TagData, text: TrainingText
) -> tuple[list[Int[np.ndarray, " tokens"]], Float[np.ndarray, "chains chains"]]:
    """Each language's tokens' commonest states over all chains, and how far the chains agree."""
    tally = np.asarray(state.tally)
    total = tally.sum(0, np.min_scalar_type(len(tally) * TALLIED_SWEEPS))
    pooled = in_corpus_order(total.argmax(-1)[None], data.text.numbers)[0]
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
        if not settings.spelling:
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


def metrics(
    problem: Problem, chains: Chains, agreement: Float[np.ndarray, "chains chains"]
) -> dict[str, Any]:
    """The figures of a fit, with each traced one as its chains' mean at the end."""
    figures = {
        "method": problem.settings.method,
        "sentences": len(problem.source.ids),
        "tokens": int(problem.text.lengths.sum()),
        "aligned_sets": len(problem.sets),
        **{name: float(values[:, -1].mean()) for name, values in chains.trace.items()},
        "languages": problem.figures,
    }
    if len(agreement) > 1:
        figures["tag_agreement"] = float(agreement[np.triu_indices(len(agreement), 1)].mean())
    return figures


def samples(
    problem: Problem, tags: list[np.ndarray], state: TagState, data: TagData
) -> list[dict[str, Any]]:
    """A few sentences of a length that fits a page, with their tags and aligned sets."""
    source, text, sets = problem.source, problem.text, problem.sets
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
