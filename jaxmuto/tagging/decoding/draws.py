"""One language's HMM at several sweeps of each chain, for ArviZ and for held-out likelihoods."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxmuto.tagging.decoding.hmm import LanguageHMM
from jaxmuto.tagging.inputs.sentences import Sentences
from jaxmuto.tagging.priors.projection import proportions

_COMMONEST_WORDS = 50


class HMMDraws(NamedTuple):
    """The counts of each kept sweep, as their few differences from the fitted HMM's."""

    ends: Int[np.ndarray, "chains draws"]
    """Where each draw's entries end."""
    cells: Int[np.ndarray, " entries"]
    """Among the trigrams' cells followed by the emissions'."""
    changes: Int[np.ndarray, " entries"]

    @classmethod
    def of(cls, hmm: LanguageHMM, drawn: Iterator[LanguageHMM], chains: int) -> "HMMDraws":
        """From the HMM of each draw, chain after chain."""
        fitted, cells, changes = _cells(hmm), [], []
        for own in drawn:
            change = _cells(own) - fitted
            cells.append(np.flatnonzero(change).astype(np.int32))
            changes.append(change[cells[-1]])
        ends = np.cumsum(list(map(len, cells))).reshape(chains, -1)
        return cls(ends, np.concatenate(cells), np.concatenate(changes))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "HMMDraws":
        """The inverse of `_asdict`."""
        return cls(*(arrays[name] for name in cls._fields))

    def hmms(self, hmm: LanguageHMM) -> Iterator[LanguageHMM]:
        """The HMM of each draw, chain after chain."""
        for start, end in zip([0, *self.ends.flat], self.ends.flat, strict=False):
            counts = _cells(hmm)
            counts[self.cells[start:end]] += self.changes[start:end]
            trigrams, emitted = np.split(counts, [hmm.trigrams.size])
            trigrams, emitted = (
                trigrams.reshape(hmm.trigrams.shape),
                emitted.reshape(hmm.emitted.shape),
            )
            yield replace(hmm, trigrams=trigrams, emitted=emitted)

    def parameters(self, hmm: LanguageHMM, seed: int) -> dict[str, Float[np.ndarray, "c d ..."]]:
        """Tag proportions, tag bigrams and the commonest words' emissions, given each tagging."""
        random, found = np.random.default_rng(seed), []
        words = hmm.vocabulary.words[:_COMMONEST_WORDS]
        for own in self.hmms(hmm):
            tokens = own.emitted.sum(0)[1:]
            # A sum of Dirichlet cells is a Dirichlet cell, so all other words count as one.
            common = own.emissions(words)[:, 1:].T
            cells = np.column_stack([common, (1 - common.sum(1)).clip(0)]) * own.totals[1:, None]
            bigrams = own.trigrams.sum(0) + own.transition_prior
            bigrams[0, 0] = 0  # Two boundaries stand between sentences.
            found.append(
                {
                    "tag_proportions": proportions(tokens),
                    "transitions": proportions(random.gamma(bigrams)),
                    "emissions": proportions(random.gamma(cells))[:, :-1],
                }
            )
        return {name: self._stacked([draw[name] for draw in found]) for name in found[0]}

    def log_likelihood(
        self, hmm: LanguageHMM, sentences: Sentences
    ) -> Float[np.ndarray, "chains draws sentences"]:
        """Each sentence's log probability under each draw's HMM."""
        return self._stacked([own.log_likelihood(sentences) for own in self.hmms(hmm)])

    def _stacked(self, draws: list[np.ndarray]) -> np.ndarray:
        return np.reshape(draws, (*self.ends.shape, *draws[0].shape))


def _cells(hmm: LanguageHMM) -> Int[np.ndarray, " cells"]:
    return np.concatenate([hmm.trigrams.ravel(), hmm.emitted.ravel()])
