import numpy as np
import pytest

from jaxmuto.text.compounds import CompoundSplitter, split_compounds
from jaxmuto.text.corpus import Corpus


@pytest.mark.parametrize(
    ("word", "parts", "members"),
    [
        ("markt", ("markt", ""), []),
        ("arbeitsmarkt", ("arbeit", "markt"), ["markt", "arbeit"]),
        ("arbeitslosenmarkt", ("arbeit", "markt"), ["markt"]),
        ("arbeiterin", ("arbeit", ""), []),
        ("deutschland", ("", "land"), []),
        ("seeland", ("", "land"), []),
    ],
)
def test_parts_are_generous_and_members_are_sure(word, parts, members):
    splitter = CompoundSplitter({"arbeit", "markt", "land"})
    assert splitter.parts(word) == parts and splitter.members(word) == members


def test_a_rare_compound_counts_for_its_parts():
    words = np.arange(3, dtype=np.int32)
    corpus = Corpus(["a", "b"], ["ölpumpwerk", "xyz", "werk"], words, np.array([0, 2, 3]))
    split = split_compounds(corpus, ["werk", "ölpump"])
    assert split.words.tolist() == [1, 0, 0] and split.offsets.tolist() == [0, 2, 3]
