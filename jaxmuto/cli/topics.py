"""`jaxmuto topics ...`"""

from __future__ import annotations

import logging
from argparse import Namespace
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxmuto.cli.arguments import (
    Action,
    Parser,
    UsageError,
    by_language,
    changes,
    labelled,
    path,
    positive,
    validated,
)
from jaxmuto.cli.files import check_files, deliver, show_figures
from jaxmuto.cli.fitting import add_fit, conclude, run_fit
from jaxmuto.cli.terminal import say, show_table
from jaxmuto.settings import SamplerSettings
from jaxmuto.text.settings import ReadSettings
from jaxmuto.topics.evaluation.settings import ScoreSettings, SearchSettings

if TYPE_CHECKING:
    from jaxmuto.topics.estimator import MuTo

logger = logging.getLogger(__name__)

_SHOWN_TOPICS, _SHOWN_WORDS, _SHOWN_CHARACTERS = 50, 6, 80


def fit(parser: Parser) -> Action:
    """Learn shared topics and a word matching from unaligned text."""
    add_fit(parser, "topics", "Documents in two or more languages; all are matched to the first.")

    def action(arguments: Namespace) -> None:
        if (model := run_fit(arguments, "topics")) is not None:
            show_topics(model, range(min(len(model.topics), _SHOWN_TOPICS)), _SHOWN_WORDS)
            say()
            say(f"{len(model.topics)} topics over {model.metrics['pairs']:,} matched pairs.")
            conclude(arguments.out)

    return action


def show_topics(model: MuTo, topics: Iterable[int], count: int) -> None:
    """Print each topic's likeliest pairs."""

    def spelt(topic: int) -> str:
        return "  ".join(":".join(filter(None, pair)) for pair, _ in model.top_pairs(topic, count))

    show_table(["topic", ":".join(model.languages)], [(topic, spelt(topic)) for topic in topics])


def infer(parser: Parser) -> Action:
    """Give the topic shares of new documents."""
    parser.add_run()
    parser.add_texts("Documents in any of the model's languages.")
    parser.add_out("FILE.tsv", "The table of shares to write.")
    _add_opening(parser)

    def action(arguments: Namespace) -> None:
        sources = by_language(arguments.sources)
        model, reading = _open(arguments, sources.items())
        from jaxmuto.topics.tables import write_documents

        found = {label: model.infer(path, label, **reading) for label, path in sources.items()}
        write_documents(arguments.out, found)

    return action


def search(parser: Parser) -> Action:
    """Find documents across languages, from other documents or from typed words."""
    parser.add_run()
    parser.add_texts("The queries and then the collection; with --query, the collection alone.")
    parser.add_out("FILE.tsv", "The table of hits to write. Default: print them.", required=False)
    parser.add_argument(
        "--query",
        metavar="LANG=WORDS",
        action="append",
        default=[],
        help="A typed query. May be repeated.",
    )
    parser.add_settings(SearchSettings)
    _add_opening(parser)

    def action(arguments: Namespace) -> None:
        sources = [(label, path(name)) for label, name in map(labelled, arguments.sources)]
        if len(sources) != (1 if arguments.query else 2):
            raise UsageError("give LANG=QUERIES LANG=COLLECTION, or --query and LANG=COLLECTION")
        queries: list[tuple[str, Any]] = list(sources[:-1])
        queries += [(label, {text: text}) for label, text in map(labelled, arguments.query)]
        top = validated(arguments, SearchSettings).top
        model, reading = _open(arguments, [*sources, *queries])
        index = model.index(sources[-1][1], sources[-1][0], **reading)
        hits = [model.search(own, label, index, top=top, **reading) for label, own in queries]
        rows = (row for own in hits for row in own.rows())
        deliver(arguments, ["query", "rank", "id", "score"], rows)

    return action


def show(parser: Parser) -> Action:
    """Print the topics, or one topic's words and documents in each language."""
    parser.add_run()
    parser.add_argument(
        "numbers", metavar="TOPIC", type=int, nargs="*", help="Topics to show in full, from 0."
    )
    parser.add_argument(
        "--top", metavar="N", type=positive, default=10, help="Entries of each list. Default: 10."
    )

    def action(arguments: Namespace) -> None:
        from jaxmuto.topics.estimator import MuTo

        model, top = MuTo.load(arguments.run), arguments.top
        if not arguments.numbers:
            show_topics(model, range(len(model.topics)), top)
        for topic in arguments.numbers:
            show_topics(model, [topic], top)
            for language in model.languages:
                say()
                words = (word for word, _ in model.top_words(topic, language, top))
                say(f"{language} words: {'  '.join(words)}")
                documents = model.documents[language]
                starts = dict(zip(documents.ids, documents.excerpts, strict=True))
                best = model.top_documents(topic, language, top)
                say()
                show_table(
                    [f"{language} document", "share", "start"],
                    [(id_, share, starts[id_][:_SHOWN_CHARACTERS]) for id_, share in best],
                )
            say()

    return action


def translate(parser: Parser) -> Action:
    """Give the likeliest translations of words."""
    parser.add_run()
    parser.add_argument("words", metavar="LANG=WORD", nargs="+", help="Words to look up.")
    parser.add_argument("--into", metavar="LANG", help="Default: every other language.")
    parser.add_argument(
        "--top", metavar="N", type=positive, default=5, help="Translations a word. Default: 5."
    )
    parser.add_out("FILE.tsv", "The table to write. Default: print it.", required=False)

    def action(arguments: Namespace) -> None:
        words = list(map(labelled, arguments.words))
        check_files(arguments, [])
        from jaxmuto.topics.estimator import MuTo

        model, rows = MuTo.load(arguments.run), []
        for label, word in words:
            others = [n for n in model.languages if model.language(n) is not model.language(label)]
            for into in [arguments.into] if arguments.into else others:
                found = model.translations(word, label, into, arguments.top)
                rows += [(word, into, rank, *own) for rank, own in enumerate(found, 1)]
                if not found:
                    logger.warning("the model has no %s translation of %r", into, word)
        deliver(arguments, ["word", "language", "rank", "translation", "score"], rows)

    return action


def evaluate(parser: Parser) -> Action:
    """Score translations, document matching, likelihood, coherence and diversity."""
    parser.add_run()
    parser.add_texts(
        "Documents for coherence, matching and the likelihood, which is held out only if the fit "
        "did not see them.",
        count="*",
    )
    parser.add_out("FILE.json", "Also write the figures here.", required=False)
    parser.add_settings(ScoreSettings)
    _add_opening(parser)

    def action(arguments: Namespace) -> None:
        sources, wanted = by_language(arguments.sources), validated(arguments, ScoreSettings)
        model, reading = _open(arguments, sources.items(), also=wanted.gold)
        show_figures(arguments, model.evaluate(sources, **dict(wanted), **reading))

    return action


def _add_opening(parser: Parser) -> None:
    parser.add_settings(ReadSettings)
    parser.add_settings(SamplerSettings, without=["seed", "chains"])


def _open(
    arguments: Namespace, sources: Collection[tuple[str, Any]], also: Iterable[Path] = ()
) -> tuple[MuTo, dict[str, Any]]:
    """The model and the reading flags, once the files and the languages have been checked."""
    reading = changes(arguments, ReadSettings)
    device = validated(arguments, SamplerSettings).device
    check_files(arguments, [*(own for _, own in sources if isinstance(own, Path)), *also])
    from jaxmuto.topics.estimator import MuTo

    model = MuTo.load(arguments.run, device)
    for label, _ in sources:
        model.language(label)
    return model, reading
