import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.tagging.alignment.tiles import WIDEST, choose_shapes, pack
from jaxmuto.tagging.alignment.words import encode


def packed(lengths):
    sides = [
        encode([[word] * n for n in own], "en", 1) for word, own in zip("ab", lengths, strict=True)
    ]
    return sides, pack(*sides, choose_shapes(np.array(lengths), on_cpu=True))


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 400)), min_size=1, max_size=4))
def test_every_token_is_covered_and_no_cell_is_owned_twice(pairs):
    sides, tiles = packed(np.transpose(pairs))
    owners = np.zeros([side.offsets[-1] for side in sides], int)
    for tokens, owned in tiles:
        for tile, lane in np.argwhere(owned.any(axis=(1, 2))):
            first, second = (tokens[tile, s, owned[tile, s, :, lane], lane] for s in range(2))
            owners[np.ix_(first, second)] += 1
    for number, lengths in enumerate(pairs):
        block = owners[tuple(slice(*side.offsets[number : number + 2]) for side in sides)]
        if block.size:
            assert block.max() == 1
            assert block.any(axis=0).all() and block.any(axis=1).all()
            assert block.all() or max(lengths) > WIDEST
        block[:] = 0
    assert not owners.any()


def test_memory_follows_the_token_count():
    for other in (1, 50_000):
        _, [tiles] = packed([[50_000], [other]])
        assert tiles.tokens.size < 5 * 50_000


def test_a_width_is_compiled_only_for_enough_pairs_or_for_the_longest():
    def widths(*lengths):
        return list(choose_shapes(np.array(lengths), on_cpu=True))

    assert widths([5, 25, 40, 99], [9, 9, 9, 0]) == [48]
    assert widths([5] * 400 + [40], [5] * 401) == [48]
    assert widths([5] * 400 + [40], [5] * 401, [5] * 401) == [18, 48]
    assert widths([0, 7], [7, 0]) == []
