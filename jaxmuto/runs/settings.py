"""The files that a fit reads, and how a run is carried out."""

from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from jaxmuto.settings import Settings


class Inputs(Settings):
    """The text of a fit."""

    texts: dict[str, Path] = Field(
        default_factory=dict, description="Each language's text, as `LANG=PATH`."
    )
    synthetic: int | None = Field(
        default=None,
        ge=20,
        le=100_000,
        description="In place of texts, a synthetic corpus with this many documents or sentences "
        "a language.",
    )


class TagInputs(Inputs):
    """The files of a tagger's fit."""

    lexicon: dict[str, Path] = Field(
        default_factory=dict,
        description="A language's lexicon, or a treebank to read one off, as `LANG=FILE`.",
    )
    links: dict[str, Path] = Field(
        default_factory=dict,
        description="Word links in `i-j` form to use in place of the aligner's, as "
        "`LANG,LANG=FILE`.",
    )
    sentence_links: tuple[Path, ...] = Field(
        default=(), description="The sentence alignment files of TEI input."
    )
    gold: dict[str, Path] = Field(
        default_factory=dict,
        description="Tagged text on which to score the finished tagger, as `LANG=FILE`.",
    )

    @field_validator("links")
    @classmethod
    def _two_languages(cls, links: dict[str, Path]) -> dict[str, Path]:
        if any(pair.count(",") != 1 for pair in links):
            raise ValueError("name both languages, as in en,de=FILE")
        return links


class RunOptions(Settings):
    """How a run is carried out. None of these changes its result."""

    overwrite: bool = Field(
        default=False, description="Replace an earlier result, once the new one is whole."
    )
    quiet: bool = Field(default=False, description="Show no progress bars and no notes.")
    checkpoint_seconds: float = Field(
        default=30, ge=0, description="Seconds of sampling between checkpoints."
    )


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
