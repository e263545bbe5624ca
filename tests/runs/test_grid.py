"""Grids and comparisons, on the tagger's references, which need no sampling."""

import csv
import json
import statistics
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import jaxmuto
from jaxmuto.cli.main import main
from jaxmuto.tagging.protocol import GoldCorpus
from jaxmuto.tagging.task import TagTask
from jaxmuto.text.treebank import Treebank


@pytest.fixture
def config(tmp_path):
    forms = [["the", "run", "can", "run", f"w{n}"] for n in range(40)]
    tags = [["DET", "NOUN", "AUX", "VERB", "NOUN"]] * 40
    (tmp_path / "en.conllu").write_text(Treebank(list(map(str, range(40))), forms).to_conllu(tags))
    return {
        "name": "references",
        "model": "tags",
        "texts": {"en": tmp_path / "en.conllu"},
        "grid": {"reference": ["random", "noun"], "seed": [0, 1, 2]},
    }


def statuses(outcomes):
    return [outcome.status for outcome in outcomes]


def test_runs_share_their_text_and_finished_ones_are_skipped(config, tmp_path, monkeypatch):
    reads, read = [], GoldCorpus.__init__
    monkeypatch.setattr(GoldCorpus, "__init__", lambda *own: reads.append(read(*own)))
    assert statuses(jaxmuto.run(config, tmp_path / "out", {"seed": [0, 1]})) == ["done"] * 4
    assert len(reads) == 1
    assert statuses(jaxmuto.run(config, tmp_path / "out")) == ["skipped", "skipped", "done"] * 2


def test_unscored_fits_share_their_alignments(config, tmp_path, monkeypatch):
    def fit(self, *_, alignments, **__):
        alignments[len(alignments)] = None
        raise jaxmuto.InputError(len(alignments))

    monkeypatch.setattr(jaxmuto.Tagger, "fit", fit)
    grid = {"seed": [0, 1], "tokenized": [False, True]}
    outcomes = jaxmuto.run(config | {"lexicon": config["texts"], "grid": grid}, tmp_path / "a")
    assert [str(own.error) for own in outcomes] == ["1", "1", "2", "2"]


def test_a_failure_stops_no_other_run_and_is_retried(config, tmp_path, monkeypatch):
    fit = TagTask.fit
    with monkeypatch.context() as patch:
        patch.setattr(TagTask, "fit", lambda *own: 1 / own[0].settings.seed and fit(*own))
        outcomes = jaxmuto.run(config, tmp_path / "out")
    assert statuses(outcomes) == ["failed", "done", "done"] * 2
    assert isinstance(outcomes[0].error, ZeroDivisionError) and not outcomes[0].folder.exists()
    assert statuses(jaxmuto.run(config, tmp_path / "out")) == ["done", "skipped", "skipped"] * 2


def test_a_failed_run_fails_the_command(config, tmp_path, capsys):
    (tmp_path / "a.toml").write_text(
        'model = "tags"\ntexts.en = "en.conllu"\nscore.reference = "noun"\n'
        "grid.train_share = [0.001, 0.5]"
    )
    assert main(["run", str(tmp_path / "a.toml"), "--out", str(tmp_path / "out")]) == 1
    assert "1 of 2 runs failed" in capsys.readouterr().err
    assert (tmp_path / "out/train_share-0.5/metrics.json").exists()


def test_changed_inputs_are_refused_before_any_run_starts(config, tmp_path):
    jaxmuto.run(config, tmp_path / "out", {"seed": 2, "reference": "noun"})
    with (tmp_path / "en.conllu").open("a") as file:
        file.write("\n")
    with pytest.raises(jaxmuto.InputError, match="other settings or inputs"):
        jaxmuto.run(config, tmp_path / "out")
    assert len(list(tmp_path.rglob("run.json"))) == 1
    assert statuses(jaxmuto.run(config, tmp_path / "out", overwrite=True)) == ["done"] * 6


def test_compare_gives_the_mean_and_spread_over_seeds(config, tmp_path, capsys):
    outcomes = jaxmuto.run(config, tmp_path / "out")
    scores = [json.loads((own.folder / "metrics.json").read_text())["score"] for own in outcomes]
    random = [score["accuracy"] for score in scores[:3]]
    assert main(["compare", str(tmp_path / "out"), str(outcomes[0].folder)]) == 0
    assert f"{statistics.fmean(random):.4g} ± " in capsys.readouterr().out
    [folder] = (tmp_path / "out").glob("comparison-*")
    with (folder / "references.tsv").open() as file:
        noun, row = csv.DictReader(file, delimiter="\t")
    assert (noun["reference"], row["reference"], row["runs"]) == ("noun", "random", "3")
    assert float(row["accuracy"]) == pytest.approx(statistics.fmean(random))
    assert float(row["accuracy_sd"]) == pytest.approx(statistics.stdev(random)) != 0
    assert (folder / "references-accuracy.png").read_bytes().startswith(b"\x89PNG")
    assert main(["compare", str(tmp_path / "out"), "--out", str(folder)]) == 1


def test_a_row_never_mixes_runs_that_differ_in_more_than_the_seed(config, tmp_path):
    def columns(*names):
        [table] = jaxmuto.compare(*(tmp_path / name for name in names))
        assert [len(group.runs) for group in table.groups] == [2, 2]
        return table.settings

    some = {"reference": "noun", "seed": [0, 1]}
    jaxmuto.run(config, tmp_path / "a", some)
    jaxmuto.run(config, tmp_path / "b", some)
    jaxmuto.run(config, tmp_path / "c", some | {"train_share": 0.5})
    with (tmp_path / "en.conllu").open("a") as file:
        file.write("\n")
    jaxmuto.run(config, tmp_path / "d", some | {"seed": [2, 3]})
    assert columns("a", "b") == ["folder"]
    assert columns("a", "c") == ["score.train_share"]
    assert columns("a", "d") == ["contents"]


