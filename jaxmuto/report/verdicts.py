"""What the comparisons mean, in plain words. The limits are rules of thumb."""

from collections.abc import Mapping
from typing import Any

from jaxmuto.report.findings import Finding

GRADES = {"stable": 0.5, "recognisable": 0.15, "unstable": 0.0}
"""The least stability of each grade of topic."""
MIXED_R_HAT = 1.1
ENOUGH_POINTS = 20
"""With fewer points a chain, R-hat often passes its limit by chance."""
PLAIN_R_HAT, PLAIN_POINTS = 1.6, 8
"""Beyond chance for several chains with this many points: noise passes it one time in 100."""

# The least values of good and of partial agreement.
_TOPICS = (GRADES["stable"], GRADES["recognisable"])
_TAGS = (0.9, 0.8)
_MATCHINGS = (0.7, 0.4)
_VERBS = {"good": "agree", "partial": "agree only in part", "poor": "disagree"}
_ALONE = "There is one chain, so nothing is compared; set chains to 4 for that."


def grade(stability: float) -> str:
    """A word for a topic's stability."""
    return next(name for name, least in GRADES.items() if stability >= least)


def of_runs(metrics: Mapping[str, Any]) -> str:
    """A sentence for each metric that could be measured."""
    runs = metrics["runs"]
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
        if metrics.get(name):
            mean = metrics[name]["mean"] / scale
            verb, average = _VERBS[_level(mean, limits)], " on average" * (runs > 2)
            sentences.append(
                f"The {runs} runs {verb} on the {subject}: {measure.format(mean)}{average}."
            )
    return " ".join(sentences) or "The runs have no language or word in common to compare."


def _level(value: float, limits: tuple[float, float]) -> str:
    return "good" if value >= limits[0] else "partial" if value >= limits[1] else "poor"


def of_topics(metrics: Mapping[str, Any]) -> Finding:
    """Whether the other chains find the topics again."""
    if (stability := metrics["topic_stability"]) is None:
        return Finding("Stability", None, _ALONE)
    level, stable = (
        _level(sorted(stability)[len(stability) // 2], _TOPICS),
        metrics["topic_grades"]["stable"],
    )
    opening = f"The {metrics['chains']} chains {_VERBS[level]}:"
    advice = {
        "good": "Build no conclusion on one of the others alone.",
        "partial": "They divide similar themes differently, as is usual; quote the stable topics.",
        "poor": "Another seed would give other topics; try fewer topics, more sweeps or more text.",
    }
    found = f"{stable:,} of the {len(stability):,} topics are stable. {advice[level]}"
    if stable == len(stability):
        found = "they all find much the same topics."
    unstable = [topic for topic, own in enumerate(stability) if grade(own) == "unstable"]
    text = f"{opening} {found} Stability does not show that a topic is shared."
    return Finding("Stability", level, text, {"unstable": unstable} if unstable else {})


def of_tags(metrics: Mapping[str, Any]) -> Finding:
    """Whether the chains give the training text the same tags."""
    if not metrics["sampled_tokens"]:
        return Finding("Chains", None, "Every token has a given tag, so no tag was sampled.")
    if metrics["tag_agreement"] is None:
        return Finding("Chains", None, _ALONE)
    level = _level(metrics["tag_agreement"] / 100, _TAGS)
    advice = "The tagger pools them, but many tags are open; try tagged sentences or more sweeps."
    text = (
        f"The {metrics['chains']} chains {_VERBS[level]}: two chains give the same tag to "
        f"{metrics['tag_agreement']:.1f}% of the tokens. "
        f"{'Agreement is not accuracy.' if level == 'good' else advice}"
    )
    return Finding("Chains", level, text)


def of_traces(metrics: Mapping[str, Any], keeps_to_modes: bool) -> Finding:
    """Whether the traces have mixed: `good` if so, `partial` if not."""
    mixed, text = _traces(metrics, keeps_to_modes)
    return Finding("Mixing", {True: "good", False: "partial", None: None}[mixed], text)


def _traces(metrics: Mapping[str, Any], keeps_to_modes: bool) -> tuple[bool | None, str]:
    points, alone = metrics["points"], metrics["chains"] == 1
    r_hats = {name: own["r_hat"] for name, own in metrics["traces"].items() if own["r_hat"]}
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
    r_hat = f"split R-hat of {worst.replace('_', ' ')} is {r_hats[worst]:.2f}, above {MIXED_R_HAT}"
    if alone:
        return False, f"The chain is still drifting ({r_hat}); try more sweeps."
    usual = ", as topic chains nearly always do," * keeps_to_modes
    return False, (
        f"The traces have not mixed ({r_hat}): the chains keep to different modes{usual} or are "
        "still climbing. Take the result as an estimate, not as a sample of the whole posterior."
    )
