"""From the training text and the settings to a kernel and its data."""

from typing import Any

import numpy as np
from jax.sharding import Mesh
from jaxtyping import Bool, Float, Int

from jaxmuto.sampling.devices import platform
from jaxmuto.tagging.coupled import MergedNodeKernel, SuperlingualKernel
from jaxmuto.tagging.gibbs import TALLIED_SWEEPS, MonolingualKernel
from jaxmuto.tagging.inputs.layout import Spelling, TagData, lay_out
from jaxmuto.tagging.inputs.training_text import Guidance, TrainingText
from jaxmuto.tagging.inputs.vocabulary import BOUNDARY, Vocabulary
from jaxmuto.tagging.priors import spelling
from jaxmuto.tagging.priors.projection import projected_counts
from jaxmuto.tagging.settings import SuperlingualSettings, TagSettings

_STRAY = 0.03  # A tag with less than this of the count of its word's commonest is not sampled.
_STRAY_VOTE = 0.01  # The same for the votes of a word that is in no lexicon.
_VALUES = 32
_LONGEST_WARM_UP = 50
_STARTING_ODDS = 20.0  # How strongly a value prefers its own tag at first.
_FIRMNESS_WITHOUT_LEXICON = (
    20.0  # There, the same-tag prior is all that gives the tags their names.
)


def choose_kernel(settings: TagSettings, mesh: Mesh) -> MonolingualKernel:
    """The kernel of the settings' method."""
    adapt: Any = "spelling" if settings.spelling else "concentrations"
    exact = getattr(settings, "exact", False)
    emissions, adapt = ("drawn", "nothing") if exact else (settings.emissions, adapt)
    common: tuple[Any, Any, bool] = (emissions, adapt, platform(mesh) == "cpu")
    match settings.method:
        case "monolingual":
            return MonolingualKernel(*common)
        case "merged":
            return MergedNodeKernel(*common)
    return SuperlingualKernel(*common, normalised=settings.method == "paper")


def value_count(text: TrainingText, settings: TagSettings) -> int:
    """Where stick-breaking is truncated; 0 for a method with no superlingual tags."""
    if not isinstance(settings, SuperlingualSettings):
        return 0
    return settings.superlingual_values or max(_VALUES, len(text.tags))


