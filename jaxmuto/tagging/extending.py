"""A tagger as a posterior for `sampling.mcmc.Gibbs`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jaxtyping import Array

from jaxmuto.sampling.concentration import dirichlet_multinomial
from jaxmuto.sampling.mcmc import Posterior
from jaxmuto.tagging.fitting import Problem
from jaxmuto.tagging.gibbs import TagState
from jaxmuto.tagging.inputs.layout import TagData, single_shard
from jaxmuto.tagging.inputs.lexicons import LexiconSources
from jaxmuto.tagging.inputs.linking import LinkSources, Sets
from jaxmuto.tagging.inputs.training_text import choose_kernel, tag_data
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.text.parallel import ParallelText
from jaxmuto.text.treebank import SentenceSource


def tag_posterior(
    sources: Mapping[str, SentenceSource] | ParallelText,
    lexicons: LexiconSources,
    *,
    links: LinkSources | None = None,
    sets: Sets | None = None,
    sentence_links: Sequence[Path] = (),
    **settings: Any,
) -> Posterior:
    """The tags of parallel text, under the kernel that `Tagger(**settings).fit` would use.

    A program may replace `transition_prior` (languages x states x states x states) and
    `emission_prior` (languages x words x states); multiply the data's own, to keep their zeros.
    The sites are the kernel's: the tags of the padded token stream and the drawn parameters.
    """
    chosen = TagSettings(**settings)
    problem = Problem.create(
        chosen, sources, lexicons, links=links, sets=sets, sentence_links=sentence_links
    )
    kernel = choose_kernel(chosen, problem.mesh)

    def log_evidence(state: TagState, data: TagData) -> Array:
        priors, counts = kernel.learned_priors(state, data), state.counts
        transitions = dirichlet_multinomial(counts["transitions"], priors.transition_prior)
        return transitions + dirichlet_multinomial(counts["emissions"], priors.emission_prior, 1)

    data = single_shard(tag_data(problem.text, problem.sets, chosen))
    return Posterior(
        kernel, data, ("transition_prior", "emission_prior"), log_evidence, kernel.sites
    )
