"""MuTo's topic sampler and inference beside tomotopy, on the same tokens and all cores.

    python -m experiments.benchmarks.topic_speed [sweeps] [shapes] [convergence] [inference]

The tokens are the German and English Wikipedia articles under a matching of all 2,500 words.
Timings of the two alternate, and each side's best of `--repeats` counts.
"""

import argparse
import resource
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import jax
import numpy as np
import tomotopy
from scipy import sparse, special

from experiments.benchmarks.chains import RunningChains
from experiments.benchmarks.stopwatch import DATA, seconds
from jaxmuto import MuTo
from jaxmuto.machine import core_count
from jaxmuto.sampling.devices import device_mesh
from jaxmuto.text.pipeline import Pipeline
from jaxmuto.topics.corpora import TermVocabulary, read_corpora
from jaxmuto.topics.inference import Inference
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.sampler.estep import EStep

ALPHA, SMOOTHING = 0.1, 0.01
WARM_SWEEPS = 50
PARTS = ("sweeps", "shapes", "convergence", "inference")
warnings.filterwarnings("ignore", message=".*workers.*")


def wikipedia_files() -> dict[str, Path]:
    return {code: DATA / f"topics/wikipedia-de-en/{code}.jsonl.gz" for code in ("en", "de")}


def wikipedia(vocabulary: int) -> sparse.csr_array:
    """Documents x pairs. Past 2,500 words, where only speed is measured, words pair by rank."""
    sources = wikipedia_files()
    model = MuTo(method="prior-only", vocabulary=2500, pairs=2500, topics=1, sweeps=1)
    corpora = read_corpora(sources, MuTo(vocabulary=vocabulary).settings)
    counts = [side.counts.table for side in corpora.values()]
    if vocabulary == 2500:
        words = model.fit(sources, corpora=corpora).fitted.pairing.words
        counts = [own[:, column] for own, column in zip(counts, words.T, strict=True)]
    for own in counts:
        own.resize(own.shape[0], vocabulary)
    return sparse.vstack(counts, format="csr")


def token_lists(counts: sparse.csr_array) -> list[list[str]]:
    words = np.repeat(counts.indices, counts.data).astype(str)
    return [part.tolist() for part in np.split(words, np.cumsum(counts.sum(axis=1))[:-1])]


