"""The base of every settings class.

A setting is declared once, as a field. Its flag, TOML key, Python argument and reference entry all
come from that field. Settings modules import no array library, so `--help` answers at once.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from jaxmuto import limits
from jaxmuto.errors import InputError, suggest

Device = Literal["auto", "cpu", "gpu", "tpu"]
TUNED: dict[str, Any] = {"heading": "Tuned weights"}


class Settings(BaseModel):
    """Immutable, validated settings whose faults are one-line `InputError`s."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    renamed: ClassVar[dict[str, str]] = {}
    """The names that settings had in an earlier release, which configs and flags still take."""

    def __init__(self, /, **values: Any) -> None:
        fields = type(self).model_fields
        for name in values:
            if name not in fields:
                raise InputError(f"unknown setting {name!r}; {suggest(name, fields)}")
        try:
            super().__init__(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            message = fault["msg"].removeprefix("Value error, ")
            if fault["loc"]:
                message = f"{fault['loc'][0]} = {fault['input']!r}: {message}"
            raise InputError(message) from None

    @classmethod
    def every_field(cls) -> dict[str, FieldInfo]:
        """The settings that calling this class takes."""
        return cls.model_fields

    def chosen(self) -> dict[str, Any]:
        """The settings that were given, without those left to their defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}


class SamplerSettings(Settings):
    """What every sampler takes."""

    seed: int = Field(default=0, ge=0, lt=2**31, description="Seed of every random draw.")
    chains: int = Field(default=1, ge=1, le=limits.CHAINS, description="Number of Markov chains.")
    device: Device = Field(
        default="auto", description="Kind of device; `auto` takes an accelerator if there is one."
    )


class MethodSettings(SamplerSettings):
    """A model's settings, with one subclass for each of its methods.

    Calling the model's own class gives an instance of the class that `method` names. That class
    declares what the method uses and nothing else, with the method's own defaults.
    """

    methods: ClassVar[dict[str, type[Any]]]
    """Each method's class by its name, the default first. A model's class sets it."""

    def __new__(cls, /, **values: Any) -> Self:
        if "methods" not in vars(cls):
            return super().__new__(cls)
        name = values.get("method", next(iter(cls.methods)))
        if not isinstance(name, str) or name not in cls.methods:
            raise InputError(f"method = {name!r} is unknown; {suggest(str(name), cls.methods)}")
        return super().__new__(cls.methods[name])

    def __init__(self, /, **values: Any) -> None:
        own, every = type(self).model_fields, self.every_field()
        for name in values.keys() & every.keys() - own.keys():
            # Stored settings list other methods' keys too, at their defaults.
            if values.pop(name) not in (default_of(every[name]), None, [], {}):
                raise InputError(
                    f"method {own['method'].default!r} does not use {name!r}; leave it out"
                )
        super().__init__(**values)

    @classmethod
    def every_field(cls) -> dict[str, FieldInfo]:
        """The settings of all methods, each as the first method that has it declares it."""
        fields: dict[str, FieldInfo] = {}
        for method in cls.methods.values():
            fields |= {name: f for name, f in method.model_fields.items() if name not in fields}
        return fields

    @classmethod
    def defaults_by_method(cls, name: str) -> dict[str, Any]:
        """A setting's default in each method that uses it."""
        fields = {method: own.model_fields.get(name) for method, own in cls.methods.items()}
        return {method: default_of(field) for method, field in fields.items() if field}

    @classmethod
    def follows_method(cls, name: str) -> bool:
        """Whether the method decides a setting's default, or whether it is used at all."""
        first, *others = defaults = [*cls.defaults_by_method(name).values()]
        return len(defaults) < len(cls.methods) or any(own != first for own in others)

    @classmethod
    def stored(cls, values: Mapping[str, Any]) -> Self:
        """Settings that a file lists in full. Those at their defaults count as not chosen."""
        settings = cls(**values)
        fields = type(settings).model_fields | {"method": cls.every_field()["method"]}
        return cls(**{name: own for name, own in settings if own != default_of(fields[name])})


def default_of(field: FieldInfo) -> Any:
    """A setting's default."""
    return field.get_default(call_default_factory=True)


def leaf_types(annotation: Any) -> set[Any]:
    """The plain types of which a type is made."""
    return set().union(*map(leaf_types, get_args(annotation))) or {annotation}


def is_tuned(field: FieldInfo) -> bool:
    """Whether `tuned` declared a setting."""
    return field.json_schema_extra == TUNED


def tuned(default: float, description: str, **bounds: Any) -> Any:
    """A fitted number. The help and the reference list these under a heading of their own."""
    return Field(default=default, description=description, json_schema_extra=TUNED, **bounds)
