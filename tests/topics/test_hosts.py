"""Hosts that each hold a part of the text fit the model of one host, byte for byte."""

from functools import partial

import numpy as np
import pytest

from jaxmuto.exchange import ALONE
from jaxmuto.sampling.devices import device_mesh
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.topics.corpora import read_corpora
from jaxmuto.topics.estimator import MuTo
from jaxmuto.topics.keywords import SeededTopics
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.sampler import estep, packing
from jaxmuto.topics.sampler.estimates import Estimates
from tests.hosts import on_hosts
from tests.topics import toy

SOURCES = {code: toy.texts()[code] | {"empty": ""} for code in ("en", "de")}


def e_step(counts, settings, number):
    """Any function of all the counts."""
    weights = np.random.default_rng(0).dirichlet(np.ones(settings.topics), counts.shape[1])
    tables = counts @ weights, counts.sum(axis=0)[:, None] * weights
    trace = {"log_joint": np.zeros((1, 1), np.float32)}
    priors = np.full((2, 1), 0.1, np.float32)
    return Estimates(*(np.float32(x)[None] for x in tables), *priors, np.ones(1, int), trace)


@pytest.mark.parametrize(
    ("settings", "given"),
    [
        ({}, {}),
        ({"method": "paper", "prior": "mcca"}, {}),
        ({"chains": 1}, {"e_step": e_step}),
    ],
    ids=["default", "paper", "e_step"],
)
def test_three_hosts_save_the_model_of_one(settings, given, tmp_path):
    def saved(hosts):
        model, folder = MuTo(**toy.SETTINGS | settings), tmp_path / f"{hosts.number}-{hosts.count}"
        corpora = read_corpora(SOURCES, model.settings, hosts)
        model.fit(SOURCES, corpora=corpora, monitor=Monitor(False), **given).save(folder)
        side = corpora["en"]
        return (folder / "model.npz").read_bytes(), len(side.corpus.words), side.counts.table.nnz

    whole, *sizes = saved(ALONE)
    models, *parts = zip(*on_hosts(3, saved), strict=True)
    assert all(own == whole for own in models)
    for size, own in zip(sizes, parts, strict=True):
        assert sum(own) == size and max(own) < 0.4 * size


def test_keywords_are_counted_in_every_hosts_documents():
    def counted(hosts):
        sides = read_corpora(SOURCES, MuTo(**toy.SETTINGS).settings, hosts).values()
        return SeededTopics({"first": toy.lexicon()["en"][:2]}, list(sides), 3).in_documents

    assert all((own == counted(ALONE)).all() and own.any() for own in on_hosts(3, counted))


def test_a_host_packs_only_the_tokens_of_its_own_shards(monkeypatch):
    counts, mesh = toy.sides(SOURCES)[0].counts.table, device_mesh("cpu")
    words = np.arange(counts.shape[1])
    pairing = Pairing.certain(words[:, None], [len(words)], np.full((len(words), 1), 0.5))
    monkeypatch.setattr(estep, "_DRAWN_DOCUMENTS", 50)
    monkeypatch.setattr(packing, "_unset", partial(np.zeros, dtype=np.int32))
    whole = estep.EStep(counts, 5, len(words), mesh).data(pairing, 0.1, 0.1)
    shards = iter(np.eye(2, dtype=bool))
    monkeypatch.setattr(estep, "local_shards", lambda _: next(shards))

    def data(hosts):
        own = counts.multiply(words % 2 == hosts.number).tocsr()
        return estep.EStep(own, 5, len(words), mesh, hosts=hosts).data(pairing, 0.1, 0.1)

    parts = on_hosts(2, data)
    for field in ("document", "word", "number"):
        slots = [getattr(own.tokens, field) for own in parts]
        assert (sum(slots) == getattr(whole.tokens, field)).all()
        assert all(own.any(axis=(1, 2, 3)).sum() == 1 for own in slots)
    assert all((own.lengths == whole.lengths).all() for own in parts)
