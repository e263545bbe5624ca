"""MuTo's settings: what every method takes, and a class for each method."""

from copy import copy
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from jaxmuto import limits
from jaxmuto.settings import MethodSettings, tuned
from jaxmuto.text.settings import TextSettings

Method = Literal["profile", "paper", "prior-only", "union", "intersection"]
PriorName = Literal["edit", "dictionary", "pmi", "mcca", "embedding", "none"]
Schedule = Literal["auto", "collapsed", "uncollapsed"]

DENSE_VOCABULARY = 10_000
"""The largest vocabulary of the methods and priors that weigh every possible pair at once."""
PRIOR_INPUTS = {
    "dictionary": "dictionary",
    "parallel": "pmi",
    "encoder": "embedding",
    "vectors": "embedding",
}
"""The prior that each of these settings feeds."""


def one_or_many(value: Any) -> Any:
    """Let a setting that takes several values take one, or None."""
    return (value,) if isinstance(value, str | Path) else () if value is None else value


class TopicSettings(TextSettings, MethodSettings):
    """How a MuTo model is fitted. Calling this gives the class of the method that is named.

    Examples
    --------
    >>> TopicSettings(method="paper").chains
    1
    """

    methods: ClassVar[dict[str, type[Any]]]

    topics: int = Field(default=50, ge=1, le=limits.TOPICS, description="Number of topics.")
    method: Method = Field(
        default="profile",
        description="How words are matched: by their profiles, by the paper's Equation 1, by the "
        "prior alone, or not at all (LDA on the union or the intersection of the vocabularies).",
    )
    keywords: Path | None = Field(
        default=None,
        description="Named topics, one a line as `NAME: WORD, WORD`, with words of any of the "
        "languages. They become the first topics.",
    )
    sweeps: int = Field(default=250, ge=1, le=limits.SWEEPS, description="Sweeps of one E-step.")
    alpha_per_topic: float = Field(
        default=0.1,
        ge=1e-12,
        le=1e6,
        description="Prior of a document's topic proportions, for each topic (not the total).",
    )
    lambda_per_pair: float = Field(
        default=0.01,
        ge=1e-12,
        le=1e6,
        description="Prior of a topic, for each pair (not the total).",
    )
    learn_priors: bool = Field(
        default=False, description="Sample both priors, starting from the values given."
    )
    weigh_terms: bool = Field(
        default=False,
        description="Let the pairs that are found in many documents count less and, under "
        "`profile`, the words that are commoner than their partners for no reason of theme. Short "
        "documents keep their tokens.",
    )
    inference_steps: int = Field(
        default=20,
        ge=1,
        le=10_000,
        description="Steps from equal proportions towards a document's posterior. Few steps give "
        "broader proportions, which compare better across languages.",
    )
    schedule: Schedule = Field(
        default="auto",
        description="Gibbs schedule; `auto` is `collapsed` on a CPU and `uncollapsed` elsewhere.",
    )


def _with_default(name: str, default: Any, owner: type[TopicSettings] = TopicSettings) -> Any:
    """A field of `owner` with another default."""
    field = copy(owner.model_fields[name])
    field.default = default
    return field


class MatchingSettings(TopicSettings):
    """What the methods that choose a matching share."""

    weighs_every_pair: ClassVar[bool] = True

    pairs: int | None = Field(
        default=None,
        ge=1,
        description="Size of the final matching. Without it, `profile` keeps the pairs that it is "
        "confident of, and the other methods match 60% of the smaller vocabulary.",
    )
    prior: tuple[PriorName, ...] = Field(
        default=(),
        description="Matching priors; several are multiplied. The default is `dictionary` with a "
        "dictionary, `pmi` with parallel text, `embedding` with an encoder or vectors, and "
        "otherwise `edit`.",
    )
    dictionary: tuple[Path, ...] = Field(
        default=(), description="Bilingual dictionaries: Ding's format, or two columns."
    )
    parallel: dict[str, Path] = Field(
        default_factory=dict, description="Aligned sentences for the PMI prior, as `LANG=FILE`."
    )
    encoder: str | None = Field(
        default=None,
        min_length=1,
        description="A multilingual sentence-transformers model, by name or folder, such as "
        "`sentence-transformers/LaBSE`. It embeds the vocabularies, as a prior.",
    )
    vectors: dict[str, Path] = Field(
        default_factory=dict,
        description="Aligned word vectors in word2vec's text format, as `LANG=FILE`.",
    )
    pin: tuple[Path, ...] = Field(
        default=(), description="Two-column lists of pairs that must be in the matching."
    )
    forbid: tuple[Path, ...] = Field(
        default=(), description="Two-column lists of pairs that must not be in the matching."
    )

    _several = field_validator("dictionary", "pin", "forbid", mode="before")(one_or_many)

    @field_validator("encoder", mode="before")
    @classmethod
    def _folder_name(cls, value: Any) -> Any:
        return str(value) if isinstance(value, Path) else value

    @field_validator("prior", mode="before")
    @classmethod
    def _split_names(cls, value: Any) -> Any:
        names = one_or_many(value)
        if not names or not isinstance(names, list | tuple):
            return names
        return tuple(dict.fromkeys(",".join(map(str, names)).replace("+", ",").split(",")))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.pairs and self.pairs > self.vocabulary:
            raise ValueError(f"{self.pairs} pairs need a vocabulary of at least as many words")
        if "none" in self.prior and (len(self.prior) > 1 or self.method == "prior-only"):
            raise ValueError("prior 'none' goes neither with another prior nor with 'prior-only'")
        for name, prior in PRIOR_INPUTS.items():
            if self.prior and getattr(self, name) and prior not in self.prior:
                raise ValueError(f"{name!r} is used by prior {prior!r} alone; add that prior")
        if "pmi" in self.prior and not self.parallel:
            raise ValueError("prior 'pmi' needs aligned sentences: set parallel, as LANG=FILE")
        if self.encoder and self.vectors:
            raise ValueError("give an encoder or vectors, but not both")
        if "embedding" in self.prior and not (self.encoder or self.vectors):
            raise ValueError("prior 'embedding' needs an encoder, or vectors as LANG=FILE")
        dense = self.weighs_every_pair or "mcca" in self.prior
        if dense and self.vocabulary > DENSE_VOCABULARY:
            raise ValueError(
                f"'paper', 'prior-only' and 'mcca' take at most {DENSE_VOCABULARY:,} words; "
                "lower vocabulary"
            )
        return self

    def prior_weight(self, name: str) -> float:
        """What a prior's evidence is multiplied by."""
        return 1.0


