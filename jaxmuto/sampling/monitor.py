"""Progress and checkpoints: what happens between the jitted chunks of a long computation."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from jaxmuto.errors import InputError
from jaxmuto.sampling.hosts import is_first_host, on_first_host
from jaxmuto.storage import open_bundle, save_bundle

logger = logging.getLogger(__name__)

Arrays = dict[str, np.ndarray]
_KIND = "checkpoint"


class Monitor:
    """Shows progress on a terminal and, given a folder, keeps checkpoints there.

    A fit is a deterministic series of named stages, so it resumes by running again with the same
    folder. The caller sees to it that one folder serves one job.
    """

    def __init__(
        self, progress: bool = True, checkpoints: str | Path | None = None, interval: float = 30.0
    ) -> None:
        self.progress = progress
        self.checkpoints = None if checkpoints is None else Path(checkpoints)
        self.interval = interval
        self._saved_at = time.monotonic()

    @contextmanager
    def bar(self, stage: str, total: int) -> Iterator[Callable[[int], None]]:
        """Yield a function that takes the amount done so far."""
        console = Console(stderr=True)
        shown = self.progress and is_first_host() and (console.is_terminal or console.is_jupyter)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, transient=True, disable=not shown) as bars:
            task = bars.add_task(stage, total=total)
            yield lambda done: bars.update(task, completed=done)

    def due(self) -> bool:
        """Whether it is time to save a stage that is under way."""
        return self.checkpoints is not None and time.monotonic() - self._saved_at >= self.interval

    def save(self, stage: str, arrays: Mapping[str, np.ndarray]) -> None:
        """Replace the stage's checkpoint, atomically. Of several hosts, the first keeps it."""
        if self.checkpoints is not None:
            path = self.checkpoints / f"{stage}.npz"
            on_first_host(lambda: save_bundle(path, _KIND, {}, arrays))
            self._saved_at = time.monotonic()

    def restore(self, stage: str) -> Arrays | None:
        """The stage's last checkpoint, if it has one."""
        if self.checkpoints is None:
            return None
        path = self.checkpoints / f"{stage}.npz"
        return on_first_host(lambda: _read(path))

    def remember(self, stage: str, compute: Callable[[], Arrays]) -> Arrays:
        """The result of a whole stage: computed once, and read back when the job resumes."""
        arrays = self.restore(f"{stage} result")
        if arrays is None:
            arrays = compute()
            self.save(f"{stage} result", arrays)
            if self.checkpoints is not None and is_first_host():
                (self.checkpoints / f"{stage}.npz").unlink(missing_ok=True)
        return arrays


def _read(path: Path) -> Arrays | None:
    if not path.exists():
        return None
    try:
        with open_bundle(path, _KIND) as (_, arrays):
            return arrays
    except InputError as error:
        logger.warning("%s; that stage starts again", error)
        return None
