"""Hand a fit to ArviZ or pyLDAvis, which come with the `export` extra."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxmuto.errors import InputError
from jaxmuto.estimator import Estimator
from jaxmuto.report.chains import burn_in
from jaxmuto.report.page import write_page
from jaxmuto.storage import replacing

if TYPE_CHECKING:
    from jaxmuto.topics.estimator import MuTo

# pyLDAvis can number topics from 0, but its viewer takes 0 to mean that none is selected.
# These edits move that meaning to -1, and the last makes room for a pair of words.
_VIEWER_EDITS = {
    "topic: 0,": "topic: -1,",
    "vis_state.topic > 0": "vis_state.topic >= 0",
    "vis_state.topic = 0;": "vis_state.topic = -1;",
    'topicInput.value = "0"': 'topicInput.value = "-1"',
    "value_new > 0": 'value_new !== "" && value_new >= 0',
    "Math.min(K, ": "Math.min(K - 1, ",
    "Math.max(1, value_new)": "Math.max(0, value_new)",
    "Math.max(0, +value_old": "Math.max(-1, +value_old",
    "Math.max(0, vis_state.topic)": "Math.max(-1, vis_state.topic)",
    ".Topic - 1]": ".Topic]",
    "termwidth = 90": "termwidth = 200",
}


def to_arviz(model: Estimator) -> Any:
    """The traces as a `DataTree`, with the burn-in under `warmup_posterior`. A draw is a sweep."""
    arviz = _extra("arviz", "ArviZ, which needs Python 3.12 or later")
    kept = model.trace_sweeps > burn_in(model)
    tree = arviz.from_dict({})
    for group, points in (("posterior", kept), ("warmup_posterior", ~kept)):
        if points.any():
            tree[group] = arviz.dict_to_dataset(
                {name: values[:, points] for name, values in model.trace.items()},
                coords={"draw": model.trace_sweeps[points]},
                check_conventions=False,
            )
    return tree


def write_arviz(model: Estimator, path: str | Path) -> None:
    """Write `to_arviz` atomically, as a netCDF file for `arviz.from_netcdf`."""
    tree = to_arviz(model)
    _extra("h5netcdf", "h5netcdf")
    with replacing(path) as scratch:
        tree.to_netcdf(scratch, engine="h5netcdf")


def to_pyldavis(model: "MuTo", language: str | None = None) -> Any:
    """pyLDAvis's `PreparedData`, with the model's own topic numbers.

    The terms are the pairs, as `dog / hund`, or else all the words of one `language`.
    """
    if model.kind != "topics":
        raise InputError("pyLDAvis shows topics, and this model is a tagger; export it to ArviZ")
    if len(model.topics) < 2:
        raise InputError("pyLDAvis needs two topics or more")
    pyldavis = _extra("pyLDAvis", "pyLDAvis")
    if language is None:
        documents, topics = list(model.documents.values()), model.topics.astype(float)
        terms = [" / ".join(filter(None, pair)) for pair in model.pairs]
    else:
        own = model.language(language)
        documents, terms = [own.documents], own.vocabulary.words
        topics = own.word_topics.T.astype(float) + model.metrics["lambda_per_pair"]
    topics /= topics.sum(axis=1, keepdims=True)
    # pyLDAvis uses documents only to size the topics, so one pooled document does for them all.
    sizes = sum(own.tokens.astype("f4") @ own.shares for own in documents)
    sizes = np.asarray(sizes, float).clip(min=1e-6)
    return pyldavis.prepare(
        topics,
        sizes[None] / sizes.sum(),
        [sizes.sum()],
        terms,
        sizes @ topics,
        lambda_step=0.05,
        mds=_topic_map,
        n_jobs=1,
        sort_topics=False,
        start_index=0,
    )


def write_pyldavis(model: "MuTo", path: str | Path, language: str | None = None) -> None:
    """Write pyLDAvis's viewer atomically, as one page that loads nothing from outside itself."""
    prepared = to_pyldavis(model, language)
    urls = import_module("pyLDAvis.urls")
    files = urls.D3_LOCAL, urls.LDAVIS_LOCAL, urls.LDAVIS_CSS_LOCAL
    d3, viewer, style = (Path(file).read_text("utf-8") for file in files)
    for old, new in _VIEWER_EDITS.items():
        if old not in viewer:
            raise InputError("this pyLDAvis has a viewer that jaxmuto does not know; install 3.4")
        viewer = viewer.replace(old, new)
    context = {"d3": d3, "viewer": viewer, "style": style, "data": prepared.to_json()}
    write_page("pyldavis.html", context, path)


def _topic_map(topics: np.ndarray) -> np.ndarray:
    """Principal coordinates of the Hellinger distances.

    pyLDAvis's own map calls Python for every two topics, and may come out complex.
    """
    roots = np.sqrt(np.asarray(topics))
    roots -= roots.mean(axis=0)
    values, vectors = np.linalg.eigh(roots @ roots.T)
    return vectors[:, [-1, -2]] * np.sqrt(values[[-1, -2]].clip(min=0))


def _extra(module: str, name: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(f"this export takes {name}: pip install 'jaxmuto[export]'") from error
