import csv
import re
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from jaxmuto.errors import InputError
from jaxmuto.text.documents import Documents
from jaxmuto.topics.covariates import covariates
from jaxmuto.topics.effects.design import Regressors
from jaxmuto.topics.effects.estimation import estimate_effects
from jaxmuto.topics.effects.regression import regress
from jaxmuto.topics.estimator import MuTo
from tests.posterior import FALSE_ALARM
from tests.topics import toy


@pytest.fixture(scope="module")
def model():
    return toy.model()


def records(language, **columns):
    texts = toy.texts()[language].values()
    return [
        {"text": text} | {name: column[row] for name, column in columns.items()}
        for row, text in enumerate(texts)
    ]


def test_a_planted_effect_is_the_difference_between_the_inferred_proportions(model, tmp_path):
    proportions = model.transform(records("en"), "en")
    planted = proportions[:, 2] + np.random.default_rng(0).normal(0, 0.2, 150) > 0.3
    effects = estimate_effects(model, {"EN": records("en", planted=planted.tolist())}, "planted")
    expected = proportions[planted].mean(0) - proportions[~planted].mean(0)
    np.testing.assert_allclose(effects.estimate[:, 0], expected, atol=1e-6)
    assert np.flatnonzero(effects.low > 0).tolist() == [2] and effects.documents == 150

    effects.write(tmp_path / "effects.tsv")
    rows = list(csv.DictReader((tmp_path / "effects.tsv").read_text().splitlines(), delimiter="\t"))
    assert list(rows[2]) == ["topic", "term", "estimate", "low", "high"]
    assert (rows[2]["topic"], rows[2]["term"]) == ("2", "planted")
    assert float(rows[2]["low"]) == pytest.approx(effects.to_frame()["low"][2], rel=1e-5)


def test_copies_of_a_document_keep_its_uncertainty_which_falls_with_its_length(model):
    def margin(repeats):
        texts = [" ".join(own.split()[:21] * repeats) for own in toy.texts()["en"].values()]
        rows = [{"text": texts[row % 2], "side": row % 2} for row in range(40)]
        effects = estimate_effects(model, {"en": rows}, "side")
        return (effects.high - effects.estimate).max()

    assert margin(1) > 2 * margin(25) > 0


def test_formulas_take_languages_levels_dates_and_splines(model, caplog, tmp_path):
    dates = [f"20{10 + row % 9}-0{1 + row % 7}-15" for row in range(150)]
    sources = {
        "fr": records("fr", outlet=["$x^$", "b", "b"] * 50, date=dates),
        "de": [*records("de", outlet=["c", "d", None] * 50, date=dates), {"text": "?"}],
    }
    effects = estimate_effects(model, sources, "language + outlet + bs(date, df=3)")
    assert effects.terms[:3] == ["language[T.de]", "outlet[T.b]", "outlet[T.c]"]
    assert len(effects.terms) == 6 and effects.documents == 250
    for words in ("1 of 301 documents hold no", "50 of 300 documents lack", "'outlet[T.d]'"):
        assert words in caplog.text
    figure = estimate_effects(model, {"fr": sources["fr"]}, "0 + outlet").plot()
    figure.savefig(tmp_path / "effects.png")
    assert [axes.get_title() for axes in figure.axes] == ["outlet[$x^$]", "outlet[b]"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("yaer", "no column 'yaer'; did you mean 'year'"),
        ("bs(yaer, df=4)", "yaer"),
        ("year +", "formula 'year \\+'"),
        ("topic ~ year", "right side alone"),
        ("language", "no term of it varies"),
        ("np.log(year)", "infinite or undefined"),
        ("C(year)", "more documents than its 150 terms"),
    ],
)
def test_a_faulty_formula_is_refused_in_one_line(model, formula, message):
    with pytest.raises(InputError, match=message) as caught:
        estimate_effects(model, {"en": records("en", year=range(150))}, formula)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("cells", "odd"),
    [
        (["1984", "1990", "unknown"], "unknown"),
        (["31/01/2024", "01/02/2024", "02/02/2024"], "31/01/2024"),
        (["2024-01-31", "2024-02-01", "soon"], "soon"),
        (["$12", "$3.5", "$4"], "$12"),
        (["007", "008", "010"], None),
        (["18-24", "25-34", "65+"], None),
        (["3sat", "BBC", "24"], None),
    ],
)
def test_amounts_that_stayed_text_are_not_taken_for_levels(cells, odd):
    documents = {"en": Documents(list("abc"), list("abc"), metadata={"when": cells})}
    assert Regressors("C(when)", documents).frame["when"].tolist() == cells
    with pytest.raises(InputError, match=re.escape(repr(odd))) if odd else nullcontext():
        Regressors("when", documents)


def test_columns_are_joined_across_languages():
    first = {"n": [1, True], "date": ["2020-01-01", "2020-07-02T10:00"], "mixed": [1, None]}
    found = covariates([first, {"mixed": ["a"]}], [2, 1])
    np.testing.assert_equal(found["n"], [1, 1, np.nan])
    np.testing.assert_allclose(found["date"], [2020, 2020.5, np.nan], atol=0.005)
    assert found["mixed"].tolist() == ["1", None, "a"]


def misses(draw_column, effect=0.0):
    """How many of 2,000 intervals miss the truth, for a topic that is in one document of ten."""
    random = np.random.default_rng(0)
    column = draw_column(random, 1000)
    mean = (0.05 + effect * column)[:, None]
    truth = random.beta(mean, 1 - mean, (1000, 2000))
    measured = random.binomial(20, truth) / 20
    design = np.column_stack([np.ones(1000), column])
    estimate, margin = regress(design, measured, measured * (1 - measured) / 19)
    return int((abs(estimate[:, 1] - effect) > margin[:, 1]).sum())


def test_intervals_miss_the_truth_one_time_in_twenty():
    missed = misses(lambda random, size: random.random(size) < 0.5)
    assert stats.binomtest(missed, 2000, 0.05).pvalue > FALSE_ALARM


@pytest.mark.parametrize("effect", [0, 0.4])
def test_a_small_groups_intervals_are_not_too_narrow(effect):
    missed = misses(lambda _, size: np.arange(size) < 25, effect)
    assert stats.binomtest(missed, 2000, 0.055, "greater").pvalue > FALSE_ALARM


@given(st.integers(0, 2**31), st.sampled_from([1e-3, 1, 1e6]), st.sampled_from([0, 2020, 1e9]))
def test_a_columns_units_scale_its_effect_and_its_origin_does_not(seed, scale, origin):
    random = np.random.default_rng(seed)
    column, tables = random.normal(size=30), random.random((2, 30, 3)) * [[[1]], [[0.01]]]
    plain, moved = (
        np.array(regress(np.column_stack([np.ones(30), own]), *tables))[..., 1]
        for own in (column, scale * (column + origin))
    )
    np.testing.assert_allclose(moved * scale, plain, atol=1e-5)


def test_sport_is_found_in_real_news(real_data):
    paths = {own: Path(real_data, f"topics/african-news/{own}.jsonl.gz") for own in ("en", "fr")}
    model = MuTo(topics=20, chains=1).fit(paths)
    effects = estimate_effects(model, paths, "language + I(label == 'sports')")
    topic = int(effects.low[:, 1].argmax())
    words = {word for word, _ in model.top_words(topic, "en", 30)}
    assert effects.low[topic, 1] > 0.05 and words & {"match", "game", "player", "league", "win"}
