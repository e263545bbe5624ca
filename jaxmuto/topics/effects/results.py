"""Estimated effects as arrays, a table and a plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Float

from jaxmuto.errors import InputError, suggest
from jaxmuto.text.frames import Backend, make_frame
from jaxmuto.text.tables import write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS, _MOST_ROWS, _LABEL_CHARACTERS = 6, 50, 40


@dataclass(frozen=True, eq=False)
class Effects:
    """The change in each topic's proportion for one unit of each term, with a 95% interval.

    Attributes
    ----------
    terms
        A numeric column's name, or `column[T.level]` for a level's difference from the first.
    estimate, low, high
        Topics x terms. The topics have the model's own numbers.
    labels
        A few words of each topic.
    documents
        How many documents the estimates rest on.

    Examples
    --------
    >>> change = np.array([[0.1], [-0.1]])
    >>> effects = Effects(["year"], change, change - 0.05, change + 0.05, ["dog", "sun"], 200)
    >>> effects.to_frame().columns
    ['topic', 'term', 'estimate', 'low', 'high']
    """

    terms: list[str]
    estimate: Float[np.ndarray, "topics terms"]
    low: Float[np.ndarray, "topics terms"]
    high: Float[np.ndarray, "topics terms"]
    labels: list[str]
    documents: int

    def to_frame(self, backend: Backend = "polars") -> Any:
        """A row for each topic and term.

        Parameters
        ----------
        backend
            The library whose frame is returned.
        """
        return make_frame(self._columns(), backend)

    def write(self, path: str | Path) -> None:
        """Write the rows of `to_frame` as tab-separated text.

        Parameters
        ----------
        path
            The file, which is replaced atomically.
        """
        columns = self._columns()
        rows = (
            (topic, term, *(f"{number:.6g}" for number in numbers))
            for topic, term, *numbers in zip(*columns.values(), strict=True)
        )
        write_table(Path(path), list(columns), rows)

    def plot(self, terms: Sequence[str] | None = None) -> "Figure":
        """A panel for each term and a line for each topic. A filled dot's interval misses zero.

        Of over 50 topics, those with the clearest effects are shown.

        Parameters
        ----------
        terms
            The terms to show; by default the six with the clearest effects.
        """
        from matplotlib.figure import Figure

        clearness = abs(self.estimate) / np.maximum(self.high - self.estimate, 1e-30)
        panels = np.sort(np.argsort(-clearness.max(axis=0), kind="stable")[:_MOST_PANELS])
        if terms is not None:
            panels = np.array([*map(self._number, [terms] if isinstance(terms, str) else terms)])
        topics = np.argsort(-clearness[:, panels].max(axis=1), kind="stable")[:_MOST_ROWS]
        topics = topics[np.argsort(self.estimate[topics, panels[0]], kind="stable")]
        size = (3.5 + 2.6 * len(panels), 1.5 + 0.2 * len(topics))
        figure, lines = Figure(size, layout="constrained"), np.arange(len(topics))
        every = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, term in zip(every, panels, strict=True):
            middle, low, high = (
                100 * x[topics, term] for x in (self.estimate, self.low, self.high)
            )
            clear = (low > 0) | (high < 0)
            colours = np.where(clear, "#1f5fa8", "#888888").tolist()
            axes.axvline(0, color="0.3", linewidth=0.8)
            axes.hlines(lines, low, high, colours)
            faces = np.where(clear, colours, "white").tolist()
            axes.scatter(middle, lines, 18, faces, edgecolors=colours, zorder=3)
            axes.set_title(self.terms[term][:_LABEL_CHARACTERS], size=10, parse_math=False)
            axes.spines[["top", "right", "left"]].set_visible(False)
            axes.tick_params(axis="y", length=0)
            axes.grid(axis="y", color="0.94")
            axes.set(axisbelow=True, ylim=(-0.7, len(topics) - 0.3))
        names = [f"{self.labels[topic][:_LABEL_CHARACTERS]}  {topic}" for topic in topics]
        every[0].set_yticks(lines, names, size=8, parse_math=False)
        figure.supxlabel(
            "Change in proportion (percentage points), with 95% intervals\n"
            f"{len(topics)} of {len(self.labels)} topics, {len(panels)} of {len(self.terms)} "
            f"terms, {self.documents:,} documents",
            size=9,
        )
        return figure

    def _number(self, term: str) -> int:
        if term not in self.terms:
            raise InputError(f"there is no term {term!r}; {suggest(term, self.terms)}")
        return self.terms.index(term)

    def _columns(self) -> dict[str, Any]:
        topics, terms = self.estimate.shape
        numbers = {name: getattr(self, name).ravel() for name in ("estimate", "low", "high")}
        return {"topic": np.repeat(np.arange(topics), terms), "term": self.terms * topics} | numbers
