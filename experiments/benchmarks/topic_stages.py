"""Start-up and the stages of MuTo, beside tomotopy and gensim."""

import json
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import gensim
import numpy as np
from scipy import sparse

import jaxmuto
from experiments.benchmarks.stopwatch import DATA, Stopwatch, apart, labelled, seconds
from experiments.benchmarks.topic_speed import Ours, Peer, token_lists, wikipedia_files
from jaxmuto.machine import core_count
from jaxmuto.report.page import write_report
from jaxmuto.sampling.devices import device_mesh
from jaxmuto.text.files import read_lines, write_lines
from jaxmuto.topics.corpora import read_corpora
from jaxmuto.topics.extending import pair_counts
from jaxmuto.topics.matching.edges import assign_sparse
from jaxmuto.topics.matching.profile.step import ProfileStep
from jaxmuto.topics.priors.knowledge import Knowledge
from jaxmuto.topics.settings import ProfileSettings

TOPICS = jaxmuto.TopicSettings().topics
SWEEPS, QUERIES, MCCA_PINS = 100, 1000, 100
CHINESE = DATA / "dictionaries/infoctm/ch_en_dict.dat.gz"


class Corpus(NamedTuple):
    folder: str
    other: str
    """The language beside English."""
    documents: int | None
    """How many are taken from each language; None for all."""
    settings: dict[str, Any]
    """Those of a fit that are not the defaults."""
    dictionary: Path
    parallel: str


CORPORA = {
    "small": Corpus(
        "topics/wmt-news-de-en",
        "de",
        documents=250,
        settings={},
        dictionary=DATA / "dictionaries/ding/de-en.txt.gz",
        parallel="topics/pmi-news-sentences-de-en/{}.jsonl.gz",
    ),
    "large": Corpus(
        "topics/amazon-review-en-zh",
        "zh",
        documents=None,
        settings={"tokenized": True, "dictionary": CHINESE},  # The languages share no word.
        dictionary=CHINESE,
        parallel="tagging/pud/{}.conllu.gz",
    ),
}


def every_stage(watch: Stopwatch, size: str) -> None:
    corpus = CORPORA[size]
    paths = {
        code: head(DATA / corpus.folder / f"{code}.jsonl.gz", corpus.documents, watch.scratch, code)
        for code in ("en", corpus.other)
    }
    queries = head(paths["en"], QUERIES, watch.scratch, "queries")
    settings = jaxmuto.TopicSettings(**corpus.settings)

    start_up(watch)
    whole_fit(watch, paths, corpus.settings)
    collection = labelled(paths)[1]
    watch.command("`topics infer`", "topics", "infer", "run", collection, "--out=shares.tsv")
    search = "topics", "search", "run", f"en={queries}", collection, "--out=hits.tsv"
    watch.command("`topics search`", *search)
    effects = "topics", "effects", "run", *labelled(paths), "--formula=language"
    watch.command("`topics effects`", *effects, "--out=effects.tsv")

    corpora = watch.call("Reading documents", lambda: read_corpora(paths, settings))
    watch.peer("gensim, with no lemmas", seconds(lambda: [*map(Gensim, paths.values())]))
    matching(watch, corpus, list(corpora.values()))
    model = jaxmuto.MuTo(**corpus.settings)
    watch.call("`MuTo.fit`, after reading", lambda: model.fit(paths, corpora=corpora))
    sampling(watch, model, paths)
    use(watch, model, paths, queries)


def wikipedia(watch: Stopwatch) -> None:
    whole_fit(watch, wikipedia_files(), {})


def head(source: Path, lines: int | None, folder: Path, name: str) -> Path:
    write_lines(path := folder / f"{name}.jsonl", islice(read_lines(source, "utf-8"), lines))
    return path


def start_up(watch: Stopwatch) -> None:
    watch.command("`--help`", "--help")
    (watch.scratch / "faulty.toml").write_text('model = "topics"\ntopcis = 5\n', "utf-8")
    watch.command("A fault in a config", "run", "faulty.toml", "--out=faulty", status=1)
    watch.python("Importing both models", "-c", "from jaxmuto import MuTo, Tagger")


def whole_fit(watch: Stopwatch, paths: dict[str, Path], settings: dict[str, Any]) -> None:
    """From raw text to the report. The peer is given the same tokens, and only samples."""
    flags = (f"--{name}" if own is True else f"--{name}={own}" for name, own in settings.items())
    fit = "topics", "fit", *labelled(paths), *flags
    watch.command("`topics fit`, empty cache", *fit, "--out=first")
    # Read in another process, or the lemmas would be cached before reading is timed.
    peer = "tomotopy, 1,000 sweeps", apart(plain_lda, paths, settings)
    watch.command("`topics fit`", *fit, "--out=run")
    watch.peer(*peer)
    watch.command("`topics fit --sweeps 2`", *fit, "--sweeps=2", "--out=brief")
    watch.peer(*peer)


def plain_lda(paths: dict[str, Path], settings: dict[str, Any]) -> float:
    corpora = read_corpora(paths, jaxmuto.TopicSettings(**settings))
    counts = sparse.block_diag([side.counts.table for side in corpora.values()], format="csr")
    return seconds(partial(Peer(counts, TOPICS).run, 1000))


