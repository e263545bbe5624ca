"""Time every stage through the command line and the Python API, with its peak memory.

    python experiments/stages.py [small] [large] [growth] [--only PATTERN]

`small` and `large` are real corpora; a peer runs beside each stage that has one. `growth` runs
whole fits on inputs made to be big or awkward, each under a cap on its memory.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import psutil

import jaxmuto
from jaxmuto.text.documents import read_documents
from jaxmuto.text.lexicon import lexicon_from_treebank, write_lexicon
from jaxmuto.text.settings import TextSettings
from jaxmuto.text.treebank import read_sentences

DATA = Path(os.environ["JAXMUTO_DATA"])
TOPICS = {"small": "topics/europarl-speeches-de-en", "large": "topics/wikipedia-de-en"}
TAGS = {
    "small": ("tagging/pud", ["en", "is", "zh"]),
    "large": ("tagging/multext-east/parallel", ["en", "bg", "cs", "et", "hu", "ro", "sl", "sr"]),
}
MEMORY_CAP = 12e9

Stage = tuple[str, Callable[[], object] | list[str]]
"""A name, and a function to call or the arguments of a command."""


def command(arguments: list[str], scratch: Path) -> tuple[float, float]:
    """Run jaxmuto, and return its CPU seconds and peak gigabytes."""
    environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(scratch / "cache")}
    program = [sys.executable, "-m", "jaxmuto", *arguments]
    child = subprocess.Popen(program, cwd=scratch, env=environment, stdout=subprocess.DEVNULL)
    peak = 0  # Polled, since the kernel's own figure counts this process's memory at the fork.
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        peak = max(peak, psutil.Process(child.pid).memory_info().rss)
        if peak > MEMORY_CAP:
            child.kill()
        time.sleep(0.02)
    child.returncode = os.waitstatus_to_exitcode(ended[1])
    if child.returncode:
        raise SystemExit(f"{' '.join(arguments)} ended with status {child.returncode}")
    return ended[2].ru_utime + ended[2].ru_stime, peak / 1e9


def labelled(paths: dict[str, Path]) -> list[str]:
    return [f"{language}={path}" for language, path in paths.items()]


def topic_stages(size: str, scratch: Path) -> Iterator[Stage]:
    import gensim
    import topic_speed
    from scipy import sparse

    from jaxmuto.report.page import write_report
    from jaxmuto.topics.fitting import read_corpora
    from jaxmuto.topics.knowledge import Knowledge
    from jaxmuto.topics.matching import assign_sparse
    from jaxmuto.topics.profile_step import ProfileStep

    paths = {code: DATA / TOPICS[size] / f"{code}.jsonl.gz" for code in ("en", "de")}
    fit = ["topics", "fit", *labelled(paths), "--quiet", "--overwrite", "--out", "topics"]
    yield "start-up", ["--help"]
    yield "topics fit, compiling", fit
    yield "topics fit, compiled", fit
    for action, texts in (("infer", labelled(paths)[1:]), ("search", labelled(paths))):
        yield (
            f"topics {action}",
            ["topics", action, "topics", *texts, "--quiet", "--out", action + size],
        )

    corpora: dict = {}
    yield "read and encode", lambda: corpora.update(read_corpora(paths, jaxmuto.TopicSettings()))
    if not corpora:
        return
    sides = [side for side, _ in corpora.values()]
    counts = sparse.block_diag([side.counts for side in sides], format="csr")
    peer = topic_speed.Peer(counts, 50)
    yield "peer: tomotopy, 1,000 sweeps", lambda: peer.run(1000)
    bags = gensim.matutils.Sparse2Corpus(counts, documents_columns=False)
    yield "peer: gensim, one pass", lambda: gensim.models.LdaModel(bags, num_topics=50)

    def language_pair(**chosen):
        settings = jaxmuto.TopicSettings(**chosen)
        pair = Knowledge.gather(settings, (), (), (), None).language_pairs(sides, settings)[0][0]
        pair.prior.evidence(slice(None), slice(None))
        return pair

    news = {code: DATA / "topics/pmi-news-sentences-de-en" / f"{code}.jsonl.gz" for code in paths}
    yield "prior: edit", language_pair
    yield "prior: Ding", lambda: language_pair(dictionary=DATA / "dictionaries/ding/de-en.txt.gz")
    yield "prior: PMI", lambda: language_pair(parallel=news)
    yield "prior: MCCA", lambda: language_pair(prior="mcca")
    step = ProfileStep(language_pair())
    seed = step.seed()
    edges = step.candidates(seed, [None, None], whole=True)
    yield "M-step: weights of one pass", lambda: step.candidates(seed, [None, None], whole=True)
    yield "M-step: assignment", lambda: assign_sparse(edges)

    model = jaxmuto.load(scratch / "topics")
    yield "load", lambda: jaxmuto.load(scratch / "topics")
    yield "transform", lambda: model.transform(paths["de"], "de")
    yield "search", lambda: model.search(paths["en"], "en", paths["de"], "de")
    yield "scores", lambda: model.evaluate(paths, paired=True)
    yield "report", lambda: write_report(model, scratch / "report.html")
    yield "save", lambda: model.save(scratch / "saved")


def lexicon_options(paths: dict[str, Path], scratch: Path) -> list[str]:
    for code, path in paths.items():
        treebank = read_sentences(path, code, TextSettings())
        write_lexicon(scratch / f"{code}.lexicon", lexicon_from_treebank(treebank, code, 6))
    return [f"--lexicon={code}={code}.lexicon" for code in paths]


def tag_stages(size: str, scratch: Path) -> Iterator[Stage]:
    """The tagger's peers, Numba, hmmlearn and eflomal, run in tagger_speed.py and alignment.py."""
    folder, codes = TAGS[size]
    paths = {code: DATA / folder / f"{code}.conllu.gz" for code in codes}
    texts, lexicons = labelled(paths), lexicon_options(paths, scratch)
    yield "align one pair", ["align", *texts[:2], "--quiet", "--out", f"links-{size}"]
    for method in ("monolingual", "merged", "paper", "product"):
        count = 2 if method == "merged" else len(codes)
        options = [*texts[:count], *lexicons[:count], "--method", method, "--quiet", "--overwrite"]
        yield f"tags fit, {method}", ["tags", "fit", *options, "--out", "tags"]
    yield "tags apply", ["tags", "apply", "tags", texts[0], "--quiet", "--out", f"tagged-{size}"]
    if (scratch / "tags").exists():
        tagger = jaxmuto.load(scratch / "tags")
        yield "predict", lambda: tagger.predict(paths["en"], "en")
        yield "score tags", lambda: tagger.score(paths["en"], "en")


