"""`jaxmuto tags ...` and `jaxmuto align`."""

from typing import Annotated, Any

from cyclopts import Parameter, validators

from jaxmuto.cli.arguments import (
    Count,
    File,
    Folder,
    OptionalFile,
    Overwrite,
    Quiet,
    Run,
    Text,
    UsageError,
    by_language,
    flags,
    required,
    validated,
)
from jaxmuto.cli.files import check_files, say_beside, show_metrics
from jaxmuto.cli.fitting import conclude, fit_flags, run_fit, task_of
from jaxmuto.cli.terminal import show_table
from jaxmuto.errors import InputError
from jaxmuto.tagging.alignment.settings import AlignSettings
from jaxmuto.tagging.task import TagInputs, TagTask, accuracies
from jaxmuto.text.settings import ReadSettings


@fit_flags(TagTask)
def fit(*texts: Text, out: Folder, **settings: Any) -> None:
    """Learn taggers from parallel text, with lexicons or tagged sentences.

    Parameters
    ----------
    texts
        Translations of one text. Tags in them are ignored.
    out
        The run folder to write.
    """
    task = task_of(TagTask, settings, texts=by_language(texts))
    if (tagger := run_fit(task, out, settings)) is None:
        return
    from jaxmuto.runs.folder import METRICS_FILE, read_json

    scored = read_json(out / METRICS_FILE).get("score", {}).get("accuracy_by_language", {})
    metrics = {
        language: own | ({"accuracy": scored[language]} if language in scored else {})
        for language, own in tagger.metrics["languages"].items()
    }
    names = list(dict.fromkeys(name for own in metrics.values() for name in own))
    show_table(
        ["language", *(name.replace("_", " ") for name in names)],
        [(language, *map(own.get, names)) for language, own in metrics.items()],
    )
    conclude(out)


@flags(ReadSettings)
def apply(
    run: Run,
    text: Text,
    /,
    *,
    out: File,
    confidence: bool = False,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    **settings: Any,
) -> None:
    """Tag new text in one language.

    Parameters
    ----------
    text
        CoNLL-U, TEI, or a sentence a line.
    out
        The CoNLL-U file to write.
    confidence
        Put each tag's probability in column 10.
    """
    [(language, source)] = by_language([text]).items()
    reading = validated(settings, ReadSettings).chosen()
    check_files([source], out, overwrite=overwrite, run=run)
    from jaxmuto.tagging.estimator import Tagger
    from jaxmuto.text.files import write_text

    tagger = Tagger.load(run)
    sentences = tagger.read(source, language, **reading)
    write_text(out, tagger.to_conllu(sentences, language, confidence))


@flags(ReadSettings)
def evaluate(
    run: Run,
    /,
    *texts: Text,
    out: OptionalFile = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    **settings: Any,
) -> None:
    """Score a tagger on text with gold tags.

    Parameters
    ----------
    texts
        Tagged text in any of the tagger's languages.
    out
        Also write the metrics and the confusions here, as JSON.
    """
    required(texts, "LANG=PATH")
    sources, reading = by_language(texts), validated(settings, ReadSettings).chosen()
    check_files(sources.values(), out, overwrite=overwrite, run=run)
    from jaxmuto.tagging.estimator import Tagger

    tagger = Tagger.load(run)
    scores = {
        label: tagger.score(tagger.read(source, label, **reading), label)
        for label, source in sources.items()
    }
    tokens = {label: score.tokens for label, score in scores.items()}
    confusions = {label: {"tags": s.tags, "counts": s.confusions} for label, s in scores.items()}
    counts = {"tokens": sum(tokens.values()), "tokens_by_language": tokens}
    show_metrics(accuracies(scores) | counts | {"confusions": confusions}, out)


@flags(ReadSettings, without=["tokenized", "text_column", "id_column"])
def lexicon(
    text: Text,
    /,
    *,
    out: File,
    min_count: Count = 1,
    top: Annotated[int | None, Parameter(validator=validators.Number(gte=1), metavar="N")] = None,
    counts: Annotated[bool, Parameter(negative_bool="no-")] = True,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    **settings: Any,
) -> None:
    """Read a lexicon off a treebank.

    Parameters
    ----------
    text
        Tagged CoNLL-U or TEI, or a word and its tag a line.
    out
        The lexicon to write.
    min_count
        Keep the words seen at least this often. Default: 1.
    top
        Keep at most this many commonest words.
    counts
        Write how often a word has each tag, which a fit uses. Default: on.
    """
    [(language, source)] = by_language([text]).items()
    reading = validated(settings, ReadSettings)
    check_files([source], out, overwrite=overwrite)
    from jaxmuto.text.lexicon import lexicon_from_treebank, write_lexicon
    from jaxmuto.text.treebank import read_tagged

    treebank = read_tagged(source, language, reading)
    entries = lexicon_from_treebank(treebank, language, min_count, top)
    if not entries:
        raise InputError(f"no word occurs {min_count} times; lower --min-count")
    write_lexicon(out, entries, counts=counts)
    say_beside(out, f"{len(entries):,} words are in {out}.")


@flags(AlignSettings)
@flags(TagInputs, without=TagInputs.model_fields.keys() - {"sentence_links"})
def align(
    *texts: Text,
    out: File,
    words: OptionalFile = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    **settings: Any,
) -> None:
    """Align the words of a parallel text.

    Parameters
    ----------
    texts
        The two sides of the text, or just the path of one file with 'first ||| second' a line.
    out
        The links to write: a line for each sentence pair, with 0-based i-j.
    words
        Also write the words that the links count, as 'first ||| second'.
    """
    if len(texts) == 1 and "=" not in texts[0]:
        texts = f"first={texts[0]}", f"second={texts[0]}"
    if len(texts) != 2:
        raise UsageError("give the two sides of the text, as LANG=PATH LANG=PATH")
    sources, chosen = by_language(texts), validated(settings, AlignSettings).chosen()
    links = validated(settings, TagInputs).sentence_links
    check_files([*dict.fromkeys(sources.values()), *links], out, words, overwrite=overwrite)
    from jaxmuto.sampling.monitor import Monitor
    from jaxmuto.tagging.alignment import pairs

    alignment = pairs.align(sources, sentence_links=links, monitor=Monitor(not quiet), **chosen)
    alignment.save(out)
    if words:
        alignment.save_words(words)
