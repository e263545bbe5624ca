import copy
from dataclasses import replace

import jax
import numpy as np
import pytest

from jaxmuto.errors import InputError
from jaxmuto.topics.estimator import MuTo
from tests.topics import toy

ENGLISH, GERMAN, FRENCH = toy.lexicon().values()


def test_three_languages_are_matched_through_the_first():
    model = toy.model()
    truth = dict(zip(ENGLISH, zip(GERMAN, FRENCH, strict=True), strict=True))
    for english, *others, _ in model.matching:
        assert all(word in ("", right) for word, right in zip(others, truth[english], strict=True))
    assert [model.translations(word, "de", "fr")[0][0] for word in GERMAN] == FRENCH
    assert model.translations(FRENCH[1], "fra", "en-US", count=1)[0][0] == ENGLISH[1]


def test_a_topic_is_one_theme_in_every_language_and_in_its_documents():
    model = toy.model()
    for topic in range(toy.THEMES):
        themes = set()
        for language, words in toy.lexicon().items():
            top = [word for word, _ in model.top_words(topic, language, 5)]
            id_, share = model.top_documents(topic, language, 1)[0]
            assert share == model.documents[language].shares[:, topic].max()
            text = toy.texts()[language][id_].split()
            themes |= {words.index(w) // toy.THEME_WORDS for w in [*top, max(text, key=text.count)]}
        assert len(themes) == 1


def test_an_unmatched_word_has_its_themes_profile():
    model = toy.model()
    lone = next(word for word in GERMAN if word not in {pair[1] for pair in model.pairs})
    leader = GERMAN[GERMAN.index(lone) // toy.THEME_WORDS * toy.THEME_WORDS]
    assert model.word_topics(lone, "de").sum() == pytest.approx(1)
    assert model.word_topics(lone, "de").argmax() == model.word_topics(leader, "de").argmax()


def outputs(model):
    texts = toy.texts(40, 2)
    return (
        model.transform(texts["fr"], "fr").tolist(),
        list(model.search({**texts["de"], "q": "erbstueck"}, "de", texts["fr"], "fr").rows()),
        model.evaluate(texts, paired=True),
        model.matching,
        model.top_words(0, "de"),
        model.top_documents(0, "de"),
        model.translations(GERMAN[1], "de", "fr"),
        model.metrics,
        model.settings,
    )


def test_a_saved_or_copied_model_gives_the_same_outputs(tmp_path):
    toy.model().save(tmp_path)
    assert outputs(toy.model()) == outputs(MuTo.load(tmp_path))
    assert outputs(toy.model()) == outputs(copy.deepcopy(toy.model()))


def test_a_thousand_topics_survive_saving(tmp_path):
    model = copy.copy(toy.model())
    topics = np.random.default_rng(0).dirichlet(np.full(len(model.pairs), 0.01), (1, 1000))
    model._fitted = replace(model.fitted, chain_topics=topics.astype(np.float32) + 1e-12)
    model.save(tmp_path)
    shares = model.transform(toy.texts(40, 2)["en"], "en")
    assert np.array_equal(shares, MuTo.load(tmp_path).transform(toy.texts(40, 2)["en"], "en"))
    assert shares.sum(axis=1) == pytest.approx(1, abs=1e-4)


def test_empty_and_unknown_documents_keep_their_rows(caplog):
    found = toy.model().infer({"007": "", "b": "zzz", "c": f"{GERMAN[0]} zzz"}, "DE")
    assert found.ids == ["007", "b", "c"]
    assert found.shares[:2] == pytest.approx(1 / toy.THEMES)
    assert found.unknown_rate == pytest.approx(2 / 3)
    assert "2 of 3 documents" in caplog.text


def test_one_document_at_a_time_equals_the_batch_and_compiles_nothing(caplog):
    texts = [" ".join(GERMAN[:length]) for length in (1, 17, 60)]
    together = toy.model().transform(texts, "de")
    with jax.log_compiles():
        apart = np.vstack([toy.model().transform([text], "de") for text in texts])
    assert "Compiling" not in caplog.text
    np.testing.assert_allclose(apart, together, atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.top_words(5, "en"), "from 0 to 4"),
        (lambda model: model.top_pairs(-1), "from 0 to 4"),
        (lambda model: model.top_documents(0, "es"), "not one of the languages"),
        (lambda model: model.translations("zzz", "en", "de"), "not in the model's en"),
        (lambda model: model.translations(ENGLISH[0], "en"), "say which"),
        (lambda model: model.translations(ENGLISH[0], "en", "EN"), "another language"),
        (lambda model: model.transform(["a"], "en", tokenized=False), "as the training text"),
        (lambda model: MuTo().transform(["a"], "en"), "not fitted"),
    ],
)
def test_bad_questions_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(toy.model())


@pytest.mark.parametrize("method", ["profile", "paper"])
def test_pins_bans_and_a_users_prior_bind_the_matching(method):
    partner = dict(toy.translations("de"))

    def prior(first, second):
        return [
            [-np.inf if a == ENGLISH[4] else 20.0 * (partner[a] == b) for b in second]
            for a in first
        ]

    wrong, banned = (ENGLISH[1], GERMAN[50]), (ENGLISH[0], GERMAN[0])
    sources = {name: toy.texts()[name] for name in ("en", "de")}
    model = toy.fit(
        sources, {"pin": [wrong], "forbid": [banned], "prior": prior}, method=method, rounds=1
    )
    assert wrong in model.pairs
    assert banned not in model.pairs
    assert ENGLISH[4] not in dict(model.pairs)
    assert model.translations(wrong[1], "de")[0][0] == wrong[0]
    assert model.search([wrong[0]], "en", [GERMAN[1], wrong[1]], "de").documents[0, 0] == 1
    if method == "profile":
        assert len(set(model.pairs) & set(partner.items())) > 50


@pytest.mark.parametrize("topics", [1, 40])
def test_extreme_fits_have_finite_answers(topics):
    sources = {"en": ["a b c a", "", "b b d"], "de": ["a b x", "b d d"]}
    tiny = {"alpha_per_topic": 1e-12, "lambda_per_pair": 1e-12, "sweeps": 2, "chains": 1}
    model = toy.fit(sources, method="intersection", topics=topics, **tiny)
    figures = model.evaluate(sources, paired=True, search=True)
    assert np.isfinite([value for value in figures.values() if np.isscalar(value)]).all()
    assert np.isfinite([share for _, share in model.top_words(topics - 1, "en")]).all()
    assert np.isfinite(model.word_topics("c", "en")).all()
