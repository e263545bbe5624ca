from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax.sharding import Mesh
from scipy import sparse, special, stats

from jaxmuto.sampling import concentration, draws
from jaxmuto.sampling.devices import SHARDS, device_mesh
from jaxmuto.sampling.driver import chain_keys, compile_kernel, run_chains
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.sampler.estep import EStep
from jaxmuto.topics.sampler.kernels import Collapsed
from jaxmuto.topics.sampler.token_draw import TopicSearch
from jaxmuto.topics.sampler.tuning import Tuning, tuning
from tests.posterior import FALSE_ALARM, fit_p_value
from tests.topics.enumerated import (
    ALPHA,
    COUNTS,
    DOCUMENT,
    PAIR,
    SMOOTHING,
    STATES,
    log_posterior,
    state_numbers,
)

SCHEDULES = ["collapsed", "uncollapsed"]


def pairing(words, size):
    return Pairing.certain(np.asarray(words)[:, None], [size])


def token_topics(chains, data):
    """Chains x tokens, in the corpus's order."""
    numbers = data.tokens.number.ravel()
    order = np.argsort(numbers)[np.count_nonzero(numbers < 0) :]
    return chains.state.assignments.reshape(-1, len(numbers))[:, order]


def sample_toy(schedule, kernel=None, alpha=ALPHA, chains=4000, sweeps=20, learn_priors=False):
    mesh = device_mesh()
    step = EStep(COUNTS, 2, 2, mesh, schedule=schedule, learn_priors=learn_priors, keep_order=True)
    data = step.data(pairing([0, 1], 2), alpha, SMOOTHING, warm_sweeps=5)
    kernel = kernel(**vars(step.kernel)) if kernel else step.kernel
    found = run_chains(kernel, data, chain_keys(0, chains), sweeps, mesh, trace_every=sweeps)
    return state_numbers(token_topics(found, data)), found


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_schedule_samples_the_programs_posterior(schedule):
    states, chains = sample_toy(schedule)
    assert fit_p_value(states, log_posterior()) > FALSE_ALARM
    assert np.ptp(6 * chains.trace["log_joint"][:, -1] - log_posterior()[states]) < 1e-3


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_schedule_is_exact_when_its_search_folds(schedule, monkeypatch):
    monkeypatch.setattr("jaxmuto.topics.sampler.estep.tuning", lambda *_: Tuning(2, 2, (2, 1)))
    assert fit_p_value(sample_toy(schedule)[0], log_posterior()) > FALSE_ALARM


class StaleTopics(Collapsed):
    """Topics at their mean instead of drawn, as approximate parallel samplers have them."""

    def draw_beta(self, key, counts, smoothing, pairs, power):
        return (counts + smoothing) / (counts + smoothing).sum(0)


@pytest.mark.parametrize(
    "fault", [{"kernel": StaleTopics}, {"alpha": ALPHA / 2}], ids=["stale", "total"]
)
def test_the_test_rejects_a_wrong_sampler(fault):
    assert fit_p_value(sample_toy("collapsed", **fault)[0], log_posterior()) < FALSE_ALARM


def test_the_papers_collapsed_conditional_is_the_programs():
    for state, token in [(state, token) for state in STATES for token in range(6)]:
        others = (np.arange(6) != token) & (state == np.arange(2)[:, None])
        in_document = (others & (DOCUMENT[:6] == DOCUMENT[token])).sum(1)
        in_pair = (others & (PAIR[token] == PAIR)).sum(1)
        paper = (in_document + ALPHA) * (in_pair + SMOOTHING) / (others.sum(1) + 2 * SMOOTHING)
        choices = np.where(np.arange(6) == token, np.arange(2)[:, None], state)
        program = special.softmax(log_posterior()[state_numbers(choices)])
        np.testing.assert_allclose(paper / paper.sum(), program, rtol=1e-4)


def test_learned_priors_sample_the_posterior_with_the_priors_integrated_out():
    grid = np.linspace(-10, 6, 200)
    prior = stats.norm.logpdf(grid, concentration.LOG_PRIOR_MEAN, concentration.LOG_PRIOR_SCALE)

    def evidence(urn, item):
        table, value = np.zeros((3, 2, 1)), np.exp(grid)
        np.add.at(table, (urn, item), 1)
        cells = np.log(special.poch(value, table)).sum((0, 1))
        return special.logsumexp(
            prior + cells - np.log(special.poch(2 * value, table.sum(1))).sum(0)
        )

    expected = np.array([evidence(DOCUMENT[:6], z) + evidence(z, PAIR) for z in STATES])
    states, _ = sample_toy("collapsed", chains=600, sweeps=200, learn_priors=True)
    assert fit_p_value(states, expected) > FALSE_ALARM > fit_p_value(states, log_posterior())


@pytest.mark.parametrize(
    ("topics", "widths"),
    [(1, (16,)), (10, (16,)), (50, (16,)), (50, (64, 8)), (200, (64, 8)), (600, (256, 64, 16, 4))],
)
def test_the_folded_search_follows_the_weights(topics, widths):
    random, size, search = np.random.default_rng(topics), 200_000, TopicSearch(topics, widths)
    counts = random.poisson(1, (2, topics))
    beta = random.random((3, topics)) * (np.arange(topics) % 7 != 3)

    @jax.jit
    def draw(counts, beta, document, word):
        uniforms = draws.two_uniforms(jax.random.PRNGKey(0), jnp.arange(size))
        tables = search.widen(counts), jnp.float32(0.1), search.widen(beta)
        return search.draw(uniforms, *tables, document, word)

    drawn = np.asarray(draw(counts, beta, np.full(size, 1), np.full(size, 2)))
    assert drawn.max() < topics
    with np.errstate(divide="ignore"):
        assert topics == 1 or fit_p_value(drawn, np.log((counts[1] + 0.1) * beta[2])) > FALSE_ALARM


