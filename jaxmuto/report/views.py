"""Each model's side of a report. Neither model is imported, so one never pays for the other."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from jaxmuto.errors import InputError
from jaxmuto.estimator import Estimator
from jaxmuto.report import verdicts
from jaxmuto.report.summaries import Metrics
from jaxmuto.report.tag_chains import tagger_chains, tagger_runs
from jaxmuto.report.tag_page import score_context, tagger_context
from jaxmuto.report.topic_chains import topic_chains, topic_runs
from jaxmuto.report.topic_page import topic_context, topic_score_context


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
    verdict: verdicts.Judge
    keeps_to_modes: bool
    """Whether chains that do not mix are usual."""


VIEWS = {
    "topics": View(
        "topics.html",
        topic_context,
        topic_score_context,
        topic_chains,
        topic_runs,
        verdicts.of_topics,
        keeps_to_modes=True,
    ),
    "tags": View(
        "tagger.html",
        tagger_context,
        score_context,
        tagger_chains,
        tagger_runs,
        verdicts.of_tags,
        keeps_to_modes=False,
    ),
}


def view_of(model: Estimator) -> View:
    """A model's view. One that is not fitted is refused."""
    if not model.languages:
        raise InputError("this model is not fitted; call fit or load first")
    return VIEWS[model.kind]
