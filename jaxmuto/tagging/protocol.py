"""The scoring protocol: train on the first sentences with their tags hidden, and tag the rest."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxmuto.errors import InputError
from jaxmuto.sampling.devices import device_mesh
from jaxmuto.sampling.isolation import isolated
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.tagging.alignment.pairs import Links, align_all
from jaxmuto.tagging.alignment.sets import aligned_sets
from jaxmuto.tagging.estimator import Tagger
from jaxmuto.tagging.evaluation import references
from jaxmuto.tagging.evaluation.scores import TagScore, score_tags, vote
from jaxmuto.tagging.inputs.linking import Sets
from jaxmuto.tagging.inputs.sentences import sentence_lengths
from jaxmuto.tagging.settings import ProtocolSettings, TagSettings
from jaxmuto.text.languages import find_language
from jaxmuto.text.lexicon import Lexicon, lexicon_from_treebank
from jaxmuto.text.parallel import ParallelText, read_parallel, read_parallel_tags
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.treebank import SentenceSource, Treebank, read_sentences

Tagging = list[list[str]]


class Evaluation(NamedTuple):
    """What the protocol finds. Accuracies are in percent."""

    metrics: dict[str, Any]
    """`accuracy`, the mean over languages, and `accuracy_by_language`. For pairs these are the
    average over partners, and `oracle_accuracy` and `voting_accuracy` come in both forms too."""
    scores: dict[str, TagScore]
    """By language, with confusions; for pairs, of the vote."""
    tagger: Tagger | None
    """The fit, where there is just one."""


class GoldCorpus:
    """Parallel text with gold tags. Its evaluations share alignments and lexicons."""

    def __init__(
        self,
        sources: Mapping[str, SentenceSource],
        settings: ReadSettings | None = None,
        sentence_links: Sequence[Path] = (),
    ) -> None:
        settings = settings or ReadSettings()
        banks: Mapping[str, Any] = sources
        if not sentence_links:  # Parse each file once, not twice.
            banks = {name: read_sentences(own, name, settings) for name, own in sources.items()}
        self.text = read_parallel(banks, settings, sentence_links)
        self.tags = read_parallel_tags(banks, settings, sentence_links).sentences
        self._links: dict[tuple[int, tuple[str, ...]], dict[tuple[str, str], Links]] = {}
        self._lexicons: dict[tuple[str, int, int | None], Lexicon] = {}

    @isolated()
    def evaluate(
        self,
        settings: TagSettings,
        protocol: ProtocolSettings | None = None,
        monitor: Monitor | None = None,
        **fit_arguments: Any,
    ) -> Evaluation:
        """Fit as `settings` say, or take the protocol's reference, and score the last sentences."""
        protocol = protocol or ProtocolSettings()
        named = {find_language(name, self.tags) for name in protocol.languages}
        languages = [name for name in self.tags if name in named or not named]
        without = [find_language(name, languages) for name in protocol.without_lexicon]
        split = int(protocol.train_share * len(self.text.ids))
        if not split:
            raise InputError(f"train_share = {protocol.train_share} leaves no sentence to train on")
        lexicons = {name: self.lexicon(name, protocol) for name in languages if name not in without}
        if not lexicons:
            raise InputError("without_lexicon names every language; one must keep its lexicon")
        training, scored = self.head(languages, split), without or languages
        gold = {name: self.tags[name][split:] for name in scored}

        found: dict[str, list[Tagging]] = {name: [] for name in scored}
        if protocol.reference:
            for name, taggings in found.items():
                own = (name, self.text.sentences[name], self.tags[name], split, lexicons[name])
                taggings.append(references.tag(protocol.reference, *own, settings))
            return _evaluation(gold, found, in_pairs=False, tagger=None)

        in_pairs = protocol.pairs or settings.method == "merged"
        if in_pairs and len(languages) < 2:
            raise InputError("pairs of languages need at least two languages")
        is_linked = settings.aligns and len(languages) > 1
        if protocol.shuffle_sets and not is_linked:
            raise InputError("shuffle_sets needs a multilingual method and several languages")
        groups = list(combinations(languages, 2)) if in_pairs else [tuple(languages)]
        links = self._aligned(training, settings, monitor) if is_linked else None
        if len(groups) > 1 and monitor:  # One folder's checkpoints serve one fit.
            monitor = Monitor(monitor.progress)
        for group in groups:
            known = {name: lexicons[name] for name in group if name in lexicons}
            if found.keys().isdisjoint(group) or not known:
                continue
            text, sets = self.head(group, split), None
            if links is not None:
                sets = aligned_sets(text, {pair: links[pair] for pair in combinations(group, 2)})
                if protocol.shuffle_sets:
                    text, sets = shuffled(text, sets, settings.seed)
            tagger = Tagger(**settings.chosen())
            tagger.fit(text, known, sets=sets, monitor=monitor, **fit_arguments)
            for name in found.keys() & group:
                found[name].append(tagger.predict(self.text.sentences[name][split:], name))
        return _evaluation(gold, found, in_pairs, tagger if len(groups) == 1 else None)

    def lexicon(self, language: str, protocol: ProtocolSettings) -> Lexicon:
        """The protocol's lexicon, read off the whole corpus: sets of tags, with no counts."""
        key = (language, protocol.lexicon_above + 1, protocol.lexicon_top)
        if key not in self._lexicons:
            whole = Treebank(self.text.ids, self.text.sentences[language], self.tags[language])
            counted = lexicon_from_treebank(whole, *key)
            self._lexicons[key] = {word: frozenset(iter(tags)) for word, tags in counted.items()}
        return self._lexicons[key]

    def _aligned(
        self, text: ParallelText, settings: TagSettings, monitor: Monitor | None
    ) -> dict[tuple[str, str], Links]:
        # A pair's links depend on the other languages, so only equal choices of them share.
        key = len(text.ids), tuple(text.sentences)
        if key not in self._links:
            self._links[key] = align_all(text, device_mesh(settings.device), monitor)
        return self._links[key]

    def head(self, languages: Sequence[str], split: int) -> ParallelText:
        """The first `split` sentences in some languages."""
        sentences = {name: self.text.sentences[name][:split] for name in languages}
        return ParallelText(self.text.ids[:split], sentences)


