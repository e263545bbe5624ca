import json
import logging
from pathlib import Path

import pytest

from jaxmuto.errors import InputError
from jaxmuto.runs.fingerprints import Fingerprints
from jaxmuto.runs.folder import RunFolder
from jaxmuto.topics.task import TopicTask


def publish(path, mark, *names):
    folder = RunFolder(path)
    with folder.working(mark), folder.publishing() as new:
        for name in (*names, "run.json"):
            (new / name).write_text(json.dumps({"fingerprint": mark}))


def marks(path):
    return {file.name: json.loads(file.read_text())["fingerprint"] for file in path.iterdir()}


def test_a_new_run_replaces_the_earlier_one_and_nothing_else(tmp_path):
    (tmp_path / "notes").write_text('{"fingerprint": "mine"}')
    publish(tmp_path, "old", "model.npz", "matching.tsv")
    publish(tmp_path, "new", "model.npz")
    assert marks(tmp_path) == {"notes": "mine", "model.npz": "new", "run.json": "new"}


@pytest.mark.parametrize("listed", [{}, {"files": ["summary.tsv"]}])
def test_a_users_file_in_an_earlier_run_stays(listed, tmp_path):
    (tmp_path / "run.json").write_text(json.dumps(listed))
    for name in ("metadata.tsv", "summary.tsv"):
        (tmp_path / name).write_text('{"fingerprint": "earlier"}')
    publish(tmp_path, "new")
    assert "metadata.tsv" in marks(tmp_path) and ("summary.tsv" in marks(tmp_path)) != bool(listed)


def test_a_file_that_no_run_wrote_is_not_stale(tmp_path):
    (tmp_path / "topics.tsv").write_text('{"fingerprint": "mine"}')
    publish(tmp_path, "new", "model.npz")
    assert marks(tmp_path)["topics.tsv"] == "mine"


@pytest.mark.parametrize("last", ["model.npz", "metrics.json", "run.json"])
def test_a_move_that_was_cut_short_is_completed(last, tmp_path, monkeypatch):
    publish(tmp_path, "old", "model.npz", "metrics.json", "matching.tsv")
    replace = Path.replace

    def interrupted(self, target):
        if self.name == last:
            raise KeyboardInterrupt
        return replace(self, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupted)
        publish(tmp_path, "new", "model.npz", "metrics.json")
    assert (tmp_path / "model.npz").exists() and not (tmp_path / "run.json").exists()
    assert RunFolder(tmp_path).record() == {"fingerprint": "new"}
    assert marks(tmp_path) == dict.fromkeys(["model.npz", "metrics.json", "run.json"], "new")


def test_another_job_neither_uses_nor_removes_checkpoints(tmp_path, caplog):
    folder = RunFolder(tmp_path)
    with folder.working("first") as first:
        first.mkdir()
        (first / "stage.npz").touch()
    folder.check([], overwrite=False)
    with caplog.at_level(logging.WARNING), folder.working("second") as second:
        folder.note_checkpoints(second)
        assert second != first and not second.exists()
    assert "starts afresh" in caplog.text and (first / "stage.npz").exists()


def test_one_folder_serves_one_process(tmp_path):
    with RunFolder(tmp_path).working("a"), pytest.raises(InputError, match="another jaxmuto"):
        publish(tmp_path, "b")


def test_fingerprints_follow_settings_and_contents_but_not_names(tmp_path):
    def fingerprint(name, **settings):
        texts = {"en": tmp_path / name, "de": tmp_path / "b"}
        return Fingerprints().of_task(TopicTask.create({"texts": texts, **settings}))

    (tmp_path / "folder").mkdir()
    for name in ("a", "b", "folder/1"):
        (tmp_path / name).write_text("text")
    first, of_folder = fingerprint("a"), fingerprint("folder")
    assert first == fingerprint("b") == fingerprint("a", seed=0) != fingerprint("a", seed=1)
    (tmp_path / "a").write_text("test")
    (tmp_path / "folder/.DS_Store").touch()
    assert fingerprint("a") != first and fingerprint("folder") == of_folder
    (tmp_path / "folder/1").write_text("test")
    assert fingerprint("folder") != of_folder


def test_a_fingerprint_covers_the_linked_folders_that_the_reader_follows(tmp_path):
    for name in ("texts", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "texts/linked").symlink_to(tmp_path / "elsewhere")
    digests = set()
    for text in ("old", "new"):
        (tmp_path / "elsewhere/a.txt").write_text(text)
        digests.add(Fingerprints().of_path(tmp_path / "texts"))
    assert len(digests) == 2
