"""What the comparisons mean, in plain words."""

from collections.abc import Mapping
from typing import Any

STABLE = 0.5
"""A topic is stable if its partners in the other chains share this much of its probability."""
MOST_TOPICS = 0.5
TAG_AGREEMENT = 90.0
MIXED_R_HAT = 1.1
ENOUGH_POINTS = 20
"""With fewer points a chain, R-hat often passes its limit by chance."""


def of_chains(figures: Mapping[str, Any]) -> dict[str, Any]:
    """`agree`, about the topics or tags; `mixed`, about the traces; and the `verdict` on both."""
    topics = "topic_stability" in figures
    if figures["chains"] == 1:
        agree, result = (
            None,
            "There is one chain, so nothing is compared; set chains to 4 for that.",
        )
    else:
        agree, result = _topics(figures) if topics else _tags(figures)
    mixed, traces = _traces(figures, topics)
    return {"agree": agree, "mixed": mixed, "verdict": f"{result} {traces}"}


def of_runs(figures: Mapping[str, Any]) -> str:
    """A sentence for each figure that could be measured."""
    if figures["runs"] < 2:
        return "It takes two runs or more to compare them."
    wording = {
        "matching_agreement": (1, 0.7, "matchings", "of the pairs in common"),
        "topic_overlap": (1, STABLE, "topics", "of an aligned topic's probability in common"),
        "word_tag_overlap": (1, TAG_AGREEMENT / 100, "tags of each word", "in common"),
        "tag_agreement": (100, TAG_AGREEMENT / 100, "tags of the given text", "the same"),
    }
    sentences = []
    for name, (scale, enough, subject, measure) in wording.items():
        if figures.get(name):
            mean, least = (figures[name][key] / scale for key in ("mean", "least"))
            sentences.append(
                f"The {figures['runs']} runs {'agree' if mean >= enough else 'disagree'} on the "
                f"{subject}: two runs have {mean:.0%} {measure}"
                + (f" on average, and at least {least:.0%}." if figures["runs"] > 2 else ".")
            )
    return " ".join(sentences) or "The runs have no language or word in common to compare."


def _topics(figures: Mapping[str, Any]) -> tuple[bool, str]:
    chains, stable, topics = (
        figures["chains"],
        figures["stable_topics"],
        len(figures["topic_stability"]),
    )
    if stable == topics:
        return True, f"The {chains} chains agree: they all find much the same topics."
    counted = (
        f"{stable} of the {topics} topics are stable, that is, found again by the other chains"
    )
    if stable >= MOST_TOPICS * topics:
        return True, (
            f"The {chains} chains agree in the main: {counted}. The rest are one of several ways "
            "to divide the text, so build no conclusion on one of them alone."
        )
    return False, (
        f"The {chains} chains disagree: only {counted}. Another seed would give different topics; "
        "try fewer topics, more sweeps or more text."
    )


def _tags(figures: Mapping[str, Any]) -> tuple[bool, str]:
    chains, agreement = figures["chains"], figures["tag_agreement"]
    counted = f"two chains give the same tag to {agreement:.1f}% of the tokens"
    if agreement >= TAG_AGREEMENT:
        return True, f"The {chains} chains agree: {counted}."
    return False, (
        f"The {chains} chains disagree: {counted}. The tagger pools them, but the data leave many "
        "tags open; try a larger lexicon or more sweeps."
    )


def _traces(figures: Mapping[str, Any], topics: bool) -> tuple[bool | None, str]:
    points, alone = figures["points"], figures["chains"] == 1
    r_hats = {name: own["r_hat"] for name, own in figures["traces"].items() if own["r_hat"]}
    if points < ENOUGH_POINTS:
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
    usual = ", as is usual for topic models" * topics
    return False, (
        f"The traces have not mixed ({figure}): the chains keep to different modes{usual}, or are "
        "still climbing. Take the result as a good estimate, not as a sample of the whole posterior."
    )
