"""One small workspace, whose two runs a real process fits with an empty compilation cache."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from filelock import FileLock

BOTH = """
chains = 2
sweeps = 30

[[experiments]]
name = "topics-run"
model = "topics"
texts = { en = "en.jsonl", de = "de.jsonl" }
topics = 8
pairs = 80
rounds = 2
lemmas = false

[[experiments]]
name = "tags-run"
model = "tags"
texts = { en = "en.conllu", de = "de.conllu" }
lexicon = { en = "en.lexicon.tsv", de = "de.lexicon.tsv" }
"""


class Ended(NamedTuple):
    status: int
    out: str
    err: str

    def refused(self, cause):
        """Whether the command failed with one line that holds `cause`."""
        assert self.status != 0 and cause in self.err and self.err.count("\n") == 1, self
        return True


@pytest.fixture(scope="session")
def users_cache():
    """The variables of a user who has set none for JAX's cache. The workspace's fit fills it."""
    return {
        "XDG_CACHE_HOME": str(Path(os.environ["JAXMUTO_TEST_FOLDER"], "first-cache")),
        "JAX_COMPILATION_CACHE_DIR": None,
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": None,
    }


@pytest.fixture(scope="session")
def start():
    """Starts Python as a user's shell would, but with no proxy. A variable of None is unset."""

    def start(*arguments, cwd, stdin=None, **variables):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("JAX_NUM", "XLA_FLAGS")) and "proxy" not in name.lower()
        }
        return subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=cwd,
            env={name: own for name, own in (inherited | variables).items() if own is not None},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    return start


@pytest.fixture(scope="session")
def finish():
    def finish(process):
        try:
            out, err = process.communicate(timeout=900)
        finally:
            process.kill()
        return Ended(process.returncode, out, err)

    return finish


@pytest.fixture(scope="session")
def workspace(start, finish, users_cache):
    """The files that the examples use, and two fitted runs. One worker makes them for all."""
    folder = Path(os.environ["JAXMUTO_TEST_FOLDER"], "workspace")
    with FileLock(f"{folder}.lock"):
        if not (folder / "tags-run/run.json").exists():
            write_inputs(folder)
            command = "-m", "jaxmuto", "run", "both.toml", "--out", "."
            ended = finish(start(*command, cwd=folder, **users_cache))
            assert ended.status == 0, ended.err
            compiled = Path(os.environ["JAX_COMPILATION_CACHE_DIR"])
            compiled.mkdir(parents=True, exist_ok=True)
            for entry in Path(users_cache["XDG_CACHE_HOME"]).glob("jaxmuto/*-cache"):
                with contextlib.suppress(OSError):  # It is there already, or on another disk.
                    (compiled / entry.name).hardlink_to(entry)
    return folder


def write_inputs(folder):
    from jaxmuto.tagging.synthetic import draw_corpus as draw_sentences
    from jaxmuto.text.files import write_lines
    from jaxmuto.topics.synthetic import draw_corpus as draw_documents

    documents, sentences = draw_documents(100), draw_sentences(("en", "de"), 150)
    documents.write(folder)
    sentences.write(folder)
    write_lines(folder / "new.de.txt", documents.texts["de"][:5])
    write_lines(folder / "dictionary.tsv", map("\t".join, documents.matching))
    for language, treebank in sentences.treebanks.items():
        write_lines(folder / f"{language}.txt", map(" ".join, treebank.forms))
    (folder / "both.toml").write_text(BOTH)


@pytest.fixture
def here(workspace, tmp_path, monkeypatch):
    """A copy of the workspace, as the working folder."""
    shutil.copytree(workspace, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def jaxmuto(capsys):
    """Runs a command line in this process."""
    from jaxmuto.cli.main import main

    def run(line):
        capsys.readouterr()
        status = main(shlex.split(line))
        return Ended(status, *capsys.readouterr())

    return run


@pytest.fixture
def task_of_line():
    """The task that the words of a `fit` command describe. Nothing is read or fitted."""
    from jaxmuto.cli.main import parse

    def task_of_line(words):
        tasks, (command, arguments) = [], parse(words)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(f"jaxmuto.cli.{words[0]}.run_fit", lambda task, *_: tasks.append(task))
            command(*arguments.args, **arguments.kwargs)
        return tasks[0]

    return task_of_line


@pytest.fixture(scope="session")
def contents():
    """A folder's files, but for `run.json`, which holds the time, and paths in `config.toml`."""

    def contents(folder):
        skipped = ("run.json", "config.toml")
        return {
            str(path.relative_to(folder)): path.read_bytes()
            for path in Path(folder).rglob("*")
            if path.is_file() and path.name not in skipped
        }

    return contents
