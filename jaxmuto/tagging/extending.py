"""A tagger as a posterior for `sampling.mcmc.Gibbs`."""

from collections.abc import Mapping
from typing import Any

from jaxtyping import Array

from jaxmuto.sampling.concentration import dirichlet_multinomial
from jaxmuto.sampling.devices import device_mesh
from jaxmuto.sampling.mcmc import Posterior
from jaxmuto.tagging import inputs
from jaxmuto.tagging.gibbs import TagState
from jaxmuto.tagging.layout import TagData, single_shard
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.tagging.training import TrainingText, choose_kernel, tag_data
from jaxmuto.text.parallel import read_parallel


def tag_posterior(
    sources: Mapping[str, Any], lexicons: Mapping[str, Any], **settings: Any
) -> Posterior:
    """The tags of parallel text, under the kernel that `Tagger(**settings)` would use.

    A program may replace `transition_prior` (languages x states x states x states) and
    `emission_prior` (languages x words x states); multiply the data's own, to keep their zeros.
    The sites are the kernel's: the tags of the padded token stream and the drawn parameters.
    """
    chosen = TagSettings(**settings)
    mesh, parallel = device_mesh(chosen.device), read_parallel(sources, chosen)
    entries = inputs.read_lexicons(lexicons, list(sources), chosen)
    text = TrainingText.create(parallel.sentences, entries, chosen.value("spelling"))
    sets = inputs.find_sets(parallel, chosen, None, None, mesh, None)
    kernel = choose_kernel(chosen, mesh)

    def log_evidence(state: TagState, data: TagData) -> Array:
        priors, counts = kernel.learned_priors(state, data), state.counts
        transitions = dirichlet_multinomial(counts["transitions"], priors.transition_prior)
        return transitions + dirichlet_multinomial(counts["emissions"], priors.emission_prior, 1)

    data = single_shard(tag_data(text, sets, chosen))
    return Posterior(
        kernel, data, ("transition_prior", "emission_prior"), log_evidence, kernel.sites
    )
