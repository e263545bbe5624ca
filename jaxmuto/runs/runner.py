"""Carries out jobs: fits, scores, keeps checkpoints and writes run folders."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from jaxmuto.runs.folder import RunFolder
from jaxmuto.runs.guards import check_inputs
from jaxmuto.runs.jobs import Fingerprints, Job
from jaxmuto.runs.records import Result, load, write_run
from jaxmuto.runs.settings import RunOptions
from jaxmuto.sampling.devices import device_mesh, platform
from jaxmuto.sampling.hosts import on_first_host
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.settings import Settings
from jaxmuto.text.settings import ReadSettings, TextSettings


class Runner:
    """Runs jobs one after another. Those with the same text share its reading and alignment."""

    def __init__(self, options: RunOptions) -> None:
        self.options = options
        self.fingerprints = Fingerprints()
        self._shared: dict[str, Any] = {}

    def fit(self, job: Job, out: Path) -> Any:
        """Run one job into a folder of its own, and return the model."""
        folder = RunFolder(out)

        def only_the_move_was_left() -> bool:
            if folder.is_publishing(self.fingerprints.of_job(job)):
                return folder.record() is not None
            folder.check(job.paths(), self.options.overwrite)
            return False

        check_inputs(job.paths())
        if on_first_host(only_the_move_was_left):
            return load(out) if out.exists() else None
        return self.run(job, folder).model

    def run(self, job: Job, folder: RunFolder, record: Mapping[str, Any] | None = None) -> Result:
        """Run a job in a folder that has been checked, from its checkpoints if it has any."""
        started = time.monotonic()
        mesh = device_mesh(job.settings.device)
        with ExitStack() as held:

            def claim() -> str:
                return str(held.enter_context(folder.working(self.fingerprints.of_job(job))))

            def publish() -> None:
                facts = {
                    "fingerprint": self.fingerprints.of_job(job),
                    "seconds": round(time.monotonic() - started, 2),
                    "devices": f"{mesh.size} {platform(mesh)}",
                    "inputs": {
                        str(path.absolute()): self.fingerprints.of_path(path)
                        for path in job.paths()
                    },
                }
                with folder.publishing() as new:
                    write_run(new, job, result, {**(record or {}), **facts})

            options = self.options
            monitor = Monitor(not options.quiet, on_first_host(claim), options.checkpoint_seconds)
            result = (self._topics if job.model == "topics" else self._tags)(job, monitor)
            on_first_host(publish)
        return result

    def _topics(self, job: Job, monitor: Monitor) -> Result:
        from jaxmuto.topics.estimator import MuTo
        from jaxmuto.topics.fitting import read_corpora

        texts = job.inputs.texts
        corpora = self._share(job, TextSettings, lambda: read_corpora(texts, job.settings))
        return Result(MuTo(**dict(job.settings)).fit(texts, monitor=monitor, corpora=corpora))

    def _tags(self, job: Job, monitor: Monitor) -> Result:
        from jaxmuto.tagging.estimator import Tagger
        from jaxmuto.tagging.inputs import find_language
        from jaxmuto.tagging.protocol import GoldCorpus
        from jaxmuto.text.parallel import read_parallel
        from jaxmuto.text.treebank import read_sentences

        inputs, settings = job.inputs, job.settings
        reading = inputs.texts, settings, inputs.sentence_links
        if job.score is not None:
            corpus = self._share(job, ReadSettings, lambda: GoldCorpus(*reading))
            evaluation = corpus.evaluate(settings, job.score, monitor)
            return Result(evaluation.tagger, evaluation.metrics, evaluation.scores)

        gold = {
            find_language(label, inputs.texts): read_sentences(
                path, label, ReadSettings(encoding=settings.encoding)
            )
            for label, path in inputs.gold.items()
        }
        tagger = Tagger(**dict(settings)).fit(
            self._share(job, ReadSettings, lambda: read_parallel(*reading)),
            inputs.lexicon,
            links={tuple(pair.split(",")): path for pair, path in inputs.links.items()},
            monitor=monitor,
        )
        if not gold:
            return Result(tagger)
        scores = {language: tagger.score(text, language) for language, text in gold.items()}
        each = {language: score.accuracy for language, score in scores.items()}
        mean = sum(each.values()) / len(each)
        return Result(tagger, {"accuracy": mean, "accuracy_by_language": each}, scores)

    def _share(self, job: Job, reading: type[Settings], read: Callable[[], Any]) -> Any:
        """The job's text, read anew only if the last job's differed, so one stays in memory."""
        used = [getattr(job.settings, name) for name in reading.model_fields]
        links = getattr(job.inputs, "sentence_links", None)
        key = repr((job.model, job.score is None, job.inputs.texts, links, used))
        if key not in self._shared:
            self._shared.clear()
            self._shared[key] = read()
        return self._shared[key]
