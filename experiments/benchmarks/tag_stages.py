"""The stages of the aligner and the taggers, beside eflomal and hmmlearn."""

from functools import partial
from pathlib import Path

import jaxmuto
from experiments.benchmarks.alignment import eflomal_on_prefixes
from experiments.benchmarks.stopwatch import DATA, Stopwatch, labelled, seconds
from experiments.benchmarks.tagger_speed import hmmlearn_em, hmmlearn_viterbi
from jaxmuto.report.page import write_report
from jaxmuto.sampling.devices import device_mesh
from jaxmuto.tagging.alignment.pairs import align_all
from jaxmuto.tagging.alignment.sets import aligned_sets
from jaxmuto.text.lexicon import Lexicon, lexicon_from_treebank, write_lexicon
from jaxmuto.text.parallel import ParallelText, read_parallel
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.treebank import Treebank, read_sentences

CORPORA = {
    "small": ("tagging/pud/{}.conllu.gz", ["is", "ar", "zh"]),
    "large": ("tagging/bible-nt/{}.txt.gz", ["en", "eu", "lv", "sw", "uk"]),
}
LEXICON_MIN_COUNT = 6
DECODED_SENTENCES = 1000


def every_stage(watch: Stopwatch, size: str) -> None:
    pattern, languages = CORPORA[size]
    paths = {code: DATA / pattern.format(code) for code in languages}
    # The Bible has no tags, so only its English has a lexicon.
    treebanks = {code: DATA / f"tagging/pud/{code}.conllu.gz" for code in languages}
    commands(watch, paths, {code: path for code, path in treebanks.items() if path.exists()})

    text = watch.call("Reading sentences", lambda: read_parallel(paths, ReadSettings()))
    tagger = jaxmuto.Tagger.load(watch.scratch / "run")
    # The other methods need a lexicon in every language, so they get the default fit's labels.
    labels = {
        code: Treebank(text.ids, own, tagger.predict(own, code))
        for code, own in text.sentences.items()
    }
    lexicons = {
        code: lexicon_from_treebank(own, code, LEXICON_MIN_COUNT) for code, own in labels.items()
    }
    fits(watch, text, lexicons)
    use(watch, tagger, labels[languages[0]])


def lexicon_options(treebanks: dict[str, Path], folder: Path) -> list[str]:
    """Write a lexicon for each treebank, and name them as `tags fit` takes them."""
    paths = {code: folder / f"{code}.lexicon" for code in treebanks}
    for code, path in treebanks.items():
        treebank = read_sentences(path, code, ReadSettings())
        write_lexicon(paths[code], lexicon_from_treebank(treebank, code, LEXICON_MIN_COUNT))
    return labelled(paths, "--lexicon=")


def commands(watch: Stopwatch, paths: dict[str, Path], treebanks: dict[str, Path]) -> None:
    texts = labelled(paths)
    watch.command("`align`, empty cache", "align", *texts[:2], "--out=first.txt", cache="own")
    watch.command("`align`", "align", *texts[:2], "--out=links.txt", cache="own")
    fit = "tags", "fit", *texts, *lexicon_options(treebanks, watch.scratch)
    watch.command("`tags fit`, empty cache", *fit, "--out=first")
    watch.command("`tags fit`", *fit, "--out=run")
    watch.command("`tags apply`", "tags", "apply", "run", texts[0], "--out=tagged.conllu")


def fits(watch: Stopwatch, text: ParallelText, lexicons: dict[str, Lexicon]) -> None:
    """Each is timed when compiled, unless its name says otherwise."""
    first, second, *_ = text.sentences
    pair = {code: text.sentences[code] for code in (first, second)}
    jaxmuto.align(pair)
    watch.call("Aligning a pair", lambda: jaxmuto.align(pair))
    watch.peer("eflomal", seconds(lambda: eflomal_on_prefixes(*pair.values())))
    links = watch.call("Aligning all pairs", lambda: align_all(text, device_mesh()))
    sets = watch.call("Aligned sets", lambda: aligned_sets(text, links))

    def fit(method: str, languages: list[str], **linked: object) -> None:
        own = {code: text.sentences[code] for code in languages}
        jaxmuto.Tagger(method=method).fit(own, {code: lexicons[code] for code in own}, **linked)

    product = partial(fit, "product", list(text.sentences), sets=sets)
    watch.call("Tagger `product`, compiling", product)
    watch.call("Tagger `product`", product)
    for stage, action in {
        "Tagger `paper`": partial(fit, "paper", list(text.sentences), sets=sets),
        "Tagger `merged`, two languages": partial(fit, "merged", list(pair), sets=sets[:, :2]),
        "Tagger `monolingual`, one language": partial(fit, "monolingual", [first]),
    }.items():
        action()
        watch.call(stage, action)
    elapsed, _ = hmmlearn_em(pair[first], len(text.ids) - 1, lexicons[first])
    watch.peer("hmmlearn, bigram EM", elapsed)


def use(watch: Stopwatch, tagger: jaxmuto.Tagger, tagged: Treebank) -> None:
    """What is done with a fitted tagger, in its first language."""
    language, sentences = tagger.languages[0], tagged.forms[:DECODED_SENTENCES]
    watch.call(
        f"`predict`, {DECODED_SENTENCES:,} sentences", lambda: tagger.predict(sentences, language)
    )
    watch.peer("hmmlearn, Viterbi", hmmlearn_viterbi(tagger.hmms[language], sentences))
    watch.call("Tags with confidences", lambda: tagger.transform(tagged, language, confidence=True))
    watch.call("`Tagger.score`", lambda: tagger.score(tagged, language))
    watch.call("Tagger report", lambda: write_report(tagger, watch.scratch / "report.html"))
    watch.call("`Tagger.save`", lambda: tagger.save(watch.scratch / "saved"))
    watch.call("`Tagger.load`", lambda: jaxmuto.load(watch.scratch / "saved"))
