from unittest import mock

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from jaxmuto.text.corpus import Corpus
from jaxmuto.topics.matching import neighbours
from jaxmuto.topics.matching.profile import profiles
from jaxmuto.topics.matching.profile.tiles import TiledSide, _by_anchor
from jaxmuto.topics.word_counts import WordCounts
from tests.topics import toy


@given(
    st.lists(st.lists(st.integers(0, 5), max_size=12), max_size=6),
    st.integers(1, 3),
    st.integers(0, 4),
)
def test_neighbours_are_counted_within_each_document(documents, reach, start):
    documents = [[0], *documents]
    weights, expected = np.array([4, 2, 0.5])[:reach], np.zeros((6, 6))
    for words in documents:
        for gap, weight in enumerate(weights, 1):
            np.add.at(expected, (np.int32(words[:-gap]), np.int32(words[gap:])), weight)
    offsets = np.cumsum([0, *map(len, documents)])
    words = np.int32([word for own in documents for word in own])
    corpus = Corpus([""] * len(documents), list("uvwxyz"), words, offsets)
    columns = np.array([0, 2, 5])
    with (
        mock.patch.multiple(neighbours, _CHUNK_PLACES=4, _STEPS=2, _PIECE=24, _LEAST_PIECE=128),
        mock.patch("jaxmuto.text.corpus._BLOCK_TOKENS", 5),
    ):
        found = neighbours.Neighbours(corpus, columns, 3).count(range(start, 5), weights)
    np.testing.assert_array_equal(found[:, :-1], (expected + expected.T)[start:5, columns])


def test_every_tiles_contexts_are_the_documented_log_ratios():
    (side, _), anchors, tile = toy.sides(toy.texts(), vocabulary=60)[:2], np.arange(3, 30, 2), 16
    tiles = TiledSide(side, [], tile, 40).views(anchors, (8, 20), [])
    found = np.vstack([np.float32(views[1]).T for views in tiles])

    corpus = side.corpus.restrict(side.words)
    counts = neighbours.Neighbours(corpus, anchors, 15).count(range(60), profiles.CONTEXTS[1])
    counts = np.array(counts[:, :-1])
    own = anchors, np.arange(len(anchors))
    counts[own] = 0
    expected = np.outer(counts.sum(axis=1), counts[:tile].sum(axis=0) / counts[:tile].sum())
    vectors = np.log((counts + 2) / (expected + 2))
    vectors[own] = 0
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors[:tile].mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    np.testing.assert_allclose(found, np.pad(vectors, ((0, 4), (0, 6))), atol=0.01)


def test_a_topic_profile_does_not_depend_on_the_chains_labels():
    random = np.random.default_rng(0)
    presence = WordCounts(sparse.csr_array(random.poisson(0.5, (40, 9)).astype(np.float32)))
    shares = random.dirichlet(np.ones(4), (2, 40)).astype(np.float32)
    relabelled = np.stack([shares[0], shares[1, :, ::-1]])
    a, b = (np.float32(profiles.topic_profiles(presence, x)).T for x in (shares, relabelled))
    np.testing.assert_allclose(a @ a.T, b @ b.T, atol=0.01)
    np.testing.assert_allclose(np.diag(a @ a.T), 1, atol=0.01)


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_counting_contexts_lowers_for_accelerators(platform):
    table, places = np.zeros(4 * 9, np.float32), np.zeros((2, 8), np.int32)
    counting = table, np.zeros(64, np.uint16), places, places, (1.0, 0.5), 9
    turning = table.reshape(4, 9), places[0], 3
    for function, arguments in ((neighbours._add_neighbours, counting), (_by_anchor, turning)):
        module = jax.export.export(function, platforms=[platform])(*arguments).mlir_module()
        assert "xf64>" not in module and "callback" not in module
