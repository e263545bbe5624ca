"""Hand a fit to ArviZ or pyLDAvis, each of which comes with an extra of its own."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxmuto.errors import InputError
from jaxmuto.estimator import Estimator
from jaxmuto.report.chains import burn_in
from jaxmuto.report.draws import Group
from jaxmuto.report.page import write_page
from jaxmuto.report.views import view_of
from jaxmuto.storage import replacing

if TYPE_CHECKING:
    from jaxmuto.topics.estimator import MuTo


def to_arviz(model: Estimator, held_out: Mapping[str, Any] | None = None) -> Any:
    """The fit's draws as a `DataTree`, with every chain's topics numbered as the model's are.

    `posterior` holds the parameters, `sample_stats` and `warmup_sample_stats` the traces, and
    `sites` those of the fit's own priors. A model of jaxmuto 0.2 kept only its traces, which stand
    in `posterior` and `warmup_posterior`.

    Parameters
    ----------
    model
        A fitted `MuTo` or `Tagger`.
    held_out
        New text by language. The group `log_likelihood` then has each document's, or sentence's,
        under each draw.
    """
    arviz, view = _extra("arviz", "arviz"), view_of(model)
    groups = view.draws(model, held_out or {})
    traces, kept = "sample_stats" if groups else "posterior", model.trace_sweeps > burn_in(model)
    for name, points in ((traces, kept), (f"warmup_{traces}", ~kept)):
        if points.any():
            values = {metric: own[:, points] for metric, own in model.trace.items()}
            groups[name] = Group(values, {}, {"draw": model.trace_sweeps[points]})
    if (own := getattr(model, "site_draws", None)) and own.sites:
        groups["sites"] = Group({"diverging": own.diverging} | own.sites, {}, {})
    tree = arviz.from_dict({})
    for name, group in groups.items():
        dims = {variable: list(own) for variable, own in group.dims.items()}
        dataset = arviz.dict_to_dataset(group.values, dims=dims, check_conventions=False)
        tree[name] = dataset.assign_coords(group.coords)
    return tree


def write_arviz(
    model: Estimator, path: str | Path, held_out: Mapping[str, Any] | None = None
) -> None:
    """Write `to_arviz` atomically, as a netCDF file for `arviz.from_netcdf`."""
    _extra("h5netcdf", "arviz")
    tree = to_arviz(model, held_out)
    with replacing(path) as scratch:
        tree.to_netcdf(scratch, engine="h5netcdf")


def to_pyldavis(model: "MuTo", language: str | None = None) -> Any:
    """pyLDAvis's `PreparedData`, with the model's own topic numbers.

    Parameters
    ----------
    model
        A fitted `MuTo`.
    language
        One language, for all its words as the terms. Without it they are the pairs, as
        `dog / hund`.
    """
    if model.kind != "topics":
        raise InputError("pyLDAvis shows topics, and this model is a tagger; export it to ArviZ")
    if len(model.topics) < 2:
        raise InputError("pyLDAvis needs two topics or more")
    pyldavis = _extra("pyLDAvis", "pyldavis")
    from jaxmuto.report import ldavis

    terms, tokens = ldavis.term_tokens(model, language)
    sizes = tokens.sum(axis=1)
    # pyLDAvis uses documents only to size the topics, so one pooled document does for them all.
    prepared = pyldavis.prepare(
        tokens / sizes[:, None],
        sizes[None] / sizes.sum(),
        [sizes.sum()],
        terms,
        tokens.sum(axis=0),
        lambda_step=0.05,
        mds=ldavis.topic_map,
        n_jobs=1,
        sort_topics=False,
        start_index=0,
    )
    return ldavis.numbered_from_zero(*prepared)


def write_pyldavis(model: "MuTo", path: str | Path, language: str | None = None) -> None:
    """Write pyLDAvis's viewer atomically, as one page that loads nothing from outside itself."""
    prepared = to_pyldavis(model, language)
    urls = import_module("pyLDAvis.urls")
    files = {"d3": urls.D3_LOCAL, "viewer": urls.LDAVIS_LOCAL, "style": urls.LDAVIS_CSS_LOCAL}
    context: dict[str, Any] = {name: Path(file).read_text("utf-8") for name, file in files.items()}
    ranked = prepared.topic_info.sort_values("logprob", ascending=False, kind="stable")
    first = ranked.groupby("Category")["Term"].first()
    captions = [name or first[f"Topic{number}"] for number, name in enumerate(model.topic_names)]
    longest = np.quantile(prepared.topic_info["Term"].str.len(), 0.99)
    context |= {"data": prepared.to_json(), "captions": captions, "letters": min(longest, 60)}
    write_page("pyldavis.html", context, path)


def _extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        python = " (on Python 3.12 or later)" * (extra == "arviz")
        raise InputError(
            f"this export takes {module}: pip install 'jaxmuto[{extra}]'{python}"
        ) from error
