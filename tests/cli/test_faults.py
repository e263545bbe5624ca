"""Bad input gets one line and a non-zero status, and harms nothing."""

import errno
from pathlib import Path

import pytest

from jaxmuto.cli.arguments import flag
from jaxmuto.cli.main import COMMANDS
from jaxmuto.runs.records import load
from jaxmuto.runs.tasks import TASKS
from jaxmuto.settings import is_tuned
from jaxmuto.task import Result

FIT = "topics fit en=en.jsonl de=de.jsonl"
TAG = "tags fit en=en.conllu de=de.conllu"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("topic fit", "did you mean"),
        ("topics fti", "'topics fit'"),
        (FIT, "--out"),
        (f"{FIT} --out ''", "empty"),
        (f"{FIT} --out new --topcs 5", "'--topics'"),
        (f"{FIT} --out new --alpha 1", "'--alpha-per-topic'"),
        (f"{FIT} --out -", "folder"),
        (f"{FIT} --out new --priors mine.py", "file and its function"),
        (f"{FIT} --out new --priors lost.py:f", "lost.py"),
        (f"{FIT} --out new --language-column lang", "one TABLE"),
        ("topics infer topics-run en=- de=- --out new.tsv", "only once"),
        (
            "topics infer topics-run/model.npz de=de.jsonl --out topics-run/model.npz --overwrite",
            "inputs",
        ),
        ("run both.toml --out new --shard 3/2", "I/N"),
        ("compare topics-run --baseline paper", "baseline"),
        (f"{FIT} --out new --topics 0", "topics = '0'"),
        (f"{FIT} --out new --topics 5000", "4096"),
        (f"{FIT} --out new --method union --pairs 5", "does not use 'pairs'"),
        (f"{FIT} --out new --dictionary lost.tsv", "lost.tsv"),
        (f"{FIT} --out new --hosts 2", "together"),
        (f"{FIT} en=new.de.txt --out new", "twice"),
        (f"{FIT} de.txt --out new", "LANG=PATH"),
        (f"{FIT} --out topics-run", "finished run"),
        (f"{FIT} --out .", "other files"),
        (f"{FIT} --out en.txt", "not a folder"),
        (f"{FIT} --out en.txt/new --overwrite", "not a folder"),
        (f"{FIT} --pin topics-run/matching.tsv --out topics-run --overwrite", "one of the inputs"),
        ("topics fit en=en.jsonl --out new", "2 or more"),
        ("topics fit en=en.jsonl de=tags-run --out tags-run/new", "input folder"),
        ("topics fit en=en.jsonl de=tags-run/model.npz --out new/deeper", "model.npz"),
        ("topics fit en=en.jsonl de=tags-run/model.npz --out topics-run --overwrite", "model.npz"),
        ("topics infer topics-run de=de.jsonl --out dictionary.tsv", "--overwrite"),
        ("topics infer topics-run de=de.jsonl --out ./de.jsonl --overwrite", "one of the inputs"),
        ("topics infer topics-run de=de.jsonl --out topics-run/model.npz --overwrite", "inputs"),
        ("topics infer topics-run de=de.jsonl --out tags-run", "is a folder"),
        ("topics infer topics-run fr=de.jsonl --out new.tsv", "'fr' is not one of"),
        ("topics infer tags-run de=de.jsonl --out new.tsv", "holds a tagger"),
        ("topics infer lost de=de.jsonl --out new.tsv", "no saved"),
        ("topics search topics-run de=de.jsonl", "LANG=COLLECTION"),
        ("topics search topics-run de=de.jsonl en=en.jsonl --top 0", "top"),
        (f"{TAG} --out new", "--lexicon"),
        (f"{TAG} --lexicon en=en.lexicon.tsv --gold de=de.txt --out new", "its tag"),
        (f"{TAG} --lexicon en=en.lexicon.tsv --links en-de=en.txt --out new", "en,de=FILE"),
        ("tags apply tags-run de=de.conllu --out de.conllu --overwrite", "one of the inputs"),
        ("align en=en.txt de=de.txt --out new --words new", "same file"),
        ("align en=en.txt de=de.txt --out new --words de.txt --overwrite", "one of the inputs"),
        ("run lost.toml --out new", "lost.toml"),
        ("run both.toml --out new --set sweps=3", "'sweeps'"),
        ("run both.toml --out . --set sweeps=3", "other settings"),
        ("compare lost", "not a folder"),
        ("compare topics-run --metric pars", "'pairs'"),
        ("export tags-run --to pyldavis --out new.html", "tagger"),
        ("export tags-run --to report --held-out de=de.txt --out new.html", "--to arviz"),
        ("export tags-run --to arviz --held-out de=de.txt --out de.txt --overwrite", "inputs"),
        ("data dign", "'ding'"),
    ],
)
def test_refusals(line, cause, here, workspace, jaxmuto, contents):
    assert jaxmuto(line).refused(cause)
    assert contents(here) == contents(workspace)
    assert {path.name for path in here.iterdir()} == {path.name for path in workspace.iterdir()}


