import numpy as np
import pytest

from jaxmuto.topics.fitted import DocumentTopics
from jaxmuto.topics.tables import write_documents


@pytest.mark.parametrize(("documents", "topics"), [(0, 3), (2, 1), (40, 4096)])
def test_shares_are_written_to_seven_digits(documents, topics, tmp_path):
    shares = np.float32(np.random.default_rng(0).random((documents, topics)) ** 4)
    shares[:2, 0] = [0, 1][:documents]
    ids = [f"={number}" for number in range(documents)]
    write_documents(tmp_path / "a.tsv", {"en": DocumentTopics(ids, shares, [], None, 0, {})})
    header, *rows = (line.split("\t") for line in (tmp_path / "a.tsv").read_text().splitlines())
    assert header[:3] == ["language", "id", "topic_0"] and len(header) == 2 + topics
    assert [row[:2] for row in rows] == [["en", f"'{id_}"] for id_ in ids]
    written = [float(cell) for row in rows for cell in row[2:]]
    assert written == pytest.approx([float(f"{x:.7g}") for x in shares.flat], rel=1e-12, abs=0)
