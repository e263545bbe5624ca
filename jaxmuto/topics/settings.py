"""MuTo's settings."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from jaxmuto import limits
from jaxmuto.settings import SamplerSettings
from jaxmuto.text.settings import TextSettings

Method = Literal["profile", "paper", "prior-only", "union", "intersection"]
PriorName = Literal["edit", "dictionary", "pmi", "mcca", "none"]
Schedule = Literal["auto", "collapsed", "uncollapsed"]

DENSE_VOCABULARY = 10_000
"""The largest vocabulary of the methods and priors that weigh every possible pair at once."""

_MATCHING_SETTINGS = ("pairs", "prior", "dictionary", "parallel", "pin", "forbid", "rounds")
_UNUSED: dict[str, tuple[str, ...]] = {
    "prior-only": ("rounds",),
    "union": _MATCHING_SETTINGS,
    "intersection": _MATCHING_SETTINGS,
}
_PUBLISHED = {
    "chains": 1,
    "sweeps": 250,
    "lambda_per_pair": 0.01,
    "weigh_terms": False,
    "inference_steps": 20,
}


def one_or_many(value: Any) -> Any:
    """Let a setting that takes several values take one, or None."""
    return (value,) if isinstance(value, str | Path) else () if value is None else value


class TopicSettings(TextSettings, SamplerSettings):
    """How a MuTo model is fitted."""

    topics: int = Field(default=50, ge=1, le=limits.TOPICS, description="Number of topics.")
    method: Method = Field(
        default="profile",
        description="How words are matched: by their profiles, by the paper's Equation 1, by the "
        "prior alone, or not at all (LDA on the union or the intersection of the vocabularies).",
    )
    pairs: int | None = Field(
        default=None,
        ge=1,
        description="Size of the final matching. Without it, `profile` keeps the pairs that it is "
        "confident of, and the other methods match 60% of the smaller vocabulary.",
    )
    prior: tuple[PriorName, ...] = Field(
        default=(),
        description="Matching priors; several are multiplied. The default is `dictionary` with a "
        "dictionary, `pmi` with parallel text, and otherwise `edit`.",
    )
    dictionary: tuple[Path, ...] = Field(
        default=(), description="Bilingual dictionaries: Ding's format, or two columns."
    )
    parallel: dict[str, Path] = Field(
        default_factory=dict, description="Aligned sentences for the PMI prior, as `LANG=FILE`."
    )
    pin: tuple[Path, ...] = Field(
        default=(), description="Two-column lists of pairs that must be in the matching."
    )
    forbid: tuple[Path, ...] = Field(
        default=(), description="Two-column lists of pairs that must not be in the matching."
    )
    rounds: int = Field(default=3, ge=1, le=100, description="Number of M-steps.")
    sweeps: int = Field(
        default=150,
        ge=1,
        le=limits.SWEEPS,
        description="Sweeps of one E-step; 250 for the methods other than `profile`.",
    )
    chains: int = Field(
        default=4,
        ge=1,
        le=limits.CHAINS,
        description="Markov chains, which pool their evidence for the matching; 1 for the methods "
        "other than `profile`.",
    )
    alpha_per_topic: float = Field(
        default=0.1,
        ge=1e-12,
        le=1e6,
        description="Dirichlet prior of a document's shares, for each topic (not the total).",
    )
    lambda_per_pair: float = Field(
        default=0.1,
        ge=1e-12,
        le=1e6,
        description="Dirichlet prior of a topic, for each pair (not the total); 0.01 for the "
        "methods other than `profile`.",
    )
    learn_priors: bool = Field(
        default=False, description="Sample both Dirichlet priors, starting from the values given."
    )
    weigh_terms: bool = Field(
        default=True,
        description="Weigh each word so that a pair is equally common in every language and "
        "widespread words count less, as far as the documents are long enough to spare tokens; "
        "off for the methods other than `profile`.",
    )
    inference_steps: int = Field(
        default=4,
        ge=1,
        le=10_000,
        description="Steps from equal shares towards a document's posterior. Few steps give "
        "broader shares, which compare better across languages; 20 for the methods other than "
        "`profile`.",
    )
    schedule: Schedule = Field(
        default="auto",
        description="Gibbs schedule; `auto` is `collapsed` on a CPU and `uncollapsed` elsewhere.",
    )

    _several = field_validator("dictionary", "pin", "forbid", mode="before")(one_or_many)

    @field_validator("prior", mode="before")
    @classmethod
    def _split_names(cls, value: Any) -> Any:
        names = one_or_many(value)
        if not names or not isinstance(names, list | tuple):
            return names
        return tuple(dict.fromkeys(",".join(map(str, names)).replace("+", ",").split(",")))

    @model_validator(mode="before")
    @classmethod
    def _published_defaults(cls, values: Any) -> Any:
        return values if values.get("method", "profile") == "profile" else _PUBLISHED | values

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in _UNUSED.get(self.method, ()):
            if getattr(self, name) != type(self).model_fields[name].get_default(
                call_default_factory=True
            ):
                raise ValueError(f"method {self.method!r} does not use {name!r}; leave it out")
        if self.pairs and self.pairs > self.vocabulary:
            raise ValueError(f"{self.pairs} pairs need a vocabulary of at least as many words")
        if "none" in self.prior and (len(self.prior) > 1 or self.method == "prior-only"):
            raise ValueError("prior 'none' goes neither with another prior nor with 'prior-only'")
        for name, prior in (("dictionary", "dictionary"), ("parallel", "pmi")):
            if self.prior and getattr(self, name) and prior not in self.prior:
                raise ValueError(f"{name!r} is used by prior {prior!r} alone; add that prior")
        if "pmi" in self.prior and not self.parallel:
            raise ValueError("prior 'pmi' needs aligned sentences: set parallel, as LANG=FILE")
        dense = self.method in ("paper", "prior-only") or "mcca" in self.prior
        if dense and self.vocabulary > DENSE_VOCABULARY:
            raise ValueError(
                f"'paper', 'prior-only' and 'mcca' take at most {DENSE_VOCABULARY:,} words; "
                "lower vocabulary"
            )
        return self
