import numpy as np
import pytest

from jaxmuto.errors import InputError
from jaxmuto.text.links import read_links, write_links

LINKS = [[0, 0, 0], [0, 1, 2], [2, 1, 0]]


def test_links_are_sorted_and_distinct(saved):
    links = read_links(saved("links", "1-2  0-0 1-2 \n\n1-0\n"), [2, 0, 2], [3, 1, 1])
    assert (links.tolist(), links.dtype) == (LINKS, np.int32)


@pytest.mark.parametrize(("links", "text"), [(LINKS[::-1], "0-0 1-2\n\n1-0\n\n"), ([], "\n" * 4)])
def test_every_pair_gets_a_line(tmp_path, links, text):
    write_links(tmp_path / "links", np.array(links, np.int32), 4)
    assert (tmp_path / "links").read_text() == text
    assert read_links(tmp_path / "links", [3] * 4, [3] * 4).tolist() == sorted(links)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0-0\n2-0\n", "line 2: the link 2-0 is outside sentences of 2 and 3"),
        ("0-3\n\n", "line 1: the link 0-3"),
        ("0-0\n0-1 0:1\n", "line 2: .*'0:1'"),
        ("0-99999999999\n\n", "line 1"),
        ("0-0\n", "1 lines but the text has 2"),
        ("0-0\n0-0\n0-0\n", "3 lines but the text has 2"),
    ],
)
def test_refusals_name_the_line(write, content, message):
    with pytest.raises(InputError, match=message):
        read_links(write("links", content), [2, 2], [3, 3])
