"""A model small enough to integrate: documents whose tokens come from two known topics."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax import lax
from jax.sharding import Mesh

from jaxmuto.sampling import draws
from jaxmuto.sampling.concentration import DirichletCounts
from jaxmuto.sampling.devices import SHARDS, device_mesh
from jaxmuto.sampling.distributions import TableRows, unless_predicting
from jaxmuto.sampling.priors import Extensible
from jaxmuto.sampling.tables import count, draw_rows

TOPICS = np.array([[0.9, 0.1], [0.2, 0.8]], np.float32)
DOCUMENT, WORDS = np.arange(12) // 4, np.array([0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 1])


class Data(NamedTuple):
    number: np.ndarray
    alpha: np.ndarray


class State(NamedTuple):
    z: np.ndarray
    counts: np.ndarray


def corpus(shards):
    return Data(np.arange(12, dtype=np.int32).reshape(shards, -1), np.ones((3, 2), np.float32))


def one_device():
    return Mesh(device_mesh().devices[:1], (SHARDS,))


@dataclass(frozen=True)
class Kernel:
    sharded = frozenset({"number", "z"})

    def init(self, key, data):
        return self.drawn(key, jnp.ones((3, 2)), data)

    def step(self, key, state, data, sweep):
        keys = jax.random.split(key)
        return self.drawn(keys[0], draws.dirichlet(keys[1], state.counts + data.alpha), data)

    def drawn(self, key, theta, data):
        document, word = (jnp.asarray(x)[data.number] for x in (DOCUMENT, WORDS))
        z = draw_rows(key, data.number, theta[document] * jnp.asarray(TOPICS).T[word])
        return State(z, count((3, 2), document, z, where=z >= 0))

    def summary(self, state, data):
        return {"second": lax.psum(state.z.sum(), SHARDS)}


class Model(Extensible):
    def prior_shapes(self, data):
        return {"alpha": (3, 2)}

    def evidence(self, state, data):
        return {"alpha": DirichletCounts(state.counts)}

    def warm_for(self, data, sweeps):
        return data

    def sites(self, key, state, data):
        return {"theta": draws.dirichlet(key, state.counts + data.alpha)}

    def program(self, data):
        theta = numpyro.sample("theta", dist.Dirichlet(data.alpha).to_event())
        numpyro.sample("words", TableRows(theta @ TOPICS, DOCUMENT), obs=unless_predicting(WORDS))


def priors(scale=1.5):
    alpha = numpyro.sample("alpha", dist.LogNormal(0, scale))
    numpyro.deterministic("total", 2 * alpha)
    return {"alpha": alpha}
