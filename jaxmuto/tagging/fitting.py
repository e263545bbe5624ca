"""From users' text, tags and links to the chains of a fit."""

import logging
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from jax.sharding import Mesh

from jaxmuto.errors import InputError
from jaxmuto.sampling.devices import device_mesh, divide_chains, shard_count
from jaxmuto.sampling.driver import Chains, chain_keys, run_chains
from jaxmuto.sampling.isolation import IsolatedPool
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.tagging.classifier.features import FeatureWeights
from jaxmuto.tagging.classifier.training import LanguageTraining
from jaxmuto.tagging.guidance import guide, teach_alone
from jaxmuto.tagging.inputs.kernel_data import choose_kernel, tag_data
from jaxmuto.tagging.inputs.layout import TagData
from jaxmuto.tagging.inputs.linking import LinkSources, Sets, find_sets
from jaxmuto.tagging.inputs.memory import check_size
from jaxmuto.tagging.inputs.reading import (
    FitInputs,
    LexiconSources,
    ParallelSources,
    TextSources,
    read_inputs,
)
from jaxmuto.tagging.inputs.sentences import parallel_lengths
from jaxmuto.tagging.inputs.training_text import Guidance, TrainingText
from jaxmuto.tagging.inputs.vocabulary import is_symbol
from jaxmuto.tagging.priors.adaptation import frozen
from jaxmuto.tagging.settings import TagSettings

logger = logging.getLogger(__name__)

_TRACE_POINTS = 12
_TRACE_POINTS_TO_COMPARE = 40  # R-hat needs twenty in the second half.
_LONGEST_CHUNK = 50
_FEW_ALIGNED = 0.2
_BYTES_PER_TOKEN = 32