def growth_stages(_: str, scratch: Path) -> Iterator[Stage]:
    random = np.random.default_rng(0)
    articles = {
        code: read_documents(DATA / TOPICS["large"] / f"{code}.jsonl.gz", TextSettings()).texts
        for code in ("en", "de")
    }

    def cut(texts: list[str], documents: int, length: int) -> list[str]:
        words = " ".join(texts).split()
        starts = random.integers(len(words) - length, size=documents)
        return [" ".join(words[start : start + length]) for start in starts]

    shapes = {
        "2,000 articles": lambda texts: cut(texts, 1000, 1400),
        "20,000 articles": lambda texts: cut(texts, 10_000, 1400),
        "200,000 ten-word documents": lambda texts: cut(texts, 100_000, 10),
        "a million words among short documents": lambda t: cut(t, 1, 10**6) + cut(t, 1000, 100),
    }
    for name, shape in shapes.items():
        paths = {code: scratch / f"{code}.jsonl" for code in articles}
        for code, path in paths.items():
            lines = (json.dumps({"text": text}) + "\n" for text in shape(articles[code]))
            path.write_text("".join(lines), "utf-8")
        yield name, ["topics", "fit", *labelled(paths), "--quiet", "--overwrite", "--out", "topics"]

    folder, codes = TAGS["large"]
    sources = {code: DATA / folder / f"{code}.conllu.gz" for code in codes}
    options = [*lexicon_options(sources, scratch), "--tokenized", "--quiet", "--overwrite"]
    novels = {
        code: read_sentences(path, code, TextSettings()).forms for code, path in sources.items()
    }
    for sentences in (6000, 60_000):
        paths = {code: scratch / f"{code}.txt" for code in codes}
        for code, forms in novels.items():
            lines = (" ".join(forms[number % len(forms)]) + "\n" for number in range(sentences))
            paths[code].write_text("".join(lines), "utf-8")
        yield (
            f"{sentences:,} sentences x 8",
            ["tags", "fit", *labelled(paths), *options, "--out=tags"],
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", default=["small", "large"])
    parser.add_argument("--only", default="", help="run the stages whose name matches this pattern")
    arguments = parser.parse_args()
    print("| Input | Stage | Through | Seconds | CPU seconds | Peak GB |\n" + "|---" * 6 + "|")
    for size in arguments.inputs:
        for stages in (growth_stages,) if size == "growth" else (topic_stages, tag_stages):
            with tempfile.TemporaryDirectory() as folder:
                for name, stage in stages(size, Path(folder)):
                    if not re.search(arguments.only, name):
                        continue
                    start, busy = time.perf_counter(), time.process_time()
                    if isinstance(stage, list):
                        through, (busy, peak) = "command", command(stage, Path(folder))
                    else:
                        stage()
                        through, busy, peak = "Python", time.process_time() - busy, None
                    figures = f"{time.perf_counter() - start:.2f} | {busy:.1f} | "
                    memory = f"{peak:.2f}" if peak else ""
                    print(f"| {size} | {name} | {through} | {figures}{memory} |", flush=True)


if __name__ == "__main__":
    main()