@pytest.mark.parametrize("name", ["metrics.json", "config.toml", "run.json"])
def test_a_damaged_run_is_named(name, config, tmp_path):
    [outcome] = jaxmuto.run(config, tmp_path / "out", {"reference": "noun", "seed": 0})
    (outcome.folder / name).write_text("[1")
    with pytest.raises(jaxmuto.InputError, match=r"seed-0.* damaged"):
        jaxmuto.compare(tmp_path / "out")


def test_a_run_never_replaces_the_config_that_a_user_wrote(tmp_path):
    config, text = tmp_path / "config.toml", '# Mine.\nmodel = "topics"\nsynthetic = 20\n'
    config.write_text(text)
    with pytest.raises(jaxmuto.InputError, match=r"config\.toml is one of the inputs"):
        jaxmuto.run(config, tmp_path, overwrite=True)
    assert config.read_text() == text


@pytest.mark.parametrize("first", [0, 1])
def test_shards_divide_the_grid_whatever_is_finished(first, config, tmp_path):
    shards = [jaxmuto.run(config, tmp_path / "out", shard=f"{first + i}/4") for i in range(4)]
    assert sorted(map(len, shards)) == [1, 1, 2, 2]
    assert [own.status for shard in shards for own in shard] == ["done"] * 6
    assert statuses(jaxmuto.run(config, tmp_path / "out")) == ["skipped"] * 6
    assert jaxmuto.run(config, tmp_path / "out", shard="7/7") == []


@pytest.mark.parametrize("shard", ["3/2", "0/0", "1", "-1/2", "a/b", "1/2/3"])
def test_a_shard_that_is_no_part_is_refused(shard, config, tmp_path):
    with pytest.raises(jaxmuto.InputError, match="I/N"):
        jaxmuto.run(config, tmp_path / "out", shard=shard)


def test_workers_on_one_folder_compute_each_run_once(config, tmp_path, monkeypatch):
    fitted, fit, workers = [], TagTask.fit, 4
    monkeypatch.setattr(TagTask, "fit", lambda *own: fitted.append(own[0].labels) or fit(*own))
    with ThreadPoolExecutor(workers) as pool:
        each = pool.map(
            lambda _: jaxmuto.run(config, tmp_path / "out", {"seed": [*range(8)]}), range(workers)
        )
        ends = Counter(own.status for outcomes in each for own in outcomes)
    assert len(fitted) == ends["done"] == len(list(tmp_path.rglob("run.json"))) == 16
    assert not ends["failed"] and not list(tmp_path.rglob(".unfinished"))


def meanwhile(monkeypatch, other):
    """Let `other` happen during the next fit, and return a list that will hold its result."""
    fit, results = TagTask.fit, []

    def fitting(*own):
        monkeypatch.setattr(TagTask, "fit", fit)
        results.append(other())
        return fit(*own)

    monkeypatch.setattr(TagTask, "fit", fitting)
    return results


def test_a_run_that_a_worker_holds_is_left_to_it(config, tmp_path, monkeypatch):
    second = meanwhile(monkeypatch, lambda: jaxmuto.run(config, tmp_path / "out"))
    assert statuses(jaxmuto.run(config, tmp_path / "out")) == ["done"] + ["skipped"] * 5
    assert statuses(second[0]) == ["elsewhere"] + ["done"] * 5


def test_commands_with_other_settings_replace_none_of_each_others_runs(
    config, tmp_path, monkeypatch
):
    def run(share):
        changes = {"reference": "noun", "seed": [0, 1], "train_share": share}
        return jaxmuto.run(config, tmp_path / "out", changes)

    second = meanwhile(monkeypatch, lambda: run(0.5))
    first = run(0.75)
    assert (statuses(first), statuses(second[0])) == (["done", "failed"], ["failed", "done"])
    assert all("other settings" in str(own.error) for own in (first[1], second[0][0]))
    for own, share in zip(first, (0.75, 0.5), strict=True):
        assert f"train_share = {share}" in (own.folder / "config.toml").read_text()


def test_a_users_priors_reach_the_fit_and_the_fingerprint(config, tmp_path, monkeypatch):
    evaluate, seen = GoldCorpus.evaluate, []
    monkeypatch.setattr(
        GoldCorpus, "evaluate", lambda *own, priors: seen.append(priors()) or evaluate(*own)
    )
    file, ran = tmp_path / "mine.py", tmp_path / "ran"
    file.write_text(f"open({str(ran)!r}, 'a').close()\ndef one(): return 1\ndef two(): return 2")
    config |= {"grid": {"priors": [f"{file}:one", f"{file}:two"]}, "score": {"reference": "noun"}}
    first, _ = jaxmuto.run(config, tmp_path / "out")
    ran.unlink()
    assert seen == [1, 2] and len(jaxmuto.compare(tmp_path / "out")[0].groups) == 2
    assert statuses(jaxmuto.run(first.folder / "config.toml", first.folder)) == ["skipped"]
    assert not ran.exists()
    for text, out, cause in [
        ("def one(): return 3\ndef two(): pass", "out", "other settings or inputs"),
        ("def ones(): pass", "new", "did you mean 'ones'"),
        ("import lost", "new", "mine.py cannot be run: ModuleNotFoundError"),
    ]:
        file.write_text(text)
        with pytest.raises(jaxmuto.InputError, match=cause):
            jaxmuto.run(config, tmp_path / out)
