import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.tagging.alignment.words import encode, spellings, stems


def test_rare_words_pool_and_frequent_words_and_numbers_stay_whole():
    counts = {"walk": 2, "walked": 2, "walking": 5, "wall": 1, "a": 1, "19845": 1}
    assert list(stems(counts, 5).values()) == ["walk", "walk", "walking", "wal", "a", "19845"]


@given(st.dictionaries(st.text(max_size=50), st.integers(1, 9)))
def test_a_stem_count_of_one_keeps_every_word_whole(counts):
    assert stems(counts, 1) == {word: word for word in counts}


def test_spellings_are_compared_across_scripts():
    latin, cyrillic, other = spellings(["london", "лондон", "kitchen"]).view(np.uint64)
    assert latin == cyrillic
    assert np.bitwise_count(latin & other) <= 2


def test_case_and_composition_make_no_difference():
    side = encode([["Café", "x"], [], ["cafe\u0301"]], "fr", 1)
    assert side.offsets.tolist() == [0, 2, 2, 3]
    assert side.stems.tolist() == [0, 1, 0, 2]
