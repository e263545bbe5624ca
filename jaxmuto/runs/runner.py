"""Carries out jobs in run folders, with checkpoints, on one host or several."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from jaxmuto.runs.fitter import Fitter
from jaxmuto.runs.folder import RunFolder
from jaxmuto.runs.jobs import Fingerprints, Job
from jaxmuto.runs.records import Result, load, write_run
from jaxmuto.runs.settings import RunOptions
from jaxmuto.sampling.devices import device_mesh, platform
from jaxmuto.sampling.hosts import on_first_host
from jaxmuto.sampling.monitor import Monitor


class Runner:
    """Runs one job, or `several` one after another."""

    def __init__(self, options: RunOptions, several: bool = False) -> None:
        self.options = options
        self.fingerprints = Fingerprints()
        self._fitter = Fitter(several)

    def fit(self, job: Job, out: Path) -> Any:
        """Run one job into a folder of its own, and return the model."""
        folder = RunFolder(out)

        def only_the_move_was_left() -> bool:
            if folder.is_publishing(self.fingerprints.of_job(job)):
                return folder.record() is not None
            folder.check(job.paths(), self.options.overwrite)
            return False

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
                    "contents": self.fingerprints.of_inputs(job),
                }
                with folder.publishing() as new:
                    write_run(new, job, result, {**(record or {}), **facts})

            options = self.options
            monitor = Monitor(not options.quiet, on_first_host(claim), options.checkpoint_seconds)
            result = self._fitter.fit(job, monitor)
            on_first_host(publish)
        return result
