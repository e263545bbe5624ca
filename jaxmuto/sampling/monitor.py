"""Progress and checkpoints: what happens between the jitted chunks of a long computation."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from jaxmuto.storage import open_bundle, save_bundle

Arrays = dict[str, np.ndarray]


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
        shown = self.progress and (console.is_terminal or console.is_jupyter)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, transient=True, disable=not shown) as bars:
            task = bars.add_task(stage, total=total)
            yield lambda done: bars.update(task, completed=done)

    def due(self) -> bool:
        """Whether it is time to save a stage that is under way."""
        return self.checkpoints is not None and time.monotonic() - self._saved_at >= self.interval

    def save(self, stage: str, arrays: Mapping[str, np.ndarray]) -> None:
        """Replace the stage's checkpoint, atomically."""
        if self.checkpoints is not None:
            save_bundle(self.checkpoints / f"{stage}.npz", "checkpoint", {}, arrays)
            self._saved_at = time.monotonic()

    def restore(self, stage: str) -> Arrays | None:
        """The stage's last checkpoint, if it has one."""
        if self.checkpoints is None or not (path := self.checkpoints / f"{stage}.npz").exists():
            return None
        with open_bundle(path, "checkpoint") as (_, arrays):
            return arrays

    def remember(self, stage: str, compute: Callable[[], Arrays]) -> Arrays:
        """The result of a whole stage: computed once, and read back when the job resumes."""
        arrays = self.restore(f"{stage} result")
        if arrays is None:
            arrays = compute()
            self.save(f"{stage} result", arrays)
        return arrays
