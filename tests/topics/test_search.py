import numpy as np
import pytest

from jaxmuto.errors import InputError
from jaxmuto.topics.search import index as search
from jaxmuto.topics.search.terms import spellings
from tests.topics import toy


def best(queries, language, collection, collection_language):
    hits = toy.model().search(queries, language, collection, collection_language, top=1)
    return [id_ for _, _, id_, _ in hits.rows()]


@pytest.mark.parametrize("languages", [("en", "de"), ("de", "en"), ("de", "fr"), ("fr", "fr")])
def test_counterparts_come_first_in_any_direction(languages):
    queries, collection = (toy.texts(40, 2)[name] for name in languages)
    found = best(queries, languages[0], dict(reversed(collection.items())), languages[1])
    assert np.mean(np.array(found) == list(queries)) >= 0.95


def test_a_typed_word_finds_its_translation_through_the_first_language():
    collection = {str(i): word for i, word in enumerate(toy.lexicon()["fr"])}
    assert best(toy.lexicon()["de"], "de", collection, "fr") == list(collection)


def test_dictionary_words_outside_the_vocabulary_and_their_compounds_count():
    collection = {"a": "autre chose", "b": "patrimoine"}
    assert best(["erbstueck", "familienerbstueck"], "de", collection, "fr") == ["b", "b"]
    assert best(["heirloom"], "en", ["anderes", "familienerbstueck"], "de") == ["2"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("tchaikovsky", "чайковский"),
        ("tschaikowski", "tchaikovsky"),
        ("photograph", "fotograf"),
        ("copernicus", "kopernikus"),
    ],
)
def test_spellings_of_one_name_agree(first, second):
    one, other, unrelated = spellings([first, second, "ab cd"])
    assert one == other and unrelated.keys() == {"abkd", "abkd$"}


def test_symbols_that_differ_in_a_digit_stay_apart():
    assert best(["BRCA2"], "en", ["BRCA1", "BRCA2"], "de") == ["2"]


def test_a_query_does_not_depend_on_other_queries_or_on_the_blocks(monkeypatch):
    model, texts = toy.model(), toy.texts(40, 2)
    index, queries = model.index(texts["de"], "de"), list(texts["en"].values())
    together = model.search(queries, "en", index)
    monkeypatch.setattr(search, "_BLOCK_CELLS", 7 * 40)
    monkeypatch.setattr(search, "_SHARD_DOCUMENTS", 9)
    index = model.index(texts["de"], "de")
    for part in (slice(3, 4), slice(None, None, -1)):
        apart = model.search(queries[part], "en", index)
        assert np.array_equal(apart.documents, together.documents[part])
        np.testing.assert_allclose(apart.scores, together.scores[part], atol=1e-6)
    assert (np.diff(together.scores) <= 0).all()


def test_a_document_scores_one_against_itself():
    texts = toy.texts(40, 2)["de"]
    assert toy.model().search(texts, "de", texts, "de").scores[:, 0] == pytest.approx(1, abs=1e-5)


def test_empty_and_unknown_texts_keep_their_rows(caplog):
    word = toy.lexicon()["en"][0]
    hits = toy.model().search({"007": "", "q": "zzz", "w": word}, "en", ["", word], "de", top=5)
    rows = list(hits.rows())
    assert rows[:4] == [("007", 1, "1", 0), ("007", 2, "2", 0), ("q", 1, "1", 0), ("q", 2, "2", 0)]
    assert rows[4][:3] == ("w", 1, "2")
    assert "2 of 3 queries" in caplog.text
    assert not toy.model().search([word], "en", ["", ""], "de").scores.any()
    assert not list(toy.model().search([], "en", [word], "de").rows())
    assert not list(toy.model().search([word], "en", [], "de").rows())


def test_bad_searches_are_refused():
    with pytest.raises(InputError, match="top = 0"):
        toy.model().search(["a"], "en", ["b"], "de", top=0)
    with pytest.raises(InputError, match="which language"):
        toy.model().search(["a"], "en", ["b"])
    with pytest.raises(InputError, match="'es' is not one of the languages"):
        toy.model().search(["a"], "en", ["b"], "es")
