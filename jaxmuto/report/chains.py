"""Compare the chains of one fit, or independent fits, as metrics and in plain words."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Real

from jaxmuto.errors import InputError
from jaxmuto.estimator import Estimator
from jaxmuto.report import verdicts
from jaxmuto.report.findings import Finding
from jaxmuto.report.metrics import Metrics, rounded, rounded_mean
from jaxmuto.report.views import view_of
from jaxmuto.sampling.diagnostics import effective_sample_size, split_r_hat

if TYPE_CHECKING:
    from jaxmuto.text.treebank import SentenceSource


def burn_in(model: Estimator) -> int:
    """The sweeps that diagnostics leave out: the first half, which holds every warm start."""
    return int(model.trace_sweeps[-1]) // 2


def compare_chains(model: Estimator) -> Metrics:
    """How far to trust a fit, as JSON values and a `verdict`. What cannot be measured is None.

    Parameters
    ----------
    model
        A fitted `MuTo` or `Tagger`.

    Examples
    --------
    >>> compare_chains(MuTo.load("topics-run"))["chains"]
    2
    """
    view = view_of(model)
    kept = model.trace_sweeps > burn_in(model)
    metrics = {
        "chains": len(next(iter(model.trace.values()))),
        "points": int(kept.sum()),
        "traces": {name: _trace(values[:, kept]) for name, values in model.trace.items()},
        **view.chains(model),
    }
    mixing = verdicts.of_traces(metrics, view.keeps_to_modes).level
    return metrics | {
        "agreement": view.agreement(metrics).level,
        "mixed": mixing and mixing == "good",
        "verdict": "\n".join(map(str, findings(model, metrics))),
    }


def findings(model: Estimator, chains: Mapping[str, Any]) -> list[Finding]:
    """The statements of the verdict, from the metrics of `compare_chains`."""
    view = view_of(model)
    found = [*view.findings(model, chains), view.agreement(chains)]
    is_silent = _is_lone_and_short(chains["chains"], chains["points"])
    if chains.get("sampled_tokens") != 0 and not is_silent:
        found.append(verdicts.of_traces(chains, view.keeps_to_modes))
    return found


def compare_runs(
    models: Sequence[Estimator], text: "Mapping[str, SentenceSource] | None" = None
) -> Metrics:
    """How far independent fits of one kind agree: the mean and the least over all pairs of them.

    Parameters
    ----------
    models
        Fitted topic models, or fitted taggers.
    text
        Sentences by language, on which to compare taggers token by token.

    Examples
    --------
    >>> model = MuTo.load("topics-run")
    >>> compare_runs([model, model])["matching_agreement"]
    {'mean': 1.0, 'least': 1.0}
    """
    views = set(map(view_of, models))
    if len(views) > 1:
        raise InputError("topic models and taggers cannot be compared with each other")
    found = views.pop().runs(models, text or {}) if views else {}
    metrics: Metrics = {"runs": len(models)}
    for name, between in found.items():
        values = [value for value in between if value is not None]
        metrics[name] = (
            {"mean": rounded_mean(values), "least": rounded_mean([min(values)])} if values else None
        )
    return metrics | {"verdict": verdicts.of_runs(metrics)}


def _is_lone_and_short(chains: int, points: int) -> bool:
    """Whether the traces can tell nothing of mixing."""
    return chains == 1 and points < verdicts.ENOUGH_POINTS


def _trace(draws: Real[np.ndarray, "chains points"]) -> Metrics:
    if _is_lone_and_short(*draws.shape):
        return {"mean": rounded_mean(draws), "r_hat": None, "effective_sample_size": None}
    return {
        "mean": rounded_mean(draws),
        "r_hat": rounded(split_r_hat(draws)),
        "effective_sample_size": rounded(effective_sample_size(draws)),
    }
