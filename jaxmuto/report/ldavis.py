"""A topic model in the terms of pyLDAvis."""

from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from jaxtyping import Float

from jaxmuto.report.draws import pair_names
from jaxmuto.topics.estimator import MuTo


def term_tokens(
    model: MuTo, language: str | None
) -> tuple[list[str], Float[np.ndarray, "topics terms"]]:
    """The pairs, or one language's words, with their expected tokens in each topic."""
    if language is not None:
        own = model.language(language)
        return own.vocabulary.words, own.word_topics.T.astype(float) + model.metrics[
            "lambda_per_pair"
        ]
    pairing = model.fitted.pairing
    sizes = np.stack(
        [own.tokens.astype("f4") @ own.proportions for own in model.documents.values()]
    )
    # Each language speaks a topic at its own rates.
    loads = sizes.astype(float).clip(min=1e-6) / pairing.exposures(model.topics)
    rates = np.ones((len(sizes), 1)) if pairing.rates is None else pairing.rates
    return pair_names(model), (model.topics * (loads.T @ rates)).clip(min=1e-30)


def topic_map(topics: Any) -> Float[np.ndarray, "topics 2"]:
    """Principal coordinates of the Hellinger distances.

    pyLDAvis's own map calls Python for every two topics, and may come out complex.
    """
    roots = np.sqrt(np.asarray(topics))
    roots -= roots.mean(axis=0)
    values, vectors = np.linalg.eigh(roots @ roots.T)
    return vectors[:, [-1, -2]] * np.sqrt(values[[-1, -2]].clip(min=0))


def numbered_from_zero(*fields: Any) -> Any:
    """A `PreparedData` whose topics count from 0, and which every viewer still reads rightly."""
    return _prepared_class()(*fields)


@cache
def _prepared_class() -> Any:
    class Prepared(import_module("pyLDAvis").PreparedData):  # type: ignore[misc]
        def to_dict(self) -> dict[str, Any]:
            # The viewer takes this one column for places on the map, counted from 1.
            found: dict[str, Any] = super().to_dict()
            found["token.table"]["Topic"] = (self.token_table["Topic"] + 1).tolist()
            return found

        def __reduce__(self) -> tuple[Any, ...]:
            return numbered_from_zero, tuple(self)

    return Prepared
