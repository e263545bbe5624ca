"""A finished run's config with another method, and the folders of 0.2.0.

That release wrote `release-0.2.0`: a grid, and what it made of ten configs whose files `a`, `b` and
`c` hold their own names.
"""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

import jaxmuto
from jaxmuto.runs.config import read_config
from jaxmuto.runs.fingerprints import Fingerprints
from jaxmuto.runs.records import write_config

RELEASE = Path(__file__).with_name("release-0.2.0")
CASES = list(map(json.loads, (RELEASE / "configs.jsonl").read_text().splitlines()))
GRID = {"name": "grid", "model": "tags", "synthetic": 50, "score": {"reference": "random"}}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abc":
        Path(name).write_text(name)


def task(config, **overrides):
    return read_config(config, overrides)[Path()]


def written(own):
    """The `config.toml` of a task's run."""
    write_config(Path("config.toml"), own)
    return tomllib.loads(Path("config.toml").read_text())


def settings(own):
    return {name: value for name, value in own.settings if name != "dictionary"}


@pytest.mark.parametrize("case", CASES)
def test_a_released_run_counts_as_finished_until_something_changes(case):
    for config in (case["given"], case["written"]):
        assert Fingerprints().matches(case, task(config))
        assert not Fingerprints().matches(case, task(config, sweeps=7))
    Path("a").write_text("changed")
    assert not Fingerprints().matches(case, task(case["given"]))


def test_a_setting_that_was_dropped_or_is_newer_makes_another_run():
    given = {name: value for name, value in CASES[1]["given"].items() if name != "chains"}
    assert not Fingerprints().matches(CASES[1], task(given))
    assert not Fingerprints().matches(CASES[0], task(CASES[0]["given"], priors="a:f"))


@pytest.mark.parametrize("case", CASES)
def test_a_released_config_keeps_its_values(case):
    found, renamed = task(case["written"]), jaxmuto.TagSettings.renamed
    old = {renamed.get(name, name): value for name, value in case["written"].items()}
    new = json.loads(json.dumps(found.config(), default=str))
    assert {name for name in old.keys() & new.keys() if old[name] != new[name]} <= {
        "encoding",
        "score",
    }
    assert found.settings.encoding == case["given"].get("encoding", "auto")
    if "held_out_share" in old.get("score", {}):
        assert found.score.split_seed == old["seed"] == 2


@pytest.mark.parametrize("case", [CASES[0], CASES[1], CASES[5], CASES[8]])
def test_another_method_brings_its_own_defaults(case):
    given = case["given"]
    configs = [case["written"], written(task(given))]
    configs += [written(task(own)) for own in configs]  # The config of a repeated run.
    for method in {*task(given).settings.methods} - {task(given).settings.method}:
        expected = settings(task(given, method=method))
        for config in configs:
            assert settings(task(config, method=method)) == expected
        for config in configs[1:]:
            assert settings(task(config | {"method": method})) == expected


def test_values_that_a_user_chose_outlast_a_change_of_method():
    given = CASES[0]["given"]
    default = task(given).settings
    config = written(task(given, chains=default.chains)) | {"sweeps": 7}
    found = task(config, method="paper", lambda_per_pair=default.lambda_per_pair).settings
    assert (found.chains, found.sweeps) == (default.chains, 7)
    assert found.lambda_per_pair == default.lambda_per_pair and not found.weigh_terms
    both = read_config(written(task(given)), {"method": ["profile", "paper"]}).values()
    assert [own.settings.sweeps for own in both] == [default.sweeps, 250]


def test_a_released_grid_is_extended_and_compared_but_not_mixed_or_replaced(contents):
    shutil.copytree(RELEASE / "grid", "out/grid")
    outcomes = jaxmuto.run(GRID, "out", {"seed": [0, 1, 2, 3]})
    assert [own.status for own in outcomes] == ["skipped", "skipped", "done", "done"]
    with pytest.raises(jaxmuto.InputError, match="other settings"):
        jaxmuto.run(GRID, "out", {"seed": [0], "train_share": 0.5})
    assert contents(RELEASE / "grid").items() < contents("out/grid").items()
    [table] = jaxmuto.compare("out")
    assert table.settings == ["version"]
    assert [(row["version"], row["runs"]) for row in table.rows()] == [
        ("0.2.0", 2),
        (jaxmuto.__version__, 2),
    ]
