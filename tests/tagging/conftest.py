import pytest

from jaxmuto.tagging.estimator import Tagger
from jaxmuto.tagging.synthetic import draw_corpus


@pytest.fixture(scope="session")
def invented():
    """Two invented languages. The tests fit them in few shapes, since compiling is the cost."""
    return draw_corpus(("qaa", "qab"), sentences=400)


@pytest.fixture(scope="session")
def tagger(invented):
    return Tagger(chains=2, sweeps=40).fit(invented.treebanks, invented.lexicons)
