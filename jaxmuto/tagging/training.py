"""From parallel sentences, lexicons and settings to a kernel and its data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from jax.sharding import Mesh
from jaxtyping import Bool, Int

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.sampling.devices import check_memory, platform
from jaxmuto.tagging import spelling
from jaxmuto.tagging.coupled import MergedNodeKernel, SuperlingualKernel
from jaxmuto.tagging.gibbs import TALLIED_SWEEPS, MonolingualKernel
from jaxmuto.tagging.layout import Spelling, TagData, coarse, lay_out
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.tagging.spelling import KNOBS
from jaxmuto.tagging.vocabulary import BOUNDARY, Lexicon, Sentences, Vocabulary

KNOBS.update(unk_proj=0.0, open=0.0, first=0.0, keep=1.0, pp=4.0, amb=3.0, every=10, div=1.0, power=1.0, soft=0, start=20.0, warm=0.17, rare=10.0, free=20.0, unknown=1.0)


@dataclass(frozen=True)
class TrainingText:
    """Parallel text as integers. States number the boundary, then the tags of all languages."""

    vocabularies: list[Vocabulary]
    words: list[Int[np.ndarray, " tokens"]]
    lengths: Int[np.ndarray, "languages sentences"]
    tags: list[str]

    @classmethod
    def create(
        cls, sentences: Mapping[str, Sentences], lexicons: Mapping[str, Lexicon], cased: bool
    ) -> "TrainingText":
        """Encode the text. A language with no lexicon takes the tags of all that have one."""
        vocabularies, words = [], []
        for language, text in sentences.items():
            lexicon = lexicons.get(language, {})
            tag_source = [lexicon] if lexicon else list(lexicons.values())
            vocabulary, tokens = Vocabulary.create(language, text, lexicon, tag_source, cased)
            vocabularies.append(vocabulary)
            words.append(tokens)
        tags = sorted({tag for vocabulary in vocabularies for tag in vocabulary.tags})
        if len(tags) > limits.TAGS:
            raise InputError(
                f"the lexicons hold {len(tags)} tags, and the limit is {limits.TAGS}; use a "
                f"coarser tag set (some of the tags: {', '.join(map(repr, tags[:5]))})"
            )
        lengths = np.array([list(map(len, text)) for text in sentences.values()], np.int64)
        return cls(vocabularies, words, lengths, tags)

    @property
    def shape(self) -> tuple[int, int, int]:
        """Languages, word types and states, padded as the kernel's tables are."""
        types = coarse(1 + max(len(vocabulary.words) for vocabulary in self.vocabularies))
        return len(self.words), types, -(-(1 + len(self.tags)) // 4) * 4

    def states(self, vocabulary: Vocabulary) -> Int[np.ndarray, " own_states"]:
        """The state of a language's boundary and of each of its tags."""
        return np.append(BOUNDARY, 1 + np.searchsorted(self.tags, vocabulary.tags))


def choose_kernel(settings: TagSettings, mesh: Mesh) -> MonolingualKernel:
    """The kernel of the settings' method."""
    adapt: Any = "spelling" if settings.value("spelling") else "concentrations"
    common = (settings.emissions, adapt, platform(mesh) == "cpu")
    match settings.method:
        case "monolingual":
            return MonolingualKernel(*common)
        case "merged":
            return MergedNodeKernel(*common)
    return SuperlingualKernel(*common, normalised=settings.method == "paper")


def value_count(text: TrainingText, settings: TagSettings) -> int:
    """Where stick-breaking is truncated; 0 for a method with no superlingual tags."""
    default = settings.value("superlingual_values")
    return settings.superlingual_values or (max(default, len(text.tags)) if default else 0)


def check_size(text: TrainingText, settings: TagSettings, mesh: Mesh) -> None:
    """Refuse a job that is past a limit, or that would not fit in memory."""
    languages, types, states = text.shape
    positions = int(text.lengths.sum() + 2 * np.count_nonzero(text.lengths))
    if positions > limits.TOKENS:
        raise InputError(f"the text has over {limits.TOKENS:,} tokens; use a part of it")
    values = value_count(text, settings)
    trigrams, emissions = languages * states**3, languages * types * states
    normalisers = {"merged": 2 * states**4, "paper": languages * states**2 * values}
    normalisers = normalisers.get(settings.method, 0)
    if max(trigrams, emissions, normalisers) >= 2**31:
        raise InputError("the model has too many cells to index; use fewer languages or tags")
    own = positions / mesh.size
    # Floats of working space, by the buffers of the compiled sweep; then bytes of a chain's state.
    working = 16 * (trigrams + emissions) + 4 * normalisers + own * (8 + states + values)
    chain = 8 * (trigrams + emissions) + own * (8 + states)
    chains_at_once = 1 if platform(mesh) == "cpu" else settings.chains
    needed = 4 * working * chains_at_once + 3 * chain * settings.chains
    check_memory(mesh, needed, "chains, or the number of tags, languages or sentences")


def tag_data(
    text: TrainingText,
    sets: Int[np.ndarray, "sets languages"],
    settings: TagSettings,
    shards: int = 1,
) -> TagData:
    """The corpus laid out in `shards`, with the priors that the settings describe."""
    languages, types, states = text.shape
    allowed = np.zeros(text.shape, bool)
    has = np.zeros((languages, states), bool)
    for index, vocabulary in enumerate(text.vocabularies):
        own = text.states(vocabulary)
        allowed[index][1 : 1 + len(vocabulary.words), own] = vocabulary.allowed(vocabulary.words)
        has[index, own[1:]] = True
    ambiguous = allowed.sum(2) > 1
    # A state that no word can take emits the boundary word, so that every Dirichlet is proper.
    allowed[:, BOUNDARY] = ~allowed.any(1)
    base = allowed.astype(np.float32)
    for index, vocabulary in enumerate(text.vocabularies):
        real = slice(1, 1 + len(vocabulary.words))
        own = text.states(vocabulary)
        f = np.bincount(text.words[index], minlength=real.stop)[real]
        known = vocabulary.known(vocabulary.words)
        base[index][real, own] *= np.where(known[:, None], 1, spelling.openness(vocabulary, f))

    merged = settings.method == "merged"
    coupling_prior, starting_table = _coupling_priors(text, has, sets, settings)
    sweeps = settings.value("sweeps")
    return TagData(
        text=lay_out(text.words, text.lengths, ambiguous, sets, shards, languages_apart=merged),
        transition_prior=np.float32(settings.transition_prior_per_tag) * _trigram_support(has),
        emission_prior=np.float32(settings.emission_prior_per_word) * base,
        coupling_prior=coupling_prior.astype(np.float32),
        concentration=np.float32(settings.value("concentration") or 1),
        starting_table=starting_table.astype(np.float32),
        spelling=_spelling(text, types if settings.value("spelling") else 0),
        warm_up=np.int32(min(sweeps * KNOBS["warm"], 50)),
        tally_from=np.int32(max(sweeps // 2, sweeps - TALLIED_SWEEPS)),
        extra=_projected(text, allowed, sets),
        knobs={k: np.float32(v) for k, v in KNOBS.items() if k in ("strength", "prefix_strength", "prefix", "sharp", "every", "div", "power", "first", "keep")},
    )


def _projected(text, allowed, sets):
    from scipy import sparse
    n = np.maximum(allowed.sum(2, keepdims=True), 1)
    known = np.zeros(allowed.shape[:2], bool)
    for i, v in enumerate(text.vocabularies):
        known[i, 1 : 1 + len(v.words)] = v.known(v.words)
    says = (allowed * known[..., None] / n ** KNOBS["amb"]).astype(np.float32)
    words = [np.where(c >= 0, w[c], 0) for c, w in zip(sets.T, text.words)]
    total = sum(s[w] for s, w in zip(says, words))
    out = np.zeros(allowed.shape, np.float32)
    for i, w in enumerate(words):
        M = sparse.coo_array((np.ones(len(w), np.float32), (w, np.arange(len(w)))), shape=(allowed.shape[1], len(w))).tocsr()
        got = np.maximum(M @ (total - says[i][w]), 0) * allowed[i]
        got[0] = 0
        p = got ** KNOBS["pp"]
        p /= p.sum(1, keepdims=True) + 1e-9
        freq = np.bincount(text.words[i], minlength=allowed.shape[1])
        out[i] = p * np.minimum(got.sum(1), freq)[:, None] / 0.5 * np.where(known[i], 1, KNOBS["unk_proj"])[:, None]
    return out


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
    """The Dirichlet prior that ties the languages together, and the warm-up's table."""
    per_tag = settings.value("coupling_prior_per_tag")
    values = value_count(text, settings)
    if settings.method == "merged":
        return per_tag * np.outer(*has), np.zeros(0)
    if not values:
        return np.zeros(0), np.zeros(0)
    # Value s is anchored at tag s, and the values beyond the last tag go round again.
    anchors = np.eye(has.shape[1])[1 + np.arange(values) % len(text.tags)] * has[:, None]
    start = has[:, None] + KNOBS["start"] * anchors
    start /= start.sum(2, keepdims=True)
    firmness = np.array([1 if v.lexicon else KNOBS["free"] for v in text.vocabularies])
    strength = (settings.value("anchor") or 0) * firmness * (sets >= 0).sum(0) / values
    return per_tag * has[:, None] + strength[:, None, None] * anchors, start


def _spelling(text: TrainingText, types: int) -> Spelling:
    groups = np.zeros((len(text.words), spelling.LEVELS, types), np.int32)
    weights = np.zeros((2, len(text.words), types), np.float32)
    for index, (vocabulary, tokens) in enumerate(zip(text.vocabularies, text.words, strict=True)):
        if types:
            real = slice(1, 1 + len(vocabulary.words))
            groups[index, :, real] = spelling.number_groups(vocabulary.words)[1]
            frequencies = np.bincount(tokens, minlength=real.stop)[real]
            weights[:, index, real] = spelling.vote_weights(vocabulary, frequencies)
    return Spelling(groups, *weights)  # type: ignore[arg-type]
