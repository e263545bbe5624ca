"""Runs the tasks of a config: those that are left, and all of them even if one fails."""

import logging
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from jaxmuto.errors import InputError, describe
from jaxmuto.paths import typed_path
from jaxmuto.runs.config import Config, read_config
from jaxmuto.runs.fingerprints import Fingerprints
from jaxmuto.runs.guards import check_inputs
from jaxmuto.runs.settings import GridOptions, RunOptions
from jaxmuto.task import Task, TextCache

logger = logging.getLogger(__name__)


class Outcome(NamedTuple):
    """How one run of a grid ended."""

    folder: Path
    status: Literal["done", "skipped", "elsewhere", "failed"]
    """`skipped` was finished already, and `elsewhere` is under way in another worker."""
    error: Exception | None = None


def run(
    config: Config,
    out: str | Path,
    overrides: Mapping[str, Any] | None = None,
    only: Collection[str] = (),
    **options: Any,
) -> list[Outcome]:
    """Run one fit or a grid of them. Several processes may run the same grid into one folder.

    Parameters
    ----------
    config
        A TOML file, or a mapping of the same form.
    out
        The folder of the runs. Finished runs in it are skipped.
    overrides
        Keys that replace the config's. A list makes an axis of the grid.
    only
        The names of the experiments to run; all of them if empty.
    **options
        `shard`, `overwrite`, `quiet` and `checkpoint_seconds`, as on the command line.

    Returns
    -------
    list of Outcome
        Each run's `folder`, `status` and `error`. A run that fails stops no other.

    Examples
    --------
    >>> config = {"model": "tags", "synthetic": 50, "score": {"reference": "noun"}}
    >>> [own.status for own in run(config, "floor", {"seed": [0, 1, 2]}, shard="1/2")]
    ['done', 'done']
    """
    wanted = GridOptions(**options)
    tasks = wanted.part(read_config(config, overrides, [only] if isinstance(only, str) else only))
    check_tasks(tasks)
    file = None if isinstance(config, Mapping) else typed_path(config)
    return run_grid(tasks, typed_path(out), wanted, file)


def check_tasks(tasks: Mapping[Path, Task]) -> None:
    """Refuse a config that names a file that is not there."""
    check_inputs({path: None for task in tasks.values() for path in task.paths()})


def run_grid(
    tasks: Mapping[Path, Task], out: Path, options: RunOptions, config: Path | None = None
) -> list[Outcome]:
    """Check every task's device and folder, and then run those that are not finished."""
    from jaxmuto.runs.folder import BusyError, RunFolder
    from jaxmuto.runs.running import run_task
    from jaxmuto.sampling.devices import device_mesh
    from jaxmuto.sampling.hosts import on_first_host

    runs = {out / folder: task for folder, task in tasks.items()}
    fingerprints, cache = Fingerprints(), TextCache()

    def is_left(folder: RunFolder, task: Task) -> bool:
        inputs = task.paths()
        if (record := folder.record()) is None:
            try:  # A run may replace its own `config.toml`, but not one that a user wrote.
                folder.check([*inputs, *filter(None, [config])], options.overwrite)
                return True
            except InputError:
                if (record := folder.record()) is None:  # Or else a worker has just finished it.
                    raise
        if fingerprints.matches(record, task):
            return False
        if not options.overwrite:
            raise InputError(
                f"{folder.path} holds a finished run of other settings or inputs; choose another "
                "--out, or replace such runs with --overwrite"
            )
        folder.check(inputs, overwrite=True)
        return True

    def may_be_left(path: Path) -> bool:
        try:
            return is_left(RunFolder(path), runs[path])
        except BusyError:
            return True

    def attempt(path: Path) -> Outcome:
        folder, task = RunFolder(path), runs[path]

        def is_wanted() -> bool:
            if wanted := is_left(folder, task):
                logger.info("run %d of %d: %s", numbers[path], len(left), path)
            return wanted

        try:
            result = run_task(task, folder, options, fingerprints, cache, is_wanted)
            return Outcome(path, "done" if result else "skipped")
        except Exception as error:
            if isinstance(error, BusyError):
                if folder.holder() in (None, fingerprints.of_task(task)):
                    return Outcome(path, "elsewhere")
                error = InputError(f"{error}, with other settings or inputs; choose another --out")
            logger.error("%s failed: %s", path, describe(error))
            # The frames of a traceback would keep the failed fit's arrays alive.
            return Outcome(path, "failed", error.with_traceback(None))

    are_left = on_first_host(lambda: list(map(may_be_left, runs)))
    left = [path for path, wanted in zip(runs, are_left, strict=True) if wanted]
    for path in left:
        device_mesh(runs[path].settings.device)
        runs[path].inputs.extensions()
    if finished := len(runs) - len(left):
        logger.info("%d of %d runs are finished, and are skipped", finished, len(runs))

    # Tasks with the same text become neighbours, so that it is read once.
    texts: dict[str, int] = {}
    left.sort(key=lambda path: texts.setdefault(runs[path].text_key(), len(texts)))
    numbers = {path: number for number, path in enumerate(left, 1)}
    outcomes = {path: Outcome(path, "skipped") for path in runs}
    outcomes |= {path: attempt(path) for path in left}
    # By now the other workers have finished most of theirs, or died and left them.
    outcomes |= {path: attempt(path) for path in left if outcomes[path].status == "elsewhere"}
    return list(outcomes.values())
