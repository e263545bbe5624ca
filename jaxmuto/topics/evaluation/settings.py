"""Settings for what is done with a fitted topic model: searching, scoring and the protocol."""

from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from jaxmuto.settings import Settings
from jaxmuto.topics.settings import one_or_many


class SearchSettings(Settings):
    """How a collection is searched."""

    top: int = Field(default=10, ge=1, description="Number of documents returned for each query.")


class ScoreSettings(Settings):
    """Which scores of a topic model are taken."""

    gold: tuple[Path, ...] = Field(
        default=(),
        description="Dictionaries for translation accuracy: a pair is right if one of them has it.",
    )
    paired: bool = Field(
        default=False,
        description="Documents with the same id are counterparts. Adds document matching and "
        "coherence across languages.",
    )
    search: bool = Field(
        default=False, description="Also score how often search finds the counterpart first."
    )
    top_words: int = Field(
        default=10, ge=2, le=1000, description="Words of each topic for coherence and diversity."
    )

    _several = field_validator("gold", mode="before")(one_or_many)

    @model_validator(mode="after")
    def _search_needs_counterparts(self) -> Self:
        if self.search and not self.paired:
            raise ValueError("search is scored against counterparts; set paired too")
        return self


class TopicProtocolSettings(ScoreSettings):
    """How a topic model is fitted to part or all of a corpus, and scored on all of it."""

    disjoint_halves: bool = Field(
        default=False,
        description="Fit to the first language's side of a random half of the ids and to the other "
        "languages' side of the rest, so that no document has its counterpart.",
    )
    split_seed: int = Field(
        default=0,
        ge=0,
        lt=2**31,
        description="Seed of the held-out split and of the disjoint halves, apart from the fit's.",
    )
    held_out_share: float = Field(
        default=0.0,
        ge=0,
        lt=1,
        description="Share of the ids that is left out of the fit, for the held-out likelihood.",
    )
