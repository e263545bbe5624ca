"""`jaxmuto topics ...`"""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from jaxmuto.cli.arguments import (
    Command,
    Count,
    File,
    Flags,
    Folder,
    OptionalFile,
    Overwrite,
    Quiet,
    Run,
    Text,
    UsageError,
    by_language,
    flags,
    given,
    labelled,
    path,
    required,
    validated,
)
from jaxmuto.cli.files import check_files, deliver, show_metrics
from jaxmuto.cli.fitting import conclude, fit_flags, run_fit, task_of
from jaxmuto.cli.terminal import say, show_table
from jaxmuto.settings import SamplerSettings
from jaxmuto.text.settings import ReadSettings
from jaxmuto.topics.evaluation.settings import ScoreSettings, SearchSettings
from jaxmuto.topics.task import TableInputs, TopicTask

if TYPE_CHECKING:
    from jaxmuto.topics.estimator import MuTo

logger = logging.getLogger(__name__)

_SHOWN_TOPICS, _SHOWN_WORDS, _SHOWN_CHARACTERS = 50, 6, 80
_NO_WORD = "–"

table_flags = flags(TableInputs, without=["table"])


def opening_flags(command: Command) -> Command:
    """The flags of a command that applies a model to new documents."""
    return flags(ReadSettings)(flags(SamplerSettings, without=["seed", "chains"])(command))


@fit_flags(TopicTask)
def fit(*texts: Text, out: Folder, **settings: Any) -> None:
    """Learn shared topics and a word matching from unaligned text.

    Parameters
    ----------
    texts
        Documents in two or more languages; all are matched to the first. With --language-column,
        one TABLE instead.
    out
        The run folder to write.
    """
    required(texts, "LANG=PATH")
    sources, table = _texts_or_table(texts, settings)
    task = task_of(TopicTask, settings, texts=sources, table=table)
    if (model := run_fit(task, out, settings)) is not None:
        show_topics(model, range(min(len(model.topics), _SHOWN_TOPICS)), _SHOWN_WORDS)
        say()
        statuses = Counter(own.status for own in model.sharing).most_common()
        counts = ", ".join(f"{count} {status}" for status, count in statuses)
        say(f"{len(model.topics)} topics ({counts}) over {model.metrics['pairs']:,} matched pairs.")
        conclude(out)


def show_topics(model: "MuTo", topics: Iterable[int], count: int) -> None:
    """Print each topic's status and likeliest pairs. A dash stands for a language with no word."""
    sharing = model.sharing

    def status(topic: int) -> str:
        own = sharing[topic]
        some = f" ({', '.join(own.languages)})" if own.languages != model.languages else ""
        return own.status + some

    def spelt(topic: int) -> str:
        pairs = (pair for pair, _ in model.top_pairs(topic, count))
        return "  ".join(":".join(word or _NO_WORD for word in pair) for pair in pairs)

    pairs = {topic: spelt(topic) for topic in topics}  # This refuses a topic that is not there.
    names = model.topic_names
    rows = [(f"{topic} {names[topic]}".strip(), status(topic), own) for topic, own in pairs.items()]
    show_table(["topic", "status", ":".join(model.languages)], rows)


@table_flags
@opening_flags
def infer(
    run: Run,
    /,
    *texts: Text,
    out: File,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    **settings: Any,
) -> None:
    """Give the topic proportions of new documents.

    Parameters
    ----------
    texts
        Documents in any of the model's languages, or one TABLE with --language-column.
    out
        The table of proportions to write.
    """
    required(texts, "LANG=PATH")
    model, sources, reading = open_with_texts(run, texts, settings, [], out, overwrite=overwrite)
    from jaxmuto.topics.tables import write_documents

    found = {label: model.infer(own, label, **reading) for label, own in sources.items()}
    write_documents(out, found)


@flags(SearchSettings)
@opening_flags
def search(
    run: Run,
    /,
    *texts: Text,
    out: OptionalFile = None,
    query: Annotated[list[str] | None, Parameter(metavar="LANG=WORDS")] = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    **settings: Any,
) -> None:
    """Find documents across languages, from other documents or from typed words.

    Parameters
    ----------
    texts
        The queries and then the collection; with --query, the collection alone.
    out
        The table of hits to write. Default: print them.
    query
        A typed query. May be repeated.
    """
    sources = [(label, path(name)) for label, name in map(labelled, texts)]
    if len(sources) != (1 if query else 2):
        raise UsageError("give LANG=QUERIES LANG=COLLECTION, or --query and LANG=COLLECTION")
    queries: list[tuple[str, Any]] = list(sources[:-1])
    queries += [(label, {text: text}) for label, text in map(labelled, query or ())]
    top = validated(settings, SearchSettings).top
    model, reading = _open(run, settings, [own for _, own in sources], out, overwrite=overwrite)
    for label, _ in queries:
        model.language(label)
    index = model.index(sources[-1][1], sources[-1][0], **reading)
    hits = [model.search(own, label, index, top=top, **reading) for label, own in queries]
    deliver(["query", "rank", "id", "score"], (row for own in hits for row in own.rows()), out)


