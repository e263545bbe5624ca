"""One small workspace, whose two runs a real process fits with an empty compilation cache."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from jaxmuto.cli.main import main, parse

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
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def start(cache):
    """Starts Python as a user's shell would, but with a home of its own and no proxy."""

    def start(*arguments, cwd, **variables):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("JAX_COMPILATION", "JAX_PERSISTENT", "JAX_NUM", "XLA_FLAGS"))
            and "proxy" not in name.lower()
        }
        return subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=cwd,
            env=inherited | {"XDG_CACHE_HOME": str(cache)} | variables,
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
def workspace(tmp_path_factory, start, finish):
    """The files that the examples in the docs use."""
    from jaxmuto.tagging.synthetic import draw_corpus as draw_sentences
    from jaxmuto.text.files import write_lines
    from jaxmuto.topics.synthetic import draw_corpus as draw_documents

    folder = tmp_path_factory.mktemp("workspace")
    documents, sentences = draw_documents(100), draw_sentences(("en", "de"), 150)
    documents.write(folder)
    sentences.write(folder)
    write_lines(folder / "new.de.txt", documents.texts["de"][:5])
    write_lines(folder / "dictionary.tsv", map("\t".join, documents.matching))
    for language, treebank in sentences.treebanks.items():
        write_lines(folder / f"{language}.txt", map(" ".join, treebank.forms))
    (folder / "both.toml").write_text(BOTH)
    ended = finish(start("-m", "jaxmuto", "run", "both.toml", "--out", ".", cwd=folder))
    assert ended.status == 0, ended.err
    return folder


@pytest.fixture
def here(workspace, tmp_path, monkeypatch):
    """A copy of the workspace, as the working folder."""
    shutil.copytree(workspace, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def jaxmuto(capsys, monkeypatch):
    """Runs a command line in this process."""
    monkeypatch.setattr("jaxmuto.cli.main.keep_compilations", lambda: None)

    def run(line):
        capsys.readouterr()
        status = main(shlex.split(line))
        return Ended(status, *capsys.readouterr())

    return run


@pytest.fixture
def task_of_line():
    """The task that the words of a `fit` command describe. Nothing is read or fitted."""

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
