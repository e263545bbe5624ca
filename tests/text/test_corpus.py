from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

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


@given(TEXTS)
def test_commonest_words_ignore_the_order_of_documents(texts):
    counts = Counter(word for text in texts for word in text)
    expected = sorted(counts, key=lambda word: (-counts[word], word))[:3]
    assert encode(texts).commonest(3) == encode(texts[::-1]).commonest(3) == expected
