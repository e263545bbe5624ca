from functools import partial

import jax
import numpy as np
import pytest

from jaxmuto.tagging.alignment.agreement import Words, expect


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_the_e_step_lowers_for_accelerators_in_full_precision_and_with_no_scatter(platform):
    tokens = np.ones((2, 4, 8), np.float32)
    words = Words(tokens, tokens, np.zeros((2, 2, 4, 8), np.uint32), tokens > 0)
    counts, moves = np.zeros((4, 4, 8), np.float32), np.ones((2, 5, 4), np.float32)
    export = jax.export.export(jax.jit(partial(expect, in_turn=False)), platforms=[platform])
    text = export(np.int32(0), words, counts, tokens, moves).mlir_module()
    products = [line for line in text.splitlines() if "stablehlo.dot_general" in line]
    assert products and all("HIGHEST" in line for line in products)
    assert "stablehlo.scatter" not in text
