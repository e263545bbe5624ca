import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.tagging.inputs.layout import coarse, in_corpus_order, lay_out

TYPES = 4
LENGTHS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=8)


def laid_out(lengths, shards, apart=False):
    """Words 1 to 3, of which 2 and 3 are ambiguous; sentences' first words are aligned."""
    lengths = np.array(lengths).T
    words = [1 + np.arange(own.sum()) % 3 for own in lengths]
    sets = (lengths.cumsum(1) - lengths).T[lengths.all(0)]
    ambiguous = np.tile(np.arange(TYPES) > 1, (2, 1))
    return words, sets, lay_out(words, lengths, ambiguous, sets, shards, apart)


@given(LENGTHS, st.integers(1, 5), st.booleans())
def test_every_token_and_set_has_one_place(lengths, shards, apart):
    words, sets, text = laid_out([(2, 3), *lengths], shards, apart)
    flat = np.concatenate([words[0], TYPES + words[1]])
    assert (in_corpus_order(text.words[None], text.numbers)[0] == flat).all()
    members = np.take_along_axis(text.numbers[:, :, None], text.members, axis=1)
    found = in_corpus_order(members[None], text.set_numbers)[0]
    assert (found == sets + np.array([0, len(words[0])])).all()

    drawn = []
    for numbers, phases in zip(text.numbers, text.ambiguous, strict=True):
        assert (numbers[[0, 1, -2, -1]] == -1).all()
        for phase in phases:
            assert (np.diff(np.sort(phase[phase > 0])) >= 3).all()
            drawn += numbers[phase[phase > 0]].tolist()
    assert sorted(drawn) == np.flatnonzero(flat % TYPES > 1).tolist()


def test_memory_follows_the_tokens_beside_one_huge_sentence():
    _, _, text = laid_out([(10, 10)] * 1000 + [(10_000, 10_000)], shards=2)
    assert text.words.size < 3 * 40_000


@given(st.integers(1, 10**9))
def test_coarse_sizes_waste_little(size):
    assert size <= coarse(size) <= size * (2 if size < 2**17 else 1.125)
