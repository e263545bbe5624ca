import jax
import numpy as np
import pytest

from jaxmuto.sampling.driver import Program, chain_keys
from jaxmuto.tagging.inputs.kernel_data import choose_kernel, tag_data
from jaxmuto.tagging.inputs.memory import sweep_bytes
from jaxmuto.tagging.inputs.training_text import TrainingText
from jaxmuto.tagging.settings import TagSettings
from tests.tagging.toy import one_device


@pytest.mark.parametrize(
    ("sentences", "tags", "settings"),
    [(20_000, 6, {"chains": 3}), (10, 22, {"method": "merged"})],
    ids=["many tokens", "many tags"],
)
def test_the_estimate_bounds_the_compiled_sweep_closely(sentences, tags, settings):
    settings, mesh = TagSettings(**settings), one_device()
    lexicon = {f"w{n}": frozenset([f"t{n}"]) for n in range(tags)}
    both = dict.fromkeys(["xx", "yy"], [["w0", "a", "w1", "b", "w2"] * 2] * sentences)
    text = TrainingText.create(both, dict.fromkeys(both, lexicon), settings.spelling)
    data = tag_data(text, np.tile(np.arange(10 * sentences)[:, None], 2), settings)
    program, keys = Program(choose_kernel(settings, mesh), mesh), chain_keys(0, settings.chains)
    arguments = keys, jax.eval_shape(program.init, keys, data), data, np.int32(0), np.int32(1)
    used = program.advance.lower(*arguments).compile().memory_analysis()
    total = used.argument_size_in_bytes + used.temp_size_in_bytes
    total += used.output_size_in_bytes - used.alias_size_in_bytes
    assert 0.9 * total < sweep_bytes(text, settings, 1, on_cpu=True) < 2 * total
