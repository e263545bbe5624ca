"""What a fitted model says of each topic: who has it, how much, and how far to trust that."""

from typing import Literal, NamedTuple

import numpy as np
from jaxtyping import Float

from jaxmuto.sampling.diagnostics import align
from jaxmuto.topics.fitted import Fitted
from jaxmuto.topics.matching.ties import PRESENT
from jaxmuto.topics.settings import ProfileSettings

Status = Literal["shared", "partly shared", "unconfirmed", "one language", "fused"]

_FUSED = 0.5
"""A failing topic is fused if each side has this part of the other's prevalence."""


class Sharing(NamedTuple):
    """Which languages have a topic, and whether it is one theme in them."""

    status: Status
    """`shared`: every language that has it is tied to the first. `partly shared`: some are.
    `unconfirmed`: the evidence shows neither a tie nor its absence. `one language`: only one has
    it. `fused`: it joins different themes."""
    languages: list[str]
    """Those with at least a fifth of its highest prevalence, but for a side that fails its tie."""
    prevalence: dict[str, float]
    """Its mean proportion in each language's documents."""
    ties: dict[str, float]
    """Of each later language with the first, from 0 to 1. A model of format 1 has none."""
    tied: list[str]
    """The later languages that have it and pass the test."""


def sharing(fitted: Fitted) -> list[Sharing]:
    """Each topic's verdict."""
    _, *others = labels = list(fitted.languages)
    table = np.stack([own.documents.shares.mean(axis=0) for own in fitted.languages.values()])
    settings = (
        fitted.settings if isinstance(fitted.settings, ProfileSettings) else ProfileSettings()
    )
    ties, none = fitted.ties, np.zeros(table[1:].shape, bool)
    passed = none if ties is None else ties.shared(settings.least_tie)
    failed = none if ties is None else ties.failed(settings.least_tie)
    found = []
    for topic, prevalence in enumerate(table.T):
        present = prevalence >= PRESENT * prevalence.max()
        broken = failed[:, topic] & present[1:] & present[0]
        present[1:] &= ~(broken & (prevalence[1:] <= _FUSED * prevalence[0]))
        present[0] &= not (broken & (prevalence[0] <= _FUSED * prevalence[1:])).any()
        tied = passed[:, topic] & present[1:] & present[0]
        status: Status
        if present.sum() == 1:
            status = "one language"
        elif (broken & present[1:] & present[0]).any():
            status = "fused"
        elif tied.any():
            status = "shared" if tied.sum() == present.sum() - 1 else "partly shared"
        else:
            status = "unconfirmed"
        strengths = [] if ties is None else ties.strength[:, topic].tolist()
        found.append(
            Sharing(
                status,
                [labels[number] for number in np.flatnonzero(present)],
                dict(zip(labels, prevalence.tolist(), strict=True)),
                dict(zip(others, strengths, strict=False)),
                [others[number] for number in np.flatnonzero(tied)],
            )
        )
    return found


def stability(fitted: Fitted) -> Float[np.ndarray, " topics"] | None:
    """How well the other chains find each topic again, from 0 to 1. None for one chain.

    Chains share their matching, so this is no evidence that a topic is shared.
    """
    own, *others = fitted.chain_topics
    return np.mean([align(own, other).stability for other in others], axis=0) if others else None
