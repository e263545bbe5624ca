import numpy as np
import pytest

from experiments.examples import alpha_by_language, topics_over_time
from jaxmuto.errors import InputError
from jaxmuto.sampling.priors import PriorProgram
from jaxmuto.topics.custom_priors import Extensions, TopicContext
from jaxmuto.topics.estimator import MuTo
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.settings import TopicSettings
from jaxmuto.topics.variational import Variational
from tests.topics import toy

SLOPES = np.array([1.0, 0, 0, 0, -1])
TWO = {label: toy.texts()[label] for label in ("en", "de")}
KNOWN = {"dictionary": toy.translations("de")}


def theme(model, topic):
    return toy.lexicon()["en"].index(model.top_words(topic, "en", 1)[0][0]) // toy.THEME_WORDS


def dated(language, seed):
    """Documents in which the first theme grows with the year, and the last fades."""
    random, years = np.random.default_rng(seed), np.linspace(2000, 2020, 150)
    themes = random.gamma(0.3 * np.exp(np.outer((years - 2010) / years.std(), SLOPES)))
    mixes = (themes[..., None] / np.arange(2, toy.THEME_WORDS + 2)).reshape(150, -1)
    words = toy.lexicon()[language]
    return [
        {"text": " ".join(random.choice(words, 150, p=mix / mix.sum())), "year": year}
        for mix, year in zip(mixes, years.tolist(), strict=True)
    ]


@pytest.fixture(scope="module")
def over_time():
    sources = {"en": dated("en", 0), "de": dated("de", 1)}
    return toy.fit(sources, KNOWN | {"priors": topics_over_time.priors}, rounds=1, sweeps=80)


def test_every_chain_finds_the_planted_trends_under_the_models_own_numbers(over_time):
    planted = SLOPES[[theme(over_time, topic) for topic in range(toy.THEMES)]]
    slopes = over_time.sites["slope"]
    assert slopes.shape == (2, 80, toy.THEMES) and sorted(planted) == sorted(SLOPES)
    assert (abs(slopes.mean(axis=1) - planted) < 4 * slopes.std(axis=1)).all()
    assert slopes.std(axis=1).max() < 0.15


def test_the_result_saves_loads_and_infers_with_its_prior(over_time, tmp_path):
    over_time.save(tmp_path)
    loaded, texts = MuTo.load(tmp_path), ["", *list(TWO["de"].values())[:3]]
    np.testing.assert_equal(loaded.sites, over_time.sites)
    np.testing.assert_equal(loaded.parameter_draws(), over_time.parameter_draws())
    assert loaded.score(texts, "de") == over_time.score(texts, "de")
    assert loaded.metrics["resolved"]["priors"].startswith("priors-")
    time, own = np.linspace(-1.72, 1.72, 150), {name: x[0] for name, x in loaded.sites.items()}
    alpha = np.exp(own["level"] + time[:, None, None] * own["slope"]).mean(axis=(0, 1))
    np.testing.assert_allclose(loaded.transform(texts, "de")[0], alpha / alpha.sum(), rtol=0.01)


def test_a_function_ties_topics_to_documents_and_pairs_and_keywords_name_others(tmp_path, caplog):
    english, german, seen = toy.lexicon()["en"], toy.lexicon()["de"], []
    third = set(english[24:36])
    keen = {id_ for id_, text in TWO["en"].items() if sum(w in third for w in text.split()) > 100}

    def priors(corpus):
        seen.append(corpus.pairs)
        alpha, smoothing = np.full((300, 5), 0.2), np.full((5, len(corpus.pairs)), 0.1)
        alpha[[id_ in keen for id_ in corpus.ids]] = [0, 0, 0, 1, 0]
        smoothing[4] = [1.0 * (pair[0] in english[:12]) for pair in corpus.pairs]
        return {"alpha": alpha, "smoothing": smoothing}

    (tmp_path / "seeds.txt").write_text(f"fifth: de={german[49]}, nowhere\nsecond\t{english[13]}\n")
    given = KNOWN | {"priors": priors}
    model = toy.fit(TWO, given, rounds=1, sweeps=60, pairs=55, keywords=tmp_path / "seeds.txt")
    assert [theme(model, topic) for topic in range(5)] == [4, 1, 3, 2, 0]
    assert model.topic_names == ["fifth", "second", "", "", ""] and model.sites == {}
    assert model.documents["en"].proportions.mean(axis=0).min() > 0.1
    assert model.fitted.alpha[:, :3].max() < 0.2
    assert seen[0] != seen[-1] == model.pairs and "no term 'nowhere'" in caplog.text


@pytest.fixture(scope="module")
def context():
    pairing = Pairing.certain(np.array([[0, -1]]), [60, 60])
    return TopicContext(toy.sides(TWO), pairing, TopicSettings(topics=5))


def test_the_example_gives_each_document_its_languages_alpha(context):
    _, sites, priors = PriorProgram(lambda: alpha_by_language.priors(context)).preview
    np.testing.assert_array_equal(priors["alpha"][:, 0], np.repeat(sites["alpha"], 150))


def test_a_missing_column_is_named(context):
    with pytest.raises(InputError, match="column 'year', which the documents lack"):
        topics_over_time.priors(context)


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({}, ("priors.py", None, None), "must be a function"),
        ({"learn_priors": True}, (None, {"a": "b"}, None), "learn_priors goes neither"),
        ({}, (dict, None, Variational()), "takes neither"),
    ],
)
def test_what_does_not_go_together_is_refused(settings, arguments, message):
    with pytest.raises(InputError, match=message):
        Extensions.gather(TopicSettings(**settings), ["en"], *arguments)
