import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from jaxmuto.topics.matching import weighting
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.word_counts import WordCounts


def nobody(first, second):
    return np.zeros(first, bool), np.zeros(second, bool)


def test_a_word_counts_for_each_candidate_by_its_chance():
    candidates = Edges(
        np.array([0, 1, 1, 2]), np.array([0, 0, 1, 1]), np.array([0.7, 0.2, 0.5, 0.4])
    )
    pairing = Pairing.uncertain([candidates.select([0, 2])], [candidates], [nobody(3, 2)], [3, 2])
    assert pairing.words.tolist() == [[0, 0], [1, 1]]
    np.testing.assert_allclose(pairing.matrices[1].toarray(), [[0.7, 0.2], [0, 0.5]], rtol=1e-6)
    np.testing.assert_allclose(pairing.rates, [[1, 1], [0.7, 0.7]], rtol=1e-6)


def test_a_small_matching_is_filled_up_with_the_likeliest_words():
    candidates = Edges(np.arange(4), np.arange(4), np.array([0.9, 0.05, 0.2, 0.001]))
    arguments = [candidates.select([0])], [candidates], [nobody(4, 4)], [4, 4]
    assert Pairing.uncertain(*arguments, 0.5).words.tolist() == [[0, 0], [2, -1]]
    assert Pairing.uncertain(*arguments, 1.0).words[:, 0].tolist() == [0, 1, 2]


def test_a_word_apart_has_its_own_pair_which_the_other_language_could_have_used():
    matching = Edges.of([(0, 0)])
    apart = np.array([False, True]), np.array([False, False, True])
    pairing = Pairing.uncertain([matching], [matching], [apart], [2, 3])
    assert pairing.words.tolist() == [[0, 0], [1, -1], [-1, 2]]
    assert (pairing.rates == 1).all()
    assert pairing.matrices[1].toarray().tolist() == [[1, 0, 0], [0, 0, 0], [0, 0, 1]]


@given(st.lists(st.lists(st.floats(0, 0.25), min_size=4, max_size=4), min_size=1, max_size=5))
def test_slots_keep_each_words_chances(rows):
    pairing = Pairing(np.zeros((4, 1), int), [sparse.csr_array(np.float32(rows))])
    found = [[(own == pair).mean() for pair in range(4)] for own in pairing.slots()]
    np.testing.assert_allclose(found, rows, atol=1.01 / 64)


def two_themes(sport, quirk):
    """Pairs 0 to 9 are of sport, of which the second corpus has `sport` times as much."""
    themes = [np.repeat([0, 1], [20, 20]), np.repeat([0, 1], [20 * sport, 20])]
    counts = [30 * (own[:, None] == np.arange(20) // 10) for own in themes]
    counts[1][:, 15] *= quirk
    matching = Edges.of([(word, word) for word in range(20)])
    pairing = Pairing.uncertain([matching], [matching], [nobody(20, 20)], [20, 20])
    return (
        pairing,
        [WordCounts(sparse.csr_array(own)) for own in counts],
        [np.eye(2)[own] for own in themes],
    )


def test_a_words_own_surplus_is_undone_but_a_themes_is_kept():
    weights = weighting.balance(*two_themes(sport=8, quirk=4))
    assert weights[1, 15] / weights[0, 15] == pytest.approx(4**-0.9, rel=0.02)
    np.testing.assert_allclose(weights[:, :10], 1, atol=0.01)


def test_short_documents_keep_their_tokens():
    pairing, counts, proportions = two_themes(sport=1, quirk=4)
    short = [WordCounts((own.table / 30).astype(int)) for own in counts]
    assert (weighting.balance(pairing, short, proportions) == 1).all()
    assert (weighting.by_rarity(pairing, short).matrices[1].data == 1).all()


@pytest.mark.parametrize(("power", "ratio"), [(0, 1), (0.5, 3), (1, 9)])
def test_rates_take_a_power_of_the_difference_in_frequency(power, ratio):
    pairing, counts, _ = two_themes(sport=1, quirk=9)
    rates = weighting.with_rates(pairing, counts, None, power).rates
    relative = rates[1] / rates[0]
    assert relative[15] / relative[14] == pytest.approx(ratio, rel=0.01)


def test_a_widespread_pair_counts_less():
    counts = WordCounts(
        sparse.csr_array(200 * np.column_stack([np.ones(20, int), np.arange(20) == 0]))
    )
    pairing = Pairing.certain(np.array([[0, 0], [1, 1]]), [2, 2])
    common, rare = weighting.by_rarity(pairing, [counts, counts]).matrices[0].diagonal()
    assert common < 0.2 and rare == 1
