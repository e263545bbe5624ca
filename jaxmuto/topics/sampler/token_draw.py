"""Draw each token's topic in proportion to (document weight) x (word weight)."""

from collections.abc import Sequence
from dataclasses import dataclass

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, Num

from jaxmuto.sampling.draws import Uniforms, categorical, invert
from jaxmuto.sampling.tables import columns, take


@dataclass(frozen=True)
class TopicSearch:
    """A search through a token's topics that reads few of them one by one.

    The weights are folded: cut into rows, which are added up as whole vectors. The sums are folded
    again, down to each of `widths` in turn. A search of the narrowest sums finds a column, and one
    search a fold then finds the row. Any widths give the same distribution.

    The barriers make XLA store each step's result, which it would otherwise work out again for
    every use.
    """

    topics: int
    widths: tuple[int, ...]
    """Each is a multiple of the next."""

    @property
    def padded(self) -> int:
        """The width of the weight tables: `topics`, rounded up to whole rows."""
        return -(-self.topics // self.widths[0]) * self.widths[0]

    def widen(self, table: Num[Array, "rows topics"]) -> Num[Array, " rows*padded"]:
        """A table as `draw` reads it: flat, with zeros for the padded topics."""
        return jnp.pad(table, ((0, 0), (0, self.padded - self.topics))).ravel()

    def draw(
        self,
        uniforms: Uniforms,
        document_table: Num[Array, " document_cells"],
        smoothing: Float[Array, ""] | Float[Array, " document_cells"],
        word_table: Float[Array, " word_cells"],
        document: Int[Array, " tokens"],
        word: Int[Array, " tokens"],
        scales: tuple[Float[Array, " language_cells"], Int[Array, " tokens"]] | None = None,
    ) -> Int[Array, " tokens"]:
        """Topic k with weight (document_table[document, k] + smoothing) * word_table[word, k].

        `scales` is a third table to multiply by, with each token's row of it.
        """
        top, rows = self.widths[0], self.padded // self.widths[0]

        def weight(shape: tuple[int, ...], stride: int, offset: Array | int) -> Array:
            def read(table: Array, row: Array) -> Array:
                return take(table.reshape(shape), row * stride + offset)

            prior = read(smoothing, document) if smoothing.ndim else smoothing
            product = (read(document_table, document) + prior) * read(word_table, word)
            return product if scales is None else product * read(*scales)

        parts = [weight((-1, top), rows, r) for r in range(rows)]
        folds = [_fold(parts)]
        for width in self.widths[1:]:
            folds.append(_fold(jnp.split(folds[-1], folds[-1].shape[1] // width, axis=1)))

        sums = columns(folds[-1])
        column, point = invert(uniforms[0] * sum(sums[1:], sums[0]), sums)
        for fold, width in zip(folds[-2::-1], self.widths[:0:-1], strict=True):
            first = jnp.arange(len(fold)) * fold.shape[1] + column
            cells = [take(fold.ravel(), first + at) for at in range(0, fold.shape[1], width)]
            row, point = invert(point, cells)
            column += row * width
        column = lax.optimization_barrier(column)
        cells = [weight((-1,), self.padded, column + r * top) for r in range(rows)]
        return lax.optimization_barrier(column + categorical(uniforms[1], cells) * top)


def _fold(rows: Sequence[Float[Array, "tokens width"]]) -> Float[Array, "tokens width"]:
    return lax.optimization_barrier(_total(rows))


def _total(parts: Sequence[Array]) -> Array:
    """The sum by halves, whose additions need not wait for each other."""
    half = len(parts) // 2
    return _total(parts[:half]) + _total(parts[half:]) if half else parts[0]
