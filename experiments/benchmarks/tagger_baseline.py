"""The speed baseline: the sequential collapsed sampler of Snyder et al. (2009), in plain Numba.

It visits only ambiguous tokens and only the tags that the lexicon allows. As in the paper, the
count formulas ignore that a token's three trigrams may coincide.
"""

import numba
import numpy as np

from jaxmuto.tagging.inputs.layout import NO_SET, TagData

ALPHA, BETA, OMEGA, CONCENTRATION = 0.3, 0.06, 1.0, 1.0
# With reference counts on, most of the time goes on counting references to the tables.
compiled = numba.njit(fastmath=True, error_model="numpy", _nrt=False, forceinline=True)


class CollapsedSampler:
    """One chain on data of one shard. `normalised` is the paper's model; without Z it is faster."""

    def __init__(self, data: TagData, normalised: bool) -> None:
        languages, types, states = data.emission_prior.shape
        text, random = data.text, np.random.default_rng(0)
        allowed = np.asarray(data.emission_prior > 0).reshape(-1, states)
        words, language = np.asarray(text.words), np.asarray(text.words) // types
        tags = (allowed[words] * random.random((len(words), states))).argmax(1)
        tags[text.numbers < 0] = 0
        members = np.asarray(text.members[text.set_numbers != NO_SET])
        values = random.integers(14, size=len(members))
        set_of = np.where(text.set_numbers[text.set_of] == NO_SET, -1, text.set_of)

        trigrams = np.zeros((languages, states, states, states))
        np.add.at(trigrams, (language[2:], tags[:-2], tags[1:-1], tags[2:]), 1)
        emitted = np.zeros(allowed.shape)
        np.add.at(emitted, (words, tags), 1)
        aligned = np.zeros(data.coupling_prior.shape)
        at = np.flatnonzero(set_of >= 0)
        np.add.at(aligned, (language[at], values[set_of[at]], tags[at]), 1)
        totals = (emitted + BETA * allowed).reshape(languages, types, states).sum(1)
        usage = np.bincount(values, minlength=aligned.shape[1]).astype(float)
        self.tag_weights, self.value_weights = np.zeros(states), np.zeros(len(usage))
        self.arguments = (
            (np.unique(text.ambiguous)[1:], words, language, allowed, set_of, members),
            (tags, values),
            (trigrams, trigrams.sum(3), emitted, totals, aligned, aligned.sum(2), usage),
            normalised,
        )

    def sweep(self) -> None:
        _sweep_tags(*self.arguments, self.tag_weights)
        _sweep_values(*self.arguments, self.value_weights)


@compiled
def _draw(weights):
    point = np.random.random() * weights.sum()
    for index in range(len(weights)):
        point -= weights[index]
        if point < 0:
            return index
    return weights.argmax()


@compiled
def _probability(tables, own, a, b, tag, value, normalised):
    """p(tag | a, b, value); without the normaliser, just the transition."""
    trigrams, histories, aligned = tables
    states = trigrams.shape[3]
    if value < 0 or not normalised:
        return (trigrams[own, a, b, tag] + ALPHA) / (histories[own, a, b] + states * ALPHA)
    total = 0.0
    for other in range(states):
        total += (trigrams[own, a, b, other] + ALPHA) * (aligned[own, value, other] + OMEGA)
    return (trigrams[own, a, b, tag] + ALPHA) * (aligned[own, value, tag] + OMEGA) / total


@compiled
def _sweep_tags(text, state, counts, normalised, weights):
    ambiguous, words, language, allowed, set_of, _ = text
    tags, values = state
    trigrams, histories, emitted, totals, aligned, _, _ = counts
    tables = (trigrams, histories, aligned)
    for at in ambiguous:
        own, word = language[at], words[at]
        a, b, d, e = tags[at - 2], tags[at - 1], tags[at + 1], tags[at + 2]
        value = values[set_of[at]] if set_of[at] >= 0 else -1
        after = values[set_of[at + 1]] if set_of[at + 1] >= 0 else -1
        later = values[set_of[at + 2]] if set_of[at + 2] >= 0 else -1
        for change in (-1, 1):
            if change == 1:
                for tag in range(len(weights)):
                    weight = 0.0
                    if allowed[word, tag]:
                        weight = (emitted[word, tag] + BETA) / totals[own, tag]
                        weight *= trigrams[own, a, b, tag] + ALPHA
                        if value >= 0:
                            weight *= aligned[own, value, tag] + OMEGA
                        weight *= _probability(tables, own, b, tag, d, after, normalised)
                        if d != 0:
                            weight *= _probability(tables, own, tag, d, e, later, normalised)
                    weights[tag] = weight
                tags[at] = _draw(weights)
            tag = tags[at]
            for x, y, z in ((a, b, tag), (b, tag, d), (tag, d, e)):
                trigrams[own, x, y, z] += change
                histories[own, x, y] += change
            emitted[word, tag] += change
            totals[own, tag] += change
            if value >= 0:
                aligned[own, value, tag] += change


@compiled
def _sweep_values(text, state, counts, normalised, weights):
    members = text[-1]
    tags, values = state
    trigrams, histories, _, _, aligned, sizes, usage = counts
    states = aligned.shape[2]
    tables = (trigrams, histories, aligned)
    for number in range(len(members)):
        for change in (-1, 1):
            if change == 1:
                new = usage.argmin()
                for value in range(len(usage)):
                    weight = usage[value] or CONCENTRATION * (value == new)
                    for own in range(members.shape[1]):
                        at = members[number, own]
                        if at == 0 or weight == 0:
                            continue
                        a, b, tag = tags[at - 2], tags[at - 1], tags[at]
                        if normalised:
                            weight *= _probability(tables, own, a, b, tag, value, True)
                        else:
                            weight *= aligned[own, value, tag] + OMEGA
                            weight /= sizes[own, value] + states * OMEGA
                    weights[value] = weight
                values[number] = _draw(weights)
            usage[values[number]] += change
            for own in range(members.shape[1]):
                if members[number, own]:
                    aligned[own, values[number], tags[members[number, own]]] += change
                    sizes[own, values[number]] += change
