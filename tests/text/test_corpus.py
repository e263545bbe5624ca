from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.text import corpus as corpus_module
from jaxmuto.text.documents import read_documents
from jaxmuto.text.pipeline import Pipeline
from jaxmuto.text.settings import TextSettings

WORDS = st.sampled_from("abcde")
TEXTS = st.lists(st.lists(WORDS))


def encode(texts):
    settings = TextSettings(tokenized=True)
    return Pipeline.create("xx", settings).encode(read_documents(texts, settings))


@given(TEXTS, st.lists(WORDS, unique=True))
def test_restricted_counts_are_those_of_the_texts(texts, vocabulary):
    corpus = encode(texts).restrict(vocabulary)
    assert corpus.counts().toarray().tolist() == [[t.count(w) for w in vocabulary] for t in texts]
    kept = [word for text in texts for word in text if word in vocabulary]
    assert [vocabulary[i] for i in corpus.words] == kept
    assert (corpus.words.dtype, corpus.offsets.dtype) == ("int32", "int64")


def test_blocks_change_no_count(monkeypatch):
    texts = [list("abca"), [], list("d"), list("bbbbbbbe"), []]
    monkeypatch.setattr(corpus_module, "_BLOCK_TOKENS", 2)
    corpus = encode(texts)
    assert corpus.frequencies().tolist() == [2, 8, 1, 1, 1]
    counts = corpus.restrict("eba").counts().toarray().tolist()
    assert counts == [[text.count(word) for word in "eba"] for text in texts]


def test_kept_words_take_the_places_of_the_rarest():
    assert encode([list("aaabbcd")]).commonest(3, {"d", "z"}) == ["a", "b", "d"]


@given(TEXTS)
def test_commonest_words_ignore_the_order_of_documents(texts):
    counts = Counter(word for text in texts for word in text)
    expected = sorted(counts, key=lambda word: (-counts[word], word))[:3]
    assert encode(texts).commonest(3) == encode(texts[::-1]).commonest(3) == expected
