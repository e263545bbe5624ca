import gzip
import sys
import types

import numpy as np
import pytest

import jaxmuto
from jaxmuto.errors import InputError
from jaxmuto.topics.priors import embeddings
from tests.topics import toy

TWO = {language: toy.texts()[language] for language in ("en", "de")}
MEANINGS = np.random.default_rng(0).normal(size=(toy.WORDS, 40))
VECTORS = {
    word: meaning + np.random.default_rng(number).normal(0, 0.2, 40)
    for number, language in enumerate(TWO)
    for word, meaning in zip(toy.lexicon()[language], MEANINGS, strict=True)
}


def lines(language):
    return [" ".join([word, *map(str, VECTORS[word])]) for word in toy.lexicon()[language]]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "en.vec").write_text("\n".join(["60 40", *lines("en")]))
    with gzip.open(tmp_path / "de.vec.gz", "wt", encoding="utf-8-sig", newline="\r\n") as file:
        file.writelines(f"{line.capitalize()} \n" for line in lines("de"))
    return {"en": tmp_path / "en.vec", "de": tmp_path / "de.vec.gz"}


@pytest.mark.parametrize("method", ["profile", "prior-only"])
def test_aligned_vectors_give_the_whole_matching(files, method):
    model = toy.fit(TWO, vectors=files, pairs=60, method=method, sweeps=30)
    assert {row[:2] for row in model.matching} == set(toy.translations("de"))


def test_an_encoder_embeds_the_vocabularies_alone_and_is_not_needed_afterwards(
    monkeypatch, tmp_path
):
    asked = []

    class SentenceTransformer:
        def __init__(self, name, device):
            if name != "some/encoder":
                raise OSError("no such model")

        def encode(self, words, **_):
            asked.extend(words)
            return [VECTORS[word] for word in words]

    module = types.SimpleNamespace(SentenceTransformer=SentenceTransformer)
    monkeypatch.setitem(sys.modules, "sentence_transformers", module)
    model = toy.fit(TWO, encoder="some/encoder", pairs=60)
    assert {row[:2] for row in model.matching} == set(toy.translations("de")) and len(asked) == 120
    with pytest.raises(InputError, match="cannot load the encoder 'other'"):
        toy.fit(TWO, encoder="other")

    embeddings.load_encoder.cache_clear()
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    model.save(tmp_path)
    again = jaxmuto.load(tmp_path).transform(TWO["de"], "de")
    np.testing.assert_array_equal(again, model.documents["de"].proportions)
    with pytest.raises(InputError, match=r"jaxmuto\[encoder\]"):
        toy.fit(TWO, encoder="some/encoder")


def test_a_hub_loses_to_a_words_own_partner_and_a_missing_word_says_nothing():
    first = np.vstack([np.eye(12) + 0.5, np.zeros(12)])
    second = np.vstack([np.eye(12) - 0.03, np.ones(12)])
    assert (first[:12] @ (second.T / np.linalg.norm(second, axis=1))).argmax(axis=1).tolist() == [
        12
    ] * 12
    evidence = embeddings.EmbeddingPrior(first, second).evidence(slice(None), slice(None))
    assert evidence[:12].argmax(axis=1).tolist() == list(range(12)) and not evidence[12].any()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda own: [own[0], own[1] + " 7", *own[2:]], "line 2: expected a word and its numbers"),
        (lambda own: [own[0].replace(".", ","), *own[1:]], "line 1: expected"),
        (lambda own: own[:5], "only 8% of the en vocabulary"),
        (lambda own: [line.rsplit(" ", 1)[0] for line in own], "of one size"),
    ],
)
def test_unusable_vectors_are_refused_with_the_cause(files, content, message):
    files["en"].write_text("\n".join(content(lines("en"))))
    with pytest.raises(InputError, match=message):
        toy.fit(TWO, vectors=files)


def test_vectors_need_the_first_language_and_exclude_an_encoder(files):
    with pytest.raises(InputError, match="vectors needs a file for en"):
        toy.fit(TWO, vectors={"de": files["de"]})
    with pytest.raises(InputError, match="not both"):
        jaxmuto.MuTo(vectors=files, encoder="some/encoder")
