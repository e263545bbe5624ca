import pytest

from jaxmuto.errors import InputError
from jaxmuto.tagging.alignment.scores import alignment_scores

SURE = [(0, 0, 0), (0, 1, 1), (1, 0, 0)]


def test_possible_links_help_precision_but_not_recall():
    links = [(0, 0, 0), (0, 2, 1), (1, 1, 1), (1, 1, 0)]
    assert alignment_scores(links, SURE, [(0, 2, 1)]) == pytest.approx((1 - 3 / 7, 2 / 4, 1 / 3))


def test_the_extremes():
    assert alignment_scores(SURE + SURE, SURE) == (0, 1, 1)
    assert alignment_scores([], SURE) == (1, 1, 0)
    with pytest.raises(InputError, match="no sure link"):
        alignment_scores(SURE, [])
