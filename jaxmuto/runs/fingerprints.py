"""Tells tasks apart by their settings and by the contents, not the names, of their files."""

import hashlib
import json
import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxmuto.inputs import map_paths
from jaxmuto.paths import is_standard_stream, visible_files
from jaxmuto.runs.migration import released_config
from jaxmuto.task import Task
from jaxmuto.text.cores import in_threads


class Fingerprints:
    """Digests, for which each file is read once."""

    def __init__(self) -> None:
        self._digests: dict[Path, str] = {}

    def of_task(self, task: Task) -> str:
        """A digest of all that decides the task's result."""
        list(in_threads(self.of_path, task.paths()))
        return self._of_config(dict(sorted(task.config().items())))

    def matches(self, record: Mapping[str, Any], task: Task) -> bool:
        """Whether a `run.json`, of this release or of 0.2.0, is that of the task."""
        if record.get("fingerprint") == self.of_task(task):
            return True
        earlier = released_config(task)
        return earlier is not None and record.get("fingerprint") == self._of_config(earlier)

    def of_inputs(self, task: Task) -> str:
        """A short digest of the task's files alone."""
        return _digest(" ".join(map(self.of_path, task.paths())))[:12]

    def of_path(self, path: Path) -> str:
        """A digest of a file or folder. A pipe can be read only once, so it equals nothing."""
        if path not in self._digests:
            if path.is_dir() and not is_standard_stream(path):
                files = [f"{own.relative_to(path)} {_contents(own)}" for own in visible_files(path)]
                self._digests[path] = _digest("\n".join(sorted(files)))
            else:
                self._digests[path] = _contents(path)
        return self._digests[path]

    def _of_config(self, config: dict[str, Any]) -> str:
        return _digest(json.dumps(map_paths(config, self.of_path), default=str))


def _contents(path: Path) -> str:
    if is_standard_stream(path) or not path.is_file():
        return uuid.uuid4().hex
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()
