"""`jaxmuto tags ...` and `jaxmuto align`."""

from argparse import Namespace

from jaxmuto.cli.arguments import Action, Parser, UsageError, by_language, given, path, validated
from jaxmuto.cli.fitting import add_fit, check_files, conclude, run_fit
from jaxmuto.cli.terminal import show_table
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
        validated(arguments, ReadSettings)
        check_files(arguments, [source])
        from jaxmuto.tagging.estimator import Tagger
        from jaxmuto.text.files import write_lines

        tagger = Tagger.load(arguments.run)
        text = tagger.read(source, language, **given(arguments, ReadSettings))
        tagged = tagger.to_conllu(text, language, arguments.confidence)
        write_lines(arguments.out, [tagged.removesuffix("\n")])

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
