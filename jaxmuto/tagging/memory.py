"""Whether a fit is within the limits, and within its devices' memory."""

import numpy as np
from jax.sharding import Mesh

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.sampling.devices import check_memory, platform
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.tagging.training import TrainingText, value_count


def check_size(text: TrainingText, settings: TagSettings, mesh: Mesh) -> None:
    """Refuse a job that is past a limit, or that would not fit in memory."""
    languages, types, states = text.shape
    positions = int(text.lengths.sum() + 2 * np.count_nonzero(text.lengths))
    if positions > limits.TOKENS:
        raise InputError(f"the text has over {limits.TOKENS:,} tokens; use a part of it")
    if max(len(vocabulary.words) for vocabulary in text.vocabularies) > limits.WORD_TYPES:
        raise InputError(f"a language has over {limits.WORD_TYPES:,} word types; use less text")
    values = value_count(text, settings)
    trigrams, emissions = languages * states**3, languages * types * states
    by_method = {"merged": 2 * states**4, "paper": languages * states**2 * values}
    normalisers = by_method.get(settings.method, 0)
    if max(trigrams, emissions, normalisers) >= 2**31:
        raise InputError("the model has too many cells to index; use fewer languages or tags")
    own = positions / mesh.size
    # Floats of working space, by the buffers of the compiled sweep; then bytes of a chain's state.
    working = 16 * (trigrams + emissions) + 4 * normalisers + own * (8 + states + values)
    chain = 8 * (trigrams + emissions) + own * (8 + states)
    chains_at_once = 1 if platform(mesh) == "cpu" else settings.chains
    needed = 4 * working * chains_at_once + 3 * chain * settings.chains
    check_memory(mesh, needed, "chains, or the number of tags, languages or sentences")
