from contextlib import contextmanager

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from jaxmuto.sampling.driver import chain_keys, run_chains
from jaxmuto.sampling.isolation import IsolatedPool, isolated
from tests.sampling import toy

UNUSUAL = {
    "jax_enable_x64": True,
    "jax_default_prng_impl": "rbg",
    "jax_numpy_rank_promotion": "raise",
    "jax_numpy_dtype_promotion": "strict",
    "jax_threefry_partitionable": False,
    "jax_debug_infs": True,
}


@contextmanager
def unusual_settings():
    """Set for the whole process, as `numpyro.enable_x64` and JAX's variables do."""
    before = {name: jax.config.values[name] for name in UNUSUAL}
    try:
        for name, value in UNUSUAL.items():
            jax.config.update(name, value)
        with jax.set_mesh(jax.make_mesh((jax.device_count(),), ("theirs",))):
            yield
    finally:
        for name, value in before.items():
            jax.config.update(name, value)


def compute():
    chains = run_chains(toy.Kernel(), toy.corpus(1), chain_keys(0, 50), 5, toy.one_device())
    noise = jax.random.normal(jax.random.PRNGKey(0), (2, 3)) + jnp.log(jnp.arange(3))
    return chains.state, np.asarray(noise)


def test_a_users_jax_settings_change_no_result_and_are_kept():
    expected = compute()
    with unusual_settings():
        with pytest.raises(Exception):  # noqa: B017
            compute()
        with isolated(), IsolatedPool(1) as pool:
            np.testing.assert_equal([compute(), pool.submit(compute).result()], [expected] * 2)
        assert jnp.zeros(()).dtype == np.float64 and not jax.sharding.get_abstract_mesh().empty


def test_blas_keeps_to_one_thread_until_the_outermost_block_ends():
    def threads():
        return {own["num_threads"] for own in threadpool_info() if own["user_api"] == "blas"}

    with isolated():
        pass
    with threadpool_limits(2):
        before = threads()
        with isolated():
            isolated()(threads)()
            assert threads() <= {1}
        assert threads() == before


BOTH_MODELS = """
import jax, numpy as np, jaxmuto

jax.config.update("jax_num_cpu_devices", 2)
with jax.set_mesh(jax.make_mesh((jax.device_count(),), ("theirs",))):
    usual, tagger = jaxmuto.load("topics-run"), jaxmuto.load("tags-run")
    model = jaxmuto.MuTo(**usual.settings.chosen()).fit({"en": "en.jsonl", "de": "de.jsonl"})
    np.testing.assert_array_equal(model.topics, usual.topics)
    np.testing.assert_array_equal(model.transform("de.jsonl", "de"), usual.documents["de"].shares)
    assert model.score("de.jsonl", "de") < 0 and model.search(["Hund"], "de", "en.jsonl", "en")
    texts = {"en": "en.conllu", "de": "de.conllu"}
    lexicons = {"en": "en.lexicon.tsv", "de": "de.lexicon.tsv"}
    again = jaxmuto.Tagger(chains=2, sweeps=30).fit(texts, lexicons)
    np.testing.assert_equal(again.trace, tagger.trace)
    assert again.predict("de.conllu", "de") == tagger.predict("de.conllu", "de")
"""


def test_both_models_fit_alike_in_a_process_with_unusual_settings(here, start, finish):
    variables = {name.upper(): str(value) for name, value in UNUSUAL.items()}
    command = "-W", "error::FutureWarning", "-c", BOTH_MODELS
    ended = finish(start(*command, cwd=here, OPENBLAS_NUM_THREADS="2", **variables))
    assert ended.status == 0, ended.err
