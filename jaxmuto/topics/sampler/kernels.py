"""Two exact Gibbs schedules for MuTo's topics, given a matching.

Given the matching, a matched token is a draw of its pair, so both languages form one corpus over
pairs. An unmatched token says nothing of the topics, and its topic is summed out. With D the
document-topic counts and C the pair-topic counts, a sweep draws

    beta_k ~ Dirichlet(C_k + lambda)

and then the topic z of each token, of pair w in document d:

    Collapsed:    p(z = k) ~ (D_dk without the token + alpha) beta_kw,   a document in turn
    Uncollapsed:  p(z = k) ~ theta_dk beta_kw,  theta_d ~ Dirichlet(D_d + alpha),   all at once

Where the languages have rates, `rates.py` keeps the draw of beta conjugate, and a token's weight is
divided by its language's exposure to the topic.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, UInt

from jaxmuto.sampling import concentration, draws
from jaxmuto.sampling.concentration import CountHistogram
from jaxmuto.sampling.devices import SHARDS
from jaxmuto.sampling.draws import Key
from jaxmuto.sampling.tables import add, take
from jaxmuto.topics.sampler import rates
from jaxmuto.topics.sampler.packing import Tokens
from jaxmuto.topics.sampler.token_draw import TopicSearch
from jaxmuto.topics.sampler.topic_draw import draw_topics

THINNING = 5
"""Sweeps between the counts that are averaged, and between updates of learned priors."""

# The warm start's priors, as multiples of the mean count in a cell, and its power of the topics.
_WARM_ALPHA, _FIRST_SMOOTHING, _LAST_SMOOTHING, _WARM_POWER = 0.05, 0.7, 0.02, 1.2


class TopicData(NamedTuple):
    """The corpus under one matching, and the priors."""

    tokens: Tokens
    lengths: Int[Array, " documents"]
    pairs: Int[Array, ""]
    """Pairs in use; the tables have room for `TopicKernel.pairs`."""
    alpha: Float[Array, ""] | Float[Array, "#documents topics"]
    """The prior of the topic proportions, per topic."""
    smoothing: Float[Array, ""] | Float[Array, "pairs topics"]
    """The prior of the topics, per pair. A table has 0 past the pairs in use."""
    warm_sweeps: Int[Array, ""]
    """Sweeps at the start that search for a good mode and do not sample the posterior."""
    burn_in: Int[Array, ""]
    language: Int[Array, " documents"] | None = None
    rates: Float[Array, "languages pairs"] | None = None
    """None in the paper's model."""
    order: Int[Array, " documents"] | None = None
    """Each document's place in a user's priors, if that is not its place here."""


class TopicState(NamedTuple):
    """The tokens' topics, what follows from them, and sums for the posterior means."""

    assignments: UInt[Array, "blocks rows lanes"]
    document_counts: Int[Array, " document_cells"]
    pair_counts: Int[Array, "pairs topics"]
    alpha: Float[Array, ""]
    smoothing: Float[Array, ""]
    document_sums: Float[Array, " document_cells"]
    pair_sums: Float[Array, "pairs topics"]
    summed: Int[Array, ""]
    loads: rates.Loads | None = None


def _when(condition: Array, update: Callable[[Any], Any], value: Any) -> Any:
    """`lax.cond` that updates in place."""
    return lax.fori_loop(0, condition.astype(jnp.int32), lambda _, x: update(x), value)