def ten_word_documents(counts: sparse.csr_array) -> sparse.csr_array:
    """The same tokens, each document shuffled and cut into tens."""
    document = np.repeat(np.arange(counts.shape[0]), counts.sum(axis=1))
    order = np.lexsort((np.random.default_rng(0).random(len(document)), document))
    words = np.repeat(counts.indices, counts.data)[order]
    return sparse.csr_array((np.ones(len(words), np.int32), (np.arange(len(words)) // 10, words)))


class Peer:
    """tomotopy's LDA with fixed priors."""

    def __init__(self, counts: sparse.csr_array, topics: int, seed: int = 0) -> None:
        self.model = tomotopy.LDAModel(k=topics, alpha=ALPHA, eta=SMOOTHING, seed=seed)
        self.model.optim_interval = 0
        for words in token_lists(counts):
            self.model.add_doc(words)
        self.model.train(0, workers=core_count())

    def run(self, sweeps: int) -> None:
        self.model.train(sweeps, workers=core_count())

    def log_joint(self) -> float:
        """Per token, from its assignments, by the formula that our kernel traces."""
        documents = self.model.docs
        topics = np.concatenate([document.topics for document in documents])
        words = np.concatenate([document.words for document in documents])
        owner = np.repeat(np.arange(len(documents)), [len(document) for document in documents])
        total = 0.0
        for urn, item, prior in ((owner, topics, ALPHA), (topics, words, SMOOTHING)):
            table = sparse.csr_array((np.ones(len(urn)), (urn, item)))
            mass = prior * table.shape[1]
            total += (special.gammaln(table.data + prior) - special.gammaln(prior)).sum()
            total -= (special.gammaln(table.sum(axis=1) + mass) - special.gammaln(mass)).sum()
        return total / len(words)


class Ours(RunningChains):
    """The default model's sweep, with the second half of the documents as a second language.

    A `plain` one has no rates, and so tomotopy's log joint.
    """

    def __init__(self, counts, topics: int, mesh, chains=1, warm_sweeps=0, plain=False) -> None:
        documents, pairs = counts.shape
        language = np.arange(documents) * 2 // documents
        uses = 1 + np.stack([counts[language == own].sum(axis=0) for own in range(2)])
        rates = None if plain else np.sqrt(uses / uses.mean(axis=0), dtype=np.float32)
        pairing = replace(Pairing.certain(np.arange(pairs)[:, None], [pairs]), rates=rates)
        step = EStep(counts, topics, pairs, mesh, language=language, chains=chains)
        data = step.data(pairing, ALPHA, SMOOTHING, warm_sweeps)
        super().__init__(step.kernel, data, step.mesh, chains)


def compare_sweeps(name: str, counts, topics: int, mesh, repeats: int) -> None:
    ours, peer = Ours(counts, topics, mesh), Peer(counts, topics)
    sweeps = 10 if topics <= 200 else 3
    ours.run(sweeps), peer.run(sweeps)
    times = [[seconds(partial(side.run, sweeps)) for side in (ours, peer)] for _ in range(repeats)]
    own, other = counts.sum() * sweeps / np.min(times, axis=0) / 1e6
    print(
        f"| {name}, {topics} topics | {own:.1f} | {other:.1f} | {own / other:.2f} "
        f"| {ours.compile_seconds:.1f} s |",
        flush=True,
    )


def compare_convergence(counts, mesh) -> None:
    ours, peer = Ours(counts, 50, mesh, warm_sweeps=WARM_SWEEPS, plain=True), Peer(counts, 50)
    peer_seconds, goal = seconds(lambda: peer.run(250)), peer.log_joint()
    start = time.perf_counter()
    ours.restart()
    ours.run(WARM_SWEEPS + 20)  # Only states well past the warm start count.
    while ours.run(10)["log_joint"] < goal:
        if ours.done >= 2000:
            print(f"tomotopy's log joint, {goal:.3f}, was not reached in {ours.done} sweeps")
            return
    elapsed = time.perf_counter() - start
    print(
        f"{counts.sum():,} tokens, log joint {goal:.3f} a token: tomotopy after 250 sweeps and "
        f"{peer_seconds:.2f} s, ours after {ours.done} sweeps and {elapsed:.3f} s "
        f"({peer_seconds / elapsed:.1f} times sooner)"
    )


def compare_inference(counts, mesh) -> None:
    """Both infer shares under tomotopy's topics from half of each new document's tokens."""
    new, peer = counts[::4], Peer(counts[np.arange(counts.shape[0]) % 4 > 0], 50)
    peer.run(100)
    beta = np.full((50, counts.shape[1]), 1e-12)
    known = np.array(list(peer.model.used_vocabs), int)
    beta[:, known] = [peer.model.get_topic_word_dist(topic) for topic in range(50)]
    seen = new.copy()
    seen.data = np.random.default_rng(0).binomial(new.data, 0.5)
    hidden, lists = (new - seen).toarray(), token_lists(seen)
    pairs = np.arange(counts.shape[1])
    vocabulary = TermVocabulary("en", Pipeline.create("en", MuTo().settings), [*map(str, pairs)])
    pairing = Pairing.certain(pairs[:, None], [len(pairs)])

    def report(name: str, infer) -> None:
        start = time.perf_counter()
        shares = infer()
        elapsed = time.perf_counter() - start
        likelihood = (hidden * np.log(np.array(shares) @ beta)).sum() / hidden.sum()
        print(f"| {name} | {likelihood:.4f} | {1000 * elapsed:.0f} ms |")

    print("| Inference | Held-out log likelihood | Time |\n|---|---|---|")
    for steps in (3, 10):
        infer = partial(Inference([vocabulary], pairing, beta, ALPHA, steps, mesh), "en")
        infer(seen)
        report(f"ours, {steps} steps", lambda infer=infer: infer(seen))
    for sweeps in (5, 100):
        documents = [peer.model.make_doc(words) for words in lists]
        options = {"iterations": sweeps, "workers": core_count()}
        report(
            f"tomotopy, {sweeps} sweeps", lambda d=documents, o=options: peer.model.infer(d, **o)[0]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    mesh, counts, repeats = device_mesh("cpu"), wikipedia(2500), arguments.repeats
    devices = f"{mesh.size} x {mesh.devices[0].device_kind}"
    print(f"JAX {jax.__version__}, {devices}, {counts.sum():,} tokens")
    print(
        "| Million tokens a second | Ours | tomotopy | Ratio | Compiling |\n|---|---|---|---|---|"
    )
    if "sweeps" in arguments.parts:
        for topics in (10, 25, 50, 200):
            compare_sweeps("Wikipedia", counts, topics, mesh, repeats)
        print(f"peak memory, with tomotopy's: {resource.getrusage(0).ru_maxrss / 1e6:.2f} GB")
    if "shapes" in arguments.parts:
        compare_sweeps("Wikipedia", counts, 1000, mesh, repeats)
        compare_sweeps("Ten-word documents", ten_word_documents(counts), 50, mesh, repeats)
        compare_sweeps("50,000 words", wikipedia(50_000), 50, mesh, repeats)
    if "convergence" in arguments.parts:
        compare_convergence(counts, mesh)
    if "inference" in arguments.parts:
        compare_inference(counts, mesh)


if __name__ == "__main__":
    main()
