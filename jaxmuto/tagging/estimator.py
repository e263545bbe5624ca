"""`Tagger`: fit on parallel text, then tag one language at a time."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from jaxmuto.errors import InputError
from jaxmuto.estimator import Estimator
from jaxmuto.storage import MODEL_FILE, open_bundle, save_bundle
from jaxmuto.tagging.decoding.hmm import LanguageHMM, Tagged
from jaxmuto.tagging.evaluation.scores import TagScore, score_tags
from jaxmuto.tagging.inputs.lexicons import LexiconSources
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.text.languages import find_language
from jaxmuto.text.parallel import ParallelText
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.treebank import SentenceSource, Treebank, read_sentences

if TYPE_CHECKING:
    from jaxmuto.sampling.monitor import Monitor
    from jaxmuto.tagging.inputs.linking import LinkSources, Sets

logger = logging.getLogger(__name__)

KIND = "tagger"
_ARRAYS = ("trace_sweeps", "superlingual", "superlingual_usage", "chain_agreement")


class Tagger(Estimator):
    """A part-of-speech tagger for several languages, learned from parallel text and lexicons."""

    kind = "tags"
    settings_class = TagSettings
    settings: TagSettings

    tags: list[str]
    """The tags of all languages, sorted."""
    metrics: dict[str, Any]
    trace: dict[str, np.ndarray]
    """Each traced figure, as chains x len(trace_sweeps)."""
    trace_sweeps: np.ndarray
    superlingual: np.ndarray
    """Chains x values x languages x tags: each tag's share of a value's tokens, or 0 if none."""
    superlingual_usage: np.ndarray
    """Chains x values: the aligned sets that have each value."""
    chain_agreement: np.ndarray
    """Chains x chains: the share of the training tokens, in percent, that two chains tag alike."""
    samples: list[dict[str, Any]]
    """A few training sentences: `id`; `words` and `tags` by language; and `sets`, each with the
    first chain's `value` (or None) and its `members`' places in the sentence by language."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.hmms: dict[str, LanguageHMM] = {}

    @property
    def languages(self) -> list[str]:
        """The languages of the fit, as they were typed."""
        return list(self.hmms)

    def fit(
        self,
        sources: Mapping[str, SentenceSource] | ParallelText,
        lexicons: LexiconSources,
        *,
        links: LinkSources | None = None,
        sets: Sets | None = None,
        sentence_links: Sequence[Path] = (),
        monitor: Monitor | None = None,
    ) -> Self:
        """Learn from translations of one text. Any tags in the text itself are ignored.

        A lexicon is a file, a mapping from words to tags, or a treebank; a language may have none.
        Words are aligned here unless `links` (`i-j` files or arrays, by pair of languages) or
        aligned `sets` are given. `sentence_links` are the alignment files of TEI input.
        """
        # Only fitting needs JAX.
        from jaxmuto.sampling.monitor import Monitor
        from jaxmuto.tagging import fitting, results

        monitor = monitor or Monitor()
        problem = fitting.Problem.create(
            self.settings,
            sources,
            lexicons,
            links=links,
            sets=sets,
            sentence_links=sentence_links,
            monitor=monitor,
        )
        chains, data = problem.sample(monitor)
        text, state = problem.text, chains.state
        tags, self.chain_agreement = results.commonest_tags(state, data, text)
        self.hmms = results.fitted_hmms(text, tags, state, self.settings)
        self.tags, self.trace, self.trace_sweeps = text.tags, chains.trace, chains.sweeps
        self.superlingual, self.superlingual_usage = results.superlingual(state, text)
        self.samples = results.samples(problem, tags, state, data)
        self.metrics = results.metrics(problem, chains, self.chain_agreement)
        return self

    def read(self, source: SentenceSource, language: str, **reading: Any) -> Treebank:
        """New text, split as the training text was. `reading` are fields of `ReadSettings`."""
        settings = ReadSettings(**{"tokenized": self.settings.tokenized, **reading})
        return read_sentences(source, self._hmm(language).vocabulary.language, settings)

    def transform(self, source: SentenceSource, language: str, confidence: bool = False) -> Tagged:
        """The tags of new text, its rate of unknown words, and on request each tag's confidence."""
        return self._hmm(language).tag(self.read(source, language).forms, confidence)

    def predict(self, source: SentenceSource, language: str) -> list[list[str]]:
        """A list of tags for each sentence of new text."""
        return self.transform(source, language).tags

    def to_conllu(self, source: SentenceSource, language: str, confidence: bool = False) -> str:
        """New text as CoNLL-U with its tags in column 4. All else in CoNLL-U input is kept."""
        treebank = self.read(source, language)
        tagged = self.transform(treebank, language, confidence)
        logger.info(
            "%s: %.1f%% of the tokens are in neither the lexicon nor the training text",
            language,
            100 * tagged.unknown_rate,
        )
        return treebank.to_conllu(tagged.tags, tagged.confidences)

    def score(self, source: SentenceSource, language: str) -> TagScore:
        """Accuracy and confusions on a tagged text, without its punctuation."""
        treebank = self.read(source, language)
        if treebank.tags is None:
            raise InputError(f"the {language} text carries no tags to score against")
        return score_tags(treebank.tags, self.predict(treebank, language))

    def save(self, folder: str | Path) -> None:
        """Write `folder/model.npz`: plain arrays and JSON."""
        self._require_fit()
        bundles = [hmm.to_bundle() for hmm in self.hmms.values()]
        header = {
            "settings": self.settings.model_dump(mode="json"),
            "languages": [own for own, _ in bundles],
            "tags": self.tags,
            "metrics": self.metrics,
            "samples": self.samples,
            "trace": list(self.trace),
        }
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        arrays |= {f"trace.{name}": values for name, values in self.trace.items()}
        for number, (_, own) in enumerate(bundles):
            arrays |= {f"{name}.{number}": values for name, values in own.items()}
        save_bundle(Path(folder) / MODEL_FILE, KIND, header, arrays)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read what `save` wrote. No code is run."""
        with open_bundle(Path(folder) / MODEL_FILE, KIND) as (header, arrays):
            tagger = cls(**TagSettings.stored(header["settings"]).chosen())
            for number, own in enumerate(header["languages"]):
                counts = (arrays[f"{name}.{number}"] for name in ("trigrams", "emitted"))
                tagger.hmms[own["language"]] = LanguageHMM.from_bundle(own, *counts)
            tagger.tags, tagger.metrics = header["tags"], header["metrics"]
            tagger.samples = header["samples"]
            tagger.trace = {name: arrays[f"trace.{name}"] for name in header["trace"]}
            for name in _ARRAYS:
                setattr(tagger, name, arrays[name])
        return tagger

    def _hmm(self, language: str) -> LanguageHMM:
        self._require_fit()
        return self.hmms[find_language(language, self.hmms)]

    def _require_fit(self) -> None:
        if not self.hmms:
            raise InputError("this tagger is not fitted; call fit or load first")
