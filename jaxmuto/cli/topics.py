"""`jaxmuto topics ...`"""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

from jaxmuto.cli.arguments import Action, Parser, by_language, given, validated
from jaxmuto.cli.fitting import add_fit, check_files, conclude, run_fit
from jaxmuto.cli.terminal import say, show_table
from jaxmuto.text.settings import ReadSettings

if TYPE_CHECKING:
    from jaxmuto.topics.estimator import MuTo

_SHOWN_TOPICS, _SHOWN_WORDS = 50, 8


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
    parser.add_settings(ReadSettings)

    def action(arguments: Namespace) -> None:
        sources = by_language(arguments.sources)
        validated(arguments, ReadSettings)
        check_files(arguments, sources.values())
        from jaxmuto.runs.tables import write_documents
        from jaxmuto.topics.estimator import MuTo

        model, reading = MuTo.load(arguments.run), given(arguments, ReadSettings)
        for label in sources:
            model.language(label)
        found = {label: model.infer(path, label, **reading) for label, path in sources.items()}
        write_documents(arguments.out, found)

    return action
