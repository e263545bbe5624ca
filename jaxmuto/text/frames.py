"""Data frames of any library, in and out. Each library is imported only when it is needed."""

import sys
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple, get_args

from jaxmuto.errors import InputError, suggest

Backend = Literal["polars", "pandas", "pyarrow"]


class Columns(NamedTuple):
    """A frame as Python values, with None for whatever is missing."""

    names: list[str]
    values: list[list[Any]]
    row_labels: list[Any] | None = None
    """The index, in pandas."""


def is_missing(value: object) -> bool:
    """Whether a value is None, NaN, or one of pandas' own marks for an empty cell."""
    if isinstance(value, float):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def frame_columns(source: Any) -> Columns | None:
    """The columns of a pandas, polars or Arrow frame or series; None for any other object."""
    if not sys.modules.keys() & set(get_args(Backend)):
        return None
    import narwhals as nw

    try:
        frame: Any = nw.from_native(source, pass_through=True, allow_series=True)
    except nw.exceptions.DuplicateError:
        raise InputError("the frame has two columns of one name; rename one") from None
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame | nw.Series):
        return None
    series = [frame] if isinstance(frame, nw.Series) else list(frame.iter_columns())
    columns = {str(column.name): column.to_list() for column in series}
    index = nw.maybe_get_index(frame)
    for name in filter(None, getattr(index, "names", ())):
        if isinstance(frame, nw.DataFrame):  # `set_index("language")` must not hide the column.
            columns.setdefault(str(name), index.get_level_values(name).tolist())  # type: ignore[union-attr]
    values = [[None if is_missing(cell) else cell for cell in own] for own in columns.values()]
    return Columns(list(columns), values, None if index is None else index.tolist())


def make_frame(columns: Mapping[str, Any], backend: Backend = "polars") -> Any:
    """A data frame of the given columns.

    Parameters
    ----------
    columns
        Each column's values, as a list or a one-dimensional array, under its name.
    backend
        The library whose frame is returned. Only polars is installed with jaxmuto.

    Examples
    --------
    >>> make_frame({"topic": [0, 1], "words": ["dog wolf", "sun star"]}).shape
    (2, 2)
    """
    if backend not in get_args(Backend):
        raise InputError(f"no frames of {backend!r}; {suggest(str(backend), get_args(Backend))}")
    if find_spec(backend) is None:
        raise InputError(f"{backend} is not installed; run `pip install {backend}`")
    import narwhals as nw

    return nw.from_dict(dict(columns), backend=backend).to_native()
