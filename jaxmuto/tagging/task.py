"""The tagger's side of a run: its inputs and its fit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field, field_validator

from jaxmuto.errors import InputError
from jaxmuto.inputs import Inputs
from jaxmuto.tagging.settings import ProtocolSettings, TagSettings
from jaxmuto.task import SCORE, Result, Task, TextCache
from jaxmuto.text.settings import ReadSettings

if TYPE_CHECKING:
    from jaxmuto.sampling.monitor import Monitor
    from jaxmuto.tagging.estimator import Tagger
    from jaxmuto.tagging.evaluation.scores import TagScore
    from jaxmuto.text.treebank import Treebank


class TagInputs(Inputs):
    """The inputs of a tagger."""

    lexicon: dict[str, Path] = Field(
        default_factory=dict,
        description="A language's lexicon, or a treebank to read one off, as `LANG=FILE`.",
    )
    tagged: dict[str, tuple[Path, ...]] = Field(
        default_factory=dict,
        description="Tagged sentences of one language, as `LANG=FILE`: CoNLL-U, or a word and its "
        "tag a line. They need not be parallel, and stand in for a lexicon.",
    )
    unaligned: dict[str, tuple[Path, ...]] = Field(
        default_factory=dict,
        description="More raw text of one language, with no translation, as `LANG=FILE`.",
    )
    links: dict[str, Path] = Field(
        default_factory=dict,
        description="Word links in `i-j` form to use in place of the aligner's, as "
        "`LANG,LANG=FILE`.",
    )
    sentence_links: tuple[Path, ...] = Field(
        default=(), description="The sentence alignment files of TEI input."
    )
    gold: dict[str, Path] = Field(
        default_factory=dict,
        description="Tagged text on which to score the finished tagger, as `LANG=FILE`.",
    )

    @field_validator("tagged", "unaligned", mode="before")
    @classmethod
    def _one_or_many(cls, files: Any) -> Any:
        if not isinstance(files, Mapping):
            return files
        return {name: [own] if isinstance(own, str | Path) else own for name, own in files.items()}

    @field_validator("links")
    @classmethod
    def _two_languages(cls, links: dict[str, Path]) -> dict[str, Path]:
        if any(pair.count(",") != 1 for pair in links):
            raise ValueError("name both languages, as in en,de=FILE")
        return links


@dataclass(frozen=True)
class TagTask(Task):
    """A fit of the tagger, or the scoring protocol."""

    kind = "tags"
    stored_kind = "tagger"
    inputs_class = TagInputs
    settings_class = TagSettings
    score_class = ProtocolSettings

    inputs: TagInputs
    settings: TagSettings
    score: ProtocolSettings | None = None

    @staticmethod
    def model_class() -> type[Tagger]:
        from jaxmuto.tagging.estimator import Tagger

        return Tagger

    def check(self) -> None:
        inputs = self.inputs
        given = {name for name, value in inputs if value} - {"priors", "synthetic"}
        if inputs.synthetic:
            if given:
                raise InputError("a synthetic corpus brings its own texts, lexicons and gold tags")
        elif not inputs.texts and not inputs.tagged:
            raise InputError("give texts in 1 or more languages, as LANG=PATH or in [texts]")
        elif self.score is None and not inputs.lexicon and not inputs.tagged:
            raise InputError(
                "give a lexicon or tagged sentences for at least one language "
                "(--lexicon LANG=FILE or --tagged LANG=FILE)"
            )
        elif self.score and given - {"texts", "sentence_links"}:
            raise InputError(
                f"[{SCORE}] takes its lexicons, links, tags and text from the texts alone"
            )

    def text_key(self) -> str:
        used = [getattr(self.settings, name) for name in ReadSettings.model_fields]
        inputs = self.inputs
        return repr((self.kind, inputs.texts, inputs.synthetic, inputs.sentence_links, used))

    def fit(self, monitor: Monitor, cache: TextCache) -> Result:
        from jaxmuto.tagging.protocol import GoldCorpus
        from jaxmuto.text.languages import find_language

        inputs, settings, size = self.inputs, self.settings, self.inputs.synthetic
        drawn = None
        if size:  # It is the same for every seed, as a real corpus would be.
            from jaxmuto.tagging.synthetic import draw_corpus

            drawn = cache.once(self, "synthetic", lambda: draw_corpus(sentences=size))
        texts = drawn.treebanks if drawn else inputs.texts
        if self.score is not None:
            reading = texts, settings, inputs.sentence_links
            corpus = cache.once(self, "gold", lambda: GoldCorpus(*reading))
            evaluation = corpus.evaluate(settings, self.score, monitor, **inputs.extensions())
            return Result(evaluation.tagger, evaluation.metrics, evaluation)

        gold = {
            find_language(label, texts or inputs.tagged): _read_gold(path, label, settings.encoding)
            for label, path in inputs.gold.items()
        }
        links: Any = {tuple(pair.split(",")): path for pair, path in inputs.links.items()}
        tagger = self.model_class()(**settings.chosen()).fit(
            texts,
            drawn.lexicons if drawn else inputs.lexicon,
            tagged=inputs.tagged,
            unaligned=inputs.unaligned,
            links=links,
            sentence_links=inputs.sentence_links,
            monitor=monitor,
            alignments=cache.once(self, "alignments", dict),
            **inputs.extensions(),
        )
        scores = {language: tagger.score(own, language) for language, own in gold.items()}
        return Result(tagger, accuracies(scores) if scores else None, scores)


def accuracies(scores: Mapping[str, TagScore]) -> dict[str, Any]:
    """Each language's `TagScore` as the metrics that the protocol gives."""
    each = {language: score.accuracy for language, score in scores.items()}
    return {"accuracy": sum(each.values()) / len(each), "accuracy_by_language": each}


def _read_gold(path: Path, language: str, encoding: str) -> Treebank:
    """Tagged text to score against. One with no tags is refused here, before the fit."""
    from jaxmuto.text.treebank import read_tagged

    return read_tagged(path, language, ReadSettings(encoding=encoding))
