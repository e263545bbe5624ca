"""Carries out one task in its run folder, with checkpoints, on one host or several."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from jaxmuto.estimator import Estimator
from jaxmuto.runs.fingerprints import Fingerprints
from jaxmuto.runs.folder import RunFolder
from jaxmuto.runs.records import load, write_run
from jaxmuto.runs.settings import RunOptions
from jaxmuto.sampling.devices import device_mesh, platform
from jaxmuto.sampling.hosts import on_first_host
from jaxmuto.sampling.isolation import isolated
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.task import Result, Task, TextCache


def fit_into(task: Task, out: Path, options: RunOptions) -> Estimator | None:
    """Run one task into a folder of its own, and return the model."""
    folder, fingerprints = RunFolder(out), Fingerprints()

    def is_wanted() -> bool:
        folder.check(task.paths(), options.overwrite)
        return True

    def only_the_move_was_left() -> bool:
        if folder.is_publishing(fingerprints.of_task(task)):
            return folder.record() is not None
        return not is_wanted()

    if on_first_host(only_the_move_was_left):
        return load(out) if out.exists() else None
    result = run_task(task, folder, options, fingerprints, TextCache(), is_wanted)
    return result.model if result else None


def run_task(
    task: Task,
    folder: RunFolder,
    options: RunOptions,
    fingerprints: Fingerprints,
    cache: TextCache,
    is_wanted: Callable[[], bool],
) -> Result | None:
    """Run a task, from its checkpoints if it has any.

    `is_wanted` is asked under the folder's lock, since another process may have finished a run
    there after the caller looked. If it says no, nothing is computed.
    """
    started = time.monotonic()
    mesh = device_mesh(task.settings.device)
    with isolated(), ExitStack() as held:

        def claim() -> str | None:
            checkpoints = held.enter_context(folder.working(fingerprints.of_task(task)))
            if not is_wanted():
                return None
            folder.note_checkpoints(checkpoints)
            return str(checkpoints)

        def publish() -> None:
            record = {
                "experiment": task.experiment,
                "labels": task.labels,
                "fingerprint": fingerprints.of_task(task),
                "seconds": round(time.monotonic() - started, 2),
                "devices": f"{mesh.size} {platform(mesh)}",
                "contents": fingerprints.of_inputs(task),
            }
            with folder.publishing() as new:
                write_run(new, task, result, record)

        if (checkpoints := on_first_host(claim)) is None:
            return None
        monitor = Monitor(not options.quiet, checkpoints, options.checkpoint_seconds)
        result = task.fit(monitor, cache)
        on_first_host(publish)
    return result
