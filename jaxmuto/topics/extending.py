"""MuTo's topics as a posterior for `sampling.mcmc.Gibbs`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh
from jaxtyping import ArrayLike
from scipy import sparse

from jaxmuto.errors import InputError
from jaxmuto.sampling.devices import SHARDS, device_mesh
from jaxmuto.sampling.mcmc import ModelPosterior
from jaxmuto.text.documents import Source
from jaxmuto.topics.estimator import MuTo
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.sampler.estep import EStep
from jaxmuto.topics.sampler.extensible import ExtensibleTopics
from jaxmuto.topics.settings import Schedule


def pair_counts(model: MuTo, sources: Mapping[str, Source]) -> sparse.csr_array:
    """Documents x the model's pairs, weighted as in the fit, one language after another.

    Parameters
    ----------
    model
        A fitted model.
    sources
        Documents by language.

    Examples
    --------
    >>> pair_counts(MuTo.load("topics-run"), {"de": ["Hund", "Mond"]}).shape[0]
    2
    """
    return sparse.vstack([own for _, own in _blocks(model, sources)], format="csr")


def model_posterior(model: MuTo, sources: Mapping[str, Source], **changes: Any) -> ModelPosterior:
    """The topics of documents under a fitted model's matching, rates and settings.

    Parameters
    ----------
    model
        A fitted model. Its topics are sampled afresh.
    sources
        Documents by language.
    **changes
        Arguments of `topic_posterior`, such as another number of `topics`.

    Examples
    --------
    >>> model_posterior(MuTo.load("topics-run"), {"en": "en.jsonl"}).data.lengths.shape
    (100,)
    """
    numbers, blocks = zip(*_blocks(model, sources), strict=True)
    usual: dict[str, Any] = {
        "topics": model.settings.topics,
        "alpha": model.metrics["alpha_per_topic"],
        "smoothing": model.settings.lambda_per_pair,
        "schedule": model.settings.schedule,
    }
    if (rates := model.fitted.pairing.rates) is not None:
        usual |= {"rates": rates, "language": np.repeat(numbers, [x.shape[0] for x in blocks])}
    return topic_posterior(sparse.vstack(blocks, format="csr"), **usual | changes)


def _blocks(model: MuTo, sources: Mapping[str, Source]) -> list[tuple[int, sparse.csr_array]]:
    encoded = (model.encode(own, label) for label, own in sources.items())
    return [(model.fitted.number(own[0]), model.fitted.pair_counts(*own)) for own in encoded]


def topic_posterior(
    counts: sparse.csr_array | ArrayLike,
    topics: int,
    alpha: float = 0.1,
    smoothing: float = 0.1,
    warm_sweeps: int = 100,
    schedule: Schedule = "auto",
    *,
    language: ArrayLike | None = None,
    rates: ArrayLike | None = None,
) -> ModelPosterior:
    """The topics of a table of counts, for `Gibbs`. Its sites are draws of `theta` and `beta`.

    Parameters
    ----------
    counts
        Documents x pairs. Fractions are rounded at random.
    topics
        The number of topics.
    alpha, smoothing
        The priors for each topic and, the paper's lambda, for each pair. A program may replace them
        with anything that broadcasts to documents x topics and to topics x pairs.
    warm_sweeps
        The most sweeps of the warm start, which never takes over half of the warm-up.
    schedule
        The Gibbs schedule.
    language, rates
        Each document's language as a number, and languages x pairs, for the default model. Without
        them, this is the paper's.

    Examples
    --------
    >>> topic_posterior([[3, 0, 1], [0, 4, 1]], topics=2).data.lengths
    array([4, 5], dtype=int32)
    """
    table = sparse.csr_array(counts)
    documents, pairs = table.shape
    pairing = Pairing.certain(np.arange(pairs)[:, None], [pairs])
    if language is not None or rates is not None:
        language, rates = np.asarray(language), np.asarray(rates, np.float32)
        fits = language.shape == (documents,) and rates.shape[1:] == (pairs,)
        if not fits or not np.isin(language, range(len(rates))).all():
            raise InputError(
                f"give a language's number for each of the {documents} documents, and a row of "
                f"{pairs} rates for each language"
            )
        pairing = replace(pairing, rates=rates)
    mesh = Mesh(np.array(device_mesh().local_devices[:1]), (SHARDS,))
    step = EStep(table, topics, pairs, mesh, language=language, schedule=schedule, keep_order=True)
    data = step.data(pairing, alpha, smoothing, warm_sweeps)
    data = data._replace(tokens=jax.tree.map(lambda slots: slots[0], data.tokens))
    return ModelPosterior(ExtensibleTopics(step.kernel, pairs), data)
