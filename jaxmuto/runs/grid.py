"""Runs the cells of a config: those that are left, and all of them even if one fails."""

import logging
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from jaxmuto.errors import InputError, describe
from jaxmuto.paths import typed_path
from jaxmuto.runs.config import Config, read_config
from jaxmuto.runs.experiment import Cell
from jaxmuto.runs.guards import check_inputs
from jaxmuto.runs.settings import RunOptions

logger = logging.getLogger(__name__)


class Outcome(NamedTuple):
    """How one cell ended."""

    folder: Path
    status: Literal["done", "skipped", "failed"]
    error: Exception | None = None


def run(
    config: Config,
    out: str | Path,
    overrides: Mapping[str, Any] | None = None,
    only: Collection[str] = (),
    **options: Any,
) -> list[Outcome]:
    """Run a TOML config, or a mapping of the same form. `options` are fields of `RunOptions`.

    A cell that fails is logged and returned with its error, and the others still run.
    """
    cells = read_config(config, overrides, [only] if isinstance(only, str) else only)
    check_cells(cells)
    file = None if isinstance(config, Mapping) else typed_path(config)
    return run_cells(cells, typed_path(out), RunOptions(**options), file)


def check_cells(cells: Sequence[Cell]) -> None:
    """Refuse a config that names a file that is not there."""
    check_inputs({path: None for cell in cells for path in cell.job.paths()})


def run_cells(
    cells: Sequence[Cell], out: Path, options: RunOptions, config: Path | None = None
) -> list[Outcome]:
    """Check every cell's device and folder, and then run those that are not finished."""
    from jaxmuto.runs.fitter import text_key
    from jaxmuto.runs.folder import RunFolder
    from jaxmuto.runs.runner import Runner
    from jaxmuto.sampling.devices import device_mesh
    from jaxmuto.sampling.hosts import on_first_host

    runner = Runner(options, several=len(cells) > 1)

    def is_finished(cell: Cell) -> bool:
        folder = RunFolder(out / cell.folder)
        record = folder.record()
        if record and record.get("fingerprint") == runner.fingerprints.of_job(cell.job):
            return True
        if record and not options.overwrite:
            raise InputError(
                f"{folder.path} holds a finished run of other settings or inputs; choose another "
                "--out, or replace such runs with --overwrite"
            )
        # A run may replace its own `config.toml`, but not one that a user wrote.
        theirs = [config] if config and not record else []
        folder.check([*cell.job.paths(), *theirs], options.overwrite)
        return False

    finished = on_first_host(lambda: list(map(is_finished, cells)))
    left = [cell for cell, done in zip(cells, finished, strict=True) if not done]
    for device in {cell.job.settings.device for cell in left}:
        device_mesh(device)
    if len(left) < len(cells):
        logger.info("%d of %d runs are finished, and are skipped", sum(finished), len(cells))

    # Cells with the same text become neighbours, so that it is read once.
    texts: dict[str, int] = {}
    left.sort(key=lambda cell: texts.setdefault(text_key(cell.job), len(texts)))
    outcomes = {cell.folder: Outcome(out / cell.folder, "skipped") for cell in cells}
    for number, cell in enumerate(left, 1):
        folder = out / cell.folder
        logger.info("run %d of %d: %s", number, len(left), folder)
        try:
            record = {"experiment": cell.experiment, "labels": cell.labels}
            runner.run(cell.job, RunFolder(folder), record)
            outcomes[cell.folder] = Outcome(folder, "done")
        except Exception as error:
            logger.error("%s failed: %s", folder, describe(error))
            # The frames of a traceback would keep the failed fit's arrays alive.
            outcomes[cell.folder] = Outcome(folder, "failed", error.with_traceback(None))
    return list(outcomes.values())
