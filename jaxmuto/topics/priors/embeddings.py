"""The embedding prior: words that a pretrained encoder, or aligned word vectors, place together."""

import gzip
import logging
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from jaxmuto.errors import InputError, describe
from jaxmuto.paths import typed_path
from jaxmuto.topics.corpora import Side
from jaxmuto.topics.priors.weights import Block

logger = logging.getLogger(__name__)

Vectors = Float[np.ndarray, "words dimensions"]

NEIGHBOURS = 10
_SLOPE, _OFFSET, _RANGE = 30.0, 0.12, (-4, 14)
_BLOCK_WORDS = 2048
_LEAST_COVERAGE = 0.2


class EmbeddingPrior:
    """Cosines, less each word's mean cosine with its nearest neighbours (the hub correction CSLS).

    A word without a vector has a row of zeros, and gets no evidence either way.
    """

    def __init__(self, first: Vectors, second: Vectors) -> None:
        self.first, self.second = (
            own / (np.linalg.norm(own, axis=1, keepdims=True) + 1e-20) for own in (first, second)
        )
        self._crowds = _crowding(self.first, self.second), _crowding(self.second, self.first)

    def evidence(self, rows: slice, columns: slice) -> Block:
        first, second = self.first[rows], self.second[columns]
        scores = 2 * first @ second.T - self._crowds[0][rows, None] - self._crowds[1][columns]
        known = np.outer(first.any(axis=1), second.any(axis=1))
        return known * (_SLOPE * (scores + _OFFSET)).clip(*_RANGE)

    log_weights = evidence


def _crowding(words: Vectors, others: Vectors) -> Float[np.ndarray, " words"]:
    count = min(NEIGHBOURS, len(others))
    blocks = (words[at : at + _BLOCK_WORDS] @ others.T for at in range(0, len(words), _BLOCK_WORDS))
    return np.concatenate([np.partition(x, -count)[:, -count:].mean(axis=1) for x in blocks])


@lru_cache(1)
def load_encoder(name: str) -> Any:
    """A sentence-transformers model, by its name on the hub or its folder."""
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError("encoder needs the extra: pip install 'jaxmuto[encoder]'") from None
    try:
        # On the CPU, since JAX holds most of an accelerator's memory.
        folder = typed_path(name)
        return SentenceTransformer(str(folder) if folder.is_dir() else name, device="cpu")
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the encoder {name!r}: {describe(error)}") from None


def encode(side: Side, name: str) -> Vectors:
    """The vocabulary's embeddings."""
    logger.info("%s: embedding %d words with %s", side.language, len(side.words), name)
    found = load_encoder(name).encode(side.words, batch_size=256, show_progress_bar=False)
    return np.asarray(found, np.float32)


def read_vectors(side: Side, path: Path) -> Vectors:
    """The vocabulary's rows of a file in word2vec's text format, which is read a line at a time.

    A word takes the first row that spells it in any case, with `_` for a space.
    """
    found = _vectors_of([word.lower().replace(" ", "_") for word in side.words], path)
    covered = found.any(axis=1).mean()
    logger.info("%s: %s has %.0f%% of the vocabulary", side.language, path, 100 * covered)
    if covered < _LEAST_COVERAGE:
        raise InputError(
            f"{path} has vectors for only {covered:.0%} of the {side.language} vocabulary; "
            f"is it a UTF-8 file of {side.language} words?"
        )
    return found


def _vectors_of(words: Sequence[str], path: Path) -> Vectors:
    rows: dict[str, Any] = dict.fromkeys(words)
    size = 0
    opener: Any = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(typed_path(path), "rt", encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                word, *rest = line.split(maxsplit=1) or [""]
                if rows.get(word := word.lower(), 0) is not None or not rest:
                    continue
                try:
                    row = np.array(rest[0].split(), np.float32)
                except ValueError:
                    row = np.full(1, np.nan)
                size = size or len(row)
                if len(row) != size or not np.isfinite(row).all():
                    raise InputError(
                        f"{path}, line {number}: expected a word and its numbers, as in "
                        "word2vec's text format"
                    )
                rows[word] = row
    except (OSError, EOFError) as error:
        raise InputError(f"cannot read {path}: {describe(error)}") from None
    none = np.zeros(max(size, 1), np.float32)
    return np.stack([none if rows[word] is None else rows[word] for word in words])
