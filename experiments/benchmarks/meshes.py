"""Four chains on one device, with the documents divided, and with the chains divided.

    python -m experiments.benchmarks.meshes

The first is what a fit would come to in a process whose JAX had started with one CPU device.
"""

import time
from dataclasses import replace

import jax
import numpy as np
from jax.sharding import Mesh

from experiments.benchmarks.extensions import LANGUAGE, PAIRS, draw
from jaxmuto.sampling.devices import SHARDS, device_mesh
from jaxmuto.sampling.driver import chain_keys
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.sampler.estep import EStep, Sweeps

CHAINS, SWEEPS, TOPICS = 4, 30, 50

if __name__ == "__main__":
    one = Mesh(np.array(jax.devices("cpu")[:1]), (SHARDS,))
    counts, _, _, rates = draw()
    pairing = replace(Pairing.certain(np.arange(PAIRS)[:, None], [PAIRS]), rates=np.float32(rates))
    for name, mesh, chains in [
        ("one device", one, 1),
        ("documents divided", device_mesh("cpu"), 1),
        ("chains divided", device_mesh("cpu"), CHAINS),
    ]:
        step = EStep(counts, TOPICS, PAIRS, mesh, language=LANGUAGE, chains=chains)
        data, seconds = step.data(pairing, 0.1, 0.1), []
        for _ in range(4):  # The first compiles.
            started = time.perf_counter()
            step.run(data, chain_keys(0, CHAINS), Sweeps(SWEEPS, 2))
            seconds.append(time.perf_counter() - started)
        rate = CHAINS * SWEEPS * counts.sum() / np.median(seconds[1:]) / 1e6
        print(f"{name}, {step.mesh.devices.shape}: {rate:.0f} million tokens a second")
