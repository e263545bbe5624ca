"""The `MuTo` class."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import jax
import numpy as np
from jaxtyping import ArrayLike, Float, Int

from jaxmuto.errors import InputError, suggest
from jaxmuto.estimator import Estimator
from jaxmuto.sampling.devices import device_mesh, platform
from jaxmuto.sampling.hosts import joined_hosts
from jaxmuto.sampling.isolation import isolated
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.sampling.sites import SiteDraws
from jaxmuto.settings import Device
from jaxmuto.text.corpus import Corpus
from jaxmuto.text.documents import Documents, Source, read_by_language, read_documents
from jaxmuto.text.frames import Backend, make_frame
from jaxmuto.text.language_check import check_languages
from jaxmuto.text.languages import find_language
from jaxmuto.text.settings import ReadSettings
from jaxmuto.topics import fitting, lookup, predictive, ranking, summary, tables
from jaxmuto.topics.corpora import Corpora, excerpts, read_corpora
from jaxmuto.topics.custom_priors import Extensions, PriorsFunction
from jaxmuto.topics.evaluation import metrics as evaluation
from jaxmuto.topics.evaluation.held_out import HeldOut, complete_documents
from jaxmuto.topics.evaluation.settings import ScoreSettings, SearchSettings
from jaxmuto.topics.fitted import DocumentTopics, Fitted, Language
from jaxmuto.topics.inference import Inference
from jaxmuto.topics.keywords import KeywordSource
from jaxmuto.topics.matching.problem import EStepFunction
from jaxmuto.topics.priors.knowledge import Knowledge
from jaxmuto.topics.priors.weights import PriorFunction
from jaxmuto.topics.priors.word_lists import PairSource, word_lists
from jaxmuto.topics.search.index import Hits, SearchIndex
from jaxmuto.topics.settings import TopicSettings

if TYPE_CHECKING:
    from jaxmuto.topics.effects.results import Effects

Table = Literal["summary", "topics", "matching", "documents"]


class MuTo(Estimator):
    """Shared topics and a word matching from unaligned text (Boyd-Graber and Blei 2009).

    Examples
    --------
    >>> MuTo(topics=20, method="paper").settings.sweeps
    250
    """

    kind = "topics"
    settings_class = TopicSettings
    settings: TopicSettings

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._device = self.settings.device
        self._fitted: Fitted | None = None
        self._inference: Inference | None = None

    def __getstate__(self) -> dict[str, Any]:
        # Copies and worker processes put the topics on their own devices.
        return vars(self) | {"_inference": None}

    @isolated()
    def fit(
        self,
        sources: Mapping[str, Source] | Source,
        *,
        language_column: str | None = None,
        dictionary: PairSource = (),
        pin: PairSource = (),
        forbid: PairSource = (),
        prior: PriorFunction | None = None,
        priors: PriorsFunction | None = None,
        keywords: KeywordSource | None = None,
        e_step: EStepFunction | None = None,
        monitor: Monitor | None = None,
        corpora: Corpora | None = None,
    ) -> Self:
        """Fit to each language's documents. The other languages are matched to the first.

        Parameters
        ----------
        sources
            Each language's documents under its code, or one table with `language_column`.
        language_column
            The table's column that names each row's language.
        dictionary, pin, forbid
            Pairs of words, a frame or files, beside the files that the settings name.
        prior
            A function from two lists of words to their pairs' log weights.
        priors
            A NumPyro function of a `TopicContext` that returns `alpha` or `smoothing`.
        keywords
            Named topics with their seed words, as a mapping or a file.
        e_step
            An E-step of your own, such as `Variational`.
        monitor
            Progress and checkpoints.
        corpora
            The result of `read_corpora(sources, settings)`, to read a text once for several fits.

        Examples
        --------
        >>> model = MuTo(topics=8, sweeps=20, rounds=1).fit({"en": "en.jsonl", "de": "de.jsonl"})
        >>> len(model.topics)
        8
        """
        mesh, hosts = device_mesh(self._device), joined_hosts()
        if language_column is not None:
            sources = read_by_language(sources, language_column, self.settings, hosts)
        if not isinstance(sources, Mapping):
            raise InputError(
                "give each language's documents under its code, or one table and language_column"
            )
        texts: Mapping[str, Any] = sources
        labels = list(corpora or texts)
        knowledge = Knowledge.gather(self.settings, labels, dictionary, pin, forbid, prior)
        extensions = Extensions.gather(self.settings, labels, priors, keywords, e_step)
        corpora = corpora or read_corpora(texts, self.settings, hosts)
        monitor = monitor or Monitor()
        # The M-step is not sharded, and must still run on the kind of device asked for.
        with jax.default_device(platform(mesh)):
            self._fitted = fitting.fit(corpora, knowledge, self.settings, mesh, monitor, extensions)
        self._inference = None
        return self

    @isolated()
    def infer(self, source: Source, language: str, **reading: Any) -> DocumentTopics:
        """New documents' ids, topic proportions and metadata.

        Parameters
        ----------
        source
            Documents: a file, a folder, a list of strings, a mapping from ids to strings, or a
            data frame.
        language
            One of the model's languages, by any code that means it.
        **reading
            Fields of `ReadSettings`, such as `text_column`.

        Examples
        --------
        >>> model = MuTo.load("topics-run")
        >>> model.infer({"a": "Hund und Wolf"}, "de").ids
        ['a']
        """
        own = self.language(language).vocabulary
        documents = self._read(source, own.language, reading)
        corpus, starts = own.pipeline.encode(documents), excerpts(documents)
        return fitting.document_topics(own, corpus, starts, documents.metadata, self.inference)

    def transform(
        self, source: Source, language: str, **reading: Any
    ) -> Float[np.ndarray, "documents topics"]:
        """New documents' topic proportions, a row for each.

        Parameters
        ----------
        source
            Documents: a file, a folder, a list of strings, a mapping from ids to strings, or a
            data frame.
        language
            One of the model's languages, by any code that means it.
        **reading
            Fields of `ReadSettings`, such as `text_column`.

        Examples
        --------
        >>> model = MuTo.load("topics-run")
        >>> len(model.transform(["Hund und Wolf", "Mond"], "de"))
        2
        """
        return self.infer(source, language, **reading).shares

    @isolated()
    def search(
        self,
        queries: Source,
        language: str,
        collection: Source | SearchIndex,
        collection_language: str | None = None,
        top: int = SearchSettings.model_fields["top"].default,
        **reading: Any,
    ) -> Hits:
        """Each query's best documents, from topics and translated words together.

        Parameters
        ----------
        queries
            Whole documents, or a few words each.
        language
            The queries' language.
        collection
            Documents, or the result of `index`.
        collection_language
            The documents' language.
        top
            How many documents to return for each query.
        **reading
            Fields of `ReadSettings`, such as `text_column`.

        Examples
        --------
        >>> model = MuTo.load("topics-run")
        >>> model.search(["planet"], "en", ["Hund", "Planet"], "de", top=1).documents.tolist()
        [[1]]
        """
        top = SearchSettings(top=top).top
        label, encoded = self.encode(queries, language, **reading)
        if not isinstance(collection, SearchIndex):
            if collection_language is None:
                raise InputError("say which language the collection is in")
            collection = self.index(collection, collection_language, **reading)
        return collection.rank(encoded, label, top)

    @isolated()
    def index(self, collection: Source, language: str, **reading: Any) -> SearchIndex:
        """Prepare a collection once, for many calls of `search`.

        Parameters
        ----------
        collection
            Documents: a file, a folder, a list of strings, a mapping from ids to strings, or a
            data frame.
        language
            One of the model's languages, by any code that means it.
        **reading
            Fields of `ReadSettings`, such as `text_column`.
        """
        encoded = self.encode(collection, language, **reading)
        return SearchIndex(self.fitted, self.inference, *encoded)

    @isolated()
    def held_out(self, source: Source, language: str, **reading: Any) -> HeldOut:
        """The likelihood of every second term of new documents, given their other terms.

        Parameters
        ----------
        source
            Documents: a file, a folder, a list of strings, a mapping from ids to strings, or a
            data frame.
        language
            One of the model's languages, by any code that means it.
        **reading
            Fields of `ReadSettings`, such as `text_column`.
        """
        encoded = self.encode(source, language, **reading)
        return complete_documents(self.fitted, *encoded, self.inference)

    def score(self, source: Source, language: str, **reading: Any) -> float:
        """The log likelihood of `held_out`, in nats a token. Higher is better.

        Parameters
        ----------
        source
            Documents: a file, a folder, a list of strings, a mapping from ids to strings, or a
            data frame.
        language
            One of the model's languages, by any code that means it.
        **reading
            Fields of `ReadSettings`, such as `text_column`.

        Examples
        --------
        >>> model = MuTo.load("topics-run")
        >>> model.score("de.jsonl", "de") < 0
        True
        """
        return self.held_out(source, language, **reading).log_likelihood

    @isolated()
    def evaluate(
        self, sources: Mapping[str, Source] | None = None, *, gold: PairSource = (), **settings: Any
    ) -> dict[str, Any]:
        """Every metric that the arguments allow, as a mean and under `NAME_by_language`.

        Parameters
        ----------
        sources
            Documents by language: for coherence, for the likelihood and, in place of the training
            documents, for matching.
        gold
            Dictionary files or pairs, for translation accuracy.
        **settings
            Fields of `ScoreSettings` and `ReadSettings`.

        Examples
        --------
        >>> model = MuTo.load("topics-run")
        >>> "translation_accuracy" in model.evaluate(gold="dictionary.tsv")
        True
        """
        reading = {name: settings.pop(name) for name in {*settings} & {*ReadSettings.model_fields}}
        wanted = ScoreSettings(**settings)
        lists = word_lists("gold", gold, self.reading(**reading).encoding, self.languages)
        corpora = dict(self.encode(own, label, **reading) for label, own in (sources or {}).items())
        return evaluation.evaluate(self.fitted, self.inference, wanted, lists, corpora, corpora)

    def effects(self, sources: Mapping[str, Source], formula: str, **reading: Any) -> "Effects":
        """How the documents' metadata change each topic's proportion, with 95% intervals.

        Parameters
        ----------
        sources
            Documents by language. Their other columns or keys, and `language`, are the metadata.
        formula
            The terms, in formulaic's notation: `language + outlet`, `bs(year, df=4)`.
        **reading
            Fields of `ReadSettings`.

        Examples
        --------
        >>> MuTo.load("topics-run").effects({"en": "en.jsonl", "de": "de.jsonl"}, "language").terms
        ['language[T.de]']
        """
        from jaxmuto.topics.effects.estimation import estimate_effects  # It imports pandas.

        return estimate_effects(self, sources, formula, **reading)

    def to_frame(self, table: Table = "summary", backend: Backend = "polars") -> Any:
        """One of the run's tables as a data frame.

        Parameters
        ----------
        table
            `summary` has a row for each topic, `topics` for each of their likeliest pairs,
            `matching` for each pair, and `documents` for each training document with its
            metadata.
        backend
            `polars`, `pandas` or `pyarrow`.

        Examples
        --------
        >>> model = MuTo.load("topics-run")
        >>> model.to_frame("matching").columns
        ['en', 'de', 'score']
        """
        if table not in tables.TABLES:
            raise InputError(f"there is no table {table!r}; {suggest(table, tables.TABLES)}")
        return make_frame(tables.TABLES[table](self), backend)

    def infer_frame(
        self, sources: Mapping[str, Source], backend: Backend = "polars", **reading: Any
    ) -> Any:
        """New documents' languages, ids, metadata and topic proportions as a data frame.

        Parameters
        ----------
        sources
            Documents by language.
        backend
            `polars`, `pandas` or `pyarrow`.
        **reading
            Fields of `ReadSettings`, such as `text_column`.

        Examples
        --------
        >>> model = MuTo.load("topics-run")
        >>> model.infer_frame({"de": ["Hund und Wolf"]}).columns[:3]
        ['language', 'id', 'topic_0']
        """
        found = {label: self.infer(own, label, **reading) for label, own in sources.items()}
        return make_frame(tables.document_columns(found), backend)

    @isolated()
    def simulate(
        self,
        language: str,
        documents: int | None = None,
        seed: int = 0,
        *,
        length: ArrayLike | None = None,
        proportions: ArrayLike | None = None,
    ) -> list[list[str]]:
        """Documents drawn from the model, as lists of terms, to hold against real ones.

        Parameters
        ----------
        language
            One of the fit's languages.
        documents
            How many; by default as many as the fit had.
        seed
            The seed of the draws.
        length
            The number of terms of all or of each; by default like the training documents'.
        proportions
            Each one's topic proportions; by default draws from the prior.

        Examples
        --------
        >>> [len(own) for own in MuTo.load("topics-run").simulate("de", 2, length=5)]
        [5, 5]
        """
        label = self.language(language).vocabulary.language
        return predictive.simulate(self.fitted, label, documents, length, proportions, seed)

    @isolated()
    def parameter_draws(self) -> dict[str, Float[np.ndarray, "chains draws ..."]]:
        """Posterior draws from up to 16 late sweeps, with every chain's topics numbered alike.

        They are `beta` (topics x pairs) and `token_fraction` (languages x topics), the part of a
        language's matched tokens that each topic has.

        Examples
        --------
        >>> MuTo.load("topics-run").parameter_draws()["token_fraction"].shape[2:]
        (2, 8)
        """
        return predictive.parameter_draws(self.fitted)

    @isolated()
    def log_likelihood_draws(
        self, source: Source, language: str, **reading: Any
    ) -> Float[np.ndarray, "chains draws documents"]:
        """Each new document's log likelihood, as in `held_out`, under each of `parameter_draws`.

        Parameters
        ----------
        source, language
            The documents, and their language.
        **reading
            Fields of `ReadSettings`.

        Examples
        --------
        >>> MuTo.load("topics-run").log_likelihood_draws(["Hund Wolf Wald"], "de").shape[2]
        1
        """
        encoded, mesh = self.encode(source, language, **reading), device_mesh(self._device)
        return predictive.log_likelihood_draws(self.fitted, *encoded, mesh)

    @property
    def topic_names(self) -> list[str]:
        """Each topic's name in the keywords, or ''."""
        names = self.fitted.topic_names
        return [*names, *[""] * (len(self.topics) - len(names))]

    @property
    def site_draws(self) -> SiteDraws | None:
        """The draws of the fit's `priors` or `e_step`, with a `summary`; None if it has no site."""
        draws = self.fitted.site_draws
        return draws if draws and draws.sites else None

    @property
    def sites(self) -> dict[str, Float[np.ndarray, "chains draws ..."]]:
        """The draws of each of those sites. The model's own chain comes first."""
        return self.site_draws.sites if self.site_draws else {}

    def save(self, folder: str | Path) -> None:
        """Write the model as plain arrays and JSON.

        Parameters
        ----------
        folder
            Where `model.npz` goes.
        """
        self.fitted.save(Path(folder))

    @classmethod
    def load(cls, folder: str | Path, device: Device = "auto") -> Self:
        """Open a saved model or a run folder. No code is run.

        Parameters
        ----------
        folder
            The folder, or its `model.npz`.
        device
            Any kind, whatever the fit used.
        """
        model = cls(device=device)
        model._fitted = Fitted.load(Path(folder))
        model.settings = model._fitted.settings
        return model

    @property
    def fitted(self) -> Fitted:
        """The arrays of the fit."""
        if self._fitted is None:
            raise InputError("this model is not fitted yet; call fit or load first")
        return self._fitted

    @property
    def inference(self) -> Inference:
        """The topics on the devices, ready to infer proportions."""
        if self._inference is None:
            steps, mesh = self.settings.inference_steps, device_mesh(self._device)
            vocabularies = [own.vocabulary for own in self.fitted.languages.values()]
            model = self.fitted.pairing, self.topics, self.fitted.alpha
            self._inference = Inference(vocabularies, *model, steps, mesh)
        return self._inference

    def encode(self, source: Source, language: str, **reading: Any) -> tuple[str, Corpus]:
        """The model's label for a language, and new documents as its terms.

        Parameters
        ----------
        source
            Documents: a file, a folder, a list of strings, a mapping from ids to strings, or a
            data frame.
        language
            One of the model's languages, by any code that means it.
        **reading
            Fields of `ReadSettings`, such as `text_column`.
        """
        own = self.language(language).vocabulary
        return own.language, own.pipeline.encode(self._read(source, own.language, reading))

    def reading(self, **changes: Any) -> ReadSettings:
        """How new files are read: with the fit's columns, unless told otherwise.

        Parameters
        ----------
        **changes
            Fields of `ReadSettings`, such as `text_column`.
        """
        kept = self.settings.model_dump(include={"tokenized", "text_column", "id_column"})
        reading = ReadSettings(**kept | changes)
        if reading.tokenized != self.settings.tokenized:
            raise InputError("new text is split as the training text was; leave tokenized out")
        return reading

    @property
    def languages(self) -> list[str]:
        """The languages' labels, as they were given."""
        return list(self.fitted.languages)

    def language(self, label: str) -> Language:
        """One language of the model: its vocabulary, documents and candidates.

        Parameters
        ----------
        label
            One of the model's languages, by any code that means it.
        """
        return self.fitted.languages[find_language(label, self.languages)]

    @property
    def topics(self) -> Float[np.ndarray, "topics pairs"]:
        """Each topic's distribution over `pairs`."""
        return self.fitted.chain_topics[0]

    @property
    def pairs(self) -> list[tuple[str, ...]]:
        """The columns of `topics`: a word for each language, or '' where a language has none."""
        return self._spell(self.fitted.pairing.words)

    @property
    def matching(self) -> list[tuple[Any, ...]]:
        """Each language's word and then the score, the most confident pair first."""
        rows = zip(self.pairs, self.fitted.scores.tolist(), strict=True)
        return [(*words, score) for words, score in rows if sum(map(bool, words)) > 1]

    @property
    def documents(self) -> dict[str, DocumentTopics]:
        """The training documents of each language, with the proportions that `infer` gives them."""
        return {label: own.documents for label, own in self.fitted.languages.items()}

    @property
    def sharing(self) -> list[summary.Sharing]:
        """For each topic: the languages that have it, how much, and whether it is one theme."""
        return summary.sharing(self.fitted)

    @property
    def metrics(self) -> dict[str, Any]:
        """Metrics of the fit."""
        return self.fitted.metrics

    @property
    def trace(self) -> dict[str, Float[np.ndarray, "chains points"]]:
        """Metrics of the last E-step's chains, taken after each of `trace_sweeps`."""
        return self.fitted.trace

    @property
    def trace_sweeps(self) -> Int[np.ndarray, " points"]:
        """The sweeps at which `trace` was taken."""
        return self.fitted.trace_sweeps

    def top_pairs(self, topic: int, count: int = 10) -> list[tuple[tuple[str, ...], float]]:
        """A topic's likeliest pairs, with their probabilities.

        Parameters
        ----------
        topic
            A topic's number, from 0.
        count
            How many to return.

        Examples
        --------
        >>> model = MuTo.load("topics-run")
        >>> (english, german), probability = model.top_pairs(0)[0]
        """
        weights = self.topics[self._topic(topic)]
        top = ranking.top(weights, count)
        return list(
            zip(self._spell(self.fitted.pairing.words[top]), weights[top].tolist(), strict=True)
        )

    def top_words(self, topic: int, language: str, count: int = 10) -> list[tuple[str, float]]:
        """A topic's most typical words in one language, matched or not, with their probabilities.

        A topic that is closed to the language has none.

        Parameters
        ----------
        topic
            A topic's number, from 0.
        language
            One of the model's languages, by any code that means it.
        count
            How many to return.

        Examples
        --------
        >>> model = MuTo.load("topics-run")
        >>> len(model.top_words(0, "de", 3))
        3
        """
        own = self.language(language)
        uses = own.word_topics[:, self._topic(topic)]
        if not self.fitted.is_open(own.vocabulary.language)[topic]:
            return []
        top = lookup.typical_words(own, count, slice(topic, topic + 1))[0]
        return [(own.vocabulary.words[word], float(uses[word] / uses.sum())) for word in top]

    def top_documents(self, topic: int, language: str, count: int = 10) -> list[tuple[str, float]]:
        """The ids of the training documents with the most of a topic, and their proportions.

        Parameters
        ----------
        topic
            A topic's number, from 0.
        language
            One of the model's languages, by any code that means it.
        count
            How many to return.
        """
        documents = self.language(language).documents
        shares = documents.shares[:, self._topic(topic)]
        return [(documents.ids[row], float(shares[row])) for row in ranking.top(shares, count)]

    def word_topics(self, word: str, language: str) -> Float[np.ndarray, " topics"]:
        """The part of a word's tokens in each topic. Unmatched words have one too.

        Parameters
        ----------
        word
            A word of the vocabulary, in any case or inflection.
        language
            One of the model's languages, by any code that means it.
        """
        own = self.language(language)
        uses = own.word_topics[_place(own, word)]
        return uses / uses.sum()

    def translations(
        self, word: str, language: str, into: str | None = None, count: int = 5
    ) -> list[tuple[str, float]]:
        """A word's likeliest translations with their scores, through the first language.

        Parameters
        ----------
        word
            A word of the vocabulary, in any case or inflection.
        language
            One of the model's languages, by any code that means it.
        into
            The other language, if the model has more than two.
        count
            How many to return.

        Examples
        --------
        >>> model = MuTo.load("topics-run")
        >>> model.translations("planet", "en")[0][0]
        'planet'
        """
        source = self.language(language)
        others = [own for own in self.fitted.languages.values() if own is not source]
        if into is None and len(others) > 1:
            raise InputError("the model has several other languages; say which to translate into")
        target = others[0] if into is None else self.language(into)
        if target is source:
            raise InputError(f"{word!r} is {language} already; translate into another language")
        labels = source.vocabulary.language, target.vocabulary.language
        scores = lookup.translation_scores(self.fitted, _place(source, word), *labels)
        top = ranking.top(scores, count)
        return [(target.vocabulary.words[j], float(scores[j])) for j in top if scores[j] > 0]

    def _read(self, source: Source, label: str, reading: Mapping[str, Any]) -> Documents:
        documents = read_documents(source, self.reading(**reading), label)
        if not self.settings.tokenized:
            check_languages({label: documents.texts})
        return documents

    def _spell(self, pairs: Int[np.ndarray, "pairs languages"]) -> list[tuple[str, ...]]:
        columns = (
            [own.vocabulary.words[word] if word >= 0 else "" for word in column.tolist()]
            for own, column in zip(self.fitted.languages.values(), pairs.T, strict=True)
        )
        return list(zip(*columns, strict=True))

    def _topic(self, topic: int) -> int:
        if not 0 <= topic < len(self.topics):
            raise InputError(
                f"there is no topic {topic}; they run from 0 to {len(self.topics) - 1}"
            )
        return topic


def _place(language: Language, word: str) -> int:
    vocabulary = language.vocabulary
    if (place := vocabulary.find(word)) < 0:
        raise InputError(f"{word!r} is not in the model's {vocabulary.language} vocabulary")
    return place
