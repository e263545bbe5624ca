"""`report.html`: one page about a fit, which loads nothing from outside itself."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from jaxmuto.errors import InputError
from jaxmuto.estimator import Estimator
from jaxmuto.report import charts, wording
from jaxmuto.report.chains import burn_in, compare_chains
from jaxmuto.report.views import VIEWS, view_of
from jaxmuto.text.files import write_text


def write_report(
    model: Estimator | None,
    path: str | Path,
    evaluation: Any = None,
    chains: Mapping[str, Any] | None = None,
) -> None:
    """Write the page atomically.

    `evaluation` is what a scoring protocol returned, or a mapping: for a tagger from languages to
    the results of `score`, for a topic model from names to figures. A tagger's evaluation may come
    without a model. `chains` is the result of `compare_chains`, if it is at hand.
    """
    if model is None and evaluation is None:
        raise InputError("a report needs a model or an evaluation")
    view = VIEWS["tags"] if model is None else view_of(model)
    context = view.score_context(evaluation)
    if model is not None:
        chains = chains or compare_chains(model)
        context |= _fit_context(model, chains) | view.context(model, chains)
    write_page(view.template, context, path)


def write_page(template: str, context: Mapping[str, Any], path: str | Path) -> None:
    """Fill a template. Every value is escaped, and none is read as a template itself."""
    write_text(path, _templates().get_template(template).render(context))


def _fit_context(model: Estimator, chains: Mapping[str, Any]) -> dict[str, Any]:
    metrics = dict(model.metrics)
    return {
        "chains": chains,
        "languages": model.languages[: wording.MOST_LANGUAGES],
        "settings": model.settings.model_dump(mode="json"),
        "by_language": metrics.pop("languages"),
        "metrics": metrics,
        "charts": {
            name: charts.trace_chart(model.trace_sweeps, values, burn_in(model))
            for name, values in model.trace.items()
        },
    }


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("jaxmuto.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    for function in (wording.clip, wording.direction, wording.figure, wording.flatten):
        environment.filters[function.__name__] = function
    environment.filters["percent"] = lambda share, digits=0: f"{share:.{digits}%}"
    return environment
