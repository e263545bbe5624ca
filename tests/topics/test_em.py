import logging

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxmuto.errors import InputError
from jaxmuto.topics.matching.paper import step as paper_step
from jaxmuto.topics.matching.profile import tiles
from jaxmuto.topics.priors.weights import EditPrior
from jaxmuto.topics.variational import Variational
from tests.topics import toy

TWO = {language: toy.texts()[language] for language in ("en", "de")}
TRUE = set(toy.translations("de"))


def recovered(model):
    return len({row[:2] for row in model.matching} & TRUE)


@pytest.fixture(scope="module")
def model():
    return toy.fit(TWO, pairs=50)


def test_the_profile_step_finds_words_that_look_nothing_alike(model):
    assert len(model.matching) == 50 and recovered(model) >= 40
    assert recovered(toy.fit(TWO, pairs=50, method="prior-only")) < 25
    assert all(0 <= row[-1] <= 1 for row in model.matching)


def test_ids_and_the_order_of_documents_change_nothing(model):
    shuffled = {language: list(own.values())[::-1] for language, own in TWO.items()}
    again = toy.fit(shuffled, pairs=50)
    assert [row[:2] for row in again.matching] == [row[:2] for row in model.matching]
    np.testing.assert_allclose(
        again.documents["de"].shares[::-1], model.documents["de"].shares, 1e-4
    )


def test_a_vocabulary_of_many_tiles_is_matched_to_its_end(monkeypatch):
    monkeypatch.setattr(tiles, "TILE", 25)
    model = toy.fit(TWO, pairs=60)
    rarest = set(model.language("en").vocabulary.words[40:])
    assert len({row[:2] for row in model.matching if row[0] in rarest} & TRUE) >= 8


def test_the_papers_method_grows_its_matching_to_the_size_asked_for():
    model = toy.fit(TWO, {"dictionary": sorted(TRUE)}, method="paper", pairs=45)
    assert len(model.matching) == recovered(model) == 45


@pytest.mark.parametrize("method", ["paper", "prior-only"])
def test_every_matched_word_has_its_translation_whatever_its_weight(method):
    model = toy.fit(TWO, method=method, pairs=45)
    assert min(score for *_, score in model.matching) < 0
    for english, german, _ in model.matching:
        assert model.translations(english, "en") == [(german, 1)]
        assert model.translations(german, "de") == [(english, 1)]


def test_equation_1():
    random = np.random.default_rng(0)
    first, second, mass = random.random((3, 4)), random.random((2, 4)), 9 + random.random(4)
    joint = first[2] + second[1]
    found = paper_step.topic_log_likelihood(first, second, mass, 0.1)
    assert found[2, 1] == pytest.approx((joint * np.log((joint + 0.1) / mass)).sum(), rel=1e-5)
    background = paper_step.background_log_likelihood(np.array([500.0, 300, 200]), np.array([0]))
    np.testing.assert_allclose(background, [500, 300, 200] * np.log([0.5, 0.6, 0.4]), rtol=1e-4)


@pytest.mark.parametrize(("method", "pairs"), [("union", 100), ("intersection", 20)])
def test_the_baselines_join_identical_words_alone(method, pairs):
    model = toy.fit(TWO, method=method)
    assert (
        model.topics.shape == (toy.THEMES, pairs) and recovered(model) == len(model.matching) == 20
    )


def test_a_variational_e_step_serves_the_same_m_step():
    model = toy.fit(TWO, {"e_step": Variational(steps=800, batch_size=100)}, pairs=50, rounds=1)
    assert recovered(model) >= 38
    english = toy.lexicon()["en"]
    tops = [model.top_pairs(topic, 1)[0][0][0] for topic in range(toy.THEMES)]
    assert len({english.index(word) // toy.THEME_WORDS for word in tops}) >= toy.THEMES - 1


@pytest.mark.parametrize("method", ["profile", "paper"])
def test_the_device_setting_governs_the_work_that_is_not_sharded(method):
    """The second CPU device stands for an accelerator that JAX would take by default."""
    chosen, other = jax.devices("cpu")
    used = set()

    def prior(first, second):
        used.update(jnp.zeros(1).devices())
        return np.zeros((len(first), len(second)))

    with jax.default_device(other):
        toy.fit(TWO, {"prior": prior}, method=method, rounds=1, device="cpu")
    assert used == {chosen}


def test_languages_that_share_nothing_are_refused_with_a_remedy():
    with pytest.raises(InputError, match=r"share no word.*--dictionary"):
        toy.fit({"en": ["cat dog cat"], "zh": ["猫 狗 猫"]})


def test_shared_spellings_with_unrelated_uses_are_called_too_little(caplog):
    words = toy.lexicon()["de"]
    swap = dict(zip(words, np.random.default_rng(0).permutation(words), strict=True))
    scrambled = [" ".join(swap[w] for w in text.split()[1:]) for text in TWO["de"].values()]
    with caplog.at_level(logging.WARNING):
        model = toy.fit({"en": TWO["en"], "de": scrambled})
    assert model.metrics["languages"]["de"]["weak"] and "--dictionary" in caplog.text


def test_the_edit_prior_reads_across_scripts():
    prior = EditPrior(["telephone", "president"], ["президент", "собака", "телефон"])
    everything = slice(None), slice(None)
    assert prior.evidence(*everything).argmax(axis=1).tolist() == [2, 0]
    assert prior.log_weights(*everything)[1, 0] == pytest.approx(-np.log(0.1 + 1))


@pytest.mark.parametrize("knowledge", [{}, {"dictionary": toy.translations("de")[1::3]}])
def test_identical_words_are_matched_under_a_prior_that_reads_no_spelling(knowledge):
    model = toy.fit(TWO, knowledge, pairs=50, prior="dictionary" if knowledge else "none")
    assert sum(first == second for first, second, _ in model.matching) >= 18