@dataclass(frozen=True)
class TagProblem:
    """The input of a fit: read, checked and aligned."""

    settings: TagSettings
    mesh: Mesh
    inputs: FitInputs
    text: TrainingText
    sets: Sets
    language_metrics: dict[str, dict[str, Any]]
    """For each language, its size and how much of it the lexicon, the tags and the sets cover."""
    trainings: list[LanguageTraining]
    guidance: Guidance
    finished: dict[int, FeatureWeights]
    """The classifiers of the languages whose own tags suffice, by the language's number."""

    @classmethod
    def create(
        cls,
        settings: TagSettings,
        sources: ParallelSources,
        lexicons: LexiconSources | None = None,
        tagged: TextSources | None = None,
        unaligned: TextSources | None = None,
        links: LinkSources | None = None,
        sets: Sets | None = None,
        sentence_links: Sequence[Path] = (),
        monitor: Monitor | None = None,
        alignments: MutableMapping[Any, Any] | None = None,
    ) -> Self:
        """From the arguments of `Tagger.fit`. Each check comes before the slow steps it can."""
        devices, is_linked = device_mesh(settings.device), bool(links) or sets is not None
        given = sources, lexicons, tagged, unaligned, sentence_links
        inputs = read_inputs(settings, *given, keep_words=is_linked)
        sentences = inputs.whole.sentences
        text = TrainingText.create(sentences, inputs.lexicons, settings.spelling, inputs.tags)
        mesh = divide_chains(devices, settings.chains, _BYTES_PER_TOKEN * text.lengths.sum())
        check_size(text, settings, mesh)
        metrics = _lexicon_coverage(text)
        trainings = [
            LanguageTraining(text, index, own, settings, devices.local_devices[0])
            for index, own in enumerate(sentences.values())
        ]
        with IsolatedPool(1) as pool:  # Neither job fills the cores alone.
            teaching = pool.submit(teach_alone, trainings if settings.spelling else [], inputs)
            sets = find_sets(inputs.parallel, settings, links, sets, devices, monitor, alignments)
        for language, aligned in _aligned_proportions(inputs, sets, settings).items():
            metrics[language]["aligned"] = aligned
        taught, guidance = teaching.result(), Guidance.none(text)
        if settings.spelling:
            guidance = guide(trainings, sets, inputs, settings, taught)
        finished = {index: own.weights for index, own in taught.items()}
        return cls(settings, mesh, inputs, text, sets, metrics, trainings, guidance, finished)

    def data(self, shards: int | None = None) -> TagData:
        """The corpus and the priors, laid out for the mesh or in `shards`."""
        shards = shards or shard_count(self.mesh)
        data = tag_data(self.text, self.sets, self.settings, shards, self.guidance)
        return frozen(data) if getattr(self.settings, "exact", False) else data

    def schedule(self) -> dict[str, Any]:
        """The driver's arguments, but for the kernel and its data."""
        settings = self.settings
        points = _TRACE_POINTS_TO_COMPARE if settings.chains > 1 else _TRACE_POINTS
        return {
            "keys": chain_keys(settings.seed, settings.chains),
            "sweeps": settings.sweeps,
            "mesh": self.mesh,
            "trace_every": min(max(settings.sweeps // points, 1), _LONGEST_CHUNK),
        }

    def sample(self, data: TagData, monitor: Monitor | None) -> Chains:
        """Run the chains. Their states are laid out as the data is."""
        kernel = choose_kernel(self.settings, self.mesh)
        return run_chains(kernel, data, **self.schedule(), monitor=monitor)


def _lexicon_coverage(text: TrainingText) -> dict[str, dict[str, Any]]:
    """Each language's size, and how well its lexicon covers it. One that misses it is refused."""
    metrics = {}
    for vocabulary, tokens, tags in zip(text.vocabularies, text.words, text.observed, strict=True):
        language, words = vocabulary.language, vocabulary.words
        if not len(tokens):
            raise InputError(f"{language} has no word in the sentences to train on")
        frequencies = np.bincount(tokens - 1, minlength=len(words))
        known = vocabulary.known(words) * frequencies
        covered = known.sum() / len(tokens)
        if vocabulary.lexicon:
            if all(is_symbol(vocabulary.folded[index]) for index in np.flatnonzero(known)):
                raise InputError(
                    f"the {language} lexicon has no word of the {language} text; is it of another "
                    "language, or are its columns not the word and then its tags?"
                )
            logger.info("%s: the lexicon has %.1f%% of the tokens", language, 100 * covered)
        metrics[language] = {
            "tokens": len(tokens),
            "tagged_tokens": int(np.count_nonzero(tags)),
            "word_types": int(np.count_nonzero(frequencies)),
            "tags": len(vocabulary.tags),
            "lexicon_words": len(vocabulary.lexicon),
            "lexicon_coverage": float(covered),
        }
    return metrics


def _aligned_proportions(inputs: FitInputs, sets: Sets, settings: TagSettings) -> dict[str, float]:
    """How much of each language's parallel text is in a set. With no tags, it needs some."""
    sentences = inputs.parallel.sentences
    aligned = (sets >= 0).sum(0) / parallel_lengths(sentences.values()).sum(1).clip(1)
    found = dict(zip(sentences, aligned.tolist(), strict=True))
    for language, own in found.items():
        if not (own or language in inputs.lexicons or language in inputs.tags):
            raise InputError(
                f"{language} has neither a lexicon, tagged sentences nor a word linked to another's"
            )
    for warning in alignment_warnings(found, settings) if inputs.parallel.ids else ():
        logger.warning("%s", warning)
    return found


def alignment_warnings(aligned: Mapping[str, float], settings: TagSettings) -> list[str]:
    """A sentence for each language with so few aligned tokens that the text is in doubt."""
    if not settings.aligns or len(aligned) < 2:
        return []
    return [
        f"Only {own:.0%} of the {language} tokens are aligned. Is the text parallel, and in the "
        "same order?"
        for language, own in aligned.items()
        if own < _FEW_ALIGNED
    ]
