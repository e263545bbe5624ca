from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.errors import InputError
from jaxmuto.runs.config import read_config, read_override

TOPICS = 'model = "topics"\ntexts = { en = "a", de = "b" }\n'
BOTH = """
grid.seed = [0, 1]

[[experiments]]
name = "topics"
model = "topics"
texts = { en = "$JAXMUTO_DATA/en", de = "de$$" }
score.paired = true
grid.disjoint_halves = [false, true]
grid.prior.plain = {}
grid.prior.ding = { dictionary = "ding.txt" }

[[experiments]]
name = "tags"
model = "tags"
synthetic = 50
seed = 7
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("JAXMUTO_DATA", "data")
    monkeypatch.chdir(tmp_path)
    Path("configs").mkdir()

    def read(text, *overrides, only=(), encoding="utf-8"):
        Path("configs/a.toml").write_text(text, encoding)
        return read_config("configs/a.toml", dict(map(read_override, overrides)), only)

    return read


def test_axes_multiply_and_an_experiment_may_fix_one(read):
    tasks = read(BOTH)
    assert len(tasks) == 9
    task = tasks[Path("topics/seed-1_disjoint_halves-true_prior-ding")]
    assert (task.settings.seed, task.score.paired, task.score.disjoint_halves) == (1, True, True)
    assert (tasks[Path("tags")].settings.seed, tasks[Path("tags")].score) == (7, None)


def test_paths_start_at_the_config_and_overrides_at_the_working_folder(read):
    task = [*read(BOTH).values()][1]
    assert task.inputs.texts == {"en": Path.cwd() / "data/en", "de": Path("configs/de$")}
    assert task.settings.dictionary == (Path("configs/ding.txt"),)
    task = [*read(BOTH, "texts.de=other", "dictionary=mine", only=["topics"]).values()][1]
    assert task.inputs.texts == {"en": Path.cwd() / "data/en", "de": Path.cwd() / "other"}
    assert task.settings.dictionary == (Path.cwd() / "mine",)


def test_an_encoder_is_an_input_if_it_is_a_folder(read):
    for folder in ("configs/near", "far"):
        Path(folder).mkdir()
    for task, folder in [
        (read(TOPICS + 'encoder = "near"')[Path()], Path("configs/near")),
        (read(TOPICS, "encoder=far")[Path()], Path.cwd() / "far"),
    ]:
        assert task.settings.encoder == str(folder) and folder in task.paths()
    named = read(TOPICS + 'encoder = "owner/model"')[Path()]
    assert named.config()["encoder"] == "owner/model" and len(named.paths()) == 2


def test_an_overrides_words_are_no_paths(read):
    [task] = read(TOPICS, 'stop_words.de=["und"]', "stop_words.en=list").values()
    assert task.settings.stop_words == {"de": ("und",), "en": Path.cwd() / "list"}


def test_overrides_reach_the_experiments_that_have_the_key(read):
    tasks = read(BOTH, "seed=3", "topics=[5, 10]", "disjoint_halves=false", "prior=ding")
    assert list(map(str, tasks)) == [
        "topics/seed-3_disjoint_halves-false_prior-ding_topics-5",
        "topics/seed-3_disjoint_halves-false_prior-ding_topics-10",
        "tags",
    ]
    assert [task.settings.seed for task in tasks.values()] == [3, 3, 3]


def test_a_list_is_the_value_of_a_setting_that_takes_one(read):
    assert read(TOPICS, 'prior=["edit", "mcca"]')[Path()].settings.prior == ("edit", "mcca")
    assert len(read(TOPICS, 'grid.prior=["edit", "mcca"]')) == 2


def test_a_file_from_a_windows_editor_is_read(read):
    assert read(TOPICS.replace("\n", "\r\n"), encoding="utf-8-sig") == read(TOPICS)
    with pytest.raises(InputError, match="not UTF-8"):
        read(TOPICS, encoding="utf-16")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "model is missing"),
        ("model = ", "line 1|end of document"),
        ('modle = "topics"', "model is missing"),
        (TOPICS + "topcs = 5", "did you mean 'topics'"),
        (TOPICS + "[gird]\nseed = [1]", "did you mean 'grid'"),
        (TOPICS + "grid.sead = [1]", "did you mean 'seed'"),
        (TOPICS + "seed = [1, 2]", r"\[grid\]"),
        (TOPICS + "topics = true", "topics = True"),
        (TOPICS + "paired = true", r"\[score\]"),
        (TOPICS + "score.pared = true", "did you mean 'paired'"),
        (TOPICS + "score = true", "must be a table"),
        (TOPICS + "grid.seed = 3", "list of values"),
        (TOPICS + "grid.seed = []", "list of values"),
        (TOPICS + "grid.seed = [1, 1]", "twice"),
        (TOPICS + "grid.topics = [5, 0]", "topics-0: topics = 0"),
        (TOPICS + "seed = 1\ngrid.seed = [1, 2]", "both"),
        (TOPICS + "grid.seed = [1]\ngrid.case.a = { seed = 2 }", "two axes"),
        (TOPICS + 'pairs = 5\ngrid.method = ["paper", "union"]', "does not use 'pairs'"),
        (TOPICS + 'dictionary = "$JAXMUTO_UNSET/x"', "JAXMUTO_UNSET"),
        (TOPICS + 'name = "../up"', "names a folder"),
        (TOPICS + "[experiments]\nseed = 1", "double brackets"),
        (TOPICS + '[[experiments]]\nname = "a"\n[[experiments]]\nname = "A"', "same name"),
        (TOPICS + "synthetic = 50", "its own texts"),
        (TOPICS + f"grid.seed = {[*range(200)]}\ngrid.topics = {[*range(1, 200)]}", "limit"),
    ],
)
def test_faults_name_the_file_and_the_cause(text, cause, read):
    with pytest.raises(InputError, match=cause) as caught:
        read(text)
    assert "a.toml" in str(caught.value) and "\n" not in str(caught.value)


@given(st.lists(st.text(min_size=1), min_size=1, max_size=4, unique_by=str.casefold))
def test_any_value_gives_a_plain_folder_name_of_its_own(values):
    tasks = read_config({"model": "topics", "synthetic": 50, "grid": {"id_column": values}})
    assert len(tasks) == len(values)
    assert all(len(folder.parts) == 1 and len(folder.name) < 80 for folder in tasks)


KEYS = st.sampled_from(
    [
        "grid",
        "score",
        "defaults",
        "priors",
        "experiments",
        "name",
        "texts",
        "seed",
        "prior",
        "method",
        "gold",
        "a.b",
        "en",
    ]
)
VALUES = st.recursive(
    st.one_of(st.integers(-1, 2), st.booleans(), st.sampled_from(["", "paper", "$", "~a", "\0"])),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=5,
)


@given(st.sampled_from(["topics", "tags"]), st.dictionaries(KEYS, VALUES, max_size=2), KEYS, VALUES)
def test_no_config_ends_in_a_traceback(model, table, key, value):
    for overrides in ({}, {key: value}):
        try:
            assert read_config({"model": model, "synthetic": 50, **table}, overrides)
        except InputError as error:
            assert "\n" not in str(error)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[2].glob("configs/*.toml")), ids=lambda path: path.stem
)
def test_the_shipped_configs_are_valid(path, monkeypatch):
    monkeypatch.setenv("JAXMUTO_DATA", "data")
    tasks = read_config(path)
    if path.name == "quick.toml":
        assert len(tasks) >= 4 and {task.kind for task in tasks.values()} == {"topics", "tags"}
        assert not any(task.paths() for task in tasks.values())
    assert tasks
