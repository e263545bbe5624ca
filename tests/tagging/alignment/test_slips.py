import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.errors import InputError
from jaxmuto.tagging.alignment.pairs import align
from jaxmuto.tagging.alignment.slips import find_slips, slipped_lines
from jaxmuto.tagging.estimator import Tagger
from jaxmuto.text.ids import numbered


def lengths(count, noise=0.15, seed=0):
    """Two translations' lengths. With a noise of 0.3, they are as loose as the loosest Bibles."""
    random = np.random.default_rng(seed)
    meaning = random.gamma(5, 20, count)
    return [1 + (meaning * random.lognormal(0, noise, count)).astype(int) for _ in range(2)]


def texts(*sides):
    sentences = ([["x" * length] if length else [] for length in own] for own in sides)
    return dict(zip(("qaa", "qab"), sentences, strict=True))


@given(st.integers(0, 800), st.sampled_from([1, 2, 7, 60]), st.sampled_from([1000, 9000]))
def test_lost_lines_are_found_where_they_were_lost(start, lost, count):
    first, second = lengths(count, seed=start)
    second = np.append(np.delete(second, range(start, start + lost)), [0] * lost)
    slip = max(find_slips(first, second), key=lambda own: own.stop - own.start)
    assert slip.offset == -lost and start - 12 < slip.start < start + lost + 12


@given(st.integers(0, 999), st.sampled_from([0, 1, 5, 40, 3000]))
def test_loose_translations_with_gaps_and_foreign_passages_pass(seed, count):
    first, second = lengths(count, 0.3, seed)
    second[count // 2 : count // 2 + count // 5] = lengths(count // 5, seed=seed + 1)[0]
    second[::17] = 0
    assert not slipped_lines(texts(first, second), numbered(count))["qab"].any()


def test_a_few_verses_out_of_step_go_without_links(caplog):
    first, second = lengths(3000)
    second[1000:1060] = np.roll(second[1000:1060], 1)
    slipped = slipped_lines(texts(first, second), numbered(3000))["qab"]
    assert slipped[1008:1052].all() and slipped.sum() < 80
    assert "out of step" in caplog.text


def test_a_fit_and_the_aligner_refuse_a_slip_with_its_line_and_a_shuffle():
    first, second = lengths(1000, noise=0.05)
    slipped = texts(first, np.append(np.delete(second, 300), 0))
    message = r"qaa and qab slip out of line at about line 30\d: .* stands 1 earlier in qab"
    with pytest.raises(InputError, match=message):
        align(slipped)
    with pytest.raises(InputError, match=message):
        Tagger().fit(slipped, {"qaa": {slipped["qaa"][0][0]: "N"}})
    with pytest.raises(InputError, match="do not go together"):
        align(texts(first, np.random.default_rng(0).permutation(second)))