def matching(watch: Stopwatch, corpus: Corpus, sides: list[Any]) -> None:
    """Each prior over all pairs of words, then one pass of the M-step."""

    def language_pair(pins: Any = (), **chosen: Any) -> Any:
        settings = jaxmuto.TopicSettings(**chosen)
        knowledge = Knowledge.gather(settings, [x.language for x in sides], (), pins, (), None)
        [pair], _ = knowledge.language_pairs(sides, settings)
        pair.prior.evidence(slice(None), slice(None))
        return pair

    parallel = {side.language: DATA / corpus.parallel.format(side.language) for side in sides}
    pins = [row[:2] for row in jaxmuto.load(watch.scratch / "run").matching[:MCCA_PINS]]
    watch.call("Prior: edit distance", language_pair)
    watch.call("Prior: dictionary", lambda: language_pair(dictionary=corpus.dictionary))
    watch.call("Prior: PMI", lambda: language_pair(parallel=parallel))
    watch.call("Prior: MCCA", lambda: language_pair(pins, prior="mcca"))

    pair = language_pair(**corpus.settings)
    step = watch.call("M-step: word contexts", lambda: ProfileStep(pair, ProfileSettings()))
    apart = [np.zeros(len(side.words), bool) for side in sides]
    weigh = partial(step.candidates, step.seed(), [None, None], apart, whole=True)
    weigh()
    _, edges = watch.call("M-step: weights of a pass", weigh)
    watch.call("M-step: assignment", lambda: assign_sparse(edges))


def sampling(watch: Stopwatch, model: jaxmuto.MuTo, paths: dict[str, Path]) -> None:
    """The kernels alone, on the counts of the fit's pairs."""
    counts = pair_counts(model, paths)
    counts.data += np.random.default_rng(0).random(counts.nnz)  # Rounded at random, as in a fit.
    counts = counts.astype("int32")
    ours = watch.call("Compiling the sweep", lambda: Ours(counts, TOPICS, device_mesh()))
    watch.call(f"{SWEEPS} sweeps", lambda: ours.run(SWEEPS))
    peer = Peer(counts, TOPICS)
    watch.peer("tomotopy", seconds(lambda: peer.run(SWEEPS)))

    words = {label: model.inference.counts(*model.encode(x, label)) for label, x in paths.items()}
    model.inference("en", words["en"])
    watch.call("Inference, from counts", lambda: [model.inference(*own) for own in words.items()])
    documents = [peer.model.make_doc(words) for words in token_lists(counts) if words]
    infer = partial(peer.model.infer, documents, iterations=5, workers=core_count())
    watch.peer("tomotopy, 5 sweeps", seconds(infer))


class Gensim:
    """One language's documents as gensim's tutorial reads them."""

    def __init__(self, path: Path) -> None:
        self.words = self.split(path)
        self.dictionary = gensim.corpora.Dictionary(self.words)
        self.dictionary.filter_extremes(1, 0.5, keep_n=jaxmuto.TopicSettings().vocabulary)
        self.bags = list(map(self.dictionary.doc2bow, self.words))

    @staticmethod
    def split(path: Path) -> list[list[str]]:
        texts = (json.loads(line)["text"] for line in read_lines(path, "utf-8"))
        return list(map(gensim.utils.simple_preprocess, texts))

    def fit(self) -> None:
        self.lda = gensim.models.LdaModel(self.bags, TOPICS, self.dictionary, eval_every=None)

    def transform(self, path: Path) -> Any:
        return self.lda.inference(list(map(self.dictionary.doc2bow, self.split(path))))[0]

    def coherence(self) -> float:
        options = {"texts": self.words, "coherence": "c_npmi", "topn": 10}
        return gensim.models.CoherenceModel(self.lda, **options).get_coherence()


def use(watch: Stopwatch, model: jaxmuto.MuTo, paths: dict[str, Path], queries: Path) -> None:
    """What is done with a fitted model, from files."""
    other = model.languages[1]
    peer = Gensim(paths[other])
    peer.fit()
    watch.call("`transform`", lambda: model.transform(paths[other], other))
    watch.peer("gensim", seconds(lambda: peer.transform(paths[other])))
    watch.call("`search`", lambda: model.search(queries, "en", paths[other], other))
    watch.call("`evaluate`: coherence and likelihood", lambda: model.evaluate(paths))
    watch.peer("gensim, one language's coherence", seconds(peer.coherence))
    watch.call("`effects`", lambda: model.effects(paths, "language"))
    watch.call("`to_frame` of the summary", model.to_frame)
    watch.call("`to_frame` of the documents", lambda: model.to_frame("documents"))
    watch.call("`parameter_draws`", model.parameter_draws)
    watch.call("`simulate`", lambda: model.simulate(other))
    watch.call("Topic report", lambda: write_report(model, watch.scratch / "report.html"))
    watch.call("`MuTo.save`", lambda: model.save(watch.scratch / "saved"))
    watch.call("`MuTo.load`", lambda: jaxmuto.load(watch.scratch / "saved"))
