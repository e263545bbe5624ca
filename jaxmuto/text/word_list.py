"""simplemma's word lists, kept in the user's cache in a form that needs no decoding.

simplemma builds a `dict` in Python, entry by entry, in every process. On a Zen 5 core that takes
0.6 s and 130 MB for German, and 1.8 s and 350 MB for Finnish. Every command that reads a line of
text would wait for it, and so would each worker, whose share of the work takes no longer. The copy
is a hash table in one string of bytes, and opens in 0.02 and 0.05 s. It is no data frame, because
simplemma's rules for unknown words look up one spelling at a time.
"""

import contextlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, Self
from zlib import crc32

import numpy as np
import simplemma
from jaxtyping import Int64
from simplemma.strategies import DefaultDictionaryFactory

from jaxmuto.errors import InputError
from jaxmuto.paths import cache_folder
from jaxmuto.storage import open_bundle, save_bundle

_KIND = "word list"
_WORDS_A_BUCKET = 4


class WordList(Mapping[str, str]):
    """Each word's lemma, as a line `word<TAB>lemma` in the bucket of the word's checksum."""

    def __init__(self, lines: bytes, starts: Int64[np.ndarray, " buckets+1"]) -> None:
        self._lines, self._starts, self._buckets = lines, memoryview(starts.data), len(starts) - 1

    @classmethod
    def of(cls, lemmas: Mapping[str, str]) -> Self:
        """The same entries as `lemmas`."""
        count = len(lemmas) // _WORDS_A_BUCKET + 1
        buckets = [b""] * count
        for word, lemma in lemmas.items():
            start = f"\n{word}\t".encode()
            buckets[crc32(start) % count] += start + lemma.encode()
        return cls(b"".join([*buckets, b"\n"]), np.cumsum([0, *map(len, buckets)]))

    def arrays(self) -> dict[str, np.ndarray]:
        """What the constructor takes, to be saved."""
        return {"lines": np.frombuffer(self._lines, np.uint8), "starts": np.asarray(self._starts)}

    def get(self, word: str, default: Any = None) -> Any:
        lines, start = self._lines, f"\n{word}\t".encode()
        bucket = crc32(start) % self._buckets
        at = lines.find(start, self._starts[bucket], self._starts[bucket + 1])
        if at < 0:
            return default
        at += len(start)
        return lines[at : lines.find(b"\n", at)].decode()

    def __getitem__(self, word: str) -> str:
        if (lemma := self.get(word)) is None:
            raise KeyError(word)
        return lemma

    def __iter__(self) -> Iterator[str]:
        return (line.partition(b"\t")[0].decode() for line in self._lines.split(b"\n")[1:-1])

    def __len__(self) -> int:
        return self._lines.count(b"\n") - 1


@lru_cache(16)
def word_list(code: str) -> Mapping[str, str]:
    """The list of one of simplemma's languages. A copy that is missing or damaged is made anew."""
    decode = DefaultDictionaryFactory(cache_max_size=0).get_dictionary
    if (folder := cache_folder()) is None:
        return decode(code)
    path = folder / f"simplemma-{simplemma.__version__}" / f"{code}.npz"
    with contextlib.suppress(InputError, OSError), open_bundle(path, _KIND) as (_, arrays):
        return WordList(arrays["lines"].tobytes(), arrays["starts"])
    words = WordList.of(decode(code))
    with contextlib.suppress(OSError):
        save_bundle(path, _KIND, {}, words.arrays())
    return words
