"""`report.html`: one page about a fit, which loads nothing from outside itself."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from jaxmuto.errors import InputError
from jaxmuto.estimator import Estimator
from jaxmuto.report import charts, wording
from jaxmuto.report.chains import burn_in, compare_chains, findings
from jaxmuto.report.sites import site_context
from jaxmuto.report.sources import name_sources
from jaxmuto.report.views import tagger_view, view_of
from jaxmuto.settings import is_tuned
from jaxmuto.text.files import write_text


def write_report(
    model: Estimator | None,
    path: str | Path,
    evaluation: Any = None,
    chains: Mapping[str, Any] | None = None,
    inputs: Mapping[str, Any] | None = None,
) -> None:
    """Write the report as one page, atomically.

    Parameters
    ----------
    model
        A fitted `MuTo` or `Tagger`. A tagger's evaluation may come with None.
    path
        The file to write.
    evaluation
        What a scoring protocol returned, or a mapping: for a tagger from languages to the results
        of `score`, for a topic model from names to metrics.
    chains
        The result of `compare_chains`, if it is at hand.
    inputs
        The files to name, under a config's keys. A model keeps only those among its settings.

    Examples
    --------
    >>> texts = {"en": "en.jsonl", "de": "de.jsonl"}
    >>> write_report(MuTo.load("topics-run"), "report.html", inputs={"texts": texts})
    """
    if model is None and evaluation is None:
        raise InputError("a report needs a model or an evaluation")
    view = tagger_view() if model is None else view_of(model)
    context = view.score_context(evaluation)
    if model is None:
        context |= name_sources(inputs or {}, list(context["scores"]))
    else:
        chains = chains or compare_chains(model)
        context |= name_sources({**dict(model.settings), **(inputs or {})}, model.languages)
        context |= _fit_context(model, chains) | view.context(model, chains)
    write_page(view.template, context, path)


def write_page(template: str, context: Mapping[str, Any], path: str | Path) -> None:
    """Fill a template. Every value is escaped, and none is read as a template itself."""
    write_text(path, _templates().get_template(template).render(context))


def _fit_context(model: Estimator, chains: Mapping[str, Any]) -> dict[str, Any]:
    metrics, settings = dict(model.metrics), dict(model.settings)
    by_language, languages = metrics.pop("languages"), model.languages[: wording.MOST_LANGUAGES]
    if (encoder := settings.get("encoder")) and Path(encoder).is_absolute():
        settings["encoder"] = Path(encoder)
    fields = type(model.settings).model_fields
    tuned = {name: settings.pop(name) for name in fields if is_tuned(fields[name])}
    return {
        **site_context(getattr(model, "site_draws", None)),
        "chains": chains,
        "findings": findings(model, chains),
        "languages": languages,
        "settings": settings,
        "tuned": tuned,
        "sweeps": int(model.trace_sweeps[-1]),
        "by_language": {label: by_language[label] for label in languages},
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
    for function in (wording.clip, wording.direction, wording.flatten, wording.readable):
        environment.filters[function.__name__] = function
    environment.filters["percent"] = lambda part, digits=0: f"{part:.{digits}%}"
    return environment
