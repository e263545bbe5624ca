import csv
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.text.tables import write_table


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("007", "007"),
        ("<script>", "<script>"),
        ("'tis", "'tis"),
        ("-5", "-5"),
        (np.float32(-0.1), "-0.1"),
        ("=1+1", "'=1+1"),
        ("-1+A1", "'-1+A1"),
        (" @x", "' @x"),
        ("a\tb", '"a\tb"'),
    ],
)
def test_cells(tmp_path, value, cell):
    write_table(tmp_path / "t.tsv", ["id", "n"], [[value, 1]])
    assert (tmp_path / "t.tsv").read_text() == f"id\tn\n{cell}\t1\n"


@given(text=st.text("'=+-@ \t\r\n\"1aé"))
def test_the_documented_rule_recovers_any_text(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.tsv"
    write_table(path, ["id", "n"], [[text, 1]])
    with path.open(encoding="utf-8", newline="") as file:
        _, (cell, _) = csv.reader(file, delimiter="\t")
    assert not cell.lstrip().startswith(("=", "@"))
    assert re.sub(r"^'(?='*\s*[-+=@])", "", cell) == text


def test_a_failed_write_leaves_the_earlier_table(tmp_path):
    path = tmp_path / "t.tsv"
    write_table(path, ["n"], [[1]])
    with pytest.raises(ZeroDivisionError):
        write_table(path, ["n"], ([1 / n] for n in (1, 0)))
    assert path.read_text() == "n\n1\n"
    assert list(tmp_path.iterdir()) == [path]
