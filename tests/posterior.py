"""Compare the last states of many independent chains with an enumerated posterior."""

import numpy as np
from scipy import stats

FALSE_ALARM = 1e-4
"""The chance that a test rejects an exact sampler, over the choice of its seed."""


def fit_p_value(outcomes, log_weights):
    """Pearson's p-value for independent `outcomes`, which index the unnormalised `log_weights`.

    Outcomes expected fewer than five times are pooled, as the chi-squared law needs.
    """
    weights = np.exp(log_weights - np.max(log_weights))
    expected = len(outcomes) * weights / weights.sum()
    observed = np.bincount(outcomes, minlength=len(weights))
    if observed[expected == 0].any():
        return 0.0
    order = np.argsort(expected)
    pooled = max(np.sum(expected < 5), np.searchsorted(np.cumsum(expected[order]), 5) + 1)
    observed, expected = (
        np.append(x[order[pooled:]], x[order[:pooled]].sum()) for x in (observed, expected)
    )
    return stats.chisquare(observed, expected).pvalue


def calibration_p_value(truths, draws, seed=0):
    """Simulation-based calibration (Talts et al. 2018): whether the truths' ranks are uniform.

    Each truth, drawn from the prior, has a row of independent draws given the data that it made.
    Later axes are further quantities, of which the worst counts, with Bonferroni's correction.
    """
    truths, draws = np.asarray(truths)[:, None], np.asarray(draws)
    below, tied = (draws < truths).sum(axis=1), (draws == truths).sum(axis=1)
    spread = np.random.default_rng(seed).random(below.shape) * (tied + 1)
    ranks = ((below + spread) / (draws.shape[1] + 1)).reshape(len(draws), -1)
    # Too narrow a posterior heaps the ranks at both ends, which folding shows far sooner.
    both = np.hstack([ranks, abs(2 * ranks - 1)])
    return both.shape[1] * stats.kstest(both, "uniform").pvalue.min()
