"""Both models on a GPU or TPU: the device's ceilings, sweeps, convergence and whole fits.

    python -m experiments.benchmarks.accelerator [ceilings sweeps convergence fits] [--device tpu]

tomotopy runs on all of the machine's cores. JAXMUTO_DATA must be set.
"""

import argparse
import os
import tempfile
from pathlib import Path

import jax
import jax.numpy as jnp
from scipy import sparse

from experiments.benchmarks import tagger_speed, topic_speed
from experiments.benchmarks.stopwatch import Stopwatch, labelled, seconds
from experiments.markdown_table import print_table
from jaxmuto import MuTo
from jaxmuto.machine import core_count
from jaxmuto.sampling.devices import device_mesh
from jaxmuto.sampling.tables import add, take
from jaxmuto.topics.corpora import read_corpora

PARTS = ("ceilings", "sweeps", "convergence", "fits")
MANY_CHAINS, SWEEPS = 32, 20


def ceilings():
    """What a sweep is made of, each alone, on a table of 2,500 pairs by 50 topics."""
    table = jnp.arange(125_000)
    cells = jax.random.randint(jax.random.key(0), (2**28,), 0, len(table))
    for name, function, amount in (
        ("Bytes copied", lambda _, cells: cells + 1, 2 * cells.nbytes),
        ("Cells read at random", take, cells.size),
        ("Cells counted at random", add, cells.size),
    ):
        compiled = jax.jit(function)
        elapsed = seconds(lambda f=compiled: f(table, cells).block_until_ready(), repeats=5)
        yield name, f"{amount / elapsed / 1e9:,.0f}"


def sweep_row(name: str, tokens: int, chains):
    elapsed = seconds(lambda: chains.run(SWEEPS), repeats=3) / SWEEPS
    rate = len(chains.keys) * tokens / elapsed / 1e9
    return name, len(chains.keys), f"{1000 * elapsed:.2f}", f"{rate:.2f}", chains.compile_seconds


def sweeps(counts: sparse.csr_array, mesh):
    large = sparse.vstack([counts] * 100, format="csr")
    for name, corpus, topics, chains in (
        ("Wikipedia", counts, 50, 1),
        ("Wikipedia", counts, 50, MANY_CHAINS),
        ("Wikipedia 100 times", large, 50, 1),
        ("Wikipedia", counts, 1024, 4),
    ):
        ours = topic_speed.Ours(corpus, topics, mesh, chains)
        yield sweep_row(f"{name}, {topics:,} topics", corpus.sum(), ours)
    novel = tagger_speed.Novel(mesh)
    text, sets = novel.training_text(len(tagger_speed.LANGUAGES))
    ours = tagger_speed.our_chains(text, sets, mesh, MANY_CHAINS)
    yield sweep_row("The tagger on *1984*", text.lengths.sum(), ours)


def fits(device: str):
    with tempfile.TemporaryDirectory() as scratch:
        watch, paths = Stopwatch(Path(scratch)), topic_speed.wikipedia_files()
        tags = tagger_speed.Novel(device_mesh(device)).write(watch.scratch)
        for model, inputs in (("topics", labelled(paths)), ("tags", tags)):
            for stage in ("empty cache", "warm cache"):
                fit = model, "fit", *inputs, f"--device={device}", f"--out={model} {stage}"
                watch.command(f"`{model} fit`, {stage}", *fit)
    yield from ((stage, timing.seconds) for stage, timing in watch.timings.items())
    corpora = read_corpora(paths, MuTo().settings)
    for chains in (1, MANY_CHAINS):
        model = MuTo(chains=chains, device=device)
        elapsed = seconds(lambda m=model: m.fit(paths, corpora=corpora), repeats=2)
        yield f"`MuTo(chains={chains}).fit`, after reading and compiling", elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--device", default="gpu")
    arguments = parser.parse_args()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # The commands need memory too.
    mesh, counts = device_mesh(arguments.device), topic_speed.wikipedia(2500)
    kind = mesh.devices[0].device_kind
    print(f"JAX {jax.__version__}, {mesh.size} x {kind}, {core_count()} cores\n")
    if "ceilings" in arguments.parts:
        print_table(["Ceiling", "Billions a second"], ceilings())
    if "sweeps" in arguments.parts:
        header = ["Sweep", "Chains", "Milliseconds", "Billion tokens a second", "Compiling, s"]
        print_table(header, sweeps(counts, mesh))
    if "convergence" in arguments.parts:
        for copies in (1, 10):
            topic_speed.compare_convergence(sparse.vstack([counts] * copies, format="csr"), mesh)
    if "fits" in arguments.parts:
        print_table(["Fit", "Seconds"], fits(arguments.device))


if __name__ == "__main__":
    main()
