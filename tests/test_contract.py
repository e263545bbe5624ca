"""What every model does, checked in the same way for each."""

import copy
import inspect
import pickle
import pydoc

import numpy as np
import pytest

import jaxmuto
from jaxmuto.estimator import Estimator
from jaxmuto.runs.config import read_config
from jaxmuto.runs.tasks import TASKS
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.task import TextCache

pytestmark = pytest.mark.parametrize("kind", TASKS)
NEW_TEXT = {"topics": "new.de.txt", "tags": "de.conllu"}


@pytest.fixture
def model_class(kind):
    return TASKS[kind].model_class()


@pytest.fixture
def fitted(kind, here):
    return jaxmuto.load(f"{kind}-run")


def output(model):
    """What a model makes of new text, as plain values."""
    found = model.transform(NEW_TEXT[model.kind], "de")
    return np.round(found, 5).tolist() if isinstance(found, np.ndarray) else found.tags


def test_the_task_and_the_model_name_each_other(kind, model_class):
    assert issubclass(model_class, Estimator) and model_class.kind == kind
    assert model_class.settings_class is TASKS[kind].settings_class


def test_help_and_repr_show_the_settings(model_class):
    fields = model_class.settings_class.every_field()
    assert list(inspect.signature(model_class).parameters) == list(fields)
    page = " ".join(pydoc.render_doc(model_class, renderer=pydoc.plaintext).split())
    assert all(own.description and f"| {name} |" in page for name, own in fields.items())
    model = model_class(method="paper", seed=3)
    assert "method='paper'" in repr(model) and "sweeps" not in repr(model)
    assert eval(repr(model), {model_class.__name__: model_class}).settings == model.settings


def test_each_method_has_a_frozen_class_that_its_parameters_rebuild(model_class):
    for method, own in model_class.settings_class.methods.items():
        model = model_class(method=method)
        assert type(model.settings) is own and model.get_params()["method"] == method
        assert model_class(**model.get_params()).settings == model.settings
        with pytest.raises(ValueError, match="frozen"):
            model.settings.seed = 1


def test_another_method_brings_its_defaults_and_keeps_what_was_chosen(model_class, fitted):
    paper, default = model_class(method="paper"), model_class()
    assert model_class().set_params(method="paper").settings == paper.settings
    own, usual = dict(paper.settings), dict(default.settings)
    name = next(n for n in own if n != "method" and own[n] != usual.get(n, own[n]))
    chosen = model_class(**{name: usual[name]}).set_params(method="paper")
    assert dict(chosen.settings)[name] == usual[name]
    changed = fitted.set_params(method="paper").get_params()
    expected = paper.get_params() | {"sweeps": 30, "chains": 2}
    assert {n for n in expected if changed[n] != expected[n]} <= {
        "topics",
        "pairs",
        "rounds",
        "lemmas",
    }


def test_a_bad_setting_is_named_and_changes_nothing(fitted):
    before = output(fitted)
    with pytest.raises(jaxmuto.InputError, match="did you mean 'sweeps'"):
        fitted.set_params(sweep=3)
    assert output(fitted) == before


def test_a_clone_has_the_settings_and_not_the_fit(fitted, tmp_path):
    clone = pytest.importorskip("sklearn.base").clone(fitted)
    assert type(clone) is type(fitted) and clone.get_params() == fitted.get_params()
    for use in (output, lambda model: model.save(tmp_path / "none")):
        with pytest.raises(jaxmuto.InputError, match="not fitted"):
            use(clone)


def test_a_fit_has_languages_metrics_and_traces(fitted):
    assert fitted.languages == list(fitted.metrics["languages"]) == ["en", "de"]
    assert fitted.trace and {own.shape[1] for own in fitted.trace.values()} == {
        len(fitted.trace_sweeps)
    }
    assert fitted.score(NEW_TEXT[fitted.kind], "deu") == fitted.score(NEW_TEXT[fitted.kind], "de")
    with pytest.raises(jaxmuto.InputError, match="'fr'"):
        fitted.transform(NEW_TEXT[fitted.kind], "fr")


def test_copies_and_saved_models_give_the_same_answers(fitted, model_class):
    fitted.save("saved")
    copies = [
        copy.deepcopy(fitted),
        pickle.loads(pickle.dumps(fitted)),
        model_class.load("saved"),
        jaxmuto.load("saved/model.npz"),
    ]
    assert all(output(own) == output(fitted) and own.settings == fitted.settings for own in copies)


def test_a_runs_config_gives_a_task_that_repeats_its_fit(kind, fitted):
    [task] = read_config(f"{kind}-run/config.toml").values()
    assert output(task.fit(Monitor(), TextCache()).model) == output(fitted)