@pytest.fixture(scope="module")
def corpus():
    """Documents of very different lengths, some of them empty."""
    random = np.random.default_rng(0)
    return sparse.csr_array(random.poisson(random.choice([0, 0.1, 1, 8], (300, 1)), (300, 60)))


def estimates(counts, schedule, mesh):
    step = EStep(counts, 20, 60, mesh, schedule=schedule)
    return step.run(step.data(pairing(range(60), 60), 0.1, 0.01, 3, 4), chain_keys(1, 2), 10)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_one_seed_gives_one_result_on_any_devices_and_in_any_order(corpus, schedule):
    one = estimates(corpus, schedule, Mesh(device_mesh().devices[:1], (SHARDS,)))
    every = estimates(corpus[::-1], schedule, device_mesh())
    np.testing.assert_array_equal(one.pair_counts, every.pair_counts)
    np.testing.assert_array_equal(one.document_counts, every.document_counts[:, ::-1])
    np.testing.assert_array_equal(one.trace["log_joint"], every.trace["log_joint"])


@pytest.mark.parametrize("schedule", SCHEDULES)
@given(
    words=st.lists(st.integers(0, 59), min_size=1, unique=True),
    prior=st.sampled_from([1e-12, 0.1, 1e6]),
    sweeps=st.integers(1, 3),
)
def test_sweeps_conserve_counts_and_no_matching_recompiles(corpus, schedule, words, prior, sweeps):
    step = EStep(corpus, 20, 60, device_mesh(), schedule=schedule)
    advance = compile_kernel(step.kernel, step.mesh).advance
    step.run(step.data(pairing(range(60), 60), 0.1, 0.1), chain_keys(0, 2), 3)
    compiled = advance._cache_size()
    found = step.run(step.data(pairing(words, 60), prior, prior), chain_keys(0, 2), sweeps)
    for chain in range(2):
        np.testing.assert_array_equal(found.document_counts[chain].sum(1), corpus[:, words].sum(1))
        np.testing.assert_array_equal(found.pair_counts[chain].sum(1), corpus[:, words].sum(0))
    assert found.document_counts.min() >= 0 and np.isfinite(found.trace["log_joint"]).all()
    assert advance._cache_size() == compiled


@pytest.mark.skipif(jax.default_backend() == "cpu", reason="a CPU's arrays are on the host already")
def test_an_e_step_reads_nothing_from_the_device_until_it_ends(corpus, monkeypatch):
    class Sampled(Exception):
        pass

    def stop(_):
        raise Sampled

    step = EStep(corpus, 20, 60, device_mesh())
    monkeypatch.setattr("jaxmuto.sampling.driver.to_host", stop)
    with jax.transfer_guard_device_to_host("disallow_explicit"), pytest.raises(Sampled):
        step.run(step.data(pairing(range(60), 60), 0.1, 0.1), chain_keys(0, 2), 10)


def test_one_huge_document_costs_no_more_than_its_tokens(corpus):
    counts = sparse.vstack([corpus, sparse.csr_array(np.full((1, 60), 20_000))], format="csr")
    layout = EStep(counts, 20, 60, device_mesh()).layout
    assert np.prod(layout[1:4]) < 2 * counts.sum()


def abstract_sweep(kernel, layout, mesh, documents, chains):
    """The driver's program and its arguments, as shapes alone."""
    data = EStep(COUNTS, 2, 2, mesh).data(pairing([0, 1], 2), 0.1, 0.1)
    slots = jax.ShapeDtypeStruct(layout[:4], np.int32)
    tokens = data.tokens._replace(document=slots, word=slots, number=slots)
    data = data._replace(tokens=tokens, lengths=jax.ShapeDtypeStruct((documents,), np.int32))
    program, keys = compile_kernel(kernel, mesh), chain_keys(0, chains)
    return program.advance, (
        keys,
        program.init.eval_shape(keys, data),
        data,
        np.int32(0),
        np.int32(1),
    )


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_the_accelerator_schedule_lowers_without_float64_or_host_calls(
    corpus, platform, monkeypatch
):
    monkeypatch.setattr(
        "jaxmuto.topics.sampler.estep.tuning", lambda topics, _: tuning(topics, platform)
    )
    step = EStep(corpus, 50, 60, device_mesh(), schedule="uncollapsed", learn_priors=True)
    advance, arguments = abstract_sweep(step.kernel, step.layout, step.mesh, 300, 4)
    module = jax.export.export(advance, platforms=[platform])(*arguments).mlir_module()
    assert "stablehlo.while" in module and "xf64>" not in module and "callback" not in module


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_sweep_holds_no_array_of_tokens_by_topics(corpus, schedule):
    step = EStep(corpus, 50, 60, device_mesh(), schedule=schedule)
    tokens, shards = 100_000_000, step.mesh.size
    layout = step.layout._replace(blocks=tokens // shards // 2**20 + 1, rows=512, lanes=2048)
    kernel = replace(step.kernel, pairs=2500, documents=200_000 // shards)
    advance, arguments = abstract_sweep(kernel, layout, step.mesh, 200_000, 1)
    memory = advance.lower(*arguments).compile().memory_analysis()
    step.layout, step.kernel = layout._replace(documents=kernel.documents), kernel
    held = memory.temp_size_in_bytes + memory.argument_size_in_bytes
    assert held < step.bytes_needed(1) < 50 * tokens / shards
