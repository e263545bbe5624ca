"""The tagger's speed on 1984, beside a Numba collapsed sampler and hmmlearn.

Run as `python -m experiments.benchmarks.tagger_speed` on an idle machine, with JAXMUTO_DATA set.
"""

import tempfile
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from experiments.benchmarks.chains import RunningChains
from experiments.benchmarks.stopwatch import DATA, Stopwatch, labelled, seconds
from experiments.benchmarks.tagger_baseline import CollapsedSampler
from experiments.markdown_table import print_table
from jaxmuto import Tagger, TagSettings
from jaxmuto.sampling.devices import device_mesh
from jaxmuto.tagging.alignment.pairs import align_all
from jaxmuto.tagging.alignment.sets import aligned_sets
from jaxmuto.tagging.decoding.hmm import LanguageHMM
from jaxmuto.tagging.evaluation.scores import score_tags
from jaxmuto.tagging.inputs.kernel_data import choose_kernel, tag_data
from jaxmuto.tagging.inputs.layout import single_shard
from jaxmuto.tagging.inputs.sentences import Sentences, by_sentence
from jaxmuto.tagging.inputs.training_text import TrainingText
from jaxmuto.tagging.inputs.vocabulary import Vocabulary
from jaxmuto.tagging.protocol import GoldCorpus
from jaxmuto.tagging.settings import ProtocolSettings
from jaxmuto.text.files import write_lines
from jaxmuto.text.lexicon import Lexicon, write_lexicon

LANGUAGES = ["bg", "cs", "en", "et", "hu", "ro", "sl", "sr"]
TIMED_SWEEPS = 20
EM_ITERATIONS = 60


class Novel:
    """The training part of 1984 in all its languages, and the protocol's lexicons."""

    def __init__(self, mesh) -> None:
        folder = DATA / "tagging/multext-east/parallel"
        self.corpus = GoldCorpus({name: folder / f"{name}.conllu.gz" for name in LANGUAGES})
        self.lexicons = {name: self.corpus.lexicon(name, ProtocolSettings()) for name in LANGUAGES}
        self.training, self.mesh = len(self.corpus.text.ids) * 3 // 4, mesh
        self.whole = self.corpus.head(LANGUAGES, self.training)

    @cached_property
    def links(self):
        return align_all(self.whole, self.mesh)

    def training_text(self, languages: int, cased: bool = True) -> tuple[TrainingText, np.ndarray]:
        """The first few languages, and their aligned sets."""
        part = self.corpus.head(LANGUAGES[:languages], self.training)
        links = {pair: own for pair, own in self.links.items() if pair[1] in part.sentences}
        return TrainingText.create(part.sentences, self.lexicons, cased), aligned_sets(part, links)

    def write(self, folder: Path) -> list[str]:
        """Write the files, and name them as `tags fit` takes them."""
        texts, lexicons = (
            {name: folder / f"{name}.{end}" for name in LANGUAGES} for end in ("txt", "tsv")
        )
        for name in LANGUAGES:
            write_lines(texts[name], map(" ".join, self.whole.sentences[name]))
            write_lexicon(lexicons[name], self.lexicons[name])
        return ["--tokenized", *labelled(texts), *labelled(lexicons, "--lexicon=")]


def our_chains(text: TrainingText, sets: np.ndarray, mesh, chains: int = 1) -> RunningChains:
    """The default sampler. Twenty of its sweeps hold two refreshes of the spelling prior."""
    settings = TagSettings()
    data = tag_data(text, sets, settings, mesh.size)
    return RunningChains(choose_kernel(settings, mesh), data, mesh, chains)


def baseline_sweep(text: TrainingText, sets: np.ndarray, normalised: bool) -> float:
    data = single_shard(tag_data(text, sets, TagSettings(method="paper")))
    return seconds(CollapsedSampler(data, normalised).sweep, repeats=5)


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
    novel = Novel(device_mesh("cpu"))
    with tempfile.TemporaryDirectory() as scratch:
        watch = Stopwatch(Path(scratch))
        watch.command(
            "Whole fit", "tags", "fit", *novel.write(watch.scratch), "--device=cpu", "--out=run"
        )

    def rows():
        for count in (2, 4, 8):
            text, sets = novel.training_text(count)
            ours = partial(our_chains(text, sets, novel.mesh).run, TIMED_SWEEPS)
            sweeps = {"jaxmuto": seconds(ours, repeats=3) / TIMED_SWEEPS}
            if count == len(LANGUAGES):
                text, sets = novel.training_text(count, cased=False)
                sweeps["Numba, the paper's"] = baseline_sweep(text, sets, normalised=True)
                sweeps["Numba, without Z"] = baseline_sweep(text, sets, normalised=False)
            for name, elapsed in sweeps.items():
                yield name, count, 1000 * elapsed, text.lengths.sum() / elapsed / 1e6

    print_table(["Sampler", "Languages", "Milliseconds a sweep", "Million tokens a second"], rows())

    corpus, training, lexicons = novel.corpus, novel.training, novel.lexicons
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
