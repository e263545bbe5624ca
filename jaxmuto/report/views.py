"""Each model's side of a report. A model is imported when it is shown, and never for the other."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from jaxmuto.errors import InputError
from jaxmuto.estimator import Estimator
from jaxmuto.report import verdicts
from jaxmuto.report.draws import Group, tagger_draws, topic_draws
from jaxmuto.report.findings import Finding
from jaxmuto.report.metrics import Metrics


class View(NamedTuple):
    """How one kind of model is compared and shown."""

    template: str
    context: Callable[[Any, Mapping[str, Any]], dict[str, Any]]
    """The template's values, from the model and its `compare_chains`."""
    score_context: Callable[[Any], dict[str, Any]]
    """Those from an evaluation."""
    chains: Callable[[Any], Metrics]
    runs: Callable[[Sequence[Any], Mapping[str, Any]], dict[str, list[float | None]]]
    """Each measure of agreement, between every two runs."""
    findings: Callable[[Any, Mapping[str, Any]], list[Finding]]
    """What the verdict says before it comes to the chains."""
    agreement: Callable[[Mapping[str, Any]], Finding]
    draws: Callable[[Any, Mapping[str, Any]], dict[str, Group]]
    """ArviZ's groups of parameters and of the likelihood of held-out text."""
    keeps_to_modes: bool
    """Whether chains that do not mix are usual."""


def topic_view() -> View:
    from jaxmuto.report import topic_chains, topic_findings, topic_page

    return View(
        "topics.html",
        topic_page.topic_context,
        topic_page.topic_score_context,
        topic_chains.topic_chains,
        topic_chains.topic_runs,
        topic_findings.topic_findings,
        verdicts.of_topics,
        topic_draws,
        keeps_to_modes=True,
    )


def tagger_view() -> View:
    from jaxmuto.report import tag_chains, tag_page

    return View(
        "tagger.html",
        tag_page.tagger_context,
        tag_page.score_context,
        tag_chains.tagger_chains,
        tag_chains.tagger_runs,
        tag_page.tagger_findings,
        verdicts.of_tags,
        tagger_draws,
        keeps_to_modes=False,
    )


def view_of(model: Estimator) -> View:
    """A model's view. One that is not fitted is refused."""
    if not model.languages:
        raise InputError("this model is not fitted; call fit or load first")
    return {"topics": topic_view, "tags": tagger_view}[model.kind]()
