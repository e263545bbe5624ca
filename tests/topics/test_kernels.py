from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, special, stats

from jaxmuto.sampling import concentration
from jaxmuto.sampling.devices import device_mesh
from jaxmuto.sampling.driver import chain_keys, compile_kernel
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.sampler.estep import EStep, Sweeps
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
    sample_toy,
    state_numbers,
)

SCHEDULES = ["collapsed", "uncollapsed"]


def pairing(words, size):
    return Pairing.certain(np.asarray(words)[:, None], [size])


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

    def draw_weights(self, key, state, data, smoothing, power):
        return self.search.widen(state.pair_counts + smoothing).reshape(self.pairs, -1)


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
    [
        (1, (16,)),
        (10, (16,)),
        (50, (16,)),
        (50, (56, 8)),
        (200, (112, 16)),
        (600, (256, 64, 16, 4)),
    ],
)
def test_the_folded_search_follows_the_weights(topics, widths):
    random, size, search = np.random.default_rng(topics), 200_000, TopicSearch(topics, widths)
    counts = random.poisson(1, (2, topics))
    beta = random.random((3, topics)) * (np.arange(topics) % 7 != 3)

    @jax.jit
    def draw(counts, beta, document, word):
        uniforms = search.uniforms(jax.random.PRNGKey(0), jnp.arange(size))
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


def with_rates(counts):
    """A language for each document, whatever their order, and a pairing with random rates."""
    rates = np.random.default_rng(0).random((3, 60), np.float32)
    return counts.sum(axis=1) % 3, replace(pairing(range(60), 60), rates=rates)


def estimates(counts, schedule, mesh, chains=1):
    language, pairs = with_rates(counts)
    step = EStep(counts, 20, 60, mesh, language=language, chains=chains, schedule=schedule)
    data = step.data(pairs, 0.1, 0.01, 3, 4)
    return step.run(data, chain_keys(1, 2), Sweeps(10, keeps_draws=True))


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_one_seed_gives_one_result_with_chains_or_documents_divided_and_in_any_order(
    corpus, schedule
):
    by_chain = estimates(corpus, schedule, device_mesh(), chains=2)
    by_document = estimates(corpus[::-1], schedule, device_mesh())
    turned = by_document.document_counts[:, ::-1]
    np.testing.assert_equal(by_chain, by_document._replace(document_counts=turned))
    assert by_chain.draws.sweeps.tolist() == [4, 6, 8, 10]


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="only a CPU reads bands of words")
def test_reading_the_words_in_bands_changes_no_draw(corpus, monkeypatch):
    whole = estimates(corpus, "collapsed", device_mesh())
    monkeypatch.setattr("jaxmuto.topics.sampler.tuning._BAND_BYTES", 2000)
    monkeypatch.setattr("jaxmuto.topics.sampler.estep._MOST_PADDING", 2)
    tokens = EStep(corpus, 20, 60, device_mesh()).data(pairing(range(60), 60), 0.1, 0.1).tokens
    assert tokens.word[0, 0].max(where=tokens.number[0, 0] >= 0, initial=0) < 20
    np.testing.assert_equal(estimates(corpus, "collapsed", device_mesh()), whole)


def test_spare_rows_of_a_large_table_stay_empty_on_any_mesh(corpus, monkeypatch):
    monkeypatch.setattr("jaxmuto.topics.sampler.tuning._LARGE_TABLE", 10)
    assert EStep(corpus, 20, 60, device_mesh()).kernel.pairs == 256
    by_chain = estimates(corpus, "collapsed", device_mesh(), chains=2)
    np.testing.assert_equal(by_chain, estimates(corpus, "collapsed", device_mesh()))
    np.testing.assert_allclose(by_chain.pair_counts[0].sum(axis=1), corpus.sum(axis=0), rtol=1e-6)


@pytest.mark.parametrize("schedule", SCHEDULES)
@given(
    words=st.lists(st.integers(0, 59), min_size=1, unique=True),
    prior=st.sampled_from([1e-12, 0.1, 1e6]),
    sweeps=st.integers(1, 3),
)
def test_sweeps_conserve_counts_and_no_matching_recompiles(corpus, schedule, words, prior, sweeps):
    step = EStep(corpus, 20, 60, device_mesh(), schedule=schedule)
    advance = compile_kernel(step.kernel, step.mesh).advance
    step.run(step.data(pairing(range(60), 60), 0.1, 0.1), chain_keys(0, 2), Sweeps(3))
    compiled = advance._cache_size()
    found = step.run(step.data(pairing(words, 60), prior, prior), chain_keys(0, 2), Sweeps(sweeps))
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
        step.run(step.data(pairing(range(60), 60), 0.1, 0.1), chain_keys(0, 2), Sweeps(10))


def test_compiling_ahead_leaves_a_run_nothing_to_compile(corpus, caplog):
    language, pairs = with_rates(corpus)
    step = EStep(corpus, 7, 60, device_mesh(), language=language, chains=2)
    step.compile(2, languages=3)
    with jax.log_compiles():
        step.run(step.data(pairs, 0.1, 0.01), chain_keys(1, 2), Sweeps(2))
        jax.jit(lambda: 0)()
    assert "Compiling jit(<lambda>)" in caplog.text and "Compiling jit(_" not in caplog.text


def test_one_huge_document_costs_no_more_than_its_tokens(corpus):
    counts = sparse.vstack([corpus, sparse.csr_array(np.full((1, 60), 20_000))], format="csr")
    layout = EStep(counts, 20, 60, device_mesh()).layout
    assert np.prod(layout[1:4]) < 2 * counts.sum()


def abstract_sweep(kernel, layout, mesh, documents, chains):
    """The driver's program for the default model, and its arguments, as shapes alone."""
    data = EStep(COUNTS, 2, 2, mesh).data(pairing([0, 1], 2), 0.1, 0.1)
    language, rates = np.zeros(documents, np.int32), np.ones((2, kernel.pairs), np.float32)
    data = data._replace(language=language, rates=rates)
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
