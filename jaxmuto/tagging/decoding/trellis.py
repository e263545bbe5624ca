"""Viterbi and forward-backward for a trigram HMM, on the host.

Sentences are sorted by length and stepped together, with the batch as the vector axis. Nothing is
padded or compiled, so one short sentence and a million long ones both cost only their tokens.
"""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Float, Int

from jaxmuto.tagging.inputs.vocabulary import BOUNDARY

_BATCH_CELLS = 1 << 19  # A step's table of trigrams x sentences stays in the cache.


def _batches(lengths: Int[np.ndarray, " sentences"], states: int) -> Iterator[list[np.ndarray]]:
    """For each batch and step, the tokens of the sentences that are still going, longest first."""
    starts = np.cumsum(lengths) - lengths
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    size = max(_BATCH_CELLS // states**3, 1)
    for first in range(0, len(order), size):
        batch = order[first : first + size]
        going = np.searchsorted(-lengths[batch], -np.arange(lengths[batch[0]]))
        yield [starts[batch[:count]] + step for step, count in enumerate(going)]


def viterbi(
    transitions: Float[np.ndarray, "states states states"],
    emissions: Float[np.ndarray, "types states"],
    words: Int[np.ndarray, " tokens"],
    lengths: Int[np.ndarray, " sentences"],
) -> Int[np.ndarray, " tokens"]:
    """Each sentence's most probable tags, the end state included.

    best(b, c) ← max over a of best(a, b) + log θ(c | a, b) + log φ(word | c)
    """
    states = len(transitions)
    with np.errstate(divide="ignore"):
        trigram, emitted = (np.log(x).astype(np.float32) for x in (transitions, emissions.T))
    tags = np.zeros(len(words), np.int32)
    for steps in _batches(lengths, states):
        best = np.full((states, states, len(steps[0])), -np.inf, np.float32)
        best[BOUNDARY, BOUNDARY] = 0
        history = []
        for tokens in steps:
            best = (best[:, :, None, : len(tokens)] + trigram[..., None]).max(0)
            best += emitted[:, words[tokens]]
            best -= best.max((0, 1))  # Or a long sentence would use up the precision.
            history.append(best)
        # Only the winning path needs back-pointers, so they are found again on the way back.
        tag = after = np.zeros(0, np.intp)
        for tokens, best in zip(reversed(steps), reversed(history), strict=True):
            going = len(tag)
            before = (best[:, tag, np.arange(going)] + trigram[:, tag, after]).argmax(0)
            if going < len(tokens):
                ending = best[:, :, going:] + trigram[:, :, BOUNDARY, None]
                last_two = np.divmod(ending.reshape(states**2, -1).argmax(0), states)
                before, tag = np.append(before, last_two[0]), np.append(tag, last_two[1])
            tags[tokens] = tag
            tag, after = before, tag
    return tags


def posterior(
    transitions: Float[np.ndarray, "states states states"],
    emissions: Float[np.ndarray, "types states"],
    words: Int[np.ndarray, " tokens"],
    lengths: Int[np.ndarray, " sentences"],
) -> tuple[Float[np.ndarray, "tokens states"], Float[np.ndarray, " tokens"]]:
    """Each token's distribution over tags given its whole sentence, and log p(token | earlier).

    A sentence's last token also has the probability that the sentence ends there.

    before(b, c) ← Σ_a before(a, b) θ(c | a, b) φ(word | c), from the start
    after(a, b) ← Σ_c θ(c | a, b) φ(next word | c) after(b, c), from the end
    """
    states = len(transitions)
    onward = np.ascontiguousarray(transitions.transpose(1, 2, 0))
    backward = np.ascontiguousarray(transitions.transpose(1, 0, 2))
    result, logs = np.zeros((len(words), states)), np.zeros(len(words))
    for steps in _batches(lengths, states):
        before = np.zeros((states, states, len(steps[0])))
        before[BOUNDARY, BOUNDARY] = 1
        history = []
        for tokens in steps:
            before = (
                onward @ before[:, :, : len(tokens)].swapaxes(0, 1) * emissions[words[tokens]].T
            )
            before /= (total := before.sum((0, 1)))
            logs[tokens] = np.log(total)
            history.append(before)
        after = np.zeros((states, states, 0))
        for tokens, before in zip(reversed(steps), reversed(history), strict=True):
            ending = transitions[:, :, BOUNDARY, None].repeat(len(tokens) - after.shape[2], axis=2)
            last = slice(after.shape[2], None)
            logs[tokens[last]] += np.log((before[:, :, last] * ending).sum((0, 1)))
            after = np.concatenate([after, ending], axis=2)
            marginal = (before * after).sum(0)
            result[tokens] = (marginal / marginal.sum(0)).T
            after = (backward @ (after * emissions[words[tokens]].T)).swapaxes(0, 1)
            after /= after.sum((0, 1))
    return result, logs
