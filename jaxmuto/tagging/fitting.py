"""From users' text, lexicons and links to the chains of a fit."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from jax.sharding import Mesh

from jaxmuto.errors import InputError
from jaxmuto.sampling.devices import device_mesh
from jaxmuto.sampling.driver import Chains, chain_keys, run_chains
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.tagging.inputs.layout import TagData
from jaxmuto.tagging.inputs.lexicons import LexiconSources, read_lexicons
from jaxmuto.tagging.inputs.linking import LinkSources, Sets, find_sets
from jaxmuto.tagging.inputs.memory import check_size
from jaxmuto.tagging.inputs.training_text import TrainingText, choose_kernel, tag_data
from jaxmuto.tagging.inputs.vocabulary import is_symbol
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.text.parallel import ParallelText, read_parallel
from jaxmuto.text.treebank import SentenceSource

logger = logging.getLogger(__name__)

_TRACE_POINTS = 12
_TRACE_POINTS_TO_COMPARE = 40  # R-hat needs twenty in the second half.
_LONGEST_CHUNK = 50
_FEW_ALIGNED = 0.2


@dataclass(frozen=True)
class Problem:
    """The input of a fit: read, checked and aligned."""

    settings: TagSettings
    mesh: Mesh
    source: ParallelText
    text: TrainingText
    sets: Sets
    figures: dict[str, dict[str, Any]]
    """For each language, its size and how much of it the lexicon and the sets cover."""

    @classmethod
    def create(
        cls,
        settings: TagSettings,
        sources: Mapping[str, SentenceSource] | ParallelText,
        lexicons: LexiconSources,
        *,
        links: LinkSources | None = None,
        sets: Sets | None = None,
        sentence_links: Sequence[Path] = (),
        monitor: Monitor | None = None,
    ) -> Self:
        """From the arguments of `Tagger.fit`. Each check comes before the slow steps it can."""
        languages = list(sources.sentences if isinstance(sources, ParallelText) else sources)
        if settings.method == "merged" and len(languages) != 2:
            raise InputError(f"method 'merged' takes exactly two languages, not {len(languages)}")
        mesh = device_mesh(settings.device)
        entries = read_lexicons(lexicons, languages, settings)
        if not isinstance(sources, ParallelText):
            sources = read_parallel(sources, settings, sentence_links)
        text = TrainingText.create(sources.sentences, entries, settings.spelling)
        check_size(text, settings, mesh)
        coverage = _lexicon_coverage(text)
        sets = find_sets(sources, settings, links, sets, mesh, monitor)
        aligned = _aligned_shares(text, sets, settings)
        figures = {name: coverage[name] | {"aligned": aligned[name]} for name in languages}
        return cls(settings, mesh, sources, text, sets, figures)

    def sample(self, monitor: Monitor | None) -> tuple[Chains, TagData]:
        """Run the chains. Their states are laid out as the data is."""
        settings, mesh = self.settings, self.mesh
        data = tag_data(self.text, self.sets, settings, mesh.size)
        keys, sweeps = chain_keys(settings.seed, settings.chains), settings.sweeps
        points = _TRACE_POINTS_TO_COMPARE if settings.chains > 1 else _TRACE_POINTS
        every = min(max(sweeps // points, 1), _LONGEST_CHUNK)
        kernel = choose_kernel(settings, mesh)
        chains = run_chains(kernel, data, keys, sweeps, mesh, trace_every=every, monitor=monitor)
        return chains, data


def _lexicon_coverage(text: TrainingText) -> dict[str, dict[str, Any]]:
    """How well each lexicon covers its text. One that has none of its words is refused."""
    figures = {}
    for vocabulary, tokens in zip(text.vocabularies, text.words, strict=True):
        language, words = vocabulary.language, vocabulary.words
        if not len(tokens):
            raise InputError(f"{language} has no word in the sentences to train on")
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


def _aligned_shares(text: TrainingText, sets: Sets, settings: TagSettings) -> dict[str, float]:
    """The share of each language's tokens that are in a set. Without a lexicon, it needs some."""
    figures = {}
    shares = (sets >= 0).sum(0) / text.lengths.sum(1)
    for vocabulary, share in zip(text.vocabularies, shares.tolist(), strict=True):
        language = vocabulary.language
        if not (share or vocabulary.lexicon):
            raise InputError(f"{language} has neither a lexicon nor a word linked to another's")
        figures[language] = share
    for warning in alignment_warnings(figures, settings):
        logger.warning("%s", warning)
    return figures


def alignment_warnings(shares: Mapping[str, float], settings: TagSettings) -> list[str]:
    """A sentence for each language with so few aligned tokens that the text is in doubt."""
    if settings.method == "monolingual" or len(shares) < 2:
        return []
    return [
        f"Only {share:.0%} of the {language} tokens are aligned. Is the text parallel, and in the "
        "same order?"
        for language, share in shares.items()
        if share < _FEW_ALIGNED
    ]
