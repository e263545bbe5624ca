"""The default model's kernel, against enumeration of `topics_with_rates`."""

import numpy as np
import pytest
from scipy import special, stats

from jaxmuto.sampling import concentration
from jaxmuto.topics.sampler.kernels import Uncollapsed
from tests.posterior import FALSE_ALARM, fit_p_value
from tests.topics.enumerated import (
    ALPHA,
    ALPHAS,
    DOCUMENT,
    LANGUAGE,
    PAIR,
    RATES,
    SMOOTHING,
    SMOOTHINGS,
    STATES,
    beta_rule,
    log_posterior,
    log_posterior_with_rates,
    sample_toy,
)


def test_the_collapsed_schedule_samples_the_programs_posterior_and_traces_its_log():
    states, chains = sample_toy("collapsed", rates=RATES, sweeps=40)
    exact = log_posterior_with_rates()
    assert fit_p_value(states, exact) > FALSE_ALARM > fit_p_value(states, log_posterior())
    # The trace has the loads' noise in it, which averages out over a state's chains.
    visits = np.bincount(states, minlength=64)
    means = np.bincount(states, 6 * chains.trace["log_joint"][:, -1], 64) / np.maximum(visits, 1)
    right, wrong = np.corrcoef(np.array([means, exact, log_posterior()])[:, visits > 20])[0, 1:]
    assert right > max(0.7, wrong)


@pytest.mark.parametrize("schedule", ["collapsed", "uncollapsed"])
def test_a_schedule_is_exact_under_priors_by_document_topic_and_pair(schedule):
    priors = {"alpha": np.float32(ALPHAS), "smoothing": np.float32(SMOOTHINGS)}
    states, _ = sample_toy(schedule, rates=RATES, priors=priors, sweeps=40)
    assert fit_p_value(states, log_posterior_with_rates(ALPHAS, SMOOTHINGS)) > FALSE_ALARM
    assert fit_p_value(states, log_posterior_with_rates()) < FALSE_ALARM


class WithoutExposures(Uncollapsed):
    def move_tokens(self, key, state, data, alpha, beta, exposures):
        totals = beta.reshape(self.pairs, -1).sum(0)[: self.topics]
        return super().move_tokens(key, state, data, alpha, beta, totals + 0 * exposures)


class WithoutLoads(Uncollapsed):
    def draw_weights(self, key, state, data, smoothing, power):
        return super().draw_weights(key, state._replace(loads=None), data, smoothing, power)


@pytest.mark.parametrize("kernel", [WithoutExposures, WithoutLoads])
def test_the_test_rejects_a_sampler_that_ignores_a_part_of_the_rates(kernel):
    states, _ = sample_toy("uncollapsed", kernel, rates=RATES, sweeps=40)
    assert fit_p_value(states, log_posterior_with_rates()) < FALSE_ALARM


def in_documents(alpha):
    second = np.stack([STATES[:, DOCUMENT[:6] == own].sum(1) for own in range(3)], axis=1)
    sizes = np.bincount(DOCUMENT[:6])
    cells = special.poch(alpha, second) * special.poch(alpha, sizes - second)
    return (cells / special.poch(2 * alpha, sizes)).prod(axis=1)


def in_topics(smoothing):
    nodes, weights = beta_rule(smoothing, smoothing, 14)
    spoken = RATES[:, None] * np.stack([nodes, 1 - nodes], axis=1)
    chances = (spoken / spoken.sum(2, keepdims=True))[LANGUAGE[DOCUMENT[:6]], :, PAIR]
    sides = [np.where((k == STATES)[..., None], chances, 1).prod(1) @ weights for k in range(2)]
    return sides[0] * sides[1]


def test_learned_priors_sample_their_posterior():
    fixed = np.log(in_documents(ALPHA) * in_topics(SMOOTHING))
    np.testing.assert_allclose(fixed, log_posterior_with_rates(), atol=1e-3)
    grid = np.linspace(-10, 5, 150)
    prior = stats.norm.pdf(grid, concentration.LOG_PRIOR_MEAN, concentration.LOG_PRIOR_SCALE)
    documents, topics = (
        prior[:, None] * [evidence(value) for value in np.exp(grid)]
        for evidence in (in_documents, in_topics)
    )
    states, chains = sample_toy("collapsed", rates=RATES, chains=600, sweeps=400, learn_priors=True)
    expected = np.log(documents.sum(0) * topics.sum(0))
    assert fit_p_value(states, expected) > FALSE_ALARM > fit_p_value(states, fixed)
    density = topics @ documents.sum(0)
    ranks = np.interp(np.log(chains.state.smoothing), grid, density.cumsum() - density / 2)
    assert stats.kstest(ranks / density.sum(), "uniform").pvalue > FALSE_ALARM
