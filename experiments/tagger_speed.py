"""The tagger's speed on 1984, beside a Numba collapsed sampler and hmmlearn.

Run as `python experiments/tagger_speed.py`, with JAXMUTO_DATA set and the machine otherwise idle.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np
from hmmlearn.hmm import CategoricalHMM
from tagger_baseline import CollapsedSampler

from jaxmuto import Tagger, TagSettings
from jaxmuto.sampling.devices import device_mesh
from jaxmuto.sampling.driver import chain_keys, compile_kernel
from jaxmuto.tagging.alignment.pairs import align_all
from jaxmuto.tagging.alignment.sets import aligned_sets
from jaxmuto.tagging.hmm import LanguageHMM
from jaxmuto.tagging.layout import single_shard
from jaxmuto.tagging.protocol import GoldCorpus
from jaxmuto.tagging.scores import score_tags
from jaxmuto.tagging.sentences import Sentences, by_sentence
from jaxmuto.tagging.settings import ProtocolSettings
from jaxmuto.tagging.training import TrainingText, choose_kernel, tag_data
from jaxmuto.tagging.vocabulary import Vocabulary
from jaxmuto.text.files import write_lines
from jaxmuto.text.lexicon import Lexicon, write_lexicon
from jaxmuto.text.parallel import ParallelText

LANGUAGES = ["bg", "cs", "en", "et", "hu", "ro", "sl", "sr"]
TIMED_SWEEPS = 20
EM_ITERATIONS = 60


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The shortest of some runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return min(times)


def our_sweep(text: TrainingText, sets: np.ndarray) -> float:
    """Seconds a default sweep, with its share of the spelling prior's refreshes."""
    mesh, settings, keys = device_mesh("cpu"), TagSettings(), chain_keys(0, 1)
    program = compile_kernel(choose_kernel(settings, mesh), mesh)
    data = program.place(tag_data(text, sets, settings, mesh.size), axis=0)
    state = program.init(keys, data)

    def advance() -> None:
        nonlocal state
        sweeps = np.int32(0), np.int32(TIMED_SWEEPS)
        state, _ = jax.block_until_ready(program.advance(keys, state, data, *sweeps))

    return seconds(advance, repeats=3) / TIMED_SWEEPS


def baseline_sweep(text: TrainingText, sets: np.ndarray, normalised: bool) -> float:
    data = single_shard(tag_data(text, sets, TagSettings(method="paper")))
    return seconds(CollapsedSampler(data, normalised).sweep, repeats=5)