class PaperSettings(MatchingSettings):
    """The published algorithm, whose M-step is its Equation 1."""

    method: Method = _with_default("method", "paper")
    rounds: int = Field(default=3, ge=1, le=100, description="Number of M-steps.")


class ProfileSettings(MatchingSettings):
    """The default: words are matched by their contexts, their topics and the prior."""

    weighs_every_pair: ClassVar[bool] = False

    rounds: int = _with_default("rounds", 3, PaperSettings)
    sweeps: int = _with_default("sweeps", 150)
    chains: int = _with_default("chains", 4)
    lambda_per_pair: float = _with_default("lambda_per_pair", 0.1)
    weigh_terms: bool = _with_default("weigh_terms", True)
    inference_steps: int = _with_default("inference_steps", 3)

    matching_per_chain: bool = Field(
        default=False,
        description="Give each chain its own matching. A pair's score is then the share of the "
        "chains that have it.",
    )

    near_context_weight: float = tuned(0.85, "Of the cosine of two words' near contexts.")
    wide_context_weight: float = tuned(2.18, "Of the cosine of their wide contexts.")
    grammar_weight: float = tuned(2.63, "Of the cosine of their function words and inflections.")
    topic_profile_weight: float = tuned(1.21, "Of the cosine of their topic profiles.")
    frequency_weight: float = tuned(0.7, "Of the difference of their log frequencies.")
    burstiness_weight: float = tuned(1.38, "Of the difference of their log uses per document.")
    ending_weight: float = tuned(0.57, "Of the affinity of their endings, and of their lengths.")
    hub_weight: float = tuned(0.43, "Of the mean score of each word's other candidates.")
    documents_weight: float = tuned(1.05, "Of the log number of documents with the rarer word.")
    edit_weight: float = tuned(1.0, "Of the `edit` prior's evidence.", ge=0)
    dictionary_weight: float = tuned(1.0, "Of the `dictionary` prior's evidence.", ge=0)
    pmi_weight: float = tuned(1.0, "Of the `pmi` prior's evidence.", ge=0)
    mcca_weight: float = tuned(1.0, "Of the `mcca` prior's evidence.", ge=0)
    embedding_weight: float = tuned(1.0, "Of the `embedding` prior's evidence.", ge=0)
    temperature: float = tuned(1.56, "Divides a pair's summed score, to give log odds.", gt=0)
    seed_evidence: float = tuned(7.5, "The priors' evidence above which a pair is in the seed.")
    least_score: float = tuned(
        0.25, "Without `pairs`, the score above which a pair is kept.", ge=0, le=1
    )
    rate_power: float = tuned(
        0.3,
        "The power of a word's relative frequency that is put down to its language.",
        ge=0,
        le=1,
    )
    least_tie: float = tuned(
        0.12, "The tie from which a topic is shared; 0 splits no topic.", ge=0, le=1
    )
    apart_leaning: float = tuned(
        0.22, "How far a word keeps to unshared topics before it is left unmatched.", gt=0, le=1
    )

    def prior_weight(self, name: str) -> float:
        return getattr(self, f"{name}_weight")


class PriorOnlySettings(MatchingSettings):
    """The paper's control: the matching that the prior alone prefers."""

    method: Method = _with_default("method", "prior-only")


class UnionSettings(TopicSettings):
    """Plain LDA on all words, in which words that are spelt alike are one word."""

    method: Method = _with_default("method", "union")


class IntersectionSettings(TopicSettings):
    """Plain LDA on the words that every language spells alike."""

    method: Method = _with_default("method", "intersection")


TopicSettings.methods = {
    kind.model_fields["method"].default: kind
    for kind in (
        ProfileSettings,
        PaperSettings,
        PriorOnlySettings,
        UnionSettings,
        IntersectionSettings,
    )
}
