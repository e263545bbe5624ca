"""Draw each token's topic in proportion to (document weight) x (word weight)."""

import jax.numpy as jnp
from jaxtyping import Array, Float, Int, Num

from jaxmuto.sampling.draws import categorical, invert


def column_count(topics: int) -> int:
    """The width of the first search: whole vector registers, and near the root of `topics`."""
    return 16 if topics <= 512 else 32 if topics <= 2048 else 64


def padded(topics: int) -> int:
    """The width of the weight tables: `topics`, rounded up to whole rows of columns."""
    return -(-topics // column_count(topics)) * column_count(topics)


def widen(table: Num[Array, "rows topics"]) -> Num[Array, "rows+1 padded"]:
    """A table with zeros for the padded topics and for the row that padding tokens point at."""
    return jnp.pad(table, ((0, 1), (0, padded(table.shape[1]) - table.shape[1])))


def _take(table: Array, index: Array) -> Array:
    return table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def draw_topics(
    uniforms: Float[Array, " tokens"],
    document_table: Num[Array, " document_cells"],
    smoothing: Float[Array, ""] | Float[Array, " document_cells"],
    word_table: Float[Array, " word_cells"],
    document: Int[Array, " tokens"],
    word: Int[Array, " tokens"],
    topics: int,
) -> Int[Array, " tokens"]:
    """Topic k with weight (document_table[document, k] + smoothing) * word_table[word, k].

    The tables are widened and flat. A token's topics are read as rows of columns: one search finds
    the column from the column sums, which are vector additions, and a second finds the row. No
    array of tokens x topics is ever formed.
    """
    columns = column_count(topics)
    rows = padded(topics) // columns

    def weight(shape: tuple[int, ...], in_document: Array, in_word: Array) -> Array:
        prior = _take(smoothing.reshape(shape), in_document) if smoothing.ndim else smoothing
        share = _take(document_table.reshape(shape), in_document) + prior
        return share * _take(word_table.reshape(shape), in_word)

    parts = [weight((-1, columns), document * rows + r, word * rows + r) for r in range(rows)]
    sums = sum(parts[1:], parts[0])
    # All columns, the padded ones too: given a part, XLA gathers each of them on its own.
    column, within = invert(uniforms, [sums[:, c] for c in range(columns)])
    in_document, in_word = document * rows * columns + column, word * rows * columns + column
    cells = [weight((-1,), in_document + r * columns, in_word + r * columns) for r in range(rows)]
    return categorical(within, cells) * columns + column
