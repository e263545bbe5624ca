"""`report.html`: one page about a fit, which loads nothing from outside itself."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from jaxmuto.errors import InputError
from jaxmuto.report import charts, wording
from jaxmuto.report.chains import burn_in, compare_chains
from jaxmuto.report.models import Model, is_tagger
from jaxmuto.report.tag_page import score_context, tagger_context
from jaxmuto.report.topic_page import topic_context
from jaxmuto.text.files import write_text


def write_report(
    model: "Model | None",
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
    if model is None:
        write_page("tagger.html", score_context(evaluation), path)
        return
    chains = chains or compare_chains(model)
    context = _fit_context(model, chains)
    if is_tagger(model):
        context |= tagger_context(model, chains["value_stability"]) | score_context(evaluation)
        write_page("tagger.html", context, path)
    else:
        context |= topic_context(model, chains["topic_stability"])
        context["evaluation"] = getattr(evaluation, "metrics", evaluation) or {}
        write_page("topics.html", context, path)


def write_page(template: str, context: Mapping[str, Any], path: str | Path) -> None:
    """Fill a template. Every value is escaped, and none is read as a template itself."""
    write_text(path, _templates().get_template(template).render(context))


def _fit_context(model: Model, chains: Mapping[str, Any]) -> dict[str, Any]:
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
