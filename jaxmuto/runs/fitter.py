"""From a job to its model and scores. Each model is imported only by the jobs that use it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from jaxmuto.errors import InputError
from jaxmuto.runs.jobs import Job
from jaxmuto.runs.records import Result, accuracies
from jaxmuto.sampling.devices import device_mesh
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.text.languages import find_language
from jaxmuto.text.parallel import read_parallel
from jaxmuto.text.settings import ReadSettings, TextSettings
from jaxmuto.text.treebank import Treebank, read_sentences


def text_key(job: Job) -> str:
    """Equal for the jobs that read the same text in the same way."""
    reading = TextSettings if job.model == "topics" else ReadSettings
    used = [getattr(job.settings, name) for name in reading.model_fields]
    sources = job.inputs.model_dump(include={"texts", "synthetic", "sentence_links"})
    return repr((job.model, sources, used))


class Fitter:
    """Fits jobs. Neighbours with the same text share it, and only one text stays in memory."""

    def __init__(self, several: bool) -> None:
        self._several = several
        self._text = ""
        self._shared: dict[str, Any] = {}

    def fit(self, job: Job, monitor: Monitor) -> Result:
        """The job's result."""
        if text_key(job) != self._text:
            self._text, self._shared = text_key(job), {}
        return (self._topics if job.model == "topics" else self._tags)(job, monitor)

    def _synthetic(self, job: Job) -> Any:
        """The job's synthetic corpus. It is the same for every seed, as a real one would be."""
        if job.model == "topics":
            from jaxmuto.topics.synthetic import draw_corpus as draw_documents

            return self._once("synthetic", lambda: draw_documents(job.inputs.synthetic))
        from jaxmuto.tagging.synthetic import draw_corpus as draw_sentences

        return self._once("synthetic", lambda: draw_sentences(sentences=job.inputs.synthetic))

    def _once(self, name: str, compute: Callable[[], Any]) -> Any:
        if name not in self._shared:
            self._shared[name] = compute()
        return self._shared[name]

    def _topics(self, job: Job, monitor: Monitor) -> Result:
        from jaxmuto.topics.estimator import MuTo
        from jaxmuto.topics.evaluation.protocol import TopicCorpus

        texts = self._synthetic(job).texts if job.inputs.synthetic else job.inputs.texts
        corpus = self._once("corpus", lambda: TopicCorpus(texts))
        if job.score is None:
            model, score = MuTo(**dict(job.settings)), {}
            model.fit(texts, monitor=monitor, corpora=corpus.corpora(job.settings))
        else:
            evaluation = corpus.evaluate(job.settings, job.score, monitor)
            model, score = evaluation.model, evaluation.metrics
        if job.inputs.synthetic:
            planted = set(self._synthetic(job).matching)
            found = planted.intersection(model.pairs)
            score = {"planted_pairs_found": 100 * len(found) / len(planted), **score}
        return Result(model, score or None, score)

    def _tags(self, job: Job, monitor: Monitor) -> Result:
        from jaxmuto.tagging.estimator import Tagger
        from jaxmuto.tagging.protocol import GoldCorpus

        inputs, settings = job.inputs, job.settings
        texts, lexicons = inputs.texts, inputs.lexicon
        if inputs.synthetic:
            texts, lexicons = self._synthetic(job).treebanks, self._synthetic(job).lexicons
        reading = texts, settings, inputs.sentence_links
        if job.score is not None:
            corpus = self._once("gold", lambda: GoldCorpus(*reading))
            evaluation = corpus.evaluate(settings, job.score, monitor)
            return Result(evaluation.tagger, evaluation.metrics, evaluation)

        gold = {
            find_language(label, texts): _read_gold(path, label, settings.encoding)
            for label, path in inputs.gold.items()
        }
        text = self._once("text", lambda: read_parallel(*reading))
        links = {tuple(pair.split(",")): path for pair, path in inputs.links.items()}
        if self._several and not links and settings.method != "monolingual":
            from jaxmuto.tagging.alignment.pairs import align_all

            mesh = device_mesh(settings.device)
            links = self._once("links", lambda: align_all(text, mesh, monitor))
        tagger = Tagger(**dict(settings)).fit(text, lexicons, links=links, monitor=monitor)
        scores = {language: tagger.score(own, language) for language, own in gold.items()}
        return Result(tagger, accuracies(scores) if scores else None, scores)


def _read_gold(path: Path, language: str, encoding: str) -> Treebank:
    """Tagged text to score against. One with no tags is refused here, before the fit."""
    treebank = read_sentences(path, language, ReadSettings(encoding=encoding))
    if treebank.tags is None:
        raise InputError(f"{path} carries no tags to score against")
    return treebank
