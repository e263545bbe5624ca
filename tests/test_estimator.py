from functools import partial

import numpy as np

from jaxmuto.estimator import describe_callable


class Step:
    def __init__(self, steps):
        self.steps, self._cache = steps, object()

    def __call__(self):
        return self.steps


def scaled(scale):
    return lambda x: scale * x


def test_functions_are_told_apart_by_their_code_and_what_they_hold():
    def functions():
        arrays = (scaled(np.zeros(2)), scaled(np.ones(2)))
        lambdas = (lambda x: x + 1, lambda x: x + 2, lambda x: x - 1, lambda x, y=3: x + 1)
        bound = (partial(scaled, 1), partial(scaled, 2), Step(1).__call__, Step(2).__call__)
        return [*lambdas, scaled(1), scaled(2), *arrays, Step(1), Step(2), *bound]

    names = list(map(describe_callable, functions()))
    assert len(set(names)) == len(names)
    assert names == list(map(describe_callable, functions()))
    assert describe_callable(Step(1)).startswith("Step-")
