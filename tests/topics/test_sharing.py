"""Themes that only one language has. The made-up corpora say which those are."""

import csv
import logging

import numpy as np
import pytest

import jaxmuto
from jaxmuto.errors import InputError
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.matching.ties import TieTest
from tests.topics import toy

ONLY = {"en": 3, "de": 4}
"""The theme that each language has alone."""


@pytest.fixture(scope="module")
def corpus():
    """Each document has one theme, and a stray word or two of any."""
    random, texts = np.random.default_rng(0), {}
    for language, own in ONLY.items():
        words, texts[language] = np.array(toy.lexicon()[language]), []
        for number in range(150):
            theme = [0, 1, 2, own][number % 4]
            mix = np.where(np.arange(toy.WORDS) // toy.THEME_WORDS == theme, 1, 0.001)
            mix /= 2 + np.arange(toy.WORDS) % toy.THEME_WORDS
            text = " ".join(random.choice(words, 150, p=mix / mix.sum()))
            texts[language].append({"text": text, "theme": theme})
    return texts


@pytest.fixture(scope="module")
def model(corpus):
    return toy.fit(corpus)


def themes(corpus, language):
    return np.array([own["theme"] for own in corpus[language]])


def test_the_test_fails_a_fused_topic_and_passes_the_true_ones(corpus):
    test = TieTest(*toy.sides(corpus), Edges.of([]))
    fused = [np.eye(4)[themes(corpus, language).clip(max=3)] for language in ONLY]
    assert test(fused).failed(0.12).tolist() == [False, False, False, True]
    assert test(fused).shared(0.12).tolist() == [True, True, True, False]
    crossed = [fused[0], fused[1][:, [1, 0, 2, 3]]]
    assert test(crossed).failed(0.12).tolist() == [True, True, False, True]
    # The crossed themes have partners elsewhere, so only the fused one's words lean.
    for side, leaning in zip(toy.sides(corpus), test.leaning(crossed, 0.12), strict=True):
        theme = np.array([toy.lexicon()[side.language].index(w) // 12 for w in side.words])
        assert leaning[theme == ONLY[side.language]].min() > 0.4 > leaning[theme < 3].max()


@pytest.mark.parametrize(("language", "other"), [("en", "de"), ("de", "en")])
def test_a_theme_of_one_language_is_a_topic_of_that_language(corpus, model, language, other):
    own = model.documents[language].proportions[themes(corpus, language) == ONLY[language]]
    verdict = model.sharing[own.mean(axis=0).argmax()]
    assert (verdict.status, verdict.languages) == ("one language", [language])
    assert verdict.prevalence[language] > 0.2 > 5 * verdict.prevalence[other]


def test_the_shared_themes_are_called_shared_and_unrelated_words_stay_unmatched(model):
    assert [own.status for own in model.sharing].count("shared") == 3
    english, german = (toy.lexicon()[language] for language in ONLY)
    joined = {(english.index(a) // 12, german.index(b) // 12) for a, b, _ in model.matching}
    assert (3, 4) not in joined


def test_without_the_test_the_themes_are_fused_and_said_to_be(corpus):
    model = toy.fit(corpus, method="paper", topics=4, pairs=55)
    assert "one language" not in {own.status for own in model.sharing}
    assert {own.status for own in model.sharing} != {"shared"}


def test_the_summary_and_the_frames_agree_with_the_saved_run(model, tmp_path):
    jaxmuto.save_run(model, tmp_path)
    with (tmp_path / "summary.tsv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    again = jaxmuto.load(tmp_path)
    assert again.sharing == model.sharing and again.to_frame().columns == list(rows[0])
    for row, verdict in zip(rows, model.sharing, strict=True):
        assert row["status"] == verdict.status
        assert float(row["prevalence_de"]) == pytest.approx(verdict.prevalence["de"], rel=1e-5)
        assert bool(row["words_de"]) == ("de" in verdict.languages)
    documents = again.to_frame("documents", "pandas")
    assert list(documents)[:4] == ["language", "id", "theme", "topic_0"]
    assert documents["theme"].tolist()[:4] == [0, 1, 2, 3]
    with pytest.raises(InputError, match="did you mean 'matching'"):
        model.to_frame("matchings")


def test_one_table_gives_the_fit_of_its_languages(corpus, model):
    table = [own | {"lang": language} for language in corpus for own in corpus[language]]
    assert toy.fit(table, {"language_column": "lang"}).matching == model.matching
    with pytest.raises(InputError, match="language_column"):
        toy.fit(table)


def test_each_later_language_of_a_pair_has_its_own_score(tmp_path):
    model = toy.model()
    frame = model.to_frame("matching")
    for english, german, french, mean, *scores in frame.rows():
        assert [bool(german), bool(french)] == [score is not None for score in scores]
        assert mean == pytest.approx(np.mean([score for score in scores if score is not None]))
        assert not german or (german, pytest.approx(scores[0])) in model.translations(
            english, "en", "de"
        )
    jaxmuto.save_run(model, tmp_path)
    pinned = toy.fit(toy.texts(), pin=tmp_path / "matching.tsv", pairs=50)
    assert {row[:3] for row in pinned.matching} == {row[:3] for row in model.matching}


def test_few_documents_make_a_weak_verdict(caplog):
    texts = {"en": toy.texts()["en"], "de": list(toy.texts()["de"].values())[:57]}
    with caplog.at_level(logging.WARNING):
        verdict = toy.fit(texts, rounds=1).metrics["languages"]["de"]
    assert verdict["weak"] and "only 57 documents" in caplog.text


def test_chains_with_their_own_matchings_give_frequencies(corpus):
    model = toy.fit(corpus, matching_per_chain=True)
    assert {row[-1] for row in model.matching} <= {0.5, 1} and model.matching[0][-1] == 1
    # Of the shared themes' 36 words, 12 are spelt alike.
    assert len({row[:2] for row in model.matching} & set(toy.translations("de"))) > 15


@pytest.mark.parametrize("small", [0.5, 2], ids=["split", "closed"])
def test_a_topic_that_the_matching_fuses_is_parted_for_new_text_too(
    corpus, small, monkeypatch, tmp_path
):
    monkeypatch.setattr("jaxmuto.topics.matching.profile.splitting._SMALL", small)
    english, german = (toy.lexicon()[language] for language in ONLY)
    used = [{word for own in corpus[x] for word in own["text"].split()} for x in ONLY]
    wrong = [(a, b) for a, b in zip(english[36:48], german[48:], strict=True) if a != b]
    wrong = [(a, b) for a, b in wrong if a in used[0] and b in used[1]]
    # As witnesses, the pins would vouch for the fusion.
    monkeypatch.setattr(
        "jaxmuto.topics.matching.profile.em.TieTest",
        lambda first, second, *_: TieTest(first, second, Edges.of([])),
    )
    toy.fit(corpus, {"pin": wrong}, rounds=1, apart_leaning=1).save(tmp_path)
    model = jaxmuto.load(tmp_path)
    assert "fused" not in {own.status for own in model.sharing}
    first, second = (
        model.transform([" ".join(x)], own)[0]
        for x, own in zip(zip(*wrong, strict=True), ONLY, strict=True)
    )
    closed = [~model.fitted.is_open(language) for language in ONLY]
    assert not first[closed[0]].any() and not second[closed[1]].any()
    assert closed[0][second.argmax()] or closed[1][first.argmax()]
    assert all(
        model.top_words(k, x) == []
        for x, own in zip(ONLY, closed, strict=True)
        for k in np.flatnonzero(own)
    )
    assert np.isfinite(model.score(corpus["de"], "de")) and model.simulate("de", 2)
    jaxmuto.save_run(model, tmp_path / "run")


@pytest.mark.parametrize("topics", [1, 2])
def test_a_language_keeps_topics_when_every_tie_fails(corpus, topics, monkeypatch):
    monkeypatch.setattr(TieTest, "_crossed", lambda *_: np.zeros((topics, topics)))
    model = toy.fit(corpus, topics=topics, rounds=1, apart_leaning=1, sweeps=4)
    for documents in model.documents.values():
        np.testing.assert_allclose(documents.proportions.sum(axis=1), 1, rtol=1e-5)
    assert (model.sharing[0].status == "unconfirmed") == (topics == 1)
