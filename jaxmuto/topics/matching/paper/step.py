"""The paper's M-step, Equation 1, and its `prior-only` baseline."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Real

from jaxmuto.topics.matching.edges import Edges, assign_dense, identical_pairs
from jaxmuto.topics.priors.language_pair import LanguagePair

SEED_LETTERS = 6
BACKGROUND_PRIOR = 0.01
"""The paper's gamma, for each word."""

_ALL = slice(None)


@jax.jit
def topic_log_likelihood(
    first: Float[Array, "first topics"],
    second: Float[Array, "second topics"],
    topic_mass: Float[Array, " topics"],
    smoothing: Float[Array, ""],
) -> Float[Array, "first second"]:
    """The sum over k of C_k,(i,j) log beta_k,(i,j), for every putative pair."""

    def add_topic(total: Array, topic: tuple[Array, Array, Array]) -> tuple[Array, None]:
        joint = topic[0][:, None] + topic[1]
        return total + joint * jnp.log((joint + smoothing) / topic[2]), None

    empty = jnp.zeros((len(first), len(second)), first.dtype)
    return lax.scan(add_topic, empty, (first.T, second.T, topic_mass))[0]


def background_log_likelihood(
    uses: Real[np.ndarray, " words"], matched: np.ndarray
) -> Float[np.ndarray, " words"]:
    """N log rho for each word, a matched word counted as if it had joined the background."""
    mass = uses + BACKGROUND_PRIOR
    is_matched = np.isin(np.arange(len(uses)), matched)
    return (uses * np.log(mass / (mass[~is_matched].sum() + mass * is_matched))).astype(np.float32)


class PaperStep:
    """Weighs every edge between the words of one pair of languages."""

    def __init__(self, pair: LanguagePair) -> None:
        self.pair = pair
        self.log_prior = pair.prior.log_weights(_ALL, _ALL)
        self.log_prior[pair.pinned.first] = self.log_prior[:, pair.pinned.second] = -np.inf

    def seed(self, size: int) -> Edges:
        """The identical words of more than five letters or, without any, the prior's best pairs."""
        pair = self.pair
        identical = identical_pairs(pair.first.words, pair.second.words, SEED_LETTERS)
        seed = pair.pinned.extend(pair.prior.allowed(identical))
        return seed if len(seed.first) or not pair.prior.priors else self.prior_only(size)

    def weights(
        self,
        matching: Edges,
        counts: Sequence[Float[np.ndarray, "chains words topics"]],
        topic_mass: Float[np.ndarray, "chains topics"],
        smoothing: Float[np.ndarray, " chains"],
    ) -> Float[np.ndarray, "first second"]:
        """Equation 1, with its likelihood averaged over the chains."""
        chains = zip(*counts, topic_mass, smoothing, strict=True)
        topical = np.asarray(sum(topic_log_likelihood(*chain) for chain in chains)) / len(smoothing)
        first, second = (
            background_log_likelihood(side.counts.uses, matched)
            for side, matched in zip((self.pair.first, self.pair.second), matching, strict=False)
        )
        return topical - first[:, None] - second + self.log_prior

    def match(self, weights: Float[np.ndarray, "first second"], size: int) -> Edges:
        """The pinned pairs, then the heaviest matching that fills up `size`."""
        pinned = self.pair.pinned
        free = assign_dense(weights, size - len(pinned.first))
        top = np.full(len(pinned.first), free.score.max(initial=0))
        return Edges.join([pinned._replace(score=top), free])

    def prior_only(self, size: int) -> Edges:
        """The matching that the prior alone prefers."""
        return self.match(self.log_prior, size)
