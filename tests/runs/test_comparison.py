"""`compare`, on run folders that are written by hand so that the right answers are known."""

import csv
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import jaxmuto as package
from jaxmuto.runs.comparison.latex import tabular
from jaxmuto.runs.records import write_config
from jaxmuto.topics.task import TopicTask

ACCURACY = {"paper": [40.0, 50.0, 62.0], "profile": [43.0, 52.0, 66.0], "union": [99.0, 99.0]}


def write(name, accuracy=50.0, metrics=(), versions=(), record=(), **settings):
    folder = Path("runs", name)
    write_config(folder / "config.toml", TopicTask.create({"synthetic": 20, **settings}))
    files = {
        "metrics": {"pairs": 43, "score": {"translation_accuracy": accuracy}, **dict(metrics)},
        "versions": {"jaxmuto": "1.0", "jax": "1.0", **dict(versions)},
        "run": {"seconds": 1.5, **dict(record)},
    }
    for file, values in files.items():
        (folder / f"{file}.json").write_text(json.dumps(values))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def methods():
    for method, values in ACCURACY.items():
        for seed, value in reversed(list(enumerate(values))):
            pairs = {"pairs": 43 if method == "union" else 1500}
            write(f"{method}-{9 - seed}", value, pairs, method=method, seed=seed)


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [
        ("version", {}, {"versions": {"jaxmuto": "2.0"}}),
        ("version.jax", {}, {"versions": {"jax": "2.0"}}),
        ("resolved.schedule", {"record": {"devices": "2 cpu"}}, {"record": {"devices": "1 gpu"}}),
        *(
            (f"resolved.{key}", *({"metrics": {"resolved": own}} for own in (one, {key: "b"})))
            for key, one in [("schedule", {"schedule": "a"}), ("e_step", {}), ("prior", {})]
        ),
        ("near_context_weight", {}, {"near_context_weight": 0.25}),
    ],
)
def test_runs_that_differ_in_more_than_the_seed_are_not_averaged(column, first, second):
    for seed, differences in enumerate([first, first, second, second]):
        write(str(seed), 10.0 * seed, seed=seed, **differences)
    [table] = package.compare("runs")
    assert table.settings == [column]
    assert [row["translation_accuracy"] for row in table.rows()] == [5, 25]


def test_a_methods_defaults_make_no_columns_but_a_users_choices_do(methods):
    assert package.compare("runs")[0].settings == ["method"]
    write("other", method="intersection", topics=7, sweeps=9)
    assert sorted(package.compare("runs")[0].settings) == ["method", "sweeps", "topics"]


def test_repeats_of_one_seed_are_not_averaged():
    write("a"), write("b")
    assert [row["folder"] for row in package.compare("runs")[0].rows()] == ["runs/a", "runs/b"]


def test_differences_are_paired_by_seed(methods):
    [table] = package.compare("runs", metrics=["translation_accuracy"], baseline="method=paper")
    profile, _, union, size = table.differences()
    low, high = stats.ttest_rel(ACCURACY["profile"], ACCURACY["paper"]).confidence_interval()
    assert (profile["method"], profile["seeds"], profile["difference"]) == ("profile", 3, 3)
    assert (profile["low"], profile["high"]) == pytest.approx((low, high))
    assert (union["seeds"], union["difference"]) == (2, 54)
    assert (size["metric"], size["difference"]) == ("pairs", 43 - 1500)
    for same in ("paper", {"method": "paper"}):
        assert package.compare("runs", baseline=same)[0].contrasts == table.contrasts
    with pytest.raises(package.InputError, match="did you mean 'method=paper'"):
        package.compare("runs", baseline="method=papr")


def test_each_row_is_set_against_the_baseline_with_its_other_settings():
    for topics in (5, 10):
        for gain, method in enumerate(("paper", "profile")):
            write(f"{method}-{topics}", 10.0 + topics * gain, method=method, topics=topics)

    def differences(baseline):
        [table] = package.compare("runs", baseline=baseline)
        return [row["difference"] for row in table.differences() if row["metric"][0] == "t"]

    assert differences("paper") == [5, 10]
    assert differences("topics=5") == [0, 5]
    assert differences("method=profile, topics=10.0") == [-10, -10, -5]


@pytest.mark.parametrize("backend", ["polars", "pandas"])
def test_frames(backend, methods):
    pytest.importorskip(backend)
    tables = package.compare("runs", baseline="paper")
    frame = tables.to_frame(backend)
    found = zip(frame["method"], frame["seed"], frame["translation_accuracy"], strict=True)
    assert sorted(found) == [(m, *own) for m, each in ACCURACY.items() for own in enumerate(each)]
    assert set(frame["table"]) == {"topics"} and Path(frame["run"][0], "run.json").exists()
    assert list(tables[0].summary_frame(backend)["runs"]) == [3, 3, 2]
    assert tables[0].difference_frame(backend)["difference"][0] == 3


def test_the_command_shows_the_matchings_size_and_writes_latex_and_pdf(methods, jaxmuto):
    ended = jaxmuto("compare runs --metric translation_accuracy --baseline paper --out tables")
    assert re.search(r"translation accuracy +pairs", ended.out)
    assert re.search(r"union +2 +99.00 ± 0.00 +43 ± 0", ended.out)
    assert re.search(r"profile +3 +\+3 \[\+1, \+5\]", ended.out)
    assert (
        r"paper & 3 & 50.67 $\pm$ 11.02 & 1500 $\pm$ 0 \\" in Path("tables/topics.tex").read_text()
    )
    assert "$-$1457" in Path("tables/topics-differences.tex").read_text()
    plot = Path("tables/topics-translation_accuracy.pdf").read_bytes()
    assert plot.startswith(b"%PDF") and b"/Type3" not in plot
    with Path("tables/topics-runs.tsv").open() as file:
        assert len(list(csv.DictReader(file, delimiter="\t"))) == 8


@given(st.text(alphabet="\\{}$&#^_%~[*a \n", max_size=8))
def test_users_text_stays_text_in_latex(text):
    row = tabular(["name", "value"], [[text, "1"]], labels=1).splitlines()[4]
    escapes = r"\\text(backslash|asciicircum|asciitilde)\{\}|\\[#$%&_{}]|\{[\[*]\}"
    assert re.fullmatch(r"[a ]* & 1 \\\\", re.sub(escapes, "", row))
