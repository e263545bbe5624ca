"""The scoring protocol: fit to a corpus, or to part of it, and score against what is known."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool

from jaxmuto.errors import InputError
from jaxmuto.sampling.hosts import joined_hosts
from jaxmuto.sampling.isolation import isolated
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.text.corpus import Corpus
from jaxmuto.text.documents import Source, read_documents
from jaxmuto.text.settings import TextSettings
from jaxmuto.topics.corpora import Corpora, read_corpora
from jaxmuto.topics.estimator import MuTo
from jaxmuto.topics.evaluation.metrics import evaluate
from jaxmuto.topics.evaluation.settings import TopicProtocolSettings
from jaxmuto.topics.priors.word_lists import word_lists
from jaxmuto.topics.settings import TopicSettings


class TopicEvaluation(NamedTuple):
    """What the protocol finds."""

    metrics: dict[str, Any]
    """The figures of `MuTo.evaluate`."""
    model: MuTo


class Split(NamedTuple):
    """A corpus as the protocol divides it."""

    training: Corpora
    whole: dict[str, Corpus]
    """Of several hosts, each has its own part, until the scoring."""
    unseen: dict[str, Bool[np.ndarray, " documents"]]


class TopicCorpus:
    """Documents in each language. Evaluations of one corpus share its terms and priors."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = sources
        self._splits: dict[str, Split] = {}

    def corpora(self, settings: TopicSettings) -> Corpora:
        """The whole corpus as terms, read once for each set of text settings."""
        return self._split(settings, TopicProtocolSettings()).training

    @isolated()
    def evaluate(
        self,
        settings: TopicSettings,
        protocol: TopicProtocolSettings | None = None,
        monitor: Monitor | None = None,
        **fit_arguments: Any,
    ) -> TopicEvaluation:
        """Fit as `settings` say. Every document is scored; the likelihood takes the unseen ones."""
        protocol = protocol or TopicProtocolSettings()
        gold = word_lists("gold", protocol.gold, settings.encoding, list(self.sources))
        training, parts, unseen = self._split(settings, protocol)
        model = MuTo(**settings.chosen())
        model.fit(self.sources, monitor=monitor, corpora=training, **fit_arguments)
        whole = {label: own.whole() for label, own in parts.items()}
        held_out = {label: _select(whole[label], rows) for label, rows in unseen.items()}
        metrics = evaluate(model.fitted, model.inference, protocol, gold, whole, held_out)
        return TopicEvaluation(metrics, model)

    def _split(self, settings: TopicSettings, protocol: TopicProtocolSettings) -> Split:
        """Terms are learnt from the training documents alone."""
        key = settings.model_dump_json(include=set(TextSettings.model_fields))
        if whole_corpus := not (protocol.disjoint_halves or protocol.held_out_share):
            key += "whole"
        else:
            key += repr((protocol.disjoint_halves, protocol.held_out_share, protocol.split_seed))
        if key in self._splits:
            return self._splits[key]
        if whole_corpus:
            training = read_corpora(self.sources, settings, joined_hosts())
            split = Split(training, {label: side.corpus for label, side in training.items()}, {})
        else:
            split = _split_documents(self.sources, settings, protocol)
        return self._splits.setdefault(key, split)


def _split_documents(
    sources: Mapping[str, Source], settings: TopicSettings, protocol: TopicProtocolSettings
) -> Split:
    hosts = joined_hosts()
    read = {
        label: read_documents(source, settings, label, hosts) for label, source in sources.items()
    }
    rows = _training_rows({label: own.ids for label, own in read.items()}, protocol)
    for label, kept in rows.items():
        if not kept.any():
            raise InputError(f"the split leaves no {label} text to fit; give more documents")
    seen = {
        label: read[label].select(np.flatnonzero(kept).tolist()) for label, kept in rows.items()
    }
    training = read_corpora(seen, settings, hosts)
    whole = {label: side.pipeline.encode(read[label], hosts) for label, side in training.items()}
    unseen = {label: ~kept for label, kept in rows.items() if not kept.all()}
    return Split(training, whole, unseen)


def _training_rows(
    listed: Mapping[str, list[str]], protocol: TopicProtocolSettings
) -> dict[str, Bool[np.ndarray, " documents"]]:
    """The documents that the fit sees. The split goes by id, whatever the order of the files."""
    ids = sorted({id_ for own in listed.values() for id_ in own})
    rank = dict(
        zip(ids, np.random.default_rng(protocol.split_seed).permutation(len(ids)), strict=True)
    )
    start = int(np.ceil(protocol.held_out_share * len(ids)))
    middle = (start + len(ids)) // 2
    rows = {}
    for number, (label, own) in enumerate(listed.items()):
        ranks = np.array([rank[id_] for id_ in own])
        half = (ranks >= middle) == bool(number) if protocol.disjoint_halves else True
        rows[label] = (ranks >= start) & half
    return rows


def _select(corpus: Corpus, kept: Bool[np.ndarray, " documents"]) -> Corpus:
    """Some of the documents."""
    lengths = np.diff(corpus.offsets)
    return Corpus(
        [corpus.ids[row] for row in np.flatnonzero(kept)],
        corpus.vocabulary,
        corpus.words[np.repeat(kept, lengths)],
        np.concatenate([[0], np.cumsum(lengths[kept])]),
    )
