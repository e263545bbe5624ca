"""What the last states of a fit's chains say."""

from typing import Any

import numpy as np
from jaxtyping import Float, Int, UInt

from jaxmuto.machine import core_count
from jaxmuto.sampling.driver import Chains
from jaxmuto.sampling.isolation import IsolatedPool
from jaxmuto.sampling.sites import SiteDraws
from jaxmuto.tagging.decoding.draws import HMMDraws
from jaxmuto.tagging.decoding.hmm import LanguageHMM
from jaxmuto.tagging.fitting import TagProblem
from jaxmuto.tagging.gibbs import DRAW_EVERY, DRAWS, TALLIED_SWEEPS, TagState
from jaxmuto.tagging.inputs.layout import TagData, in_corpus_order
from jaxmuto.tagging.inputs.training_text import TrainingText
from jaxmuto.tagging.language_tagger import LanguageTagger

_SAMPLES = 6
_SAMPLE_LENGTH = 10
_LANGUAGES_AT_ONCE = 4  # More would only wait for Python's lock.
_MOST_DRAWS = 160  # Of all chains together; many chains keep fewer each.


def tallies(
    state: TagState, data: TagData, text: TrainingText
) -> tuple[list[UInt[np.ndarray, "tokens states"]], Float[np.ndarray, "chains chains"]]:
    """How often each language's tokens had each state, and how far the chains agree."""
    tally = np.asarray(state.tally)
    total = tally.sum(0, np.min_scalar_type(len(tally) * TALLIED_SWEEPS))
    pooled = in_corpus_order(total[None], data.text.numbers)[0]
    own = in_corpus_order(tally.argmax(-1).astype(np.uint8), data.text.numbers)
    is_drawn = in_corpus_order(np.asarray(data.text.observed)[None], data.text.numbers)[0] == 0
    own = own[:, is_drawn] if is_drawn.any() else own
    return _by_language(pooled, text), 100 * np.array([(own == tags).mean(1) for tags in own])


def language_taggers(
    problem: TagProblem,
    tallied: list[UInt[np.ndarray, "tokens states"]],
    state: TagState,
    data: TagData,
    site_draws: SiteDraws | None,
) -> dict[str, LanguageTagger]:
    """Each language's HMM, counted from its tokens' commonest tags, and its classifier."""
    text, settings, chains = problem.text, problem.settings, len(state.tags)
    written = (settings.sweeps - 1 - int(data.tally_from)) // DRAW_EVERY + 1
    slots = np.arange(written)[-min(DRAWS, max(_MOST_DRAWS // chains, 1)) :] % DRAWS
    kept = np.moveaxis(np.asarray(state.draws)[:, :, slots], 2, -1)
    kept = in_corpus_order(kept, data.text.numbers)
    drawn = _by_language(kept.swapaxes(0, 1).reshape(kept.shape[1], -1), text)

    def finish(index: int) -> LanguageTagger:
        vocabulary = text.vocabularies[index]
        priors = _last_priors(problem, index, state, data, site_draws)
        own_state = np.searchsorted(text.states(vocabulary), np.arange(text.shape[2]))

        def counted(tags: np.ndarray) -> LanguageHMM:
            tagged = text.words[index], text.lengths[index], own_state[tags]
            return LanguageHMM.from_tags(vocabulary, *tagged, *priors)

        hmm, classifier = counted(tallied[index].argmax(1)), None
        if settings.spelling:
            known = problem.guidance.openness[index], problem.finished.get(index)
            classifier = problem.trainings[index].classifier(hmm, tallied[index], *known)
        draws = HMMDraws.of(hmm, map(counted, drawn[index].T), chains)
        splitter = problem.inputs.splitters[vocabulary.language]
        return LanguageTagger(hmm, splitter, classifier, draws)

    with IsolatedPool(min(core_count(), _LANGUAGES_AT_ONCE)) as pool:
        finished = pool.map(finish, range(len(text.words)))
        return {own.hmm.vocabulary.language: own for own in finished}


def _last_priors(
    problem: TagProblem, index: int, state: TagState, data: TagData, site_draws: SiteDraws | None
) -> list[float]:
    """A language's pseudo-counts of a trigram and of a word, as the chains ended on them."""
    settings = problem.settings
    priors = [settings.transition_prior_per_tag, settings.emission_prior_per_word]
    for at, name in enumerate(("transition_prior", "emission_prior")):
        if site_draws and name in site_draws.priors:
            stock = getattr(data, name)
            cells = np.broadcast_to(site_draws.priors[name].mean(0), stock.shape)[index]
            cells = cells * (stock[index] > 0)
            # The spelling prior shares a word's pseudo-counts between its tags.
            cells = cells.sum(-1) if at and settings.spelling else cells
            priors[at] = float(np.median(cells[cells > 0]))
        elif not settings.spelling:
            priors[at] *= float(state.scales[at][:, index].mean())
    return priors


def _by_language(tokens: np.ndarray, text: TrainingText) -> list[np.ndarray]:
    return np.split(tokens, np.cumsum(text.lengths.sum(1))[:-1])


def superlingual(
    state: TagState, text: TrainingText
) -> tuple[Float[np.ndarray, "chains values languages tags"], Int[np.ndarray, "chains values"]]:
    """The proportion of each tag under each value, and each value's number of sets."""
    if "superlingual" not in state.counts:
        empty = np.zeros((len(state.tags), 0), np.int32)
        return np.zeros((*empty.shape, len(text.words), len(text.tags))), empty
    counts = np.asarray(state.counts["superlingual"]).swapaxes(1, 2)[..., 1 : 1 + len(text.tags)]
    return counts / np.maximum(counts.sum(-1, keepdims=True), 1), np.asarray(state.counts["sticks"])


def fit_metrics(
    problem: TagProblem, chains: Chains, agreement: Float[np.ndarray, "chains chains"]
) -> dict[str, Any]:
    """The metrics of a fit, with each traced one as its chains' mean at the end."""
    metrics = {
        "method": problem.settings.method,
        "sentences": len(problem.inputs.parallel.ids),
        "tokens": int(problem.text.lengths.sum()),
        "aligned_sets": len(problem.sets),
        **{name: float(values[:, -1].mean()) for name, values in chains.trace.items()},
        "languages": problem.language_metrics,
    }
    if len(agreement) > 1:
        metrics["tag_agreement"] = float(agreement[np.triu_indices(len(agreement), 1)].mean())
    return metrics


def samples(
    problem: TagProblem, tags: list[np.ndarray], state: TagState, data: TagData
) -> list[dict[str, Any]]:
    """A few sentences of a length that fits a page, with their tags and aligned sets."""
    source, text, sets = problem.inputs.whole, problem.text, problem.sets
    languages, ends = list(source.sentences), text.lengths.cumsum(1)
    values = in_corpus_order(np.asarray(state.values[:1]), data.text.set_numbers)[0]
    distance = np.abs(text.lengths - _SAMPLE_LENGTH).sum(0)
    distance = distance[: len(problem.inputs.parallel.ids) or None]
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
