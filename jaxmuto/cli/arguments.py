"""Command-line arguments. Flags come from the fields of `Settings` classes."""

import argparse
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, NoReturn, TypeVar, get_args, get_origin

from pydantic.fields import FieldInfo

from jaxmuto.errors import InputError, suggest
from jaxmuto.paths import typed_path
from jaxmuto.runs.jobs import leaf_types
from jaxmuto.settings import Settings

S = TypeVar("S", bound=Settings)
Action = Callable[[argparse.Namespace], None]


class UsageError(InputError):
    """The command line itself is at fault."""


def flag(name: str) -> str:
    """A setting's flag."""
    return "--" + name.replace("_", "-")


def choices(annotation: Any) -> tuple[str, ...]:
    """The values that a type allows, if it lists them."""
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for inner in get_args(annotation) for choice in choices(inner))


def placeholder(field: FieldInfo) -> str:
    """What stands for a field's value in help."""
    types = leaf_types(field.annotation)
    if get_origin(field.annotation) is dict:
        return "LANG,LANG=FILE" if "LANG,LANG" in (field.description or "") else "LANG=FILE"
    names = {Path: "FILE", int: "N", float: "X"}
    plain = next((name for kind, name in names.items() if kind in types), "TEXT")
    return "|".join(choices(field.annotation)) or plain


def labelled(argument: str) -> tuple[str, str]:
    """Both halves of `LANG=VALUE`."""
    label, _, value = argument.partition("=")
    if not label.strip() or not value or "/" in label:
        raise UsageError(f"expected LANG=PATH, such as en=english.txt, not {argument!r}")
    return label, value


def path(argument: str) -> Path:
    """A path as typed. After `LANG=`, not every shell expands `~`."""
    if not argument:
        raise argparse.ArgumentTypeError("the path is empty")
    return typed_path(argument)


def by_language(arguments: Iterable[str]) -> dict[str, Path]:
    """`LANG=PATH` arguments, each language once."""
    found: dict[str, Path] = {}
    for label, value in map(labelled, arguments):
        if label in found:
            raise UsageError(f"{label} is given twice; name each language once")
        found[label] = path(value)
    return found


def positive(argument: str) -> int:
    """A count of at least one."""
    if not argument.isdecimal() or int(argument) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not {argument!r}")
    return int(argument)


class _ShortUsage(argparse.HelpFormatter):
    def add_usage(self, usage: Any, actions: Any, groups: Any, prefix: Any = None) -> None:
        needed = [action for action in actions if action.required or not action.option_strings]
        super().add_usage(usage, needed, [], prefix)


class Parser(argparse.ArgumentParser):
    """Takes options and arguments in any order, and raises its faults as one line."""

    def __init__(self, prog: str, description: str) -> None:
        super().__init__(
            prog, description=description, allow_abbrev=False, formatter_class=_ShortUsage
        )
        self.add_argument("--quiet", action="store_true", help="Show no progress bars or notes.")

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see '{self.prog} --help'")

    def read(self, arguments: Sequence[str]) -> argparse.Namespace:
        """Parse, and name the nearest flag to one that is unknown."""
        for argument in arguments[: [*arguments, "--"].index("--")]:
            name = argument.partition("=")[0]
            if name.startswith("--") and name not in self._option_string_actions:
                raise UsageError(
                    f"unknown option {name}; {suggest(name, self._option_string_actions)}"
                )
        return self.parse_intermixed_args(arguments)

    def add_run(self) -> None:
        """The argument that names a run folder."""
        self.add_argument("run", metavar="RUN", type=path, help="A run folder or a saved model.")

    def add_texts(self, meaning: str, count: Any = "+") -> None:
        """The `LANG=PATH` arguments."""
        self.add_argument("sources", metavar="LANG=PATH", nargs=count, help=meaning)

    def add_out(self, metavar: str, meaning: str, required: bool = True) -> None:
        """`--out` and `--overwrite`."""
        self.add_argument("--out", metavar=metavar, type=path, required=required, help=meaning)
        self.add_argument(
            "--overwrite", action="store_true", help="Replace what --out already holds."
        )

    def add_settings(self, declared: type[Settings], without: Collection[str] = ()) -> None:
        """A flag for each field. One that is not typed stays out of the namespace."""
        title = (declared.__doc__ or "").partition(".")[0]
        group = self.add_argument_group(title[:1].lower() + title[1:])
        # A class's own fields come first, since they matter most.
        inherited = {
            name for base in declared.__bases__ for name in getattr(base, "model_fields", ())
        }
        for name in sorted(declared.model_fields, key=inherited.__contains__):
            if name in without or flag(name) in self._option_string_actions:
                continue
            field = declared.model_fields[name]
            options: dict[str, Any] = {"metavar": placeholder(field)}
            meaning = (field.description or "").replace("%", "%%").replace("`", "'")
            default = field.get_default(call_default_factory=True)
            if bool in leaf_types(field.annotation):
                options = {"action": argparse.BooleanOptionalAction}
            elif get_origin(field.annotation) in (tuple, dict):
                options["action"] = "append"
                meaning += " May be repeated."
            if default not in (None, (), {}) and default is not False:
                meaning += f" Default: {shown(default)}."
            group.add_argument(flag(name), default=argparse.SUPPRESS, help=meaning, **options)


def shown(default: Any) -> str:
    """A default as help and the reference show it."""
    if isinstance(default, bool):
        return "on" if default else "off"
    return ", ".join(default) if isinstance(default, tuple) else str(default)


def given(arguments: argparse.Namespace, *classes: type[Settings]) -> dict[str, Any]:
    """The settings that were typed. The others stay out, as defaults may follow the method."""
    fields = {name: field for own in classes for name, field in own.model_fields.items()}
    return {
        name: by_language(value) if get_origin(fields[name].annotation) is dict else value
        for name, value in vars(arguments).items()
        if name in fields
    }


def changes(arguments: argparse.Namespace, declared: type[Settings]) -> dict[str, Any]:
    """The typed settings of one class, validated, for a model that has its own for the rest."""
    return validated(arguments, declared).model_dump(exclude_unset=True)


def validated(arguments: argparse.Namespace, declared: type[S]) -> S:
    """The settings of one class, from the flags that were typed."""
    return declared(**given(arguments, declared))
