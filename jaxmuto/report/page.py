"""`report.html`: one page about a fit, which loads nothing from outside itself."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxmuto.errors import InputError
from jaxmuto.report import charts, wording
from jaxmuto.report.chains import burn_in, compare_chains
from jaxmuto.report.models import Model, is_tagger
from jaxmuto.report.tag_page import confusions, tagger_context
from jaxmuto.report.topic_page import topic_context
from jaxmuto.storage import replacing

if TYPE_CHECKING:
    from jinja2 import Environment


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
    template, context = "tagger.html", {} if model is None else _fit_context(model, chains)
    if model is not None and not is_tagger(model):
        template = "topics.html"
        context |= topic_context(model, context["chains"]["topic_stability"])
        context["evaluation"] = getattr(evaluation, "metrics", evaluation) or {}
    else:
        if model is not None:
            context |= tagger_context(model, context["chains"]["value_stability"])
            context["settings"] = {name: model.settings.value(name) for name in context["settings"]}
        scores = getattr(evaluation, "scores", evaluation) or {}
        context |= {"scores": scores, "confusions": confusions(scores)}
        context["evaluation"] = getattr(evaluation, "metrics", {})
    write_page(template, context, Path(path))


def write_page(template: str, context: Mapping[str, Any], path: Path) -> None:
    """Fill a template. Every value is escaped, and none is read as a template itself."""
    page = _templates().get_template(template).render(context)
    with replacing(path) as scratch:
        scratch.write_text(page, "utf-8", errors="replace")


def _fit_context(model: Model, chains: Mapping[str, Any] | None) -> dict[str, Any]:
    metrics = dict(model.metrics)
    return {
        "chains": chains or compare_chains(model),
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
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader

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
