"""How a run is carried out."""

from collections.abc import Mapping
from typing import Self, TypeVar

from pydantic import Field, field_validator, model_validator

from jaxmuto.settings import Settings

K = TypeVar("K")
V = TypeVar("V")


class RunOptions(Settings):
    """How a run is carried out. None of these changes its result."""

    overwrite: bool = Field(
        default=False, description="Replace an earlier result, once the new one is whole."
    )
    quiet: bool = Field(default=False, description="Show no progress bars and no notes.")
    checkpoint_seconds: float = Field(
        default=30, ge=0, description="Seconds of sampling between checkpoints."
    )


class GridOptions(RunOptions):
    """How a grid is carried out. None of these changes a result."""

    shard: str = Field(
        default="1/1",
        description="Run only part `I` of `N` equal parts of the grid, as `I/N`. Count from 1 or "
        "from 0: `0/N` is `N/N`.",
    )

    @field_validator("shard")
    @classmethod
    def _part_of_whole(cls, shard: str) -> str:
        part, _, parts = shard.partition("/")
        if not (part.isdecimal() and parts.isdecimal() and max(int(part), 1) <= int(parts)):
            raise ValueError("write I/N with I from 1 to N, such as 2/4")
        return shard

    def part(self, runs: Mapping[K, V]) -> dict[K, V]:
        """Every Nth run. Neighbours, which cost about the same, go to different shards."""
        part, parts = map(int, self.shard.split("/"))
        return dict(list(runs.items())[(part - 1) % parts :: parts])


class HostSettings(Settings):
    """How several processes share one fit."""

    distributed: bool = Field(
        default=False,
        description="Join the other processes of a Slurm, MPI or TPU job, which JAX detects.",
    )
    coordinator: str | None = Field(
        default=None,
        pattern=r"^\S+:\d+$",
        description="Join other processes by hand: the `ADDRESS:PORT` at which the first listens.",
    )
    hosts: int | None = Field(default=None, ge=1, description="The number of those processes.")
    host: int | None = Field(default=None, ge=0, description="This process's number, from 0.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        given = [value is not None for value in (self.coordinator, self.hosts, self.host)]
        if any(given) and (self.distributed or not all(given)):
            raise ValueError("give coordinator, hosts and host together, or else distributed alone")
        if self.hosts and self.host and self.host >= self.hosts:
            raise ValueError(f"host counts from 0, so it must be below {self.hosts}")
        return self
