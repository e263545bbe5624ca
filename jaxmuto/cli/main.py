"""The entry point: finds the command, and turns every fault of the user's into one line.

A command is a function whose signature and docstring are its arguments and its help. Commands
import JAX and NumPy inside their bodies, after validating, so that help and faults come at once.
"""

import atexit
import gc
import inspect
import io
import os
import sys
from collections.abc import Sequence
from functools import cache

from cyclopts import App, CycloptsError, Parameter
from cyclopts.exceptions import UnknownCommandError, UnknownOptionError

from jaxmuto import __version__
from jaxmuto.cli import alignment, comparison, effects, experiments, tags, topics
from jaxmuto.cli.arguments import ARGUMENTS, OPTIONS, Command, UsageError
from jaxmuto.cli.cache import keep_compilations
from jaxmuto.cli.terminal import complain, showing_notes
from jaxmuto.errors import InputError, describe, is_out_of_memory, suggest
from jaxmuto.machine import reuse_free_memory

COMMANDS: dict[str, tuple[Command, str]] = {
    "demo": (experiments.demo, "[--out DIR]"),
    "topics fit": (topics.fit, "LANG=PATH LANG=PATH... --out RUN"),
    "topics infer": (topics.infer, "RUN LANG=PATH... --out FILE.tsv"),
    "topics search": (topics.search, "RUN LANG=QUERIES LANG=COLLECTION"),
    "topics show": (topics.show, "RUN [TOPIC...]"),
    "topics translate": (topics.translate, "RUN LANG=WORD..."),
    "topics evaluate": (topics.evaluate, "RUN [LANG=PATH...]"),
    "topics effects": (effects.effects, "RUN LANG=PATH... --formula FORMULA --out FILE.tsv"),
    "tags fit": (tags.fit, "LANG=PATH... --out RUN"),
    "tags apply": (tags.apply, "RUN LANG=PATH --out FILE.conllu"),
    "tags suggest": (tags.suggest, "RUN LANG=PATH --out FILE.conllu"),
    "tags evaluate": (tags.evaluate, "RUN LANG=PATH..."),
    "tags lexicon": (tags.lexicon, "LANG=PATH --out FILE.tsv"),
    "align": (alignment.align, "LANG=PATH LANG=PATH --out FILE"),
    "run": (experiments.run, "CONFIG.toml --out DIR"),
    "compare": (comparison.compare, "DIR..."),
    "export": (experiments.export, "RUN --to arviz|pyldavis|report --out FILE"),
    "data": (experiments.data, "[NAME...]"),
}
"""Each command's function and usage."""
_GROUPS = {"topics": "Topics across languages.", "tags": "Part-of-speech taggers."}
FAILED, MISUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status."""
    if argv is None:  # The process is ours, and not a calling program's.
        _collect_garbage_less()
        reuse_free_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    lacks_command = words in ([], *([group] for group in _GROUPS))
    try:
        command, arguments = parse(words)
        keep_compilations()
        with showing_notes(arguments.kwargs.get("quiet", False)):
            command(*arguments.args, **arguments.kwargs)
        sys.stdout.flush()
    except KeyboardInterrupt:
        complain("jaxmuto: interrupted; the same command resumes a fit from its last checkpoint")
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes on exit.
        return PIPE_CLOSED
    except Exception as error:
        if not isinstance(error, InputError | OSError) and not is_out_of_memory(error):
            raise
        complain(f"jaxmuto: error: {describe(error)}")
        return MISUSED if isinstance(error, UsageError) else FAILED
    return MISUSED if lacks_command else 0


def _collect_garbage_less() -> None:
    """Imports and corpora make millions of objects that last, which Python would keep scanning."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def parse(words: Sequence[str]) -> tuple[Command, inspect.BoundArguments]:
    """The function that a command line asks for, which may be the one that prints help."""
    in_group = bool(words) and words[0] in _GROUPS
    name = " ".join(words[: 1 + in_group])
    if name.split()[in_group:] == ["help"]:
        words = [*words[:in_group], *words[in_group + 1 :], "--help"]
    try:
        command, arguments, _ = _app().parse_args(words, print_error=False, exit_on_error=False)
    except UnknownCommandError:
        valid = [own for own in COMMANDS if own.startswith(words[0]) or not in_group]
        raise UsageError(f"unknown command {name!r}; {suggest(name, valid)}") from None
    except UnknownOptionError as error:
        typed = (error.token.keyword or error.token.value).partition("=")[0]
        valid = [own for option in error.argument_collection for own in option.names if "--" in own]
        raise UsageError(f"unknown option {typed}; {suggest(typed, valid)}") from None
    except CycloptsError as error:
        raise UsageError(f"{str(error).rstrip('.')}; see 'jaxmuto {name} --help'") from None
    return command, arguments


@cache
def _app() -> App:
    root = App(
        "jaxmuto",
        "Multilingual topic models and part-of-speech taggers.",
        usage="jaxmuto COMMAND [ARGUMENTS]",
        version=f"jaxmuto {__version__}",
        # A switch has a --no- form only where it asks for one. Of a repeated value, the last wins.
        default_parameter=Parameter(
            negative_bool=(), negative_iterable=(), show_default=False, allow_repeating=True
        ),
    )
    for group, about in _GROUPS.items():
        root.command(App(group, about, usage=f"jaxmuto {group} COMMAND [ARGUMENTS]", show=False))
    for number, (name, (command, usage)) in enumerate(COMMANDS.items()):
        group, _, last = name.rpartition(" ")
        # The first page of help lists a group's commands too, by their whole names.
        for parent, own in [(root, name), *([(root[group], last)] if group else [])]:
            app = App(
                own,
                usage=f"jaxmuto {name} {usage} [OPTIONS]",
                default_command=command,
                sort_key=number,
                group_arguments=ARGUMENTS,
                group_parameters=OPTIONS,
                version_flags=(),
            )
            parent.command(app)
    return root
