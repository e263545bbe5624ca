"""Two exact Gibbs schedules for MuTo's topics, given a matching.

Given the matching, a matched token is a draw of its pair, so both languages form one corpus over
pairs. An unmatched token says nothing of the topics, and its topic is summed out. With D the
document-topic counts and C the pair-topic counts, a sweep draws

    beta_k ~ Dirichlet(C_k + lambda)

and then the topic z of each token, of pair w in document d:

    Collapsed:    p(z = k) ~ (D_dk without the token + alpha) beta_kw,   a document in turn
    Uncollapsed:  p(z = k) ~ theta_dk beta_kw,  theta_d ~ Dirichlet(D_d + alpha),   all at once
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from jaxmuto.sampling import concentration, draws
from jaxmuto.sampling.concentration import Urns
from jaxmuto.sampling.devices import SHARDS
from jaxmuto.sampling.draws import Key
from jaxmuto.topics.packing import Tokens
from jaxmuto.topics.token_draw import draw_topics, padded, widen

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
    alpha: Float[Array, ""] | Float[Array, "documents topics"]
    """The prior of the document shares, per topic."""
    smoothing: Float[Array, ""]
    """The prior of the topics, per pair."""
    warm_sweeps: Int[Array, ""]
    """Sweeps at the start that search for a good mode and do not sample the posterior."""
    burn_in: Int[Array, ""]


class TopicState(NamedTuple):
    """The tokens' topics, what follows from them, and sums for the posterior means."""

    assignments: Int[Array, "blocks rows lanes"]
    document_counts: Int[Array, " document_cells"]
    pair_counts: Int[Array, "pairs topics"]
    alpha: Float[Array, ""]
    smoothing: Float[Array, ""]
    document_sums: Float[Array, " document_cells"]
    pair_sums: Float[Array, "pairs topics"]
    summed: Int[Array, ""]


def _add(counts: Array, cells: Array, amounts: Array | int = 1) -> Array:
    return counts.at[cells].add(amounts, mode="promise_in_bounds", wrap_negative_indices=False)


def _when(condition: Array, update: Callable[[Any], Any], value: Any) -> Any:
    """`lax.cond` that updates in place."""
    return lax.fori_loop(0, condition.astype(jnp.int32), lambda _, x: update(x), value)


