"""Each model's posterior draws and held-out likelihoods, with the names of their axes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from jaxmuto.errors import InputError
from jaxmuto.text.documents import read_documents
from jaxmuto.text.languages import find_language

if TYPE_CHECKING:
    from jaxmuto.tagging.estimator import Tagger
    from jaxmuto.topics.estimator import MuTo

_BOUNDARY = "(boundary)"


class Group(NamedTuple):
    """One of ArviZ's groups. Each array starts with the chains and the draws."""

    values: Mapping[str, np.ndarray]
    dims: Mapping[str, Sequence[str]]
    """The names of each array's other axes."""
    coords: Mapping[str, Any]


def topic_draws(model: "MuTo", held_out: Mapping[str, Any]) -> dict[str, Group]:
    """No group for a model of format 1."""
    if model.fitted.ties is None:
        return _no_draws(held_out)
    values, kept = model.parameter_draws(), model.fitted.count_draws
    sweeps = {} if kept is None else {"draw": kept.sweeps}
    dims = {"beta": ["topic", "pair"], "token_fraction": ["language", "topic"]}
    coords = {"pair": pair_names(model), "language": model.languages} | sweeps
    groups = {"posterior": Group(values, {name: dims[name] for name in values}, coords)}
    scored = []
    for language, source in held_out.items():
        label = find_language(language, model.languages)
        documents = read_documents(source, model.reading(), label)
        scored.append((label, documents.ids, model.log_likelihood_draws(documents, label)))
    return groups | _likelihoods(scored, "document", sweeps)


def tagger_draws(model: "Tagger", held_out: Mapping[str, Any]) -> dict[str, Group]:
    """No group for a model of format 1. Each language has its own tags, and so its own arrays."""
    if any(own.draws is None for own in model.by_language.values()):
        return _no_draws(held_out)
    values, dims, coords = {}, {}, dict[str, Any]()
    for label, hmm in model.hmms.items():
        draws, tags = model.parameter_draws(label), list(hmm.vocabulary.tags)
        count = draws["emissions"].shape[-1]
        types = zip(hmm.vocabulary.words[:count], hmm.vocabulary.folded, strict=False)
        words = [
            {"A": word.title(), "?": f"{word} (any case)"}.get(own[0], word) for own, word in types
        ]
        axes = {"tag": tags, "word": words, "from": [_BOUNDARY, *tags], "to": [_BOUNDARY, *tags]}
        coords |= {f"{axis}_{label}": own for axis, own in axes.items()}
        shapes = {
            "tag_proportions": ["tag"],
            "transitions": ["from", "to"],
            "emissions": ["tag", "word"],
        }
        for name, own in draws.items():
            values[f"{name}_{label}"] = own
            dims[f"{name}_{label}"] = [f"{axis}_{label}" for axis in shapes[name]]
    scored = []
    for language, source in held_out.items():
        label = find_language(language, model.languages)
        sentences = model.read(source, label)
        scored.append((label, sentences.ids, model.log_likelihood(sentences, label)))
    return {"posterior": Group(values, dims, coords)} | _likelihoods(scored, "sentence", {})


def pair_names(model: "MuTo") -> list[str]:
    """`dog / hund`. A lone word gets its language, since another may spell one alike."""
    names = []
    for pair in model.pairs:
        (label, word), *others = (own for own in zip(model.languages, pair, strict=True) if own[1])
        names.append(" / ".join(filter(None, pair)) if others else f"{word} ({label})")
    return names


def _likelihoods(
    scored: Sequence[tuple[str, Sequence[str], np.ndarray]], unit: str, coords: Mapping[str, Any]
) -> dict[str, Group]:
    """All languages' points in one array, which is what `arviz.loo` and `compare` take."""
    if not scored:
        return {}
    labels = {
        f"{unit}_language": (unit, [label for label, ids, _ in scored for _ in ids]),
        f"{unit}_id": (unit, [id_ for _, ids, _ in scored for id_ in ids]),
    }
    values = {"held_out": np.concatenate([own for *_, own in scored], axis=2)}
    return {"log_likelihood": Group(values, {"held_out": [unit]}, {**coords, **labels})}


def _no_draws(held_out: Mapping[str, Any]) -> dict[str, Group]:
    if held_out:
        raise InputError("this model was saved by jaxmuto 0.2 and has no draws; fit it again")
    return {}
