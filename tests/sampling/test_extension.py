from itertools import product

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from scipy import special, stats

from jaxmuto.errors import InputError
from jaxmuto.sampling.devices import device_mesh, divide_chains
from jaxmuto.sampling.driver import chain_keys, compile_kernel
from jaxmuto.sampling.extension import Extended, run_extended
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.sampling.priors import PriorProgram
from jaxmuto.sampling.sites import SiteDraws
from tests.posterior import FALSE_ALARM
from tests.sampling import toy

MODEL, PROGRAM = toy.Model(toy.Kernel()), PriorProgram(toy.priors)


def run(program=PROGRAM, mesh=None, **options):
    mesh = mesh or device_mesh()
    data, keys = toy.corpus(mesh.size), chain_keys(0, 100)
    return run_extended(MODEL, program, data, keys, 80, mesh, hold=5, warm_up=30, **options)


@pytest.fixture(scope="module")
def found():
    return run()


def test_nuts_within_gibbs_samples_the_enumerated_posterior(found):
    grid, states = np.linspace(-8, 8, 2000), np.array(list(product(range(2), repeat=4)))
    alpha, second = np.exp(grid), states.sum(1)[:, None]
    chances = (
        special.poch(alpha, second) * special.poch(alpha, 4 - second) / special.poch(2 * alpha, 4)
    )
    likelihood = np.prod(
        [toy.TOPICS[states, w].prod(1) @ chances for w in toy.WORDS.reshape(3, 4)], 0
    )

    def p_value(density):
        ranks = np.interp(np.log(found[1].sites["alpha"][:, ::5].ravel()), grid, density.cumsum())
        return stats.kstest(ranks / density.sum(), "uniform").pvalue

    prior = stats.norm.pdf(grid, 0, 1.5)
    assert p_value(prior * likelihood) > FALSE_ALARM > p_value(prior)


def test_the_record_holds_each_sweep_after_the_warm_up(found):
    draws = found[1]
    assert draws.sites["alpha"].shape == draws.diverging.shape == (100, 50)
    np.testing.assert_allclose(draws.sites["total"], 2 * draws.sites["alpha"])
    np.testing.assert_allclose(draws.priors["alpha"], draws.sites["alpha"].mean(1), rtol=1e-4)
    np.testing.assert_equal(SiteDraws.from_flat(draws.flat() | {"other": 1}), draws)
    assert SiteDraws.from_flat({"other": 1}) is None


def test_a_resumed_run_gives_the_same_draws(found, tmp_path):
    class Stopping(Monitor):
        def save(self, stage, arrays):
            super().save(stage, arrays)
            if arrays["done"] == 40:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(monitor=Stopping(False, tmp_path, interval=0))
    np.testing.assert_equal(run(monitor=Stopping(False, tmp_path, interval=0)), found)


def test_dividing_chains_in_place_of_tokens_gives_the_same_draws(found):
    mesh, keys = divide_chains(device_mesh(), 100, 0), chain_keys(0, 100)
    _, draws = run_extended(MODEL, PROGRAM, toy.corpus(1), keys, 80, mesh, hold=5, warm_up=30)
    np.testing.assert_equal(draws, found[1])


def test_a_program_with_no_latent_site_runs_the_models_own_kernel():
    chains, draws = run(PriorProgram(lambda: {"alpha": np.array([1e-9, 50])}))
    assert chains.state.z.all() and draws.sites == {} and draws.priors["alpha"].shape == (100, 2)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda: {"alpah": 1.0}, "did you mean 'alpha'"),
        (lambda: {"alpha": np.ones(3)}, r"\(3,\), and must broadcast to \(3, 2\)"),
        (lambda: {"alpha": np.array([-1, 1])}, "runs from -1 to 1"),
        (lambda: {"alpha": np.array([np.nan, 1])}, "finite"),
        (lambda: 0.3, "must return a dict"),
        (lambda: {"alpha": numpyro.param("p", 1.0)}, "cannot sample the site 'p'"),
        (lambda: {"alpha": 1 + numpyro.sample("b", dist.Bernoulli(0.5))}, "site 'b'"),
    ],
)
def test_a_faulty_program_is_refused(function, message):
    with pytest.raises(InputError, match=message):
        run(PriorProgram(function))


def test_the_kernel_lowers_for_accelerators_without_float64_or_host_calls():
    kernel = Extended(MODEL, PROGRAM, 5, 30, range(30, 80))
    program = compile_kernel(kernel, divide_chains(device_mesh(), 2, 0))
    keys, data = chain_keys(0, 2), toy.corpus(1)
    arguments = keys, program.init.eval_shape(keys, data), data, np.int32(0), np.int32(1)
    module = jax.export.export(program.advance, platforms=["cuda", "tpu"])(*arguments).mlir_module()
    assert "stablehlo.while" in module and "xf64>" not in module and "callback" not in module


def test_the_summary_has_a_row_for_each_number_of_each_site():
    noise = np.random.default_rng(0).normal(size=(2, 2000, 2, 1))
    sites = {"apart": noise[..., 0, 0] + [[0], [9]], "b": noise + np.array([[0], [5]])}
    table = SiteDraws(sites, np.zeros((2, 2000), bool), {}).summary()
    assert table["site"] == ["apart", "b[0, 0]", "b[1, 0]"]
    found = [table[name][2] for name in ("mean", "sd", "low", "high", "r_hat")]
    np.testing.assert_allclose(found, [5, 1, 3.04, 6.96, 1], atol=0.1)
    assert table["r_hat"][0] > 1.5
