"""A run folder's life: claimed, worked in, and then published whole.

Until a run is finished, all its files lie in `.unfinished`: checkpoints under the task's
fingerprint, then the results in `new`. Renaming `new` to `ready` is the moment at which the run
replaces an earlier one. The files then move up one by one, and whoever opens the folder next
completes that move if a kill cut it short.
"""

import contextlib
import json
import logging
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from jaxmuto import __version__
from jaxmuto.errors import InputError
from jaxmuto.runs.guards import check_apart, check_writable
from jaxmuto.runs.migration import RELEASED_FILES
from jaxmuto.runs.tasks import TASKS
from jaxmuto.storage import MODEL_FILE

logger = logging.getLogger(__name__)

CONFIG_FILE = "config.toml"
METRICS_FILE = "metrics.json"
RECORD_FILE = "run.json"
"""Comes last, so a folder that has it is finished."""
REPORT_FILE = "report.html"
VERSIONS_FILE = "versions.json"
SITES_FILE = "sites.tsv"
FILES = (
    *(MODEL_FILE, CONFIG_FILE, METRICS_FILE, REPORT_FILE, VERSIONS_FILE, SITES_FILE),
    *(name for task in TASKS.values() for name in task.tables),
    RECORD_FILE,
)
UNFINISHED = ".unfinished"
_STALE = ".stale"
_LOCK_ATTEMPTS = 5


class BusyError(InputError):
    """Another process holds the folder."""


def read_json(path: Path) -> dict[str, Any]:
    """One of a run's JSON files."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is truncated, damaged or not jaxmuto's ({error})") from None


class RunFolder:
    """The folder of one run."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._work = path / UNFINISHED
        self._ready = self._work / "ready"

    def record(self) -> dict[str, Any] | None:
        """What `run.json` holds, if the folder has a finished run."""
        if self._ready.exists():
            with self._locked():
                self._publish()
        file = self.path / RECORD_FILE
        return read_json(file) if file.is_file() else None

    def is_publishing(self, fingerprint: str) -> bool:
        """Whether this task was stopped with nothing left to do but move its files into place."""
        file = self._ready / RECORD_FILE
        return file.is_file() and read_json(file)["fingerprint"] == fingerprint

    def holder(self) -> str | None:
        """The fingerprint of the task that is at work here, if that is known."""
        with contextlib.suppress(OSError):
            return (self._work / "holder").read_text() or None
        return None

    def check(self, inputs: Iterable[Path], overwrite: bool) -> None:
        """Refuse a folder in which the run would replace something unasked."""
        check_writable(self.path)
        check_apart([self.path / name for name in FILES], inputs)
        if taken := [name for name in FILES if (self.path / name).is_dir()]:
            raise InputError(f"{self.path / taken[0]} is a folder, where the run needs a file")
        if overwrite:
            return
        # Listed first, so that files which another worker is moving up count as a run's.
        others = [own.name for own in self.path.glob("[!.]*")]
        if self.record() is not None:
            raise InputError(
                f"{self.path} holds a finished run; choose another --out, or replace it with "
                "--overwrite"
            )
        if others:
            raise InputError(
                f"{self.path} holds other files, such as {min(others)}; choose another --out, or "
                "write beside them with --overwrite"
            )

    @contextlib.contextmanager
    def working(self, fingerprint: str) -> Iterator[Path]:
        """Hold the folder for one task, and yield the place of that task's checkpoints."""
        with self._locked():
            (self._work / "holder").write_text(fingerprint)
            self._publish()
            yield self._work / f"job-{__version__}-{fingerprint[:24]}"

    def note_checkpoints(self, own: Path) -> None:
        """Say whether the task whose checkpoints lie in `own` goes on from earlier work."""
        if any(own.glob("*.npz")):
            logger.info("resuming %s from its checkpoints", self.path)
        elif any(self._work.glob("job-*/*.npz")):
            logger.warning(
                "%s holds checkpoints of other settings, inputs or versions; this run starts "
                "afresh",
                self.path,
            )

    @contextlib.contextmanager
    def publishing(self) -> Iterator[Path]:
        """Inside `working`, yield an empty folder whose files become the run if all goes well."""
        new = self._work / "new"
        shutil.rmtree(new, ignore_errors=True)
        new.mkdir()
        try:
            yield new
            written = {file.name for file in new.iterdir()}
            # Only an earlier run's files are ours to remove, and they would mislead if they stayed.
            for name in self._earlier_files() - written:
                (new / f"{name}{_STALE}").touch()
            new.rename(self._ready)
        finally:
            shutil.rmtree(new, ignore_errors=True)
        self._publish()

    def _earlier_files(self) -> set[str]:
        if not (file := self.path / RECORD_FILE).is_file():
            return set()
        with contextlib.suppress(InputError, LookupError, TypeError):
            return {*read_json(file)["files"]} & {*FILES}
        return set(RELEASED_FILES)

    def _publish(self) -> None:
        if not self._ready.exists():
            return
        if (self._ready / RECORD_FILE).exists():
            (self.path / RECORD_FILE).unlink(missing_ok=True)
        for file in sorted(self._ready.iterdir(), key=lambda own: own.name == RECORD_FILE):
            if file.suffix == _STALE:
                (self.path / file.stem).unlink(missing_ok=True)
            else:
                file.replace(self.path / file.name)
        for done in [*self._work.glob("job-*"), self._ready]:
            shutil.rmtree(done)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        """Keep other processes out, and afterwards remove the folders that came to hold nothing."""
        made = [folder for folder in (self.path, *self.path.parents) if not folder.exists()]
        lock = self._acquire()
        try:
            yield
        finally:
            (self._work / "holder").unlink(missing_ok=True)
            if not self._ready.exists() and not any(self._work.glob("job-*/*.npz")):
                for leftover in self._work.glob("job-*"):
                    shutil.rmtree(leftover, ignore_errors=True)
                # Last, since another worker can take the folder as soon as this file is gone.
                with contextlib.suppress(OSError):
                    (self._work / "lock").unlink()
            lock.release()
            for folder in (self._work, *made):
                with contextlib.suppress(OSError):
                    folder.rmdir()

    def _acquire(self, attempts: int = _LOCK_ATTEMPTS) -> BaseFileLock:
        # The wait lets a worker that has only just taken the folder name its task.
        lock = FileLock(self._work / "lock", timeout=0.1, poll_interval=0.02)
        try:
            self._work.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise BusyError(f"another jaxmuto is at work in {self.path}") from None
        except (FileNotFoundError, FileExistsError):  # A worker that left removed the empty folder.
            if attempts == 1:
                raise
            return self._acquire(attempts - 1)
        return lock
