from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from jaxmuto.errors import InputError
from jaxmuto.topics.estimator import MuTo
from jaxmuto.topics.evaluation.held_out import WordModel
from tests.posterior import FALSE_ALARM, fit_p_value
from tests.topics import toy


@pytest.fixture(scope="module")
def model():
    return toy.model()


def test_each_chains_draws_scatter_about_the_models_own_topics(model):
    draws = model.parameter_draws()
    beta, fraction = draws["beta"], draws["token_fraction"]
    assert beta.shape == (2, 6, *model.topics.shape) and fraction.shape == (2, 6, 3, toy.THEMES)
    assert abs(beta - model.topics).sum(axis=3).max() < 0.3
    # About a thousand tokens lie behind a topic's likeliest pair.
    top = beta[0, :, np.arange(toy.THEMES), model.topics.argmax(axis=1)]
    assert 0.01 < np.mean(top.std(axis=1) / top.mean(axis=1)) < 0.1
    np.testing.assert_allclose(fraction[:, -1, 0], [model.documents["en"].shares.mean(0)] * 2, 0.3)


def test_the_pointwise_likelihood_adds_up_to_the_held_out_score(model):
    texts = ["", *toy.texts(20, seed=2)["de"].values()]
    drawn, whole = model.log_likelihood_draws(texts, "de"), model.held_out(texts, "de")
    assert drawn.shape == (2, 6, 21) and not drawn[..., 0].any() and drawn[..., 1:].std(1).all()
    np.testing.assert_allclose(drawn.sum(axis=2) / whole.tokens, whole.log_likelihood, atol=0.03)


def test_simulated_words_follow_the_distribution_that_scores_real_ones(model):
    theta = np.array([[0.7, 0, 0.3, 0, 0]])
    (text,) = model.simulate("fr", length=20_000, proportions=theta)
    index = model.language("fr").vocabulary.index
    drawn, words = np.array([index[word] for word in text]), WordModel.of(model.fitted, "fr")
    assert fit_p_value(drawn, np.log(words.distribution(theta[0]))) > FALSE_ALARM
    assert fit_p_value(drawn, np.log(words.distribution(theta[0, ::-1]))) < FALSE_ALARM
    assert sorted(model.transform([text], "fr")[0].argsort()[-2:]) == [0, 2]


def test_simulated_text_has_the_training_texts_size_and_frequencies(model):
    texts, own = model.simulate("de", seed=1), model.language("de")
    assert len(texts) == 150 and sum(map(len, texts)) == pytest.approx(150 * 150, rel=0.01)
    counts = np.bincount([own.vocabulary.index[word] for text in texts for word in text])
    assert stats.pearsonr(counts, own.word_topics.sum(axis=1))[0] > 0.9
    assert texts == model.simulate("de", seed=1) != model.simulate("de", seed=2)
    assert len(model.simulate("de", 3)) == 3 and model.simulate("de", 0) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"documents": 2, "length": [1, 2, 3]}, "different numbers"),
        ({"length": -1}, "negative"),
        ({"proportions": [[1, 0]]}, "rows of 5 numbers"),
        ({"length": 10**9}, "limit"),
    ],
)
def test_a_faulty_simulation_is_refused(model, arguments, message):
    with pytest.raises(InputError, match=message):
        model.simulate("de", **arguments)


def test_a_model_that_kept_no_draws_has_its_mean_as_one():
    old = MuTo.load(Path(__file__).parents[1] / "fixtures/format-1/topics")
    np.testing.assert_array_equal(old.parameter_draws()["beta"][0], [old.topics])


def test_draws_follow_a_merge_and_a_split(model):
    old = model.fitted.count_draws
    new = type(old)(*map(np.copy, old))
    new.merge(0, 1, 2)
    new.split(0, 3, 2, 1, np.full(len(model.pairs), 0.3))
    for before, after in zip(old[1:3], new[1:3], strict=True):
        np.testing.assert_array_equal(after.sum(axis=3), before.sum(axis=3))
        np.testing.assert_array_equal(after[0, ..., 1], before[0, ..., 1:3].sum(axis=2))
    assert (new.language_counts[0, :, :, 2] > 0).tolist() == [[False, True, False]] * 6
    assert not new.language_counts[0, :, 1, 3].any()
