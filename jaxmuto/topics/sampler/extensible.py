"""MuTo's kernels under priors that a user's program gives."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt32

from jaxmuto.sampling import draws
from jaxmuto.sampling.concentration import DirichletCounts, log_rising_ratio
from jaxmuto.sampling.diagnostics import align
from jaxmuto.sampling.driver import Chains, to_host
from jaxmuto.sampling.extension import run_extended
from jaxmuto.sampling.priors import Evidence, Extensible, PriorProgram, Values
from jaxmuto.sampling.sites import SiteDraws
from jaxmuto.topics.model import topics_with_rates
from jaxmuto.topics.sampler import rates
from jaxmuto.topics.sampler.estep import EStep, Sweeps
from jaxmuto.topics.sampler.kernels import TopicData, TopicState

_LEAST_PRIOR = 1e-12


@dataclass(frozen=True)
class ExtensibleTopics(Extensible):
    """A program may set `alpha` by document and topic, and `smoothing` by topic and pair."""

    pairs: int = field(compare=False)
    """In use. Only the check of shapes reads it, so another matching needs no compilation."""

    def prior_shapes(self, data: TopicData) -> dict[str, tuple[int, ...]]:
        topics = self.kernel.topics
        return {"alpha": (len(data.lengths), topics), "smoothing": (topics, self.pairs)}

    def with_priors(self, data: TopicData, priors: Values) -> TopicData:
        given = {name: jnp.maximum(prior, _LEAST_PRIOR) for name, prior in priors.items()}
        alpha, smoothing = given.get("alpha", data.alpha), given.get("smoothing", data.smoothing)
        if alpha.ndim and "alpha" in given:
            alpha = jnp.atleast_2d(alpha)
            alpha = alpha if data.order is None or len(alpha) == 1 else alpha[data.order]
            alpha = jnp.broadcast_to(alpha, (len(alpha), self.kernel.topics))
        if smoothing.ndim and "smoothing" in given:
            table = jnp.where(self._in_use(data), self._padded(smoothing), 0)
            smoothing = jnp.broadcast_to(table, (self.kernel.topics, self.kernel.pairs)).T
        return data._replace(alpha=alpha, smoothing=smoothing)

    def evidence(self, state: TopicState, data: TopicData) -> dict[str, Evidence]:
        counts = self.kernel.document_counts(state, data)
        if data.order is not None:
            counts = jnp.zeros_like(counts).at[data.order].set(counts)

        def floored(evidence: Evidence, *priors: Array) -> Float[Array, ""]:
            return evidence(*(jnp.maximum(prior, _LEAST_PRIOR) for prior in priors))

        in_topics = partial(self._smoothing_evidence, state, data)
        return {
            "alpha": partial(floored, DirichletCounts(counts)),
            "smoothing": partial(floored, in_topics),
        }

    def warm_for(self, data: TopicData, sweeps: int) -> TopicData:
        return data._replace(warm_sweeps=jnp.minimum(data.warm_sweeps, sweeps))

    def sites(self, key: draws.Key, state: TopicState, data: TopicData) -> Values:
        theta_key, beta_key = jax.random.split(key)
        theta = draws.dirichlet(theta_key, self.kernel.table(state.document_counts) + data.alpha)
        weights = self.kernel.draw_weights(beta_key, state, data, data.smoothing, jnp.ones(()))
        beta = weights.T[: self.kernel.topics]
        return {"theta": theta, "beta": beta / beta.sum(axis=1, keepdims=True)}

    def program(self, data: TopicData) -> Any:
        lengths = np.asarray(data.lengths)
        document = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        word, number = (np.asarray(x)[: data.tokens.blocks].ravel() for x in data.tokens[1:3])
        observed = word[np.argsort(number)][len(word) - len(document) :]
        language, own_rates = data.language, data.rates
        if language is None or own_rates is None:
            language, own_rates = jnp.zeros(len(lengths), int), jnp.ones((1, self.kernel.pairs))
        priors = data.alpha, data.smoothing.T
        return topics_with_rates(
            language, document, own_rates, self.kernel.topics, *priors, observed, summed_out=True
        )

    def _in_use(self, data: TopicData) -> Array:
        return jnp.arange(self.kernel.pairs) < data.pairs

    def _padded(self, smoothing: Array) -> Array:
        """With two axes, of which the second has size 1 or the tables' room."""
        table = jnp.atleast_2d(smoothing)
        spare = self.kernel.pairs - table.shape[1] if table.shape[1] > 1 else 0
        return jnp.pad(table, ((0, 0), (0, spare)))

    def _smoothing_evidence(
        self, state: TopicState, data: TopicData, prior: Array, reference: Array
    ) -> Float[Array, ""]:
        prior, reference, counts = self._padded(prior), self._padded(reference), state.pair_counts.T
        cells, change = log_rising_ratio(counts, prior, reference), prior - reference
        if state.loads is not None and data.rates is not None:
            return jnp.sum(cells - change * rates.log_costs(state.loads, data.rates, data.pairs).T)
        masses = (jnp.sum(own * self._in_use(data), axis=1) for own in (prior, reference, change))
        return jnp.sum(cells.sum(axis=1) - log_rising_ratio(counts.sum(axis=1), *masses))


def run_with_priors(
    step: EStep,
    program: PriorProgram,
    data: TopicData,
    keys: UInt32[np.ndarray, "chains 2"],
    sweeps: Sweeps,
    driver_options: dict[str, Any],
) -> tuple[Chains, SiteDraws]:
    """The chains of an E-step. Before any site moves, all number their topics as the first does.

    That way a site that is indexed by topic means the same in each, whichever its axes are.
    """
    settled = sweeps.hold // sweeps.chunk * sweeps.chunk
    is_needed = sweeps.keeps_draws and len(keys) > 1 and program.preview[1]

    def revise(done: int, state: TopicState) -> TopicState | None:
        return relabelled(to_host(state), step) if is_needed and done == settled else None

    return run_extended(
        ExtensibleTopics(step.kernel, int(data.pairs)),
        *(program, data, keys, 2 * sweeps.warm_up, step.mesh),
        hold=sweeps.hold,
        warm_up=sweeps.warm_up,
        stop=sweeps.total,
        revise=revise,
        **driver_options,
    )


def relabelled(state: Any, step: EStep) -> TopicState:
    """Chains that have summed no counts yet, with each topic numbered as its like in the first."""
    topics = state.pair_counts.swapaxes(1, 2) / np.maximum(state.pair_counts.sum(1), 1)[..., None]
    spare = np.arange(step.kernel.topics, step.kernel.search.padded)
    chains = []
    for number, own in enumerate(topics):
        order = align(topics[0], own).second
        chain = jax.tree.map(lambda leaf, number=number: leaf[number], state)
        rows = chain.document_counts.reshape(-1, step.kernel.search.padded)
        pair_counts, loads = jax.tree.map(
            partial(np.take, indices=order, axis=-1), (chain.pair_counts, chain.loads)
        )
        chains.append(
            chain._replace(
                assignments=np.argsort(order).astype(state.assignments.dtype)[chain.assignments],
                document_counts=rows[:, [*order, *spare]].reshape(chain.document_counts.shape),
                pair_counts=pair_counts,
                loads=loads,
            )
        )
    return jax.tree.map(lambda *leaves: np.stack(leaves), *chains)