def whole_fit(text: ParallelText, lexicons: dict[str, Lexicon]) -> tuple[float, float]:
    """Seconds and peak gigabytes of the command, from files to report, with nothing compiled."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [str(Path(sys.executable).with_name("jaxmuto")), "tags", "fit", "--tokenized"]
        for language, sentences in text.sentences.items():
            write_lines(folder / f"{language}.txt", map(" ".join, sentences))
            write_lexicon(folder / f"{language}.tsv", lexicons[language])
            command += [f"{language}={language}.txt", "--lexicon", f"{language}={language}.tsv"]
        command += ["--out", "run", "--quiet"]
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(folder / "cache")}
        options = {"cwd": folder, "env": environment, "stdout": subprocess.DEVNULL}
        elapsed = seconds(lambda: subprocess.run(command, check=True, **options))
    return elapsed, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6


def hmmlearn_em(sentences: Sentences, training: int, lexicon: Lexicon) -> tuple[float, Sentences]:
    """Seconds of EM for a bigram HMM that starts from the lexicon, and its tags for the rest."""
    vocabulary, words = Vocabulary.create("en", sentences, lexicon, [lexicon], cased=False)
    lengths = np.array(list(map(len, sentences)))
    allowed = vocabulary.allowed(vocabulary.words)[:, 1:].T
    peer = CategoricalHMM(
        len(allowed),
        emissionprob_prior=1 + 0.01 * allowed,
        n_iter=EM_ITERATIONS,
        tol=-np.inf,
        n_features=allowed.shape[1],
        init_params="",
        implementation="scaling",
    )
    peer.startprob_ = np.full(len(allowed), 1 / len(allowed))
    peer.transmat_ = np.tile(peer.startprob_, (len(allowed), 1))
    peer.emissionprob_ = allowed / allowed.sum(1, keepdims=True)
    first, rest = np.split(words[:, None] - 1, [lengths[:training].sum()])
    elapsed = seconds(lambda: peer.fit(first, lengths[:training]))
    tags = np.array(vocabulary.tags, object)[peer.predict(rest, lengths[training:])]
    return elapsed, by_sentence(tags, lengths[training:])


def hmmlearn_viterbi(hmm: LanguageHMM, sentences: Sentences) -> float:
    """Seconds to decode numbered words with the same model, whose states are pairs of tags."""
    kinds, tokens = hmm.vocabulary.encode(sentences)
    tags, states = len(hmm.vocabulary.tags), len(hmm.transitions)
    pairs = np.einsum("abc,bd->abdc", hmm.transitions, np.eye(states))[:, 1:, :, 1:]
    pairs = pairs.reshape(states * tags, -1)
    emissions = np.tile(hmm.emissions(kinds).T[1:], (states, 1)) + 1e-300
    peer = CategoricalHMM(states * tags)
    start = np.pad(hmm.transitions[0, 0, 1:], (0, tags * tags))
    peer.startprob_, peer.transmat_, peer.emissionprob_ = (
        x / x.sum(-1, keepdims=True) for x in (start, pairs, emissions)
    )
    return seconds(lambda: peer.decode(tokens[:, None], list(map(len, sentences))), repeats=2)


def main() -> None:
    folder = Path(os.environ["JAXMUTO_DATA"]) / "tagging/multext-east/parallel"
    corpus = GoldCorpus({name: folder / f"{name}.conllu.gz" for name in LANGUAGES})
    lexicons = {name: corpus.lexicon(name, ProtocolSettings()) for name in LANGUAGES}
    training = len(corpus.text.ids) * 3 // 4
    whole = corpus.head(LANGUAGES, training)
    fit, gigabytes = whole_fit(whole, lexicons)
    links = align_all(whole, device_mesh("cpu"))

    print("| Sampler | Languages | Milliseconds a sweep | Million tokens a second |")
    print("|---|---|---|---|")
    for count in (2, 4, 8):
        part = corpus.head(LANGUAGES[:count], training)
        sets = aligned_sets(part, {p: own for p, own in links.items() if p[1] in part.sentences})
        text = TrainingText.create(part.sentences, lexicons, cased=True)
        sweeps = {"jaxmuto": our_sweep(text, sets)}
        if count == len(LANGUAGES):
            text = TrainingText.create(part.sentences, lexicons, cased=False)
            sweeps["Numba, the paper's"] = baseline_sweep(text, sets, normalised=True)
            sweeps["Numba, without Z"] = baseline_sweep(text, sets, normalised=False)
        for name, time_ in sweeps.items():
            rate = text.lengths.sum() / time_ / 1e6
            print(f"| {name} | {count} | {1000 * time_:.1f} | {rate:.1f} |", flush=True)
    print(f"\nWhole fit: {fit:.1f} s and {gigabytes:.2f} GB")

    english, gold = corpus.text.sentences["en"], corpus.tags["en"][training:]
    tagger, rest = Tagger(method="monolingual"), english[training:]
    for label in ("with compiling", "compiled"):
        fit = seconds(lambda: tagger.fit({"en": english[:training]}, {"en": lexicons["en"]}))
        accuracy = score_tags(gold, tagger.predict(rest, "en")).accuracy
        print(f"English, monolingual, {label}: {fit:.1f} s, accuracy {accuracy:.1f}")
    fit, tags = hmmlearn_em(english, training, lexicons["en"])
    print(f"English, hmmlearn's EM: {fit:.1f} s, accuracy {score_tags(gold, tags).accuracy:.1f}")
    ours = seconds(lambda: tagger.predict(rest, "en"), repeats=3)
    theirs = hmmlearn_viterbi(tagger.hmms["en"], rest)
    rates = (f"{sum(map(len, rest)) / elapsed:,.0f}" for elapsed in (ours, theirs))
    print("Tokens tagged a second: {}; hmmlearn's Viterbi: {}".format(*rates))


if __name__ == "__main__":
    main()