def test_a_link_to_an_input_is_that_input(here, jaxmuto):
    Path("alias").symlink_to("de.conllu")
    assert jaxmuto("tags apply tags-run de=de.conllu --out alias --overwrite").refused("inputs")


def test_an_absent_device_is_an_error(here, jaxmuto):
    import jax

    absent = "gpu" if jax.default_backend() != "gpu" else "tpu"
    assert jaxmuto(f"{FIT} --out new --device {absent}").refused(f"no {absent.upper()}")
    assert jaxmuto(f"run both.toml --out new --set device={absent}").refused(absent.upper())
    assert jaxmuto(f"topics infer topics-run de=de.jsonl --out new --device {absent}").status == 1
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "No space left"),
        (MemoryError(), "out of memory"),
        (RuntimeError("RESOURCE_EXHAUSTED: Out of memory\nwhile allocating"), "out of memory"),
    ],
)
def test_a_failed_overwrite_keeps_the_earlier_run(
    error, cause, here, workspace, jaxmuto, contents, monkeypatch
):
    def fail(*_):
        raise error

    monkeypatch.setattr("jaxmuto.topics.task.TopicTask.fit", lambda *_: Result(load("topics-run")))
    monkeypatch.setattr("jaxmuto.report.page.write_report", fail)
    assert jaxmuto(f"{FIT} --out tags-run --overwrite").refused(cause)
    assert contents(here / "tags-run") == contents(workspace / "tags-run")


def test_a_full_disk_keeps_the_last_checkpoint(here, jaxmuto, monkeypatch):
    import numpy as np

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill_the_disk(task, monitor, cache):
        monitor.save("stage", {"done": np.array(1)})
        with monkeypatch.context() as patch:
            patch.setattr(np, "save", full)
            monitor.save("stage", {"done": np.array(2)})

    def resume(task, monitor, cache):
        assert monitor.restore("stage") == {"done": 1}
        return Result(load("topics-run"))

    monkeypatch.setattr("jaxmuto.topics.task.TopicTask.fit", fill_the_disk)
    assert jaxmuto(f"{FIT} --out new").refused("stage.npz: No space left")
    monkeypatch.setattr("jaxmuto.topics.task.TopicTask.fit", resume)
    assert jaxmuto(f"{FIT} --out new").status == 0 and not Path("new/.unfinished").exists()


def test_fit_prints_topics_and_replaces_a_run_when_asked(here, jaxmuto, monkeypatch):
    model = load("topics-run")
    monkeypatch.setattr("jaxmuto.topics.task.TopicTask.fit", lambda *_: Result(model))
    ended = jaxmuto(f"{FIT} --out tags-run --overwrite")
    assert ":".join(model.top_pairs(0)[0][0]) in ended.out
    assert load("tags-run").pairs == model.pairs


def test_options_go_anywhere_and_defaults_follow_the_method(task_of_line):
    line = "--prior edit en=a=b --method paper --stop-words de=s de=c --prior mcca --out run"
    task = task_of_line(["topics", "fit", *line.split()])
    assert task.inputs.texts == {"en": Path("a=b"), "de": Path("c")}
    assert (task.settings.sweeps, task.settings.chains) == (250, 1)
    assert task.settings.prior == ("edit", "mcca") and task.settings.stop_words == {"de": Path("s")}


@pytest.mark.parametrize(
    ("line", "status"),
    [
        *(("", 2), ("topics", 2), ("help", 0), ("tags help", 0), ("-h", 0), ("--version", 0)),
        *((line, 2) for line in ("fit", FIT, "topics show", "topics show r x", "compare")),
        *((line, 2) for line in ("align en=a --out b", "topics show r --top 0", "demo extra")),
        (f"{FIT} --out new --topics many", 1),
    ],
)
def test_exit_statuses(line, status, jaxmuto):
    assert jaxmuto(line).status == status


def test_values_stay_as_typed_and_an_earlier_flag_still_works(task_of_line):
    line = f"{TAG} --lexicon en=a --anchor 0.5 --id-column none --seed 1 --seed=2 --out null"
    settings = task_of_line(line.split()).settings
    assert (settings.same_tag_prior, settings.id_column, settings.seed) == (0.5, "none", 2)


@pytest.mark.parametrize("kind", TASKS)
def test_every_setting_has_a_flag_and_tuned_weights_come_last(kind, jaxmuto):
    usual, _, tuned = jaxmuto(f"{kind} fit --help").out.partition("Tuned weights")
    for name, field in TASKS[kind].settings_class.every_field().items():
        assert f" {flag(name)} " in (tuned if is_tuned(field) else usual)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, jaxmuto):
    assert command in jaxmuto("--help").out
    ended = jaxmuto(f"{command} --help")
    assert ended.status == 0 and ended.out.startswith(f"Usage: jaxmuto {command}")
