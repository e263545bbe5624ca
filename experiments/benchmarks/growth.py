"""Default fits of inputs made to be big or awkward, each with an empty compilation cache."""

import json
import os
import socket
import subprocess
import sys
from itertools import cycle, islice
from unittest import mock

import numpy as np

from experiments.benchmarks.stopwatch import DATA, Stopwatch, labelled
from experiments.benchmarks.tag_stages import lexicon_options
from jaxmuto.machine import core_count
from jaxmuto.text.files import read_lines, write_lines
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.treebank import read_sentences

# Each language's documents, as so many of so many words.
DOCUMENTS = {
    "2,000 articles": [(1000, 1400)],
    "20,000 articles": [(10_000, 1400)],
    "200,000 ten-word documents": [(100_000, 10)],
    "A million words in one document, among short ones": [(1, 10**6), (1000, 100)],
}
COPIES = (20, 100)
SENTENCES = (6000, 60_000)
ORWELL = ["en", "bg", "cs", "et", "hu", "ro", "sl", "sr"]


def copies(watch: Stopwatch) -> None:
    """All but the sweeps, on the Wikipedia corpus repeated. The larger has 100 million tokens."""
    paths = {code: watch.scratch / f"{code}.jsonl" for code in ("en", "de")}
    for times in COPIES:
        for code, path in paths.items():
            lines = read_lines(DATA / f"topics/wikipedia-de-en/{code}.jsonl.gz", "utf-8")
            texts = [{"text": json.loads(line)["text"]} for line in lines]
            write_lines(path, [json.dumps(own, ensure_ascii=False) for own in texts] * times)
        fit = "topics", "fit", *labelled(paths), "--sweeps=2", f"--out={times} copies"
        watch.command(f"Wikipedia {times} times, `--sweeps 2`", *fit)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        both = (
            *fit[:-1],
            "--out=hosts",
            "--hosts=2",
            "--coordinator={}:{}".format(*probe.getsockname()),
        )
    with mock.patch.dict(os.environ, JAX_NUM_CPU_DEVICES=str(max(core_count() // 2, 1))):
        second = subprocess.Popen([sys.executable, "-m", "jaxmuto", *both, "--host=1", "--quiet"])
        try:
            watch.command("The same, on the first of two hosts", *both, "--host=0")
        finally:
            second.kill()


def documents(watch: Stopwatch) -> None:
    """Random stretches of the Wikipedia corpus."""
    random, words = np.random.default_rng(0), {}
    for code in ("en", "de"):
        lines = read_lines(DATA / f"topics/wikipedia-de-en/{code}.jsonl.gz", "utf-8")
        words[code] = [word for line in lines for word in json.loads(line)["text"].split()]
    paths = {code: watch.scratch / f"{code}.jsonl" for code in words}
    for name, shapes in DOCUMENTS.items():
        for code, own in words.items():
            texts = (
                " ".join(own[start : start + length])
                for count, length in shapes
                for start in random.integers(len(own) - length, size=count)
            )
            write_lines(paths[code], (json.dumps({"text": text}) for text in texts))
        watch.command(name, "topics", "fit", *labelled(paths), f"--out={name} run", cache=name)


def sentences(watch: Stopwatch) -> None:
    """Orwell's 1984, repeated."""
    novels = {code: DATA / f"tagging/multext-east/parallel/{code}.conllu.gz" for code in ORWELL}
    paths = {code: watch.scratch / f"{code}.txt" for code in novels}
    fit = "tags", "fit", *labelled(paths), *lexicon_options(novels, watch.scratch), "--tokenized"
    for count in SENTENCES:
        for code, novel in novels.items():
            forms = read_sentences(novel, code, ReadSettings()).forms
            write_lines(paths[code], map(" ".join, islice(cycle(forms), count)))
        name = f"{count:,} sentences in eight languages"
        watch.command(name, *fit, f"--out={name} run", cache=name)
