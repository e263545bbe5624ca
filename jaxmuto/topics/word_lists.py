"""Lists of word pairs, from files or from Python, and the languages that they join."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from jaxmuto.errors import InputError
from jaxmuto.text.dictionary import read_dictionary

WordPair = tuple[str, str]
WordList = tuple[str, list[WordPair]]
"""A name for messages, and pairs of words in either order of the languages."""
PairSource = str | Path | Iterable[str | Path | WordPair] | Mapping[str, str | Iterable[str]]
"""Files, pairs of words, or a mapping from a word to one or several translations."""


def word_lists(name: str, source: PairSource | None, encoding: str) -> list[WordList]:
    """A list for each file, and one called `name` for the pairs that are given directly."""
    if source is None:
        return []
    if isinstance(source, Mapping):
        source = [
            (word, other)
            for word, others in source.items()
            for other in (others if isinstance(others, list | tuple | set) else [others])
        ]
    is_one = isinstance(source, str | Path) or not isinstance(source, Iterable)
    lists, pairs = [], []
    for item in [source] if is_one else source:  # type: ignore[union-attr]
        if isinstance(item, str | Path):
            lists.append((str(item), read_dictionary(item, encoding)))
        elif isinstance(item, tuple | list) and [isinstance(x, str) for x in item] == [True] * 2:
            pairs.append((item[0], item[1]))
        else:
            raise InputError(
                f"{name} takes files or pairs of words, such as [('dog', 'Hund')], not {item!r:.60}"
            )
    return lists + ([(name, pairs)] if pairs else [])


def best_reading(
    pairs: Sequence[WordPair], vocabularies: Sequence[Iterable[str]]
) -> tuple[int, set[WordPair]]:
    """The language that `pairs` join best to the first, and those in the two vocabularies.

    The pairs come back in lower case, with the first language's word first.
    """
    first, *others = ({word.lower() for word in words} for words in vocabularies)
    lowered = [(a.lower(), b.lower()) for a, b in pairs]
    orders = [(a, b) for a, b in lowered if a in first], [(b, a) for a, b in lowered if b in first]
    readings = [
        (number, {(a, b) for a, b in order if b in words})
        for number, words in enumerate(others, 1)
        for order in orders
    ]
    return max(readings, key=lambda reading: len(reading[1]))