def show(
    run: Run,
    /,
    *topics: Annotated[int, Parameter(name="TOPIC")],
    top: Count = 10,
    quiet: Quiet = False,
) -> None:
    """Print the topics, or one topic's words and documents in each language.

    Parameters
    ----------
    topics
        Topics to show in full, from 0.
    top
        Entries of each list. Default: 10.
    """
    from jaxmuto.topics.estimator import MuTo

    model = MuTo.load(run)
    if not topics:
        show_topics(model, range(len(model.topics)), top)
    for topic in topics:
        show_topics(model, [topic], top)
        for language in model.languages:
            say()
            words = (word for word, _ in model.top_words(topic, language, top))
            prevalence = model.sharing[topic].prevalence[language]
            say(f"{language} words ({prevalence:.1%} of its text): {'  '.join(words)}")
            documents = model.documents[language]
            starts = dict(zip(documents.ids, documents.excerpts, strict=True))
            best = model.top_documents(topic, language, top)
            say()
            show_table(
                [f"{language} document", "proportion", "start"],
                [(id_, own, starts[id_][:_SHOWN_CHARACTERS]) for id_, own in best],
            )
        say()


def translate(
    run: Run,
    /,
    *words: Annotated[str, Parameter(name="LANG=WORD")],
    into: Annotated[str, Parameter(metavar="LANG")] = "",
    top: Count = 5,
    out: OptionalFile = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
) -> None:
    """Give the likeliest translations of words.

    Parameters
    ----------
    words
        Words to look up.
    into
        The language to translate into. Default: every other one.
    top
        Translations a word. Default: 5.
    out
        The table to write. Default: print it.
    """
    required(words, "LANG=WORD")
    wanted, rows = list(map(labelled, words)), []
    model, _ = _open(run, {}, [], out, overwrite=overwrite)
    for label, word in wanted:
        others = [n for n in model.languages if model.language(n) is not model.language(label)]
        for target in [into] if into else others:
            found = model.translations(word, label, target, top)
            rows += [(word, target, rank, *own) for rank, own in enumerate(found, 1)]
            if not found:
                logger.warning("the model has no %s translation of %r", target, word)
    deliver(["word", "language", "rank", "translation", "score"], rows, out)


@flags(ScoreSettings)
@table_flags
@opening_flags
def evaluate(
    run: Run,
    /,
    *texts: Text,
    out: OptionalFile = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
    **settings: Any,
) -> None:
    """Score translations, document matching, likelihood, coherence and diversity.

    Parameters
    ----------
    texts
        Documents for coherence, matching and the likelihood, which is held out only if the fit did
        not see them. With --language-column, one TABLE instead.
    out
        Also write the metrics here, as JSON.
    """
    wanted = validated(settings, ScoreSettings)
    model, sources, reading = open_with_texts(
        run, texts, settings, wanted.gold, out, overwrite=overwrite
    )
    show_metrics(model.evaluate(sources, **dict(wanted), **reading), out)


def open_with_texts(
    run: Path,
    texts: Sequence[str],
    typed: Flags,
    inputs: Iterable[Path],
    *outputs: Path | None,
    overwrite: bool,
) -> tuple["MuTo", Mapping[str, Any], dict[str, Any]]:
    """The model, each language's documents and the reading flags, once all have been checked."""
    sources, file = _texts_or_table(texts, typed)
    table = TableInputs(table=file, **given(typed, TableInputs))
    files = [*inputs, *sources.values(), *filter(None, [file])]
    model, reading = _open(run, typed, files, *outputs, overwrite=overwrite)
    documents = sources or table.read_table(model.reading(**reading))
    for label in documents:
        model.language(label)
    return model, documents, reading


def _open(
    run: Path, typed: Flags, inputs: Iterable[Path], *outputs: Path | None, overwrite: bool
) -> tuple["MuTo", dict[str, Any]]:
    reading = validated(typed, ReadSettings).chosen()
    device = validated(typed, SamplerSettings).device
    check_files(inputs, *outputs, overwrite=overwrite, run=run)
    from jaxmuto.topics.estimator import MuTo

    return MuTo.load(run, device), reading


def _texts_or_table(texts: Sequence[str], typed: Flags) -> tuple[dict[str, Path], Path | None]:
    if "language_column" in typed:
        if len(texts) != 1:
            raise UsageError("--language-column goes with one TABLE, and no LANG=PATH")
        return {}, path(texts[0])
    if len(texts) == 1 and "=" not in texts[0]:
        raise UsageError(
            f"expected LANG=PATH, such as en=english.txt, not {texts[0]!r}; for one table of "
            "several languages, add --language-column NAME"
        )
    return by_language(texts), None