def tag_data(
    text: TrainingText,
    sets: Int[np.ndarray, "sets languages"],
    settings: TagSettings,
    shards: int = 1,
    guidance: Guidance | None = None,
) -> TagData:
    """The corpus laid out in `shards`, with the priors that the settings describe."""
    languages, _, states = text.shape
    guidance = guidance or Guidance.none(text)
    allowed = np.zeros(text.shape, bool)
    has = np.zeros((languages, states), bool)
    for index, vocabulary in enumerate(text.vocabularies):
        own = text.states(vocabulary)
        rows = slice(1, 1 + len(vocabulary.words))
        usual = _usual_tags(vocabulary, guidance.pseudo_counts[index, rows][:, own])
        allowed[index][rows, own] = usual
        fixed = guidance.fixed[index]
        allowed[index, text.words[index][fixed > 0], fixed[fixed > 0]] = True
        has[index, own[1:]] = True
    ambiguous = allowed.sum(2) > 1
    # A state that no word can take emits the boundary word, so that every Dirichlet is proper.
    allowed[:, BOUNDARY] = ~allowed.any(1)

    merged = settings.method == "merged"
    coupling_prior, starting_table = _coupling_priors(text, has, sets, settings)
    sweeps, observed = settings.sweeps, np.concatenate(guidance.fixed)
    fields: dict[str, Any] = {  # NumPy arrays, until the driver puts them on the devices.
        "text": lay_out(text.words, text.lengths, ambiguous, sets, shards, merged, observed),
        "transition_prior": np.float32(settings.transition_prior_per_tag) * _trigram_support(has),
        "emission_prior": np.float32(settings.emission_prior_per_word) * allowed,
        "coupling_prior": coupling_prior.astype(np.float32),
        "background": np.ones((languages, states), np.float32),
        "copy_weight": np.float32(getattr(settings, "copy_weight", 1)),
        "concentration": np.float32(getattr(settings, "concentration", 1)),
        "starting_table": starting_table.astype(np.float32),
        "spelling": _spelling(text, allowed, sets, settings, guidance),
        "adapts": np.ones(2, bool),
        "warm_up": np.int32(
            0 if settings.method == "product" else min(sweeps // 6, _LONGEST_WARM_UP)
        ),
        "tally_from": np.int32(max(sweeps // 2, sweeps - TALLIED_SWEEPS)),
    }
    return TagData(**fields)


def _usual_tags(
    vocabulary: Vocabulary, votes: Float[np.ndarray, "words states"]
) -> Bool[np.ndarray, "words states"]:
    """The tags that are sampled: those allowed, less the strays of a word's counts or votes.

    A chain would make a stray tag, which no other word needs, a second home for a frequent word.
    """
    counts = vocabulary.counts_of(vocabulary.folded)
    votes = votes * ~vocabulary.known(vocabulary.words)[:, None]
    usual = vocabulary.allowed(vocabulary.words)
    for evidence, share in ((counts, _STRAY), (votes * usual, _STRAY_VOTE)):
        usual &= np.maximum(evidence, 0.5) >= share * evidence.max(1, keepdims=True)
    return usual


def preferred_tags(text: TrainingText, values: int) -> Float[np.ndarray, "values states"]:
    """Value s prefers tag s, and the values beyond the last tag go round again."""
    return np.eye(text.shape[2])[1 + np.arange(values) % len(text.tags)]


def _trigram_support(has: Bool[np.ndarray, "languages states"]) -> np.ndarray:
    states = has.shape[1]
    support = np.tile(has[:, None, None, :], (1, states, states, 1))
    support[:, :, BOUNDARY] = False
    support[..., BOUNDARY] = True
    support[:, BOUNDARY, BOUNDARY] = has  # A sentence has at least one word.
    return support


def _coupling_priors(
    text: TrainingText, has: np.ndarray, sets: np.ndarray, settings: TagSettings
) -> tuple[np.ndarray, np.ndarray]:
    """The Dirichlet prior that ties the languages together, and the table for the first values."""
    per_tag = getattr(settings, "coupling_prior_per_tag", 0)
    values = value_count(text, settings)
    if settings.method == "merged":
        return per_tag * np.outer(*has), np.zeros(0)
    if not values:
        return np.zeros(0), np.zeros(0)
    preferred = preferred_tags(text, values) * has[:, None]
    start = has[:, None] + _STARTING_ODDS * preferred
    start /= start.sum(2, keepdims=True)
    firmness = np.array([1 if v.lexicon else _FIRMNESS_WITHOUT_LEXICON for v in text.vocabularies])
    strength = getattr(settings, "same_tag_prior", 0) * firmness * (sets >= 0).sum(0) / values
    return per_tag * has[:, None] + strength[:, None, None] * preferred, start


def _spelling(
    text: TrainingText,
    allowed: np.ndarray,
    sets: np.ndarray,
    settings: TagSettings,
    guidance: Guidance,
) -> Spelling:
    languages, types, states = text.shape
    types *= settings.spelling
    groups = np.zeros((languages, spelling.LEVELS, types), np.int32)
    weights = np.zeros((2, languages, types), np.float32)
    projected = np.zeros((languages, types, states), np.float32)
    openness = np.ones((languages, states), np.float32)
    if types:
        is_plain = np.zeros((languages, types), bool)
        for index, vocabulary in enumerate(text.vocabularies):
            real = slice(1, 1 + len(vocabulary.words))
            groups[index, :, real] = spelling.number_groups(vocabulary.words)[1]
            frequencies = np.bincount(text.words[index], minlength=real.stop)[real]
            weights[:, index, real] = spelling.vote_weights(vocabulary, frequencies)
            openness[index] = spelling.openness(allowed[index], weights[1, index])
            is_plain[index, real] = ~vocabulary.counts_of(vocabulary.folded).any(1)
        voters = sets if getattr(settings, "projection", False) else sets[:0]
        projected = projected_counts(
            text.words, allowed, weights[1] > 0, voters, settings.common_tag_prior
        )
        # An entry with counts needs no guess at its usual tag.
        projected = projected * is_plain[..., None] + guidance.pseudo_counts
    strength = np.full(languages, settings.emission_prior_per_word, np.float32)
    openness *= guidance.openness**spelling.OPENNESS_POWER
    return Spelling(groups, *weights, openness, strength, projected)  # type: ignore
