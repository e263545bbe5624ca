"""What a topic model's verdict says of its matching, and of the topics that languages share."""

from collections.abc import Iterator, Mapping
from typing import Any

from jaxmuto.report.findings import Finding, listed
from jaxmuto.topics.estimator import MuTo

_GOOD_ACCURACY = 60
_MANY_EMPTY = 0.1


def topic_findings(model: MuTo, chains: Mapping[str, Any]) -> list[Finding]:
    languages = model.metrics["languages"]
    return [
        *_matching(languages),
        *_empty_documents(languages),
        _sharing(chains["topic_sharing"], is_tested=model.fitted.ties is not None),
        *_leaning(chains["topic_leaning"]),
    ]


def _matching(languages: Mapping[str, Mapping[str, Any]]) -> Iterator[Finding]:
    first = next(iter(languages))
    weak = [
        f"Too little ties {first} and {label} together "
        f"({'; '.join(own.get('weak_because') or ['few seed pairs'])})."
        for label, own in languages.items()
        if own.get("weak")
    ]
    # A weak matching's own estimate is as unreliable as its pairs.
    expected = {
        label: own["expected_accuracy"]
        for label, own in languages.items()
        if "expected_accuracy" in own and not own["weak"]
    }
    if weak:
        advice = "That matching is unreliable; give more text, a dictionary or an encoder."
        yield Finding("Matching", "poor", " ".join([*weak, advice]))
    if expected:
        each = listed(f"{value:.0f}% right in {label}" for label, value in expected.items())
        level = "good" if min(expected.values()) >= _GOOD_ACCURACY else "partial"
        text = f"By the model's own estimate, its matches with {first} are {each}."
        yield Finding("Matching", level, text)


def _empty_documents(languages: Mapping[str, Mapping[str, Any]]) -> Iterator[Finding]:
    counts = {
        label: (own["empty_documents"], own["documents"])
        for label, own in languages.items()
        if own["empty_documents"]
    }
    if counts:
        each = listed(f"{own[0]:,} of the {own[1]:,} {label}" for label, own in counts.items())
        many = any(empty > _MANY_EMPTY * total for empty, total in counts.values())
        text = (
            f"{each} documents are empty or hold no matched word, and have the prior's proportions."
        )
        yield Finding("Documents", "poor" if many else "partial", text)


def _sharing(statuses: Mapping[str, list[int]], is_tested: bool) -> Finding:
    groups = {status: topics for status, topics in statuses.items() if topics}
    if not is_tested:
        text = (
            "This model was saved by jaxmuto 0.2, which did not test whether a topic is the same "
            "theme in each language. Fit it again to learn which are shared."
        )
        return Finding("Sharing", None, text)
    total, shared = sum(map(len, groups.values())), len(statuses["shared"])
    settled = shared + len(statuses["one language"])
    doubtful = len(statuses["fused"]) + len(statuses["unconfirmed"])
    level = "poor" if doubtful > total / 2 else "good" if settled >= 0.8 * total else "partial"
    text = (
        f"{shared:,} of the {total:,} topics {'is' if shared == 1 else 'are'} shared: one theme in "
        "all the languages that have it, on evidence that the matching did not make."
    )
    return Finding("Sharing", level, text, groups)


def _leaning(leaning: Mapping[str, list[int]]) -> Iterator[Finding]:
    if groups := {f"leaning to {label}": topics for label, topics in leaning.items() if topics}:
        count = sum(map(len, groups.values()))
        text = (
            f"{count:,} {'topic leans' if count == 1 else 'topics lean'} to one language, with at "
            "least twice the prevalence there that any other has."
        )
        yield Finding("Leaning", None, text, groups)
