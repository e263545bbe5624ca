"""The tagger's settings, and those of its scoring protocol."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from jaxmuto import limits
from jaxmuto.settings import SamplerSettings, Settings
from jaxmuto.text.settings import ReadSettings

Method = Literal["product", "paper", "monolingual", "merged"]

_SUPERLINGUAL = {"superlingual_values": 32, "concentration": 1.0, "coupling_prior_per_tag": 1.0}
_PRODUCT = {"anchor": 0.05, "copy_weight": 0.75, "projection": True}
# The settings that each method uses beyond the common ones, and its defaults for them.
_METHOD_DEFAULTS: dict[str, dict[str, Any]] = {
    "product": {"sweeps": 60, "spelling": True, **_SUPERLINGUAL, **_PRODUCT},
    "paper": {"sweeps": 120, "spelling": False, **_SUPERLINGUAL},
    "monolingual": {"sweeps": 60, "spelling": True},
    "merged": {"sweeps": 120, "spelling": False, "coupling_prior_per_tag": 1.0},
}


class TagSettings(SamplerSettings, ReadSettings):
    """How to fit a tagger. A setting left at `None` takes the method's default."""

    method: Method = Field(
        default="product",
        description="`product`: superlingual tags with no normaliser; `paper`: the normalised "
        "superlingual model; `monolingual`: one HMM a language; `merged`: the bilingual "
        "merged-node model.",
    )
    sweeps: int | None = Field(
        default=None,
        ge=1,
        le=limits.SWEEPS,
        description="Gibbs sweeps: 60 for `product` and `monolingual`, 120 for the others.",
    )
    spelling: bool | None = Field(
        default=None,
        description="Guess tags from suffixes, prefixes and case. On for `product` and "
        "`monolingual`. When off, the priors' concentrations are resampled, as in the papers.",
    )
    lexicon_min_count: int = Field(
        default=1,
        ge=1,
        description="A lexicon read off a treebank keeps the words seen at least this often.",
    )
    emissions: Literal["counted", "drawn"] = Field(
        default="counted",
        description="`counted` uses leave-one-out counts refreshed once a sweep; `drawn` samples "
        "the emission probabilities, which is exact but slower and needs more sweeps.",
    )
    transition_prior_per_tag: float = Field(
        default=1.0,
        ge=1e-4,
        le=100,
        description="Dirichlet pseudo-count of each tag trigram, or its start if resampled.",
    )
    emission_prior_per_word: float = Field(
        default=0.5,
        ge=1e-4,
        le=100,
        description="Dirichlet pseudo-count of each word: shared between its tags by the spelling "
        "prior, or else given to each of them.",
    )
    superlingual_values: int | None = Field(
        default=None,
        ge=2,
        le=2 * limits.TAGS,
        description="Where stick-breaking is truncated: 32, or the number of tags if that is more.",
    )
    concentration: float | None = Field(
        default=None, ge=1e-2, le=1e4, description="Concentration of the stick-breaking process: 1."
    )
    coupling_prior_per_tag: float | None = Field(
        default=None,
        ge=1e-4,
        le=1e4,
        description="Dirichlet pseudo-count of each tag under a superlingual value, or of each "
        "pair of tags in `merged`: 1.",
    )
    anchor: float | None = Field(
        default=None,
        ge=0,
        le=100,
        description="`product` only: how firmly a superlingual value prefers the same tag name in "
        "every language, as pseudo-counts for each of the value's sets: 0.05.",
    )
    copy_weight: float | None = Field(
        default=None,
        ge=0.01,
        le=2,
        description="`product` only: the power of each aligned tag's superlingual factor: 0.75.",
    )
    projection: bool | None = Field(
        default=None,
        description="`product` only, with the spelling prior: the lexicon entries of aligned words "
        "vote for an ambiguous word's usual tag. On.",
    )

    @model_validator(mode="after")
    def _refuse_unused(self) -> Self:
        for name in sorted(
            _METHOD_DEFAULTS["product"].keys() - _METHOD_DEFAULTS[self.method].keys()
        ):
            if getattr(self, name) is not None:
                users = [method for method, used in _METHOD_DEFAULTS.items() if name in used]
                raise ValueError(
                    f"method {self.method!r} does not use {name}; leave it out, or choose "
                    f"method {' or '.join(map(repr, users))}"
                )
        if self.projection and not self.value("spelling"):
            raise ValueError("projection is part of the spelling prior, which is switched off")
        return self

    def value(self, name: str) -> Any:
        """A setting as given, or else the method's default; `None` if the method has no such."""
        given = getattr(self, name)
        return _METHOD_DEFAULTS[self.method].get(name) if given is None else given


class ProtocolSettings(Settings):
    """How a tagger is scored on parallel text with gold tags, which it never sees."""

    languages: tuple[str, ...] = Field(
        default=(), description="The languages to train and score on; all of them if empty."
    )
    train_share: float = Field(
        default=0.75, gt=0, lt=1, description="The first sentences train, and the rest are scored."
    )
    lexicon_above: int = Field(
        default=5,
        ge=0,
        description="The lexicon keeps the words seen more often than this in the whole corpus; "
        "0 is the full lexicon.",
    )
    lexicon_top: int | None = Field(
        default=None, ge=1, description="The lexicon keeps at most this many commonest words."
    )
    without_lexicon: tuple[str, ...] = Field(
        default=(), description="Languages that get no lexicon. Only these are scored."
    )
    shuffle_sets: bool = Field(
        default=False,
        description="The control: each aligned word is replaced by a random word of the text.",
    )
    pairs: bool = Field(
        default=False,
        description="Fit every pair of languages apart, and report each language's average, best "
        "(oracle) and majority vote over its partners. Implied by method `merged`.",
    )
    reference: Literal["random", "noun", "supervised"] | None = Field(
        default=None,
        description="Score a reference instead of a fit: a random tag that the lexicon allows; the "
        "same, but a noun for every unknown word; or an HMM counted from the gold tags.",
    )

    @model_validator(mode="after")
    def _refuse_unused(self) -> Self:
        if self.reference and (self.without_lexicon or self.shuffle_sets or self.pairs):
            raise ValueError("a reference uses none of without_lexicon, shuffle_sets and pairs")
        return self
