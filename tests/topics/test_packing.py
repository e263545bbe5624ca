from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.topics.sampler import packing


@given(
    sizes=st.lists(st.tuples(st.integers(0, 40), st.floats(0, 1)), min_size=1, max_size=30),
    shards=st.integers(1, 5),
    lanes=st.sampled_from([1, 4, 16]),
    distinct=st.booleans(),
    bands=st.integers(1, 3),
    stretch=st.sampled_from([1, 3, 99]),
)
def test_every_token_has_one_slot_in_its_documents_order(
    sizes, shards, lanes, distinct, bands, stretch
):
    random = np.random.default_rng(0)
    room = np.array([random.multinomial(size, np.ones(bands) / bands) for size, _ in sizes])
    by_band = np.int64(room * [[matched] for _, matched in sizes])
    lengths = by_band.sum(axis=1)
    words = np.arange(lengths.sum()) % 7
    bounds = packing.split_documents(room.sum(axis=1), shards)
    layout = packing.plan(room, bounds, 4, lanes, distinct)
    with mock.patch.multiple(packing, _STRETCH=1, _LEAST_LINES=stretch):
        tokens = packing.pack(words, by_band, bounds, layout, 7, distinct)

    in_use = np.arange(layout.blocks) < tokens.blocks[:, None]
    real = (tokens.number >= 0) & in_use[..., None, None]
    assert sorted(tokens.number[real]) == list(range(len(words)))
    np.testing.assert_array_equal(tokens.word[real], words[tokens.number[real]])
    document = (tokens.document + tokens.first_document[:, None, None, None])[real]
    np.testing.assert_array_equal(
        document, np.repeat(range(len(room)), lengths)[tokens.number[real]]
    )
    _, block, row, _ = np.nonzero(real)
    for own in (document == number for number in range(len(room)) if distinct):
        assert (np.diff((block * layout.rows + row)[own]) > 0).all()
        assert (np.diff(tokens.number[real][own]) == 1).all()

    held = np.arange(shards) % 3 != lanes % 3
    own_words = words[np.repeat(np.repeat(held, np.diff(bounds)), lengths)]
    part = packing.pack(own_words, by_band, bounds, layout, 7, distinct, held)
    for found, whole in zip(part[:3], tokens[:3], strict=True):
        assert (found == whole)[in_use & held[:, None]].all()
