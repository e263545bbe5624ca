"""Whether a fit is within the limits, and within its devices' memory."""

import numpy as np
from jax.sharding import Mesh

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.sampling.devices import check_memory, group_count, platform, shard_count
from jaxmuto.tagging.gibbs import DRAWS
from jaxmuto.tagging.inputs.kernel_data import value_count
from jaxmuto.tagging.inputs.layout import COLOURS, coarse
from jaxmuto.tagging.inputs.training_text import TrainingText
from jaxmuto.tagging.settings import TagSettings

_HOST_BYTES_PER_POSITION, _HOST_BYTES_PER_SCORE = 200, 12
"""For the text, its layout and its features; and for each tag's scores in the classifier."""


def check_size(text: TrainingText, settings: TagSettings, mesh: Mesh) -> None:
    """Refuse a job that is past a limit, or that would not fit in memory."""
    if _positions(text) > limits.TOKENS:
        raise InputError(f"the text has over {limits.TOKENS:,} tokens; use a part of it")
    if max(len(vocabulary.words) for vocabulary in text.vocabularies) > limits.WORD_TYPES:
        raise InputError(f"a language has over {limits.WORD_TYPES:,} word types; use less text")
    if max(_cells(text, settings)) >= 2**31:
        raise InputError("the model has too many cells to index; use fewer languages or tags")
    on_cpu = platform(mesh) == "cpu"
    own = settings.model_copy(update={"chains": settings.chains // group_count(mesh)})
    needed = sweep_bytes(text, own, shard_count(mesh), on_cpu)
    if on_cpu:
        host = _HOST_BYTES_PER_POSITION + _HOST_BYTES_PER_SCORE * len(text.tags)
        needed += host * _positions(text) / len(mesh.local_devices)
    check_memory(mesh, needed, "chains, or the number of tags, languages or sentences")


def sweep_bytes(text: TrainingText, settings: TagSettings, shards: int, on_cpu: bool) -> float:
    """What the compiled sweep needs on one device, by the buffers that XLA reports for it."""
    languages, _, states = text.shape
    positions = coarse(-(-_positions(text) // shards))
    trigrams, emissions, normalisers = _cells(text, settings)
    data = 28 * positions + 12 * (trigrams + emissions)
    state = (states + DRAWS + 6) * positions + 8 * (trigrams + emissions)
    working: float = state + 32 * positions + 64 * (trigrams + emissions) + 12 * normalisers
    working += 4 * value_count(text, settings) * positions / languages  # Aligned sets x values.
    if not on_cpu:
        # There all chains run at once, each with the weights of a whole colour.
        working += 4 * states * positions / COLOURS
        working *= settings.chains
    # Each chain's state is held twice while it is replaced.
    return data + 2 * settings.chains * state + working


def _positions(text: TrainingText) -> int:
    """The tokens, and two boundaries for each sentence."""
    return int(text.lengths.sum() + 2 * np.count_nonzero(text.lengths))


def _cells(text: TrainingText, settings: TagSettings) -> tuple[int, int, int]:
    """The sizes of the tables of trigrams, of emissions and of the papers' normalisers."""
    languages, types, states = text.shape
    normalisers = {
        "merged": 2 * states**4,
        "paper": languages * states**2 * value_count(text, settings),
    }
    return languages * states**3, languages * types * states, normalisers.get(settings.method, 0)