@dataclass(frozen=True)
class TopicKernel:
    """What the schedules share: the start, the topics' draw, the counts and the priors."""

    topics: int
    pairs: int
    documents: int
    """Documents on a shard."""
    largest_count: int
    """A bound on every cell of the count tables."""
    learn_priors: bool = False

    sharded: ClassVar = frozenset({"tokens", "assignments", "document_counts", "document_sums"})

    def init(self, key: Key, data: TopicData) -> TopicState:
        """Uniformly random topics."""

        def at_random(block: Array, _: Array, counts: Array) -> tuple[Array, Array]:
            uniforms = draws.uniform(key, data.tokens.number[block])
            drawn = jnp.minimum((uniforms * self.topics).astype(jnp.int32), self.topics - 1)
            return drawn, _add(counts, self._cells(data.tokens.document[block], drawn).ravel())

        empty = jnp.zeros((self.documents + 1) * padded(self.topics), jnp.int32)
        moved = self._sweep(at_random, data.tokens, jnp.zeros_like(data.tokens.word), empty)
        sums = jnp.zeros(moved[1].shape, jnp.float32), jnp.zeros(moved[2].shape, jnp.float32)
        return TopicState(*moved, data.alpha.mean(), data.smoothing, *sums, jnp.int32(0))

    def step(self, key: Key, state: TopicState, data: TopicData, sweep: Array) -> TopicState:
        """One sweep."""
        topic_key, token_key, prior_key = jax.random.split(key, 3)
        alpha, smoothing, power = self._tempered(state, data, sweep)
        log_weights = self.draw_log_topics(topic_key, state.pair_counts, smoothing, data.pairs)
        beta = widen(jax.nn.softmax(power * log_weights, axis=0)).ravel()
        assignments, document_counts, pair_counts = self.move_tokens(
            token_key, state, data.tokens, alpha, beta
        )
        state = state._replace(
            assignments=assignments, document_counts=document_counts, pair_counts=pair_counts
        )
        return self._take_stock(prior_key, state, data, sweep)

    def move_tokens(
        self, key: Key, state: TopicState, tokens: Tokens, alpha: Array, beta: Array
    ) -> tuple[Array, Array, Array]:
        """New assignments, with their document and pair counts, given flat, widened tables."""
        raise NotImplementedError

    def summary(self, state: TopicState, data: TopicData) -> dict[str, Array]:
        """The collapsed log joint of pairs and topics per token, and the priors if learned."""
        documents, pairs = self._urns(state, data)
        log_joint = concentration.log_evidence(documents, state.alpha)
        log_joint += concentration.log_evidence(pairs, state.smoothing)
        tokens = jnp.maximum(data.lengths.sum(), 1)
        # A reciprocal and an integer sum leave the compiler no choice that changes a last digit.
        entropies = jnp.rint(jax.scipy.special.entr(pairs.totals * (1 / tokens)) * 2**20)
        learned = {"alpha_per_topic": state.alpha, "lambda_per_pair": state.smoothing}
        return {
            "log_joint": log_joint / tokens,
            "topic_entropy": entropies.astype(jnp.int32).sum() / 2**20,
            **(learned if self.learn_priors else {}),
        }

    def draw_log_topics(
        self, key: Key, counts: Int[Array, "pairs topics"], smoothing: Array, pairs: Array
    ) -> Float[Array, "pairs topics"]:
        """Unnormalised log topics. Each shard draws a part of the pairs."""
        part = -(-self.pairs // lax.axis_size(SHARDS))
        pair = (lax.axis_index(SHARDS) * part + jnp.arange(part))[:, None]
        shape = jnp.where(pair < pairs, counts.at[pair[:, 0]].get(mode="clip") + smoothing, 0)
        drawn = draws.log_gamma(key, shape, pair * self.topics + jnp.arange(self.topics))
        return lax.all_gather(drawn, SHARDS, tiled=True)[: self.pairs]

    def _cells(self, document: Array, topic: Array) -> Array:
        return document * padded(self.topics) + topic

    def table(self, cells: Array) -> Array:
        """A flat, widened table of the shard's documents as documents x topics."""
        return cells.reshape(self.documents + 1, -1)[:-1, : self.topics]

    def _own_documents(self, tokens: Tokens) -> Int[Array, " documents"]:
        return tokens.first_document + jnp.arange(self.documents)

    def _tempered(self, state: TopicState, data: TopicData, sweep: Array) -> tuple[Array, ...]:
        """This sweep's alpha, lambda and power of the topics: the model's own, once it is warm.

        Flat priors keep every move open while they cool, and a power above 1 parts the topics.
        """
        priors = state if self.learn_priors else data
        alpha = priors.alpha
        if alpha.ndim:
            alpha = jnp.broadcast_to(alpha, (len(data.lengths), self.topics))
            alpha = widen(alpha.at[self._own_documents(data.tokens)].get(mode="clip")).ravel()
        warm = sweep < data.warm_sweeps
        per_topic = warm * data.lengths.sum() / self.topics
        progress = jnp.minimum(sweep / jnp.maximum(data.warm_sweeps, 1), 1)
        cooling = _FIRST_SMOOTHING * (_LAST_SMOOTHING / _FIRST_SMOOTHING) ** progress
        return (
            jnp.maximum(alpha, _WARM_ALPHA * per_topic / len(data.lengths)),
            jnp.maximum(priors.smoothing, cooling * per_topic / data.pairs),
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

        def visit(block: Array, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            moved, document_counts, pair_counts = carry
            drawn, document_counts = move(block, assignments[block], document_counts)
            cells = tokens.word[block] * self.topics + drawn
            moved = lax.dynamic_update_index_in_dim(moved, drawn, block, 0)
            return moved, document_counts, _add(pair_counts, cells.ravel())

        empty = jnp.zeros((self.pairs + 1) * self.topics, jnp.int32)
        moved, document_counts, pair_counts = lax.fori_loop(
            0, tokens.blocks, visit, (jnp.zeros_like(assignments), document_counts, empty)
        )
        return moved, document_counts, lax.psum(pair_counts.reshape(-1, self.topics)[:-1], SHARDS)

    def _urns(self, state: TopicState, data: TopicData) -> tuple[Urns, Urns]:
        largest = self.largest_count
        in_documents = concentration.histogram(self.table(state.document_counts), largest)
        in_pairs = concentration.histogram(state.pair_counts, largest)
        return (
            Urns(lax.psum(in_documents, SHARDS), data.lengths, self.topics),
            Urns(in_pairs, state.pair_counts.sum(0), data.pairs),
        )

    def _take_stock(self, key: Key, state: TopicState, data: TopicData, sweep: Array) -> TopicState:
        """Every few sweeps, resample learned priors and add the counts to their sums."""
        due = (sweep + 1) % THINNING == 0

        def resample(priors: tuple[Array, Array]) -> tuple[Array, ...]:
            keys = jax.random.split(key)
            return tuple(map(concentration.resample, keys, self._urns(state, data), priors))

        def add(sums: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            return sums[0] + state.document_counts, sums[1] + state.pair_counts, sums[2] + 1

        priors = (state.alpha, state.smoothing)
        if self.learn_priors:
            priors = _when(due & (sweep >= data.warm_sweeps), resample, priors)
        sums = _when(due & (sweep >= data.burn_in), add, state[-3:])
        return TopicState(*state[:3], *priors, *sums)


class Collapsed(TopicKernel):
    """Topics drawn and document shares collapsed: a row of distinct documents at a time."""

    def move_tokens(
        self, key: Key, state: TopicState, tokens: Tokens, alpha: Array, beta: Array
    ) -> tuple[Array, Array, Array]:
        lanes = tokens.word.shape[-1]
        in_then_out = jnp.repeat(jnp.array([1, -1]), lanes)

        # A row's draw is counted in the next step. Used at once, XLA would fuse the search into
        # every consumer and repeat it.
        def move_row(carry: tuple[Array, ...], row: tuple[Array, ...]) -> tuple[Any, Array]:
            counts, last_document, last_drawn = carry
            document, word, leaving, uniforms = row
            cells = jnp.concatenate([self._cells(last_document, last_drawn), leaving])
            counts = _add(counts, cells, in_then_out)
            drawn = draw_topics(uniforms, counts, alpha, beta, document, word, self.topics)
            return (counts, document, drawn), last_drawn

        def move(block: Array, old: Array, counts: Array) -> tuple[Array, Array]:
            document, uniforms = tokens.document[block], draws.uniform(key, tokens.number[block])
            nobody = (jnp.full(lanes, self.documents), jnp.zeros(lanes, jnp.int32))
            rows = (document, tokens.word[block], self._cells(document, old), uniforms)
            (counts, *last), drawn = lax.scan(move_row, (counts, *nobody), rows)
            return jnp.concatenate([drawn[1:], last[1][None]]), _add(counts, self._cells(*last))

        return self._sweep(move, tokens, state.assignments, state.document_counts)


class Uncollapsed(TopicKernel):
    """Topics and document shares drawn: every token moves at once."""

    def move_tokens(
        self, key: Key, state: TopicState, tokens: Tokens, alpha: Array, beta: Array
    ) -> tuple[Array, Array, Array]:
        share_key, token_key = jax.random.split(key)
        shape = self.table(state.document_counts + alpha)
        counter = self._own_documents(tokens)[:, None] * self.topics + jnp.arange(self.topics)
        theta = widen(draws.dirichlet(share_key, shape, counter=counter)).ravel()

        def move(block: Array, old: Array, counts: Array) -> tuple[Array, Array]:
            document, word, number = (slots[block].ravel() for slots in tokens[:3])
            uniforms = draws.uniform(token_key, number)
            drawn = draw_topics(uniforms, theta, jnp.zeros(()), beta, document, word, self.topics)
            return drawn.reshape(old.shape), _add(counts, self._cells(document, drawn))

        return self._sweep(move, tokens, state.assignments, jnp.zeros_like(state.document_counts))
