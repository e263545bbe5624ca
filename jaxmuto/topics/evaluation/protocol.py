"""The scoring protocol: fit to a corpus, or to part of it, and score against what is known."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool

from jaxmuto.errors import InputError
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.text.corpus import Corpus
from jaxmuto.text.documents import Source
from jaxmuto.text.settings import TextSettings
from jaxmuto.topics.corpora import Side
from jaxmuto.topics.estimator import MuTo
from jaxmuto.topics.evaluation.metrics import evaluate
from jaxmuto.topics.evaluation.settings import TopicProtocolSettings
from jaxmuto.topics.fitting import Corpora, read_corpora
from jaxmuto.topics.priors.word_lists import word_lists
from jaxmuto.topics.settings import TopicSettings


class TopicEvaluation(NamedTuple):
    """What the protocol finds."""

    metrics: dict[str, Any]
    """The figures of `MuTo.evaluate`."""
    model: MuTo


class TopicCorpus:
    """Documents in each language. Evaluations of one corpus share its terms and priors."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = sources
        self._corpora: dict[str, Corpora] = {}

    def corpora(self, settings: TopicSettings) -> Corpora:
        """The whole corpus as terms, read once for each set of text settings."""
        key = settings.model_dump_json(include=set(TextSettings.model_fields))
        if key not in self._corpora:
            self._corpora[key] = read_corpora(self.sources, settings)
        return self._corpora[key]

    def evaluate(
        self,
        settings: TopicSettings,
        protocol: TopicProtocolSettings | None = None,
        monitor: Monitor | None = None,
        **fit_arguments: Any,
    ) -> TopicEvaluation:
        """Fit as `settings` say. Every document is scored; the likelihood takes the unseen ones."""
        protocol = protocol or TopicProtocolSettings()
        gold = word_lists("gold", protocol.gold, settings.encoding)
        training = dict(self.corpora(settings))
        whole = {label: side.corpus for label, (side, _) in training.items()}
        held_out = {}
        for label, kept in _training_rows(whole, protocol).items():
            if kept.all():
                continue
            side, excerpts = training[label]
            part, held_out[label] = _select(side.corpus, kept), _select(side.corpus, ~kept)
            if not len(part.words):
                raise InputError(f"the split leaves no {label} text to fit; give more documents")
            side = Side(label, side.pipeline, part.commonest(settings.vocabulary), part)
            training[label] = side, [excerpts[row] for row in np.flatnonzero(kept)]
        model = MuTo(**settings.model_dump()).fit(
            self.sources, monitor=monitor, corpora=training, **fit_arguments
        )
        metrics = evaluate(model.fitted, model.inference, protocol, gold, whole, held_out)
        return TopicEvaluation(metrics, model)


def _training_rows(
    corpora: Mapping[str, Corpus], protocol: TopicProtocolSettings
) -> dict[str, Bool[np.ndarray, " documents"]]:
    """The documents that the fit sees. The split goes by id, whatever the order of the files."""
    ids = sorted({id_ for corpus in corpora.values() for id_ in corpus.ids})
    rank = dict(
        zip(ids, np.random.default_rng(protocol.split_seed).permutation(len(ids)), strict=True)
    )
    start = int(np.ceil(protocol.held_out_share * len(ids)))
    middle = (start + len(ids)) // 2
    rows = {}
    for number, (label, corpus) in enumerate(corpora.items()):
        ranks = np.array([rank[id_] for id_ in corpus.ids])
        half = (ranks >= middle) == bool(number) if protocol.disjoint_halves else True
        rows[label] = (ranks >= start) & half
    return rows


def _select(corpus: Corpus, kept: Bool[np.ndarray, " documents"]) -> Corpus:
    """Some of the documents, over the terms that they hold."""
    lengths = np.diff(corpus.offsets)
    part = Corpus(
        [corpus.ids[row] for row in np.flatnonzero(kept)],
        corpus.vocabulary,
        corpus.words[np.repeat(kept, lengths)],
        np.concatenate([[0], np.cumsum(lengths[kept])]),
    )
    return part.restrict([corpus.vocabulary[word] for word in np.unique(part.words)])
