"""A user's NumPyro program for the tagger's priors: in a fit, or under `sampling.mcmc.Gibbs`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from jaxmuto.sampling.concentration import DirichletCounts, log_rising_ratio
from jaxmuto.sampling.draws import Key
from jaxmuto.sampling.driver import Chains
from jaxmuto.sampling.extension import run_extended
from jaxmuto.sampling.isolation import isolated
from jaxmuto.sampling.mcmc import ModelPosterior
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.sampling.priors import Evidence, Extensible, PriorProgram, Values
from jaxmuto.sampling.sites import SiteDraws
from jaxmuto.tagging import model
from jaxmuto.tagging.coupled import MergedNodeKernel, SuperlingualKernel
from jaxmuto.tagging.fitting import TagProblem
from jaxmuto.tagging.gibbs import TagState
from jaxmuto.tagging.inputs.kernel_data import choose_kernel, preferred_tags
from jaxmuto.tagging.inputs.layout import TagData, single_shard
from jaxmuto.tagging.inputs.linking import LinkSources, Sets
from jaxmuto.tagging.inputs.reading import LexiconSources, ParallelSources, TextSources
from jaxmuto.tagging.priors.adaptation import frozen
from jaxmuto.tagging.settings import TagSettings

_ADAPTED = ("transition_prior", "emission_prior")
_LONGEST_HOLD = 100


class TagContext(NamedTuple):
    """What a function of priors is given. The three priors are those of a fit without it."""

    languages: list[str]
    states: list[str]
    """Each state's tag. It is empty for the boundary, which is state 0, and for padding."""
    words: list[list[str]]
    """Each language's word types, in lower case. Type 0 is the boundary, and padding follows."""
    transition_prior: Float[np.ndarray, "languages states states states"]
    emission_prior: Float[np.ndarray, "languages types states"]
    coupling_prior: Float[np.ndarray, "..."]
    """Languages x values x states, for the methods with superlingual values."""
    same_tag: Bool[np.ndarray, "values states"]
    """The tag that each superlingual value prefers in every language."""


@dataclass(frozen=True, eq=False)
class _WeightedCounts:
    """`DirichletCounts` for counts that need not be whole."""

    counts: Float[Array, "..."]

    def __call__(self, prior: Array, reference: Array) -> Float[Array, ""]:
        def rising(counts: Array, new: Array, old: Array, change: Array) -> Array:
            # Γ(n + a) = Γ(n + 1 + a) / (n + a)
            last = jnp.log1p(change / jnp.where(counts > 0, counts + old, 1) * (counts > 0))
            return log_rising_ratio(jnp.where(counts > 0, counts + 1, 0), new, old, change) - last

        cells = self.counts, prior, reference, prior - reference
        return jnp.sum(rising(*cells).sum(-1) - rising(*(x.sum(-1) for x in cells)))


class ExtensibleTags(Extensible):
    """A tagger's kernel. A prior that a program gives is used as it is, with the model's zeros."""

    def prior_shapes(self, data: TagData) -> dict[str, tuple[int, ...]]:
        coupled = ["coupling_prior"] if isinstance(self.kernel, SuperlingualKernel) else []
        return {name: getattr(data, name).shape for name in (*_ADAPTED, *coupled)}

    def with_priors(self, data: TagData, priors: Values) -> TagData:
        given: Any = {name: jnp.where(getattr(data, name) > 0, x, 0) for name, x in priors.items()}
        kept = np.array([name not in priors for name in _ADAPTED])
        return data._replace(**given, adapts=data.adapts & kept)

    def evidence(self, state: TagState, data: TagData) -> dict[str, Evidence]:
        counts = state.counts
        found: dict[str, Evidence] = {
            "transition_prior": DirichletCounts(counts["transitions"]),
            "emission_prior": DirichletCounts(counts["emissions"], 1),
        }
        if "superlingual" in counts:
            found["coupling_prior"] = _WeightedCounts(data.copy_weight * counts["superlingual"])

        def on_support(name: str, *priors: Array) -> Float[Array, ""]:
            return found[name](*(jnp.where(getattr(data, name) > 0, x, 0) for x in priors))

        return {name: partial(on_support, name) for name in found}

    def warm_for(self, data: TagData, sweeps: int) -> TagData:
        return data._replace(warm_up=jnp.minimum(data.warm_up, sweeps))

    def sites(self, key: Key, state: TagState, data: TagData) -> Values:
        return self.kernel.sites(state, data, key)

    def program(self, data: TagData) -> None:
        if isinstance(self.kernel, SuperlingualKernel):
            return (model.paper if self.kernel.normalised else model.product)(data)
        is_merged = isinstance(self.kernel, MergedNodeKernel)
        return (model.merged if is_merged else model.monolingual)(data)


def sample_extended(
    problem: TagProblem,
    data: TagData,
    priors: Callable[[TagContext], Mapping[str, Any]],
    monitor: Monitor | None,
) -> tuple[Chains, SiteDraws]:
    """`problem.sample` under a user's priors. Its sites are kept from the second half."""
    data, text, sweeps = frozen(data), problem.text, problem.settings.sweeps
    states = ["", *text.tags] + [""] * (text.shape[2] - 1 - len(text.tags))
    values = data.coupling_prior.shape[1] if data.coupling_prior.ndim == 3 else 0
    context = TagContext(
        [vocabulary.language for vocabulary in text.vocabularies],
        states,
        [["", *vocabulary.folded] for vocabulary in text.vocabularies],
        np.asarray(data.transition_prior),
        np.asarray(data.emission_prior),
        np.asarray(data.coupling_prior),
        preferred_tags(text, values) > 0,
    )
    return run_extended(
        ExtensibleTags(choose_kernel(problem.settings, problem.mesh)),
        PriorProgram(partial(priors, context)),
        data,
        **problem.schedule(),
        hold=min(sweeps // 6, _LONGEST_HOLD),
        warm_up=sweeps // 2,
        monitor=monitor,
    )


@isolated()
def tag_posterior(
    sources: ParallelSources,
    lexicons: LexiconSources | None = None,
    *,
    tagged: TextSources | None = None,
    unaligned: TextSources | None = None,
    links: LinkSources | None = None,
    sets: Sets | None = None,
    sentence_links: Sequence[Path] = (),
    **settings: Any,
) -> ModelPosterior:
    """The tags of parallel text, under the kernel that `Tagger(**settings).fit` would use.

    A program may replace `transition_prior` (languages x states x states x states),
    `emission_prior` (languages x words x states) and `coupling_prior` (languages x values x
    states). The sites are the tags of the padded token stream and the drawn parameters.

    Parameters
    ----------
    sources, lexicons, tagged, unaligned, links, sets, sentence_links
        As for `Tagger.fit`.
    **settings
        As for `Tagger`. With `exact=True`, the chain samples the NumPyro program exactly.

    Examples
    --------
    >>> posterior = tag_posterior({"en": ["a b"]}, {"en": {"a": "X", "b": "Y"}}, exact=True)
    >>> posterior.data.transition_prior.shape
    (1, 4, 4, 4)
    """
    chosen = TagSettings(**settings)
    given = tagged, unaligned, links, sets, sentence_links
    problem = TagProblem.create(chosen, sources, lexicons, *given)
    data = single_shard(frozen(problem.data(shards=1)))
    return ModelPosterior(ExtensibleTags(choose_kernel(chosen, problem.mesh)), data)