def _evaluation(
    gold: Mapping[str, Tagging],
    found: Mapping[str, list[Tagging]],
    in_pairs: bool,
    tagger: Tagger | None,
) -> Evaluation:
    """Score each language's taggings: one, or one for each partner."""
    each = {name: [score_tags(gold[name], one).accuracy for one in found[name]] for name in found}
    scores = {name: score_tags(gold[name], vote(found[name])) for name in found}
    figures = {"accuracy": {name: float(np.mean(each[name])) for name in found}}
    if in_pairs:
        figures["oracle_accuracy"] = {name: max(each[name]) for name in found}
        figures["voting_accuracy"] = {name: scores[name].accuracy for name in found}
    metrics: dict[str, Any] = {}
    for figure, by_language in figures.items():
        metrics[figure] = float(np.mean(list(by_language.values())))
        metrics[f"{figure}_by_language"] = by_language
    return Evaluation(metrics, scores, tagger)


def shuffled(text: ParallelText, sets: Sets, seed: int) -> tuple[ParallelText, Sets]:
    """The same sentences and as many sets, but each set's members are unrelated words.

    In each language, sentences of one length change places, and members move within a sentence.
    """
    random = np.random.default_rng(seed)
    sentences, columns = {}, []
    for (name, own), members in zip(text.sentences.items(), sets.T, strict=True):
        lengths = sentence_lengths(own)
        order = _permutation_within(lengths, random)
        sentences[name] = [own[index] for index in order]
        moved = _permutation_within(np.repeat(np.arange(len(lengths)), lengths), random)
        columns.append(np.where(members >= 0, moved[members], -1))
    return ParallelText(text.ids, sentences), np.stack(columns, axis=1).astype(np.int32)


def _permutation_within(groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    permutation = np.empty(len(groups), np.int64)
    permutation[np.argsort(groups, kind="stable")] = np.lexsort(
        (random.random(len(groups)), groups)
    )
    return permutation
