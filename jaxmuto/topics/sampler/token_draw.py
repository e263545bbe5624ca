"""Draw each token's topic in proportion to (document weight) x (word weight)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Complex, Float, Int, Num

from jaxmuto.sampling.draws import Key, uniform_pairs
from jaxmuto.sampling.tables import columns, take_by_axis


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

    def uniforms(self, key: Key, number: Int[Array, "*tokens"]) -> list[Complex[Array, "*tokens"]]:
        """What `draw` needs for the tokens of these numbers: a uniform for each search."""
        searches = len(self.widths) + (self.padded > self.widths[0])
        return [uniform_pairs(key, number, stream) for stream in range((searches + 1) // 2)]

    def draw(
        self,
        uniforms: Sequence[Complex[Array, " tokens"]],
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
        ranks = (part for pair in uniforms for part in (pair.real, pair.imag))

        def weight(*place: Array | int) -> Array:
            def read(table: Array, owner: Array) -> Array:
                return take_by_axis(table.reshape(-1, rows, top), owner, *place)

            prior = read(smoothing, document) if smoothing.ndim else smoothing
            product = (read(document_table, document) + prior) * read(word_table, word)
            return product if scales is None else product * read(*scales)

        folds = [_fold([weight(row) for row in range(rows)])]
        for width in self.widths[1:]:
            folds.append(_fold(jnp.split(folds[-1], folds[-1].shape[1] // width, axis=1)))

        column = lax.optimization_barrier(_search(next(ranks), columns(folds[-1])))
        for fold, width in zip(folds[-2::-1], self.widths[:0:-1], strict=True):
            table, token = fold.reshape(len(fold), -1, width), jnp.arange(len(fold))
            cells = [take_by_axis(table, token, row, column) for row in range(table.shape[1])]
            column = lax.optimization_barrier(column + width * _search(next(ranks), cells))
        if rows > 1:
            column += top * _search(next(ranks), [weight(row, column) for row in range(rows)])
        return lax.optimization_barrier(jnp.minimum(column, self.topics - 1))


def _search(
    rank: Float[Array, " tokens"], weights: Sequence[Float[Array, " tokens"]]
) -> Int[Array, " tokens"]:
    """The class in which the running sum of `weights` passes `rank` of their total.

    A rank below 1 rounds to a point below the total, so a class of weight zero is never the one.
    """
    *running, total = accumulate(weights)
    return sum((own <= rank * total for own in running), jnp.zeros(rank.shape, jnp.int32))


def _fold(rows: Sequence[Float[Array, "tokens width"]]) -> Float[Array, "tokens width"]:
    return lax.optimization_barrier(_total(rows))


def _total(parts: Sequence[Array]) -> Array:
    """The sum by halves, whose additions need not wait for each other."""
    half = len(parts) // 2
    return _total(parts[:half]) + _total(parts[half:]) if half else parts[0]
