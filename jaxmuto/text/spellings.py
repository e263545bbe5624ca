"""Documents as indices into their distinct spellings. Polars reads the text, on every core."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, count, repeat
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from jaxtyping import Int32, Int64

from jaxmuto.text.cores import in_threads
from jaxmuto.text.documents import Documents
from jaxmuto.text.files import check_tokens
from jaxmuto.text.markup import without_markup
from jaxmuto.text.parts import ELSEWHERE

if TYPE_CHECKING:
    import polars as pl

_MOST_SLOT_BITS = 23
_BLOCK_CHARACTERS = 1 << 21
_SURROGATE = re.compile("[\ud800-\udfff]")
# Whatever `without_markup` changes starts like this.
_MARKUP = "<[A-Za-z/]|&[A-Za-z0-9#][^ ]*;|[-\xad\u2010][ \t]*\r?\n"


class Block(NamedTuple):
    """Consecutive documents: document `d` is `items[offsets[d] : offsets[d + 1]]`."""

    items: Int32[np.ndarray, " items"]
    offsets: Int64[np.ndarray, " documents+1"]

    def documents(self, places: Int64[np.ndarray, " n"]) -> Int64[np.ndarray, " n"]:
        """The document that each place lies in."""
        return np.searchsorted(self.offsets, places, side="right") - 1


class Spellings(NamedTuple):
    """The blocks' items count the chunks, then the tokens. Their order is arbitrary."""

    chunks: list[str]
    """Running text between two spaces."""
    tokens: list[str]
    """Tokens whose boundaries the input gives."""
    blocks: list[Block]


class _Numbers:
    """A number for each distinct chunk, for several threads at once.

    Polars numbers them. A cache by their 63-bit hashes answers most, in a fraction of its time.
    """

    def __init__(self, characters: int) -> None:
        import polars as pl

        self._categories = pl.Categories.random()
        # The categories last as long as a series of them does.
        self._held = pl.Series(dtype=pl.Categorical(self._categories))
        slots = 2 ** min((characters // 32).bit_length() + 2, _MOST_SLOT_BITS)
        self._cached, self._hashes = np.zeros(slots, np.int32), np.zeros(slots // 4, np.int64)

    def of(self, chunks: "pl.Series") -> Int32[np.ndarray, " chunks"]:
        hashes = chunks.hash().to_numpy().view(np.int64) | 1
        slots = hashes >> 1 & len(self._cached) - 1
        numbers = self._cached.take(slots)
        missed = np.flatnonzero(self._hashes.take(numbers) != hashes)
        numbers[missed] = chunks.gather(missed).cast(self._held.dtype).to_physical().to_numpy()
        # A number's hash never changes, so no other thread can find a wrong one.
        kept = missed[numbers[missed] < len(self._hashes)]
        self._hashes[numbers[kept]], self._cached[slots[kept]] = hashes[kept], numbers[kept]
        return numbers

    def chunks(self) -> list[str]:
        return [chunk or "" for chunk in self._categories.to_series().to_list()]


def _batches(documents: Documents, noun_tags: Collection[str]) -> Iterator[list[Sequence[str]]]:
    """Runs of texts or of token lists. A word that is no noun leaves a mark in its place."""
    batch: list[Sequence[str]] = []
    size = 0
    for text, tags in zip(documents.texts, documents.tags or repeat(None), strict=False):
        if text is ELSEWHERE:
            continue
        is_running = isinstance(text, str)
        if batch and (size > _BLOCK_CHARACTERS or is_running != isinstance(batch[0], str)):
            yield batch
            batch, size = [], 0
        if tags and noun_tags and not is_running:
            pairs = zip(text, tags, strict=False)
            text = [word if tag in noun_tags or word in ".!?:" else "," for word, tag in pairs]
        batch.append(text)
        size += len(text) + 1
    if batch:
        yield batch


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub(" ", text).encode()


def read_spellings(
    documents: Documents, name: str, *, markup: bool, noun_tags: Collection[str] = ()
) -> Spellings:
    """Split running text at spaces, and number the distinct pieces and the given tokens."""
    import polars as pl

    numbers = _Numbers(sum(map(len, documents.texts)))
    tokens: dict[str, int] = defaultdict(count().__next__)

    def with_tokens_numbered(batch: list[Sequence[str]]) -> list[str] | Block:
        if texts := [text for text in batch if isinstance(text, str)]:
            return texts
        items = np.fromiter(map(tokens.__getitem__, chain.from_iterable(batch)), np.int32)
        return Block(items, np.cumsum([0, *map(len, batch)]))

    def read(batch: list[str] | Block) -> tuple[Block, bool]:
        if isinstance(batch, Block):
            return batch, True
        # Given a `str`, Polars would leave a copy in UTF-8 on each of the caller's texts.
        texts = pl.Series(list(map(_utf8, batch))).cast(pl.String)
        if markup and (marked := texts.str.contains(_MARKUP).arg_true().to_list()):
            texts = texts.scatter(marked, [without_markup(texts[place]) for place in marked])
        chunks = texts.str.replace_all("\n", " ", literal=True).str.split(" ")
        # An empty text splits into one empty chunk, so no list is empty.
        return Block(
            numbers.of(chunks.explode()), np.cumsum([0, *chunks.list.len().to_list()])
        ), False

    blocks, total = [], 0
    for block, given in in_threads(read, map(with_tokens_numbered, _batches(documents, noun_tags))):
        blocks.append((block, given))
        total += len(block.items)
        check_tokens(total, name)
    chunks = numbers.chunks()
    return Spellings(
        chunks,
        list(tokens),
        [own._replace(items=own.items + len(chunks)) if given else own for own, given in blocks],
    )
