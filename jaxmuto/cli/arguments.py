"""The types of the commands' arguments, and the flags that come from `Settings` classes."""

import inspect
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from cyclopts import Group, Parameter, Token, validators
from pydantic.fields import FieldInfo

from jaxmuto.errors import InputError
from jaxmuto.inputs import FunctionPath
from jaxmuto.paths import typed_path
from jaxmuto.settings import MethodSettings, Settings, default_of, is_tuned, leaf_types

S = TypeVar("S", bound=Settings)
Command = Callable[..., None]
Flags = Mapping[str, Any]
"""The settings' flags that were typed, as text. The others stay out, and keep their defaults."""

ARGUMENTS = Group("Arguments", sort_key=(0, 0))
OPTIONS = Group("Options", sort_key=(0, 1))
_TUNED = Group("Tuned weights (the defaults suit most corpora)", sort_key=(2, 0))
_PLACEHOLDERS = {FunctionPath: "FILE.py:FUNCTION", Path: "FILE", int: "N", float: "X"}


class UsageError(InputError):
    """The command line itself is at fault."""


def path(argument: str) -> Path:
    """A path as typed. After `LANG=`, not every shell expands `~`."""
    if not argument:
        raise UsageError("a path is empty")
    return typed_path(argument)


def _last_path(_: object, tokens: Sequence[Token]) -> Path:
    return path(tokens[-1].value)


File = Annotated[Path, Parameter(converter=_last_path, metavar="FILE")]
Folder = Annotated[Path, Parameter(converter=_last_path, metavar="DIR")]
OptionalFile = Annotated[Path | None, Parameter(converter=_last_path, metavar="FILE")]
OptionalFolder = Annotated[Path | None, Parameter(converter=_last_path, metavar="DIR")]
Run = Annotated[Path, Parameter(converter=_last_path, help="A run folder or a saved model.")]
Text = Annotated[str, Parameter(name="LANG=PATH")]
Count = Annotated[int, Parameter(validator=validators.Number(gte=1), metavar="N")]
Overwrite = Annotated[bool, Parameter(help="Replace what --out already holds.")]
Quiet = Annotated[bool, Parameter(help="Show no progress bars and no notes.")]
"""Every command takes it, and `main` acts on it."""


def labelled(argument: str) -> tuple[str, str]:
    """Both halves of `LANG=VALUE`."""
    label, _, value = argument.partition("=")
    if not label.strip() or not value or "/" in label:
        raise UsageError(f"expected LANG=PATH, such as en=english.txt, not {argument!r}")
    return label, value


def by_language(arguments: Iterable[str]) -> dict[str, Path]:
    """`LANG=PATH` arguments, each language once."""
    found: dict[str, Path] = {}
    for label, value in map(labelled, arguments):
        if label in found:
            raise UsageError(f"{label} is given twice; name each language once")
        found[label] = path(value)
    return found


def required(arguments: Collection[Any], name: str) -> None:
    """Refuse a command line with none of a repeated argument."""
    if not arguments:
        raise UsageError(f"give at least one {name}")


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
    if get_origin(field.annotation) is dict:
        return "LANG,LANG=FILE" if "LANG,LANG" in (field.description or "") else "LANG=FILE"
    types = leaf_types(field.annotation)
    return next((name for kind, name in _PLACEHOLDERS.items() if kind in types), "TEXT")


def shown_default(declared: type[Settings], name: str) -> str:
    """A setting's default as help and the reference show it, with those of the other methods."""

    def shown(default: Any) -> str:
        if isinstance(default, bool):
            return "on" if default else "off"
        if isinstance(default, tuple | dict):
            return ", ".join(map(str, default))
        return "" if default is None else str(default)

    first = shown(default_of(declared.every_field()[name]))
    if name == "method" or not issubclass(declared, MethodSettings):
        return first
    others: dict[str, list[str]] = {}
    for method, default in declared.defaults_by_method(name).items():
        others.setdefault(shown(default), []).append(f"`{method}`")
    del others[first]
    return "; ".join([first, *(f"{value} for {', '.join(own)}" for value, own in others.items())])


def used_by(declared: type[Settings], name: str) -> str:
    """A sentence that names the methods which use a setting, unless all do."""
    if not issubclass(declared, MethodSettings):
        return ""
    users = [f"`{method}`" for method in declared.defaults_by_method(name)]
    return f" Only for {', '.join(users)}." if len(users) < len(declared.methods) else ""


def own_first(declared: type[Settings]) -> list[str]:
    """A class's settings, with its own and its methods' before those that it inherits."""
    inherited = {name for base in declared.__bases__ for name in getattr(base, "model_fields", ())}
    own = inspect.get_annotations(declared)
    return sorted(declared.every_field(), key=lambda name: name in inherited and name not in own)


def flags(declared: type[Settings], without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Give a command a flag for each setting of a class. They arrive in its `**settings`."""

    def add(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        # Decorators apply from the last up, so the one that finds the most flags is listed first.
        group = Group((declared.__doc__ or "").partition(".")[0], sort_key=(1, -len(own)))
        new = _flags(declared, {*without, *signature.parameters}, group)
        command.__signature__ = signature.replace(parameters=[*own, *new])  # type: ignore[attr-defined]
        return command

    return add


def _flags(
    declared: type[Settings], without: Collection[str], group: Group
) -> Iterator[inspect.Parameter]:
    fields = declared.every_field()
    for name in (name for name in own_first(declared) if name not in without):
        field = fields[name]
        meaning = (field.description or "") + used_by(declared, name)
        # Values stay text, so that pydantic checks them as it does a config's.
        kind: Any = str
        if bool in leaf_types(field.annotation):
            kind = bool
        elif get_origin(field.annotation) in (tuple, dict):
            kind, meaning = list[str], f"{meaning} May be repeated."
        if names := choices(field.annotation):
            meaning += f" One of: {', '.join(names)}."
        if (default := shown_default(declared, name)) not in ("", "off"):
            meaning += f" Default: {default}."
        parameter = Parameter(
            alias=[flag(old) for old, new in declared.renamed.items() if new == name],
            help=meaning.replace("`", "'"),
            metavar=placeholder(field),
            group=_TUNED if is_tuned(field) else group,
            negative_bool="no-",
        )
        annotation = Annotated[kind | None, parameter]
        yield inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
        )


def given(typed: Flags, *classes: type[Settings]) -> dict[str, Any]:
    """The typed settings of some classes, with `LANG=FILE` and paths read."""
    fields = {name: field for own in classes for name, field in own.every_field().items()}
    return {name: _value(fields[name], own) for name, own in typed.items() if name in fields}


def _value(field: FieldInfo, typed: Any) -> Any:
    if get_origin(field.annotation) is not dict:
        if Path not in leaf_types(field.annotation):
            return typed
        return list(map(path, typed)) if isinstance(typed, list) else path(typed)
    if get_origin(get_args(field.annotation)[1]) is not tuple:
        return by_language(typed)
    pairs = list(map(labelled, typed))
    return {label: [path(file) for own, file in pairs if own == label] for label, _ in pairs}


def validated(typed: Flags, declared: type[S]) -> S:
    """The settings of one class, from the flags that were typed."""
    return declared(**given(typed, declared))
