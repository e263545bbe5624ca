"""The settings of each of the tagger's methods, and those of its scoring protocol."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.settings import MethodSettings, Settings, tuned
from jaxmuto.text.settings import ReadSettings

Method = Literal["product", "paper", "monolingual", "merged"]


def _method(name: Method) -> Any:
    return Field(
        default=name,
        description="`product`: superlingual tags with no normaliser; `paper`: the normalised "
        "superlingual model; `monolingual`: one HMM a language; `merged`: the bilingual "
        "merged-node model.",
    )


def _sweeps(default: int) -> Any:
    return Field(default=default, ge=1, le=limits.SWEEPS, description="Gibbs sweeps.")


def _spelling(default: bool) -> Any:
    return Field(
        default=default,
        description="Guess tags from suffixes, prefixes and case, use a lexicon's counts, and tag "
        "with the classifier. When off, the priors' concentrations are resampled and the HMM tags, "
        "as in the papers.",
    )


def _exact() -> Any:
    return Field(
        default=False,
        description="Sample the NumPyro program exactly: emissions are drawn, and no prior is "
        "re-estimated. It is slower, and tags somewhat worse.",
    )


class TagSettings(MethodSettings, ReadSettings):
    """How to fit a tagger. Calling this class gives the class of the `method` that is named.

    Examples
    --------
    >>> TagSettings(method="monolingual").sweeps
    60
    """

    renamed: ClassVar[dict[str, str]] = {"anchor": "same_tag_prior"}
    """Earlier names of settings, which are still understood."""

    method: Method = _method("product")
    sweeps: int = _sweeps(120)
    spelling: bool = _spelling(True)
    lexicon_min_count: int = Field(
        default=1,
        ge=1,
        description="A treebank or a lexicon with counts keeps the words seen at least this often.",
    )
    emissions: Literal["counted", "drawn"] = Field(
        default="counted",
        description="`counted` uses leave-one-out counts refreshed once a sweep; `drawn` samples "
        "the emission probabilities, which is slower and needs more sweeps.",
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
    common_tag_prior: float = tuned(
        0.15,
        "With the spelling prior: an ambiguous word's pseudo-counts, for each of its tokens, "
        "towards the tags that its language's other words have most often.",
        ge=0,
        le=100,
    )

    guess_prior: float = tuned(
        0.25,
        "With the spelling prior: a word's pseudo-counts, for each of its tokens, towards the tags "
        "that its translations, and any tagged sentences of its language, suggest.",
        ge=0,
        le=100,
    )
    hmm_weight: float = tuned(
        0.3, "The share of the HMM's posterior in the final tagger's scores.", ge=0, le=0.99
    )
    guess_weight: float = tuned(
        0.8,
        "The weight of the final tagger's scores where a language's own tagged sentences correct "
        "them.",
        ge=0,
        le=2,
    )

    def __init__(self, /, **values: Any) -> None:
        # None asks for the method's default, and that is how format 1 stores one.
        values = {self.renamed.get(name, name): x for name, x in values.items() if x is not None}
        own = type(self).model_fields
        for name in sorted(values.keys() & self.every_field().keys() - own.keys()):
            users = [repr(m) for m, kind in self.methods.items() if name in kind.model_fields]
            raise InputError(
                f"method {own['method'].default!r} does not use {name}; leave it out, or choose "
                f"method {' or '.join(users)}"
            )
        super().__init__(**values)

    @property
    def aligns(self) -> bool:
        """Whether the method uses word links."""
        return isinstance(self, CoupledSettings)


class MonolingualSettings(TagSettings):
    """One Bayesian trigram HMM for each language."""

    method: Method = _method("monolingual")
    sweeps: int = _sweeps(60)
    exact: bool = _exact()


class CoupledSettings(TagSettings):
    """What the methods that tie aligned words' tags have in common."""

    coupling_prior_per_tag: float = Field(
        default=1.0,
        ge=1e-4,
        le=1e4,
        description="Dirichlet pseudo-count of each tag under a superlingual value, or of each "
        "pair of tags in `merged`.",
    )


class MergedSettings(CoupledSettings):
    """The bilingual merged-node model of Snyder et al. (2008)."""

    method: Method = _method("merged")
    spelling: bool = _spelling(False)


class SuperlingualSettings(CoupledSettings):
    """What the methods with superlingual tags have in common."""

    superlingual_values: int | None = Field(
        default=None,
        ge=2,
        le=2 * limits.TAGS,
        description="Where stick-breaking is truncated: 32, or the number of tags if that is more.",
    )
    concentration: float = Field(
        default=1.0, ge=1e-2, le=1e4, description="Concentration of the stick-breaking process."
    )


class PaperTagSettings(SuperlingualSettings):
    """The normalised superlingual model of Snyder et al. (2009)."""

    method: Method = _method("paper")
    spelling: bool = _spelling(False)


class ProductSettings(SuperlingualSettings):
    """Superlingual tags with no normaliser."""

    exact: bool = _exact()
    projection: bool = Field(
        default=True,
        description="With the spelling prior: aligned words vote for a word's usual tag.",
    )
    same_tag_prior: float = tuned(
        0.05,
        "How firmly a superlingual value prefers the same tag name in every language, as "
        "pseudo-counts for each of the value's sets.",
        ge=0,
        le=100,
    )
    copy_weight: float = tuned(
        0.75, "The power of each aligned tag's superlingual factor.", ge=0.01, le=2
    )


TagSettings.methods = {
    "product": ProductSettings,
    "paper": PaperTagSettings,
    "monolingual": MonolingualSettings,
    "merged": MergedSettings,
}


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
