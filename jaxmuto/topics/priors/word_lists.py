"""Lists of word pairs, from files or from Python, and the languages that they join."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import permutations
from pathlib import Path
from typing import Any

from jaxmuto.errors import InputError
from jaxmuto.text.dictionary_files import read_pair_lists, row_pairs
from jaxmuto.text.frames import frame_columns
from jaxmuto.text.listings import frame_rows

WordPair = tuple[str, str]
WordList = tuple[str, list[WordPair]]
"""A name for messages, and pairs of words in either order of the languages."""
PairSource = str | Path | Iterable[Any] | Mapping[str, str | Iterable[str]]
"""A file, a frame, word pairs, a mapping from a word to its translations, or a list of those."""


def word_lists(
    name: str, source: PairSource | None, encoding: str, languages: Sequence[str] = ()
) -> list[WordList]:
    """A list for each file or inner list, and one called `name` for the loose pairs.

    A table whose header names the `languages` gives a list for each one after the first.
    """
    if source is None:
        return []
    if (frame := frame_columns(source)) is not None:
        rows = frame_rows(frame)
        return [
            (name, pairs) for pairs in row_pairs(name, rows, languages, has_header=True) if pairs
        ]
    if isinstance(source, Mapping):
        source = [
            (word, other)
            for word, others in source.items()
            for other in (others if isinstance(others, list | tuple | set) else [others])
        ]
    if isinstance(source, str | Path) or not isinstance(source, Iterable):
        source = [source]
    lists: list[WordList] = []
    pairs = []
    for item in source:
        if isinstance(item, str | Path):
            found = _read(item, encoding, tuple(languages), file_stamp(item))
            lists += [(str(item), own) for own in found]
        elif _is_pair(item):
            pairs.append((item[0], item[1]))
        elif item and (isinstance(item, Mapping) or (isinstance(item, list) and _is_pair(item[0]))):
            lists += word_lists(f"{name} {len(lists) + 1}", item, encoding, languages)
        else:
            raise InputError(
                f"{name} takes files or pairs of words, such as [('dog', 'Hund')], not {item!r:.60}"
            )
    return lists + ([(name, pairs)] if pairs else [])


def _is_pair(item: object) -> bool:
    return isinstance(item, tuple | list) and [isinstance(x, str) for x in item] == [True, True]


def file_stamp(path: str | Path) -> Hashable:
    """A key that changes when the file does. A pipe or a missing file gets a new one each time."""
    if not os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, it never raises
        return object()
    status = Path(path).stat()
    return Path(path).resolve(), status.st_mtime_ns, status.st_size


@lru_cache(4)
def _read(
    path: str | Path, encoding: str, languages: tuple[str, ...], _stamp: Hashable
) -> list[list[WordPair]]:
    """A large dictionary takes a second to read, and every cell of a grid may ask for it."""
    return read_pair_lists(path, encoding, languages)


def joined_language(
    name: str, pairs: Sequence[WordPair], vocabularies: Mapping[str, Iterable[str]]
) -> tuple[int, bool]:
    """The number of the language that a list joins to the first, and whether it comes first there.

    A list that joins two later languages is refused, and so is one that mixes several.
    """
    labels = list(vocabularies)
    columns = [{pair[column].lower() for pair in pairs} for column in (0, 1)]
    known = [{word.lower() for word in words} for words in vocabularies.values()]
    found = [[column & words for words in known] for column in columns]
    readings = sorted(permutations(range(len(labels)), 2), key=min)
    left, right = max(readings, key=lambda r: len(found[0][r[0]]) + len(found[1][r[1]]))
    if left and right:
        raise InputError(
            f"{name} seems to join {labels[left]} and {labels[right]}, but languages are matched "
            f"to the first, {labels[0]}; put one of the two first"
        )
    number, turned = left or right, bool(left)
    theirs = found[not turned]
    for other in range(1, len(labels)):
        if len(theirs[other] - known[number] - known[0]) > len(theirs[number]) / 2:
            raise InputError(
                f"{name} mixes {labels[number]} and {labels[other]} words; "
                "give a separate list for each language"
            )
    return number, turned
