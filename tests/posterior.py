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
