"""The base of every settings class.

A setting is declared once, as a field. Its flag, TOML key, Python argument and reference entry all
come from that field. Settings modules import no array library, so `--help` answers at once.
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from jaxmuto import limits
from jaxmuto.errors import InputError, suggest

Device = Literal["auto", "cpu", "gpu", "tpu"]


class Settings(BaseModel):
    """Immutable, validated settings whose faults are one-line `InputError`s."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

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


class SamplerSettings(Settings):
    """What every sampler takes."""

    seed: int = Field(default=0, ge=0, lt=2**31, description="Seed of every random draw.")
    chains: int = Field(default=1, ge=1, le=limits.CHAINS, description="Number of Markov chains.")
    device: Device = Field(
        default="auto", description="Kind of device; `auto` takes an accelerator if there is one."
    )
