"""`jaxmuto tags ...`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, validators

from jaxmuto.cli.arguments import (
    Count,
    File,
    Flags,
    Folder,
    OptionalFile,
    Overwrite,
    Quiet,
    Run,
    Text,
    by_language,
    flags,
    required,
    validated,
)
from jaxmuto.cli.files import check_files, say_beside, show_metrics
from jaxmuto.cli.fitting import conclude, fit_flags, run_fit, task_of
from jaxmuto.cli.terminal import show_table
from jaxmuto.errors import InputError
from jaxmuto.tagging.task import TagTask, accuracies
from jaxmuto.text.settings import ReadSettings

if TYPE_CHECKING:
    from jaxmuto.tagging.estimator import Tagger
    from jaxmuto.text.treebank import Treebank


@fit_flags(TagTask)
def fit(*texts: Text, out: Folder, **settings: Any) -> None:
    """Learn taggers from parallel text, with lexicons or tagged sentences.

    Parameters
    ----------
    texts
        Translations of one text. Tags in them are ignored, unless --tagged names them too.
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
    tagger, language, sentences = _open(run, text, settings, out, overwrite)
    from jaxmuto.text.files import write_text

    write_text(out, tagger.to_conllu(sentences, language, confidence))


@flags(ReadSettings)
def suggest(
    run: Run,
    text: Text,
    /,
    *,
    out: File,
    count: Count = 20,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    **settings: Any,
) -> None:
    """Choose the sentences that are most worth labelling.

    Correct their tags, and give them to 'tags fit' as --tagged.

    Parameters
    ----------
    text
        Text like that which you want to tag.
    out
        The CoNLL-U file to write: the best sentence first, with the tagger's guesses.
    count
        The number of sentences. Default: 20.
    """
    tagger, language, sentences = _open(run, text, settings, out, overwrite)
    from jaxmuto.text.files import write_text

    chosen = tagger.suggest(sentences, language, count)
    write_text(out, tagger.to_conllu(chosen, language, confidence=True))


def _open(
    run: Path, text: str, typed: Flags, out: Path, overwrite: bool
) -> tuple["Tagger", str, "Treebank"]:
    """The tagger, and one language's new text, once the files have been checked."""
    [(language, source)] = by_language([text]).items()
    reading = validated(typed, ReadSettings).chosen()
    check_files([source], out, overwrite=overwrite, run=run)
    from jaxmuto.tagging.estimator import Tagger

    tagger = Tagger.load(run)
    return tagger, language, _read(tagger, source, language, reading)


def _read(tagger: "Tagger", source: Path, label: str, reading: Flags) -> "Treebank":
    """One language's new text. Text of another language is refused."""
    from jaxmuto.text.language_check import check_languages

    treebank = tagger.read(source, label, **reading)
    check_languages({label: treebank.forms})
    return treebank


@flags(ReadSettings)
def evaluate(
    run: Run,
    /,
    *texts: Text,
    out: OptionalFile = None,
    punctuation: bool = False,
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
    punctuation
        Score the tokens tagged PUNCT too.
    """
    required(texts, "LANG=PATH")
    sources, reading = by_language(texts), validated(settings, ReadSettings).chosen()
    check_files(sources.values(), out, overwrite=overwrite, run=run)
    from jaxmuto.tagging.estimator import Tagger

    tagger = Tagger.load(run)
    scores = {
        label: tagger.score(_read(tagger, source, label, reading), label, punctuation)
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
    say_beside(out, f"Words in the lexicon: {len(entries):,}.")
