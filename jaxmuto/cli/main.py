"""The entry point: finds the command, and turns every fault of the user's into one line.

A command is a function that declares its arguments on a parser and returns its action. Commands
import JAX and NumPy inside their actions, after validating, so that help and faults come at once.
"""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence

from jaxmuto import __version__
from jaxmuto.cli import comparison, experiments, tags, topics
from jaxmuto.cli.arguments import Action, Parser, UsageError
from jaxmuto.cli.cache import keep_compilations
from jaxmuto.cli.terminal import complain, say, showing_notes
from jaxmuto.errors import InputError, describe, is_out_of_memory, suggest

COMMANDS: dict[str, Callable[[Parser], Action]] = {
    "demo": experiments.demo,
    "topics fit": topics.fit,
    "topics infer": topics.infer,
    "topics search": topics.search,
    "topics show": topics.show,
    "topics translate": topics.translate,
    "topics evaluate": topics.evaluate,
    "tags fit": tags.fit,
    "tags apply": tags.apply,
    "tags evaluate": tags.evaluate,
    "tags lexicon": tags.lexicon,
    "align": tags.align,
    "run": experiments.run,
    "compare": comparison.compare,
    "export": experiments.export,
    "data": experiments.data,
}
FAILED, MISUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status."""
    if argv is None:  # The process is ours, and not a calling program's.
        _collect_garbage_less()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        action, arguments = parse(sys.argv[1:] if argv is None else argv)
        keep_compilations()
        with showing_notes(arguments.quiet):
            action(arguments)
        sys.stdout.flush()
    except SystemExit as stop:  # Help was printed.
        return int(stop.code or 0)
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
    return 0


def _collect_garbage_less() -> None:
    """Imports and corpora make millions of objects that last, which Python would keep scanning."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def parse(words: Sequence[str]) -> tuple[Action, argparse.Namespace]:
    """The action that a command line asks for, and its arguments."""
    for name in COMMANDS:
        if list(words[: (length := len(name.split()))]) == name.split():
            parser, action = command_parser(name)
            return action, parser.read(words[length:])
    in_group = [name for name in COMMANDS if words and name.startswith(f"{words[0]} ")]
    rest = list(words[bool(in_group) :])
    if rest == ["--version"]:
        say(f"jaxmuto {__version__}")
    elif not rest or rest[0] in ("-h", "--help", "help"):
        _list_commands(in_group or list(COMMANDS))
    else:
        typed = " ".join(words[: 1 + bool(in_group)])
        raise UsageError(f"unknown command {typed!r}; {suggest(typed, in_group or COMMANDS)}")
    raise SystemExit(0 if rest else MISUSED)


def command_parser(name: str) -> tuple[Parser, Action]:
    """A command's parser and action."""
    parser = Parser(f"jaxmuto {name}", COMMANDS[name].__doc__ or "")
    return parser, COMMANDS[name](parser)


def _list_commands(names: Sequence[str]) -> None:
    say("usage: jaxmuto COMMAND [ARGUMENTS]")
    say()
    say("Multilingual topic models and part-of-speech taggers.")
    say()
    for name in names:
        say(f"  {name:<18}{(COMMANDS[name].__doc__ or '').partition(chr(10))[0]}")
    say()
    say("'jaxmuto COMMAND --help' describes a command, and --version prints the version.")
