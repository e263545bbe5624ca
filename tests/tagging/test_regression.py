import jax
import numpy as np

from jaxmuto.tagging.classifier import regression
from jaxmuto.tagging.classifier.features import TokenFeatures


def test_the_weights_learn_a_suffix_and_a_seed_repeats_them():
    words = ["walks", "talks", "sings", "walked", "talked", "banged"]
    targets = np.eye(2)[[0, 0, 0, 1, 1, 1]]
    groups = TokenFeatures([[word] for word in words], "en").plain
    schedule = regression.Schedule(passes=3, rate=0.2, keep=0.75)
    first, again = (
        regression.fit_weights(groups, targets, np.ones(6), schedule, None, 0) for _ in range(2)
    )
    new = TokenFeatures([["jumps"], ["jumped"]], "en").plain
    assert first.scores(new).argmax(1).tolist() == [0, 1]
    np.testing.assert_array_equal(first.table, again.table)


def test_a_step_lowers_for_accelerators_without_host_calls_or_float64():
    table, batch = np.zeros((16, 3), np.float32), np.zeros((8, 3), np.float32)
    state, features = regression._State.of(table), np.ones((8, 5), np.int32)
    export = jax.export.export(regression._step, platforms=["cuda", "tpu"])
    module = export(state, features, batch, batch, 0.2, 0.75).mlir_module()
    assert "stablehlo.scatter" in module
    assert "callback" not in module and "f64" not in module