@dataclass(frozen=True)
class TopicKernel:
    """What the schedules share: the start, the topics' draw, the counts and the priors."""

    search: TopicSearch
    pairs: int
    documents: int
    """Documents on a shard."""
    largest_count: int
    """A bound on every cell of the count tables."""
    learn_priors: bool = False

    sharded: ClassVar = frozenset({"tokens", "assignments", "document_counts", "document_sums"})

    @property
    def topics(self) -> int:
        """The number of topics."""
        return self.search.topics

    @property
    def topic_type(self) -> np.dtype:
        """The smallest type that holds a token's topic."""
        return np.min_scalar_type(self.topics - 1)

    def init(self, key: Key, data: TopicData) -> TopicState:
        """Random topics, in proportion to the priors' means."""

        def at_random(block: Array, old: Array, counts: Array) -> tuple[Array, Array]:
            document, word, number = (slots[block].ravel() for slots in data.tokens[:3])
            uniforms = self.search.uniforms(key, number)
            if data.alpha.ndim or data.smoothing.ndim:
                drawn = self.search.draw(uniforms, theta, jnp.zeros(()), beta, document, word)
            else:
                drawn = (uniforms[0].real * self.topics).astype(jnp.int32)
            return drawn.reshape(old.shape), add(counts, self._cells(document, drawn))

        theta = self._own_alpha(data.alpha, data)
        beta = data.smoothing / self._total(data.smoothing, data)
        beta = self.search.widen(jnp.broadcast_to(beta, (self.pairs, self.topics)))

        empty = jnp.zeros(self.documents * self.search.padded, jnp.int32)
        unset = jnp.zeros_like(data.tokens.word, self.topic_type)
        moved = self._sweep(at_random, data.tokens, unset, empty)
        sums = jnp.zeros(moved[1].shape, jnp.float32), jnp.zeros(moved[2].shape, jnp.float32)
        state = TopicState(*moved, data.alpha.mean(), self._mean(data), *sums, jnp.int32(0))
        if data.rates is None:
            return state
        flat = jnp.tile(data.rates.sum(axis=1, keepdims=True) / data.pairs, self.topics)
        return self._with_loads(jax.random.fold_in(key, 0), state, data, flat, data.smoothing)

    def step(self, key: Key, state: TopicState, data: TopicData, sweep: Array) -> TopicState:
        """One sweep."""
        topic_key, token_key, prior_key = jax.random.split(key, 3)
        alpha, smoothing, power = self._tempered(state, data, sweep)
        weights = self.draw_weights(topic_key, state, data, smoothing, power)
        # The exposure at a rate of 1 is a topic's total. Scaling a token's draw saves a pass.
        flat = jnp.ones((1, self.pairs))
        every = flat if data.rates is None else jnp.vstack([flat, data.rates])
        exposures = rates.exposures(every, weights)[:, : self.topics]
        total, exposures = exposures[0], exposures[data.rates is not None :]
        assignments, document_counts, pair_counts = self.move_tokens(
            token_key, state, data, alpha, weights.ravel(), exposures
        )
        state = state._replace(
            assignments=assignments, document_counts=document_counts, pair_counts=pair_counts
        )
        if data.rates is not None:
            load_key, prior_key = jax.random.split(prior_key)
            state = self._with_loads(load_key, state, data, exposures / total, smoothing)
        return self._take_stock(prior_key, state, data, sweep)

    def move_tokens(
        self,
        key: Key,
        state: TopicState,
        data: TopicData,
        alpha: Array,
        beta: Array,
        exposures: Float[Array, "languages topics"],
    ) -> tuple[Array, Array, Array]:
        """New assignments, with their document and pair counts, given flat, widened tables."""
        raise NotImplementedError

    def summary(self, state: TopicState, data: TopicData) -> dict[str, Array]:
        """The collapsed log joint of pairs and topics per token, and the priors if learned."""
        documents, pairs = self._tallies(state, data)
        priors = state if self.learn_priors else data
        if priors.alpha.ndim:
            table = self.document_counts(state, data)
            log_joint = concentration.dirichlet_multinomial(table, priors.alpha)
        else:
            log_joint = concentration.log_evidence(documents, priors.alpha)
        if priors.smoothing.ndim:
            table = state.pair_counts.T
            log_joint += concentration.dirichlet_multinomial(table, priors.smoothing.T)
        else:
            log_joint += concentration.log_evidence(pairs, priors.smoothing)
        if state.loads is not None and data.rates is not None:
            mass = self._total(priors.smoothing, data)
            arguments = state.pair_counts, data.rates, data.pairs, priors.smoothing, mass
            log_joint += rates.log_evidence_change(state.loads, *arguments)
        tokens = jnp.maximum(data.lengths.sum(), 1)
        # A reciprocal and an integer sum leave the compiler no choice that changes a last digit.
        entropies = jnp.rint(jax.scipy.special.entr(pairs.totals * (1 / tokens)) * 2**20)
        learned = {"alpha_per_topic": state.alpha, "lambda_per_pair": state.smoothing}
        return {
            "log_joint": log_joint / tokens,
            "topic_entropy": entropies.astype(jnp.int32).sum() / 2**20,
            **(learned if self.learn_priors else {}),
        }

    def draw_weights(
        self, key: Key, state: TopicState, data: TopicData, smoothing: Array, power: Array
    ) -> Float[Array, "pairs padded"]:
        """Multiples of the topics, from their posterior, as wide as the search."""
        given = state.pair_counts, smoothing, data.pairs, data.rates, state.loads
        return draw_topics(key, *given, power, self.search.padded)

    def _cells(self, document: Array, topic: Array) -> Array:
        return document * self.search.padded + topic

    def table(self, cells: Array) -> Array:
        """A flat, widened table of the shard's documents as documents x topics."""
        return cells.reshape(self.documents, -1)[:, : self.topics]

    def document_counts(self, state: TopicState, data: TopicData) -> Int[Array, "documents topics"]:
        """The counts of all shards' documents, on each of them."""
        whole = jnp.zeros((len(data.lengths), self.topics), jnp.int32)
        own = self.table(state.document_counts)  # Its rows past the shard's documents are empty.
        return lax.psum(whole.at[self._own_documents(data.tokens)].add(own, mode="drop"), SHARDS)

    def _own_alpha(self, alpha: Array, data: TopicData) -> Float[Array, " document_cells"]:
        alpha = jnp.broadcast_to(alpha, (len(data.lengths), self.topics))
        return self.search.widen(take(alpha, self._own_documents(data.tokens)))

    def _total(self, smoothing: Array, data: TopicData) -> Float[Array, "*#topics"]:
        """Lambda, summed over each topic's pairs."""
        return smoothing.sum(axis=0) if smoothing.ndim else data.pairs * smoothing

    def _mean(self, data: TopicData) -> Float[Array, ""]:
        smoothing = data.smoothing
        return self._total(smoothing, data).mean() / data.pairs if smoothing.ndim else smoothing

    def _own_documents(self, tokens: Tokens) -> Int[Array, " documents"]:
        return tokens.first_document + jnp.arange(self.documents)

    def _own_languages(self, data: TopicData) -> Int[Array, " documents"]:
        if data.language is None:
            return jnp.zeros(self.documents, jnp.int32)
        return take(data.language, self._own_documents(data.tokens))

    def _with_loads(
        self, key: Key, state: TopicState, data: TopicData, exposures: Array, smoothing: Array
    ) -> TopicState:
        rows = state.document_counts.reshape(self.documents, -1)
        counts = jax.ops.segment_sum(rows, self._own_languages(data), len(exposures))
        counts = lax.psum(counts[:, : self.topics], SHARDS)
        total = self._total(smoothing, data)
        return state._replace(loads=rates.draw_loads(key, counts, exposures, total))

    def _tempered(self, state: TopicState, data: TopicData, sweep: Array) -> tuple[Array, ...]:
        """This sweep's alpha, lambda and power of the topics: the model's own, once it is warm.

        Flat priors keep every move open while they cool, and a power above 1 parts the topics. A
        user's prior keeps its shape: the cells below its mean are raised in proportion.
        """
        priors = state if self.learn_priors else data
        warm = sweep < data.warm_sweeps
        per_topic = warm * data.lengths.sum() / self.topics
        progress = jnp.minimum(sweep / jnp.maximum(data.warm_sweeps, 1), 1)
        cooling = _FIRST_SMOOTHING * (_LAST_SMOOTHING / _FIRST_SMOOTHING) ** progress

        def raised(prior: Array, mean: Array, least: Array) -> Array:
            return jnp.maximum(prior, least * jnp.minimum(prior / mean, 1) if prior.ndim else least)

        alpha = raised(priors.alpha, data.alpha.mean(), _WARM_ALPHA * per_topic / len(data.lengths))
        return (
            self._own_alpha(alpha, data) if alpha.ndim else alpha,
            raised(priors.smoothing, self._mean(data), cooling * per_topic / data.pairs),
            jnp.where(warm, _WARM_POWER, 1),
        )

    def _sweep(
        self,
        move: Callable[[Array, Array, Array], tuple[Array, Array]],
        tokens: Tokens,
        assignments: Array,
        document_counts: Array,
    ) -> tuple[Array, Array, Array]:
        """Apply `move` to each block in use, and count the pairs' topics over all shards."""

        def visit(block: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
            drawn, counts = move(block, assignments[block], carry[1])
            drawn = drawn.astype(self.topic_type)
            return lax.dynamic_update_index_in_dim(carry[0], drawn, block, 0), counts

        def tally(block: Array, counts: Array) -> Array:
            return add(counts, tokens.word[block] * self.topics + moved[block])

        start = jnp.zeros_like(assignments), document_counts
        moved, document_counts = lax.fori_loop(0, tokens.blocks, visit, start)
        # In a pass of their own, the counts do not crowd the topics out of the cache.
        empty = jnp.zeros(self.pairs * self.topics, jnp.int32)
        pair_counts = lax.fori_loop(0, tokens.blocks, tally, empty)
        return moved, document_counts, lax.psum(pair_counts.reshape(-1, self.topics), SHARDS)

    def _tallies(self, state: TopicState, data: TopicData) -> tuple[CountHistogram, CountHistogram]:
        largest = self.largest_count
        in_documents = concentration.histogram(self.table(state.document_counts), largest)
        in_pairs = concentration.histogram(state.pair_counts, largest)
        return (
            CountHistogram(lax.psum(in_documents, SHARDS), data.lengths, self.topics),
            CountHistogram(in_pairs, state.pair_counts.sum(0), data.pairs),
        )

    def _take_stock(self, key: Key, state: TopicState, data: TopicData, sweep: Array) -> TopicState:
        """Every few sweeps, resample learned priors and add the counts to their sums."""
        due = (sweep + 1) % THINNING == 0

        def resample(priors: tuple[Array, Array]) -> tuple[Array, ...]:
            keys = jax.random.split(key)
            documents, pairs = self._tallies(state, data)
            if state.loads is not None and data.rates is not None:
                slope = rates.smoothing_slope(state.loads, data.rates, data.pairs)
                pairs = pairs._replace(totals=0 * pairs.totals, overflow=slope)
            return tuple(map(concentration.resample, keys, (documents, pairs), priors))

        def accumulate(sums: tuple[Array, ...]) -> tuple[Array, ...]:
            # Tied to the sums, or XLA would convert the counts to floats in every sweep.
            counts = state.document_counts, state.pair_counts, 1
            return tuple(map(jnp.add, *lax.optimization_barrier((sums, counts))))

        priors = (state.alpha, state.smoothing)
        if self.learn_priors:
            priors = _when(due & (sweep >= data.warm_sweeps), resample, priors)
        sums = state.document_sums, state.pair_sums, state.summed
        in_documents, in_pairs, summed = _when(due & (sweep >= data.burn_in), accumulate, sums)
        state = state._replace(alpha=priors[0], smoothing=priors[1])
        return state._replace(document_sums=in_documents, pair_sums=in_pairs, summed=summed)


class Collapsed(TopicKernel):
    """Topics drawn and topic proportions collapsed: a row of distinct documents at a time."""

    def move_tokens(
        self,
        key: Key,
        state: TopicState,
        data: TopicData,
        alpha: Array,
        beta: Array,
        exposures: Float[Array, "languages topics"],
    ) -> tuple[Array, Array, Array]:
        tokens = data.tokens
        lanes = tokens.word.shape[-1]
        in_then_out = jnp.repeat(jnp.array([1, -1]), lanes)
        scales, languages = self.search.widen(1 / exposures), self._own_languages(data)

        # A row's draw is counted in the next step. Used at once, XLA would fuse the search into
        # every consumer and repeat it.
        def move_row(carry: tuple[Array, ...], row: tuple[Any, ...]) -> tuple[Any, Array]:
            counts, last_document, last_drawn = carry
            document, word, leaving, uniforms = row
            cells = jnp.concatenate([self._cells(last_document, last_drawn), leaving])
            counts = add(counts, cells, in_then_out)
            scaled = scales, take(languages, document)
            drawn = self.search.draw(uniforms, counts, alpha, beta, document, word, scaled)
            return (counts, document, drawn), last_drawn

        def move(block: Array, old: Array, counts: Array) -> tuple[Array, Array]:
            document, word, number = (slots[block] for slots in tokens[:3])
            nobody = (jnp.full(lanes, self.documents), jnp.zeros(lanes, jnp.int32))
            rows = (document, word, self._cells(document, old), self.search.uniforms(key, number))
            (counts, *last), drawn = lax.scan(move_row, (counts, *nobody), rows)
            return jnp.concatenate([drawn[1:], last[1][None]]), add(counts, self._cells(*last))

        return self._sweep(move, tokens, state.assignments, state.document_counts)


class Uncollapsed(TopicKernel):
    """Topics and topic proportions drawn: every token moves at once."""

    def move_tokens(
        self,
        key: Key,
        state: TopicState,
        data: TopicData,
        alpha: Array,
        beta: Array,
        exposures: Float[Array, "languages topics"],
    ) -> tuple[Array, Array, Array]:
        tokens = data.tokens
        theta_key, token_key = jax.random.split(key)
        shape = self.table(state.document_counts + alpha)
        counter = self._own_documents(tokens)[:, None] * self.topics + jnp.arange(self.topics)
        # Not normalised, since a sum's rounding would follow the shard's size. A document with a
        # token has a shape of 1 or more, so its weights cannot all underflow.
        theta = jnp.exp(draws.log_gamma(theta_key, shape, counter))
        theta = self.search.widen(theta / take(exposures, self._own_languages(data)))

        def move(block: Array, old: Array, counts: Array) -> tuple[Array, Array]:
            document, word, number = (slots[block].ravel() for slots in tokens[:3])
            uniforms = self.search.uniforms(token_key, number)
            drawn = self.search.draw(uniforms, theta, jnp.zeros(()), beta, document, word)
            return drawn.reshape(old.shape), add(counts, self._cells(document, drawn))

        return self._sweep(move, tokens, state.assignments, jnp.zeros_like(state.document_counts))
