"""`jaxmuto tags ...` and `jaxmuto align`."""

from argparse import Namespace

from jaxmuto.cli.arguments import (
    Action,
    Parser,
    UsageError,
    by_language,
    changes,
    path,
    positive,
    validated,
)
from jaxmuto.cli.files import check_files, show_figures
from jaxmuto.cli.fitting import add_fit, conclude, run_fit
from jaxmuto.cli.terminal import say, show_table
from jaxmuto.errors import InputError
from jaxmuto.runs.settings import TagInputs
from jaxmuto.tagging.alignment.settings import AlignSettings
from jaxmuto.text.settings import ReadSettings


def fit(parser: Parser) -> Action:
    """Learn taggers from parallel text and lexicons."""
    add_fit(parser, "tags", "Translations of one text. Tags in them are ignored.")

    def action(arguments: Namespace) -> None:
        if (tagger := run_fit(arguments, "tags")) is None:
            return
        from jaxmuto.runs.folder import METRICS_FILE, read_json

        metrics = read_json(arguments.out / METRICS_FILE)
        figures = tagger.metrics["languages"]
        for language, accuracy in metrics.get("score", {}).get("accuracy_by_language", {}).items():
            figures[language]["accuracy"] = accuracy
        names = list(dict.fromkeys(name for own in figures.values() for name in own))
        show_table(
            ["language", *(name.replace("_", " ") for name in names)],
            [(language, *map(own.get, names)) for language, own in figures.items()],
        )
        conclude(arguments.out)

    return action


def apply(parser: Parser) -> Action:
    """Tag new text in one language."""
    parser.add_run()
    parser.add_texts("CoNLL-U, TEI, or a sentence a line.", count=1)
    parser.add_out("FILE.conllu", "The tagged text to write.")
    parser.add_argument(
        "--confidence", action="store_true", help="Put each tag's probability in column 10."
    )
    parser.add_settings(ReadSettings)

    def action(arguments: Namespace) -> None:
        [(language, source)] = by_language(arguments.sources).items()
        reading = changes(arguments, ReadSettings)
        check_files(arguments, [source])
        from jaxmuto.tagging.estimator import Tagger
        from jaxmuto.text.files import write_text

        tagger = Tagger.load(arguments.run)
        text = tagger.read(source, language, **reading)
        write_text(arguments.out, tagger.to_conllu(text, language, arguments.confidence))

    return action


def evaluate(parser: Parser) -> Action:
    """Score a tagger on text with gold tags, without its punctuation."""
    parser.add_run()
    parser.add_texts("Tagged text in any of the tagger's languages.")
    parser.add_out("FILE.json", "Also write the figures and the confusions here.", required=False)
    parser.add_settings(ReadSettings)

    def action(arguments: Namespace) -> None:
        sources, reading = by_language(arguments.sources), changes(arguments, ReadSettings)
        check_files(arguments, sources.values())
        from jaxmuto.runs.records import accuracies
        from jaxmuto.tagging.estimator import Tagger

        tagger = Tagger.load(arguments.run)
        scores = {
            label: tagger.score(tagger.read(source, label, **reading), label)
            for label, source in sources.items()
        }
        tokens = {label: score.tokens for label, score in scores.items()}
        confusions = {
            label: {"tags": s.tags, "counts": s.confusions} for label, s in scores.items()
        }
        figures = {"tokens": sum(tokens.values()), "tokens_by_language": tokens}
        show_figures(arguments, accuracies(scores) | figures | {"confusions": confusions})

    return action


def lexicon(parser: Parser) -> Action:
    """Read a lexicon off a treebank."""
    parser.add_texts("Tagged CoNLL-U or TEI.", count=1)
    parser.add_out("FILE.tsv", "The lexicon to write.")
    parser.add_argument(
        "--min-count",
        metavar="N",
        type=positive,
        default=1,
        help="Keep the words seen at least this often. Default: 1.",
    )
    parser.add_argument(
        "--top", metavar="N", type=positive, help="Keep at most this many commonest words."
    )
    parser.add_settings(ReadSettings, without=["tokenized", "text_column", "id_column"])

    def action(arguments: Namespace) -> None:
        [(language, source)] = by_language(arguments.sources).items()
        reading = validated(arguments, ReadSettings)
        check_files(arguments, [source])
        from jaxmuto.text.lexicon import lexicon_from_treebank, write_lexicon
        from jaxmuto.text.treebank import read_sentences

        treebank = read_sentences(source, language, reading)
        entries = lexicon_from_treebank(treebank, language, arguments.min_count, arguments.top)
        if not entries:
            raise InputError(f"no word occurs {arguments.min_count} times; lower --min-count")
        write_lexicon(arguments.out, entries)
        say(f"{len(entries):,} words are in {arguments.out}.")

    return action


def align(parser: Parser) -> Action:
    """Align the words of a parallel text."""
    parser.add_texts("The two sides of the text.", count=2)
    parser.add_out("FILE", "The links to write: a line for each sentence pair, with 0-based i-j.")
    parser.add_argument(
        "--words",
        metavar="FILE",
        type=path,
        help="Also write the words that the links count, as 'first ||| second'.",
    )
    parser.add_settings(AlignSettings)
    parser.add_settings(TagInputs, without=TagInputs.model_fields.keys() - {"sentence_links"})

    def action(arguments: Namespace) -> None:
        sources, settings = by_language(arguments.sources), validated(arguments, AlignSettings)
        links = validated(arguments, TagInputs).sentence_links
        if arguments.words and arguments.words.resolve() == arguments.out.resolve():
            raise UsageError("--words and --out name the same file")
        check_files(arguments, [*sources.values(), *links], also=[arguments.words])
        from jaxmuto.sampling.monitor import Monitor
        from jaxmuto.tagging.alignment import pairs

        monitor = Monitor(progress=not arguments.quiet)
        alignment = pairs.align(sources, sentence_links=links, monitor=monitor, **dict(settings))
        alignment.save(arguments.out)
        if arguments.words:
            alignment.save_words(arguments.words)

    return action
