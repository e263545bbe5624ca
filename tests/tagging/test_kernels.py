import functools

import jax
import numpy as np
import pytest
from numpyro.infer.util import log_density
from scipy.special import log_softmax

from jaxmuto.sampling.devices import SHARDS
from jaxmuto.sampling.driver import Program, chain_keys
from jaxmuto.tagging import model
from jaxmuto.tagging.coupled import MergedNodeKernel, SuperlingualKernel
from jaxmuto.tagging.gibbs import MonolingualKernel
from jaxmuto.tagging.inputs.kernel_data import tag_data
from jaxmuto.tagging.inputs.layout import single_shard
from jaxmuto.tagging.inputs.training_text import TrainingText
from jaxmuto.tagging.settings import TagSettings
from tests.posterior import FALSE_ALARM, fit_p_value
from tests.tagging import toy

KERNELS = {
    "monolingual": MonolingualKernel(),
    "product": SuperlingualKernel(),
    "paper": SuperlingualKernel(normalised=True),
    "merged": MergedNodeKernel(),
}


@functools.cache
def exact_posterior(method):
    return toy.conjugate_posterior(getattr(model, method), toy.toy_data(method))


@pytest.mark.parametrize("method", ["monolingual", "product"])
def test_exact_kernels_draw_from_the_enumerated_posterior(method):
    outcomes = toy.last_states(KERNELS[method], toy.toy_data(method))
    assert fit_p_value(outcomes, exact_posterior(method)) > FALSE_ALARM


def test_an_observed_tag_is_held_fixed_and_conditions_the_others():
    data = toy.toy_data("product")
    text, free = data.text, np.unique(data.text.ambiguous)[1:]
    observed = np.where(np.arange(text.words.shape[1]) == free[1], 3, text.observed)
    given = data._replace(text=text._replace(observed=observed))
    posterior = toy.conjugate_posterior(model.product, given)
    assert np.isinf(posterior).mean() == 0.5
    others = np.where(text.ambiguous == free[1], 0, text.ambiguous)
    held = given._replace(text=given.text._replace(ambiguous=others))
    assert (
        fit_p_value(toy.last_states(KERNELS["product"], held, free=free), posterior) > FALSE_ALARM
    )
    assert fit_p_value(toy.last_states(KERNELS["product"], given), posterior) < FALSE_ALARM


def neighbours_at_once(data):
    ambiguous = np.zeros_like(data.text.ambiguous)
    ambiguous[0, 0, :3], ambiguous[0, 1, :2] = np.split(np.unique(data.text.ambiguous)[1:], [3])
    return data._replace(text=data.text._replace(ambiguous=ambiguous))


@pytest.mark.parametrize(
    "mistake",
    [
        neighbours_at_once,
        lambda data: data._replace(transition_prior=2 * data.transition_prior),
        lambda data: data._replace(background=np.ones_like(data.background)),
        lambda data: data._replace(concentration=np.float32(2)),
    ],
)
def test_the_enumeration_rejects_wrong_samplers(mistake):
    outcomes = toy.last_states(KERNELS["product"], mistake(toy.toy_data("product")))
    assert fit_p_value(outcomes, exact_posterior("product")) < FALSE_ALARM


@pytest.mark.parametrize(
    ("method", "kernel", "bound"),
    [
        ("product", SuperlingualKernel("counted"), 0.1),
        ("paper", KERNELS["paper"], 0.25),
        ("merged", KERNELS["merged"], 0.25),
    ],
    ids=["counted", "paper", "merged"],
)
def test_approximate_kernels_stay_near_the_posterior(method, kernel, bound):
    data = toy.toy_data(method)
    if method == "product":
        posterior = exact_posterior(method)
    else:
        posterior = toy.integrated_posterior(getattr(model, method), data)
    distance = toy.distance(toy.last_states(kernel, data), posterior)
    from_uniform = toy.distance(np.arange(len(posterior)), posterior)
    print(f"total variation {distance:.3f}; uniform draws would give {from_uniform:.3f}")
    assert distance < bound < from_uniform


@pytest.mark.parametrize("method", ["paper", "merged"])
def test_conditionals_of_the_normalised_models_are_those_of_their_programs(method):
    kernel, program, data = KERNELS[method], getattr(model, method), toy.toy_data(method)
    batch = toy.configurations(data)
    free = np.unique(data.text.ambiguous)[1:]

    def weights(data):
        state = kernel.init(jax.random.PRNGKey(0), data)
        state = state._replace(parameters=toy.prior_draw(program, data, jax.random.PRNGKey(2)))

        def at(discrete):
            here = state._replace(**discrete)
            joint = log_density(program, (data,), {}, kernel.sites(here, data))[0]
            logs = jax.numpy.log(kernel.tag_weights(here, data, True)(here.tags, free)[:, 1::2])
            if method == "paper":
                members = list(data.text.members[: len(toy.SETS)].T)
                logs = jax.numpy.vstack([logs, kernel.value_log_weights(here, data, True)(members)])
            return joint, logs

        return jax.vmap(at)(batch)

    on_one_shard = jax.vmap(weights, None, axis_name=SHARDS, axis_size=1)
    joint, logs = (np.asarray(x[0]) for x in jax.jit(on_one_shard)(single_shard(data)))
    index = np.arange(len(joint))
    for site, bit in enumerate(2 ** np.arange(logs.shape[1])[::-1]):
        expected = log_softmax(np.stack([joint[index & ~bit], joint[index | bit]], 1), axis=1)
        np.testing.assert_allclose(log_softmax(logs[:, site], axis=1), expected, atol=2e-3)


@pytest.mark.parametrize(
    ("method", "kernel"),
    [
        ("product", SuperlingualKernel("counted", "spelling", blocked=False)),
        ("product", SuperlingualKernel(blocked=False)),
        ("monolingual", MonolingualKernel("counted", "spelling", blocked=False)),
        ("paper", SuperlingualKernel("counted", "concentrations", False, normalised=True)),
        ("merged", MergedNodeKernel("drawn", "concentrations", blocked=False)),
    ],
    ids=["product", "exact", "monolingual", "paper", "merged"],
)
def test_a_sweep_lowers_for_accelerators_without_host_calls_or_float64(method, kernel):
    text = TrainingText.create(toy.SENTENCES, toy.LEXICONS, cased=True)
    data = tag_data(text, toy.SETS, TagSettings(method=method))
    program, keys = Program(kernel, toy.one_device()), chain_keys(0, 2)
    state = jax.eval_shape(program._init, keys, data)
    exported = jax.export.export(jax.jit(program._advance), platforms=["cuda", "tpu"])
    module = exported(keys, state, data, np.int32(0), np.int32(1)).mlir_module()
    assert "callback" not in module
    assert "f64" not in module
