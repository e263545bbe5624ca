"""MuTo's side of a run: its inputs, its fit and its tables."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from pydantic import Field, field_validator, model_validator

from jaxmuto.errors import InputError
from jaxmuto.estimator import Estimator
from jaxmuto.inputs import Inputs
from jaxmuto.settings import Settings
from jaxmuto.task import Result, Task, TextCache
from jaxmuto.text.settings import ReadSettings, TextSettings
from jaxmuto.topics.evaluation.settings import TopicProtocolSettings
from jaxmuto.topics.settings import TopicSettings

if TYPE_CHECKING:
    from jaxmuto.exchange import Hosts
    from jaxmuto.sampling.monitor import Monitor
    from jaxmuto.text.documents import Source
    from jaxmuto.topics.estimator import MuTo


class TableInputs(Settings):
    """One table in place of a file for each language."""

    table: Path | None = Field(
        default=None, description="One table that holds the documents of every language."
    )
    language_column: str | None = Field(
        default=None, min_length=1, description="The table's column that names each row's language."
    )
    table_languages: tuple[str, ...] = Field(
        default=(),
        description="The table's languages to keep, such as `en,de`; the others are matched to "
        "the first. Without it, all of them in the order in which they appear.",
    )

    @field_validator("table_languages", mode="before")
    @classmethod
    def _split_names(cls, value: Any) -> Any:
        names = [value] if isinstance(value, str) else value
        if not isinstance(names, list | tuple):
            return names
        return tuple(name.strip() for own in names for name in str(own).split(","))

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.table) != bool(self.language_column):
            raise ValueError("give a table and its language column (--language-column) together")
        if self.table_languages and not self.table:
            raise ValueError("table_languages chooses among a table's languages; give a table")
        return self

    def read_table(self, reading: ReadSettings, hosts: Hosts | None = None) -> Mapping[str, Source]:
        """Each language's documents, or nothing if there is no table."""
        from jaxmuto.exchange import ALONE
        from jaxmuto.text.documents import read_by_language
        from jaxmuto.text.languages import find_language

        if not self.table or not self.language_column:
            return {}
        found = read_by_language(self.table, self.language_column, reading, hosts or ALONE)
        kept = [find_language(label, found) for label in self.table_languages]
        return {label: found[label] for label in kept or found}


class TopicInputs(Inputs, TableInputs):
    """The inputs of a topic model."""


@dataclass(frozen=True)
class TopicTask(Task):
    """A fit of MuTo, and optionally its scoring."""

    kind = "topics"
    stored_kind = "topic model"
    inputs_class = TopicInputs
    settings_class = TopicSettings
    score_class = TopicProtocolSettings
    names_or_folders = ("encoder",)
    tables = ("matching.tsv", "documents.tsv", "topics.tsv", "summary.tsv", "metadata.tsv")

    inputs: TopicInputs
    settings: TopicSettings
    score: TopicProtocolSettings | None = None

    @staticmethod
    def model_class() -> type[MuTo]:
        from jaxmuto.topics.estimator import MuTo

        return MuTo

    def check(self) -> None:
        inputs = self.inputs
        if inputs.synthetic and (inputs.texts or inputs.table):
            raise InputError("a synthetic corpus brings its own texts")
        if inputs.texts and inputs.table:
            raise InputError("give one table, or else a text for each language, but not both")
        if len(inputs.texts) < 2 and not inputs.synthetic and not inputs.table:
            raise InputError(
                "give texts in 2 or more languages, as LANG=PATH or in a config's [texts], or one "
                "table with --language-column"
            )

    def text_key(self) -> str:
        used = [getattr(self.settings, name) for name in TextSettings.model_fields]
        return repr((self.kind, self.inputs.model_dump(exclude={"priors"}), used))

    def fit(self, monitor: Monitor, cache: TextCache) -> Result:
        from jaxmuto.sampling.hosts import joined_hosts
        from jaxmuto.topics.evaluation.protocol import TopicCorpus
        from jaxmuto.topics.synthetic import draw_corpus

        inputs, settings, size = self.inputs, self.settings, self.inputs.synthetic
        # A synthetic corpus is the same for every seed, as a real one would be.
        drawn = cache.once(self, "synthetic", lambda: draw_corpus(size)) if size else None
        texts = drawn.texts if drawn else inputs.texts
        corpus = cache.once(
            self,
            "corpus",
            lambda: TopicCorpus(texts or inputs.read_table(settings, joined_hosts())),
        )
        if self.score is None:
            model, score = self.model_class()(**settings.chosen()), {}
            corpora = corpus.corpora(settings)
            model.fit(corpus.sources, monitor=monitor, corpora=corpora, **inputs.extensions())
        else:
            evaluation = corpus.evaluate(settings, self.score, monitor, **inputs.extensions())
            model, score = evaluation.model, evaluation.metrics
        if drawn:
            found = set(drawn.matching).intersection(model.pairs)
            score = {"planted_pairs_found": 100 * len(found) / len(set(drawn.matching)), **score}
        return Result(model, score or None, score)

    def write_tables(self, folder: Path, model: Estimator) -> None:
        from jaxmuto.topics.tables import write_tables

        write_tables(folder, cast("MuTo", model))
