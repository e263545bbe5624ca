"""What the comparisons mean, in plain words. The limits are rules of thumb."""

from collections.abc import Callable, Mapping
from typing import Any

Judge = Callable[[Mapping[str, Any]], tuple[str, str]]
"""From the metrics of several chains to their level of agreement and a sentence on it."""

GRADES = {"stable": 0.5, "recognisable": 0.15, "unstable": 0.0}
"""The least stability of each grade of topic."""
MIXED_R_HAT = 1.1
ENOUGH_POINTS = 20
"""With fewer points a chain, R-hat often passes its limit by chance."""
PLAIN_R_HAT, PLAIN_POINTS = 1.6, 8
"""Beyond chance for several chains with this many points: noise passes it one time in 100."""

# The least figures of good and of partial agreement.
_TOPICS = (GRADES["stable"], GRADES["recognisable"])
_TAGS = (0.9, 0.8)
_MATCHINGS = (0.7, 0.4)
_VERBS = {"good": "agree", "partial": "agree only in part", "poor": "disagree"}


def grade(stability: float) -> str:
    """A word for a topic's stability."""
    return next(name for name, least in GRADES.items() if stability >= least)


def of_chains(figures: Mapping[str, Any], judge: Judge, keeps_to_modes: bool) -> dict[str, Any]:
    """The `agreement` of topics or tags, whether the traces have `mixed`, and the `verdict`."""
    agreement: str | None = None
    result = "There is one chain, so nothing is compared; set chains to 4 for that."
    if figures["chains"] > 1:
        agreement, result = judge(figures)
    mixed, traces = _traces(figures, keeps_to_modes)
    return {"agreement": agreement, "mixed": mixed, "verdict": f"{result} {traces}"}


def of_runs(figures: Mapping[str, Any]) -> str:
    """A sentence for each figure that could be measured."""
    runs = figures["runs"]
    if runs < 2:
        return "It takes two runs or more to compare them."
    wording = {
        "matching_agreement": (1, _MATCHINGS, "matching", "{:.0%} of the pairs are in common"),
        "topic_stability": (1, _TOPICS, "topics", "their stability, from 0 to 1, is {:.2f}"),
        "word_tag_overlap": (1, _TAGS, "tags of each word", "{:.0%} are in common"),
        "tag_agreement": (100, _TAGS, "given text", "{:.0%} of its tags are the same"),
    }
    sentences = []
    for name, (scale, limits, subject, measure) in wording.items():
        if figures.get(name):
            mean = figures[name]["mean"] / scale
            verb, average = _VERBS[_level(mean, limits)], " on average" * (runs > 2)
            sentences.append(
                f"The {runs} runs {verb} on the {subject}: {measure.format(mean)}{average}."
            )
    return " ".join(sentences) or "The runs have no language or word in common to compare."


def _level(figure: float, limits: tuple[float, float]) -> str:
    return "good" if figure >= limits[0] else "partial" if figure >= limits[1] else "poor"


def of_topics(figures: Mapping[str, Any]) -> tuple[str, str]:
    stability, grades = sorted(figures["topic_stability"]), figures["topic_grades"]
    level = _level(stability[len(stability) // 2], _TOPICS)
    opening = f"The {figures['chains']} chains {_VERBS[level]}"
    if grades["stable"] == len(stability):
        return level, f"{opening}: they all find much the same topics."
    counts = ", ".join(f"{count} {name}" for name, count in grades.items() if count)
    advice = {
        "good": "Build no conclusion on one of the less stable topics alone.",
        "partial": "They find similar themes but divide them differently, which is usual for topic "
        "models. Quote the stable topics; fewer topics or more text make more of them.",
        "poor": "Another seed would give other topics; try fewer topics, more sweeps or more text.",
    }
    return level, f"{opening} on the {len(stability)} topics ({counts}). {advice[level]}"


def of_tags(figures: Mapping[str, Any]) -> tuple[str, str]:
    level = _level(figures["tag_agreement"] / 100, _TAGS)
    advice = " The tagger pools them, but many tags are open; try a larger lexicon or more sweeps."
    return level, (
        f"The {figures['chains']} chains {_VERBS[level]}: two chains give the same tag to "
        f"{figures['tag_agreement']:.1f}% of the tokens.{advice * (level != 'good')}"
    )


def _traces(figures: Mapping[str, Any], keeps_to_modes: bool) -> tuple[bool | None, str]:
    points, alone = figures["points"], figures["chains"] == 1
    r_hats = {name: own["r_hat"] for name, own in figures["traces"].items() if own["r_hat"]}
    plain = not alone and points >= PLAIN_POINTS and max(r_hats.values(), default=0) > PLAIN_R_HAT
    if points < ENOUGH_POINTS and not plain:
        return None, (
            f"With {points} traced point{'s' * (points != 1)} a chain after the burn-in, R-hat and "
            f"the effective sample size are {'only rough' if r_hats else 'not available'}; "
            "more sweeps give more points."
        )
    if not r_hats:
        return None, "The traces do not vary within a chain, so they have no R-hat."
    worst = max(r_hats, key=r_hats.__getitem__)
    if r_hats[worst] <= MIXED_R_HAT:
        state = "are level, though one chain cannot reveal other modes" if alone else "have mixed"
        return True, f"The traces {state} (split R-hat at most {r_hats[worst]:.2f})."
    figure = f"split R-hat of {worst} is {r_hats[worst]:.2f}, above {MIXED_R_HAT}"
    if alone:
        return False, f"The chain is still drifting ({figure}); try more sweeps."
    usual = ", as topic chains nearly always do," * keeps_to_modes
    return False, (
        f"The traces have not mixed ({figure}): the chains keep to different modes{usual} or are "
        "still climbing. Take the result as an estimate, not as a sample of the whole posterior."
    )
