"""`Tagger`: fit on parallel text, then tag one language at a time."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import fields, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from jaxtyping import Float

from jaxmuto.errors import InputError
from jaxmuto.estimator import Estimator, describe_callable
from jaxmuto.sampling.sites import SiteDraws
from jaxmuto.storage import MODEL_FILE, open_bundle, save_bundle
from jaxmuto.tagging.classifier.features import TokenFeatures
from jaxmuto.tagging.decoding.draws import HMMDraws
from jaxmuto.tagging.decoding.hmm import LanguageHMM
from jaxmuto.tagging.evaluation.scores import TagScore, score_tags
from jaxmuto.tagging.inputs.reading import LexiconSources, ParallelSources, TextSources
from jaxmuto.tagging.language_tagger import LanguageTagger, Tagged
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.tagging.suggestions import most_useful
from jaxmuto.text.ids import numbered
from jaxmuto.text.languages import find_language
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.treebank import SentenceSource, Treebank, read_sentences

if TYPE_CHECKING:
    from jaxmuto.sampling.monitor import Monitor
    from jaxmuto.tagging.extending import TagContext
    from jaxmuto.tagging.inputs.linking import LinkSources, Sets

logger = logging.getLogger(__name__)

KIND = "tagger"
_FORMAT_1_SWEEPS = 60  # That format stores None for the default of its day.
_ARRAYS = ("trace_sweeps", "superlingual", "superlingual_usage", "chain_agreement")


class Tagger(Estimator):
    """Part-of-speech taggers for several languages, from parallel text and any tags at hand.

    Examples
    --------
    >>> texts = {"en": "en.conllu", "de": "de.conllu"}
    >>> lexicons = {"en": "en.lexicon.tsv", "de": "de.lexicon.tsv"}
    >>> tagger = Tagger(chains=2, sweeps=30).fit(texts, lexicons)
    >>> tagger.score("de.conllu", "de").accuracy > 80
    True
    """

    kind = "tags"
    settings_class = TagSettings
    settings: TagSettings

    tags: list[str]
    """The tags of all languages, sorted."""
    metrics: dict[str, Any]
    trace: dict[str, np.ndarray]
    """Each traced metric, as chains x len(trace_sweeps)."""
    trace_sweeps: np.ndarray
    superlingual: np.ndarray
    """Chains x values x languages x tags: each tag's proportion of a value's tokens, or 0."""
    superlingual_usage: np.ndarray
    """Chains x values: the aligned sets that have each value."""
    chain_agreement: np.ndarray
    """Chains x chains: the percentage of the sampled tokens that two chains tag alike."""
    samples: list[dict[str, Any]]
    """A few training sentences: `id`; `words` and `tags` by language; and `sets`, each with the
    first chain's `value` (or None) and its `members`' places in the sentence by language."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.by_language: dict[str, LanguageTagger] = {}
        self.site_draws: SiteDraws | None = None

    @property
    def languages(self) -> list[str]:
        """The languages of the fit, as they were typed."""
        return list(self.by_language)

    @property
    def hmms(self) -> dict[str, LanguageHMM]:
        """Each language's HMM, counted from the tags of the fit."""
        return {language: own.hmm for language, own in self.by_language.items()}

    @property
    def sites(self) -> dict[str, Float[np.ndarray, "chains draws ..."]]:
        """The draws of the sites of the fit's `priors`; empty if it had none."""
        return self.site_draws.sites if self.site_draws else {}

    def fit(
        self,
        sources: ParallelSources,
        lexicons: LexiconSources | None = None,
        *,
        tagged: TextSources | None = None,
        unaligned: TextSources | None = None,
        links: LinkSources | None = None,
        sets: Sets | None = None,
        sentence_links: Sequence[Path] = (),
        priors: Callable[[TagContext], Mapping[str, Any]] | None = None,
        monitor: Monitor | None = None,
        alignments: MutableMapping[Any, Any] | None = None,
    ) -> Self:
        """Learn from translations of one text. One language needs a lexicon or tagged sentences.

        Parameters
        ----------
        sources
            Each language's side of the parallel text. Its tags are ignored, unless it is also
            given as `tagged`. It may be empty if there are tagged sentences.
        lexicons
            For some languages, a file, a treebank, or a mapping from each word to its tags or to
            their counts.
        tagged
            For some languages, tagged sentences: CoNLL-U, a word and its tag a line, lists of
            (word, tag) pairs, or several paths. They need not be parallel.
        unaligned
            For some languages, more raw text, with no translation.
        links
            `i-j` files or rows of (sentence, i, j), by pair of languages, in place of the aligner.
        sets
            Aligned sets in place of links: a row of token numbers for each, with -1 for none.
        sentence_links
            The alignment files of TEI input.
        priors
            A NumPyro program that takes a `TagContext` and returns some of its priors by name.
        monitor
            Progress and checkpoints.
        alignments
            A dict in which fits of the same text share the aligner's work.
        """
        # Only fitting needs JAX.
        from jaxmuto.sampling.isolation import isolated
        from jaxmuto.sampling.monitor import Monitor
        from jaxmuto.tagging import results
        from jaxmuto.tagging.fitting import TagProblem

        monitor, draws = monitor or Monitor(), None
        given = tagged, unaligned, links, sets, sentence_links, monitor, alignments
        with isolated():
            problem = TagProblem.create(self.settings, sources, lexicons, *given)
            data = problem.data()
            if priors:
                from jaxmuto.tagging.extending import sample_extended

                chains, draws = sample_extended(problem, data, priors, monitor)
            else:
                chains = problem.sample(data, monitor)
            text, state = problem.text, chains.state
            tallies, self.chain_agreement = results.tallies(state, data, text)
            self.by_language = results.language_taggers(problem, tallies, state, data, draws)
        self.tags, self.trace, self.trace_sweeps = text.tags, chains.trace, chains.sweeps
        self.superlingual, self.superlingual_usage = results.superlingual(state, text)
        self.samples = results.samples(problem, [own.argmax(1) for own in tallies], state, data)
        self.site_draws = draws
        self.metrics = results.fit_metrics(problem, chains, self.chain_agreement)
        if priors:
            self.metrics["resolved"] = {"priors": describe_callable(priors)}
        return self

    def read(self, source: SentenceSource, language: str, **reading: Any) -> Treebank:
        """New text. Raw text is split as the language's treebank was, contractions included.

        Parameters
        ----------
        source
            A file, or a list of sentences as strings or as lists of words.
        language
            One of the fit's languages.
        **reading
            Fields of `ReadSettings`.
        """
        settings = ReadSettings(**{"tokenized": self.settings.tokenized, **reading})
        splitter = self._language(language).splitter
        treebank = read_sentences(source, splitter.language, settings)
        return treebank if settings.tokenized or treebank is source else splitter.split(treebank)

    def transform(self, source: SentenceSource, language: str, confidence: bool = False) -> Tagged:
        """The tags of new text, and its rate of unknown words.

        Parameters
        ----------
        source, language
            As for `read`.
        confidence
            Whether to give each tag's chance of being right too.
        """
        return self._language(language).tag(self.read(source, language).forms, confidence)

    def predict(self, source: SentenceSource, language: str) -> list[list[str]]:
        """A list of tags for each sentence of new text.

        Parameters
        ----------
        source, language
            As for `read`, which gives the words that the tags belong to.

        Examples
        --------
        >>> Tagger.load("tags-run").predict([["."]], "de")
        [['PUNCT']]
        """
        return self.transform(source, language).tags

    def to_conllu(self, source: SentenceSource, language: str, confidence: bool = False) -> str:
        """New text as CoNLL-U with its tags in column 4. All else in CoNLL-U input is kept.

        Parameters
        ----------
        source, language, confidence
            As for `transform`. A confidence goes into column 10.
        """
        treebank = self.read(source, language)
        tagged = self.transform(treebank, language, confidence)
        logger.info(
            "%s: %.1f%% of the tokens are in neither the lexicon nor the training text",
            language,
            100 * tagged.unknown_rate,
        )
        return treebank.to_conllu(tagged.tags, tagged.confidences)

    def score(self, source: SentenceSource, language: str, punctuation: bool = False) -> TagScore:
        """Accuracy and confusions on a tagged text.

        Parameters
        ----------
        source, language
            As for `read`.
        punctuation
            Whether the tokens tagged `PUNCT` count too.
        """
        treebank = self.read(source, language)
        if treebank.tags is None:
            raise InputError(f"the {language} text carries no tags to score against")
        return score_tags(treebank.tags, self.predict(treebank, language), punctuation)

    def suggest(self, source: SentenceSource, language: str, count: int = 20) -> Treebank:
        """The sentences most worth labelling, best first, with the tagger's guesses as their tags.

        Parameters
        ----------
        source, language
            As for `read`. The text should be like that which you want to tag.
        count
            How many sentences to choose, if the text has so many different ones.

        Examples
        --------
        >>> chosen = Tagger.load("tags-run").suggest("de.txt", "de", count=5)
        >>> chosen.to_conllu(chosen.tags).count("# sent_id")
        5
        """
        if count < 1:
            raise InputError(f"count = {count}: ask for at least one sentence")
        treebank, vocabulary = self.read(source, language), self._language(language).hmm.vocabulary
        tagged = self.transform(treebank, language, confidence=True)
        confidences = np.fromiter(chain.from_iterable(tagged.confidences or ()), float)
        features = TokenFeatures(treebank.forms, vocabulary.language)
        chosen = most_useful(features, confidences, vocabulary.seen, count)
        treebank = replace(treebank, tags=tagged.tags)
        columns = {field.name: getattr(treebank, field.name) for field in fields(treebank)}
        picked = {name: [own[at] for at in chosen] for name, own in columns.items() if own}
        return replace(treebank, **picked)

    def simulate(self, language: str, sentences: int = 100, seed: int = 0) -> Treebank:
        """Tagged text drawn from a language's HMM, to hold against real text.

        Parameters
        ----------
        language
            One of the fit's languages.
        sentences
            How many to draw.
        seed
            The seed of the draws.

        Examples
        --------
        >>> len(Tagger.load("tags-run").simulate("de", 3).forms)
        3
        """
        if sentences < 0:
            raise InputError(f"sentences = {sentences}: that cannot be negative")
        words, tags = self._language(language).hmm.simulate(sentences, seed)
        return Treebank(numbered(sentences), words, tags)

    def parameter_draws(self, language: str) -> dict[str, Float[np.ndarray, "chains draws ..."]]:
        """Draws of a language's HMM from late sweeps. Tags have names, so all chains agree on them.

        They are `tag_proportions` (tags), `transitions` (a tag and the next, each with the boundary
        first) and `emissions` (tags x the 50 commonest word types). Tags and words are in the order
        of `hmms[language].vocabulary`.

        Parameters
        ----------
        language
            One of the fit's languages.
        """
        return self._draws(language).parameters(self._language(language).hmm, self.settings.seed)

    def log_likelihood(
        self, source: SentenceSource, language: str
    ) -> Float[np.ndarray, "chains draws sentences"]:
        """Each new sentence's log probability at the sweeps of `parameter_draws`, in nats.

        The tags are summed out, under the HMM's mean given that sweep's tags.

        Parameters
        ----------
        source, language
            As for `read`.
        """
        hmm, sentences = self._language(language).hmm, self.read(source, language).forms
        return self._draws(language).log_likelihood(hmm, sentences)

    def save(self, folder: str | Path) -> None:
        """Write `folder/model.npz`: plain arrays and JSON.

        Parameters
        ----------
        folder
            It is made if need be.
        """
        self._require_fit()
        bundles = [own.to_bundle() for own in self.by_language.values()]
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
        arrays |= self.site_draws.flat() if self.site_draws else {}
        for number, (_, own) in enumerate(bundles):
            arrays |= {f"{name}.{number}": values for name, values in own.items()}
        save_bundle(Path(folder) / MODEL_FILE, KIND, header, arrays)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read what `save` wrote. No code is run.

        Parameters
        ----------
        folder
            That of `save`, or of a run.
        """
        with open_bundle(Path(folder) / MODEL_FILE, KIND) as (header, arrays):
            settings = dict(header["settings"])
            if settings.get("method") == "product":
                settings["sweeps"] = settings.get("sweeps") or _FORMAT_1_SWEEPS
            tagger = cls(**TagSettings.stored(settings).chosen())
            for number, own in enumerate(header["languages"]):
                named = {name.removesuffix(f".{number}"): x for name, x in arrays.items()}
                tagger.by_language[own["language"]] = LanguageTagger.from_bundle(own, named)
            tagger.tags, tagger.metrics = header["tags"], header["metrics"]
            tagger.samples, tagger.site_draws = header["samples"], SiteDraws.from_flat(arrays)
            tagger.trace = {name: arrays[f"trace.{name}"] for name in header["trace"]}
            for name in _ARRAYS:
                setattr(tagger, name, arrays[name])
        return tagger

    def _language(self, language: str) -> LanguageTagger:
        self._require_fit()
        return self.by_language[find_language(language, self.by_language)]

    def _draws(self, language: str) -> HMMDraws:
        if (draws := self._language(language).draws) is None:
            raise InputError("this tagger was saved by jaxmuto 0.2 and has no draws; fit it again")
        return draws

    def _require_fit(self) -> None:
        if not self.by_language:
            raise InputError("this tagger is not fitted; call fit or load first")
