"""Bilingual dictionaries: Ding's format and two-column lists, turned to match two corpora."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path

from jaxmuto.errors import InputError
from jaxmuto.text.files import fault, quote, read_lines
from jaxmuto.text.lemmas import Lemmatiser
from jaxmuto.text.normalise import clean, fold
from jaxmuto.text.pipeline import Pipeline
from jaxmuto.text.rows import common_delimiter, split_row

logger = logging.getLogger(__name__)

Pair = tuple[str, str]
Numbered = Sequence[tuple[int, str]]
Speller = Callable[[str], Sequence[str]]
"""From a dictionary entry to the terms that it stands for."""

# {grammar}, [domain], (comment) and <other spelling>, innermost first.
_NOTE = re.compile(r"\{[^{}]*\}|\[[^\[\]]*\]|\([^()]*\)|<[^<>]*>")
_ABBREVIATION = re.compile(r" /[^/ |][^/|]*/(?=[ ;,]|$)")
_OBJECT = r"(?:etw|jd[mns]?|sth|sb)\."
# A synonym of one word, with the marks of a verb round it: `to see sb./sth.`, `sich etw. merken`.
_HEADWORD = re.compile(
    rf";\s*+(?:(?:to|sich|{_OBJECT}(?:/{_OBJECT})*+)\s++)*([^\s/;]++)"
    rf"(?:\s++(?:oneself|{_OBJECT}(?:/{_OBJECT})*+))*+\s*+(?![^;])"
)
_SCORE = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?")
_ALTERNATIVES = re.compile(";|,(?![0-9])")


def _without_notes(line: str) -> str:
    for _ in range(3):
        line, found = _NOTE.subn("", line)
        if not found or "(" not in line:
            break
    return _ABBREVIATION.sub("", line) if " /" in line else line


def _headwords(entry: str) -> list[str]:
    return _HEADWORD.findall(f";{entry}")


def _ding_pairs(path: Path, lines: Numbered) -> Iterator[Pair]:
    """`a; b | c :: x | y` pairs a and b with x, and c with y. Phrases are left out."""
    unequal = 0
    for number, line in lines:
        if "::" not in line:
            raise fault(path, number, f"expected `words :: translations`, not {quote(line)}")
        left, _, right = line.partition("::")
        lefts, rights = _without_notes(left).split("|"), _without_notes(right).split("|")
        if len(lefts) != len(rights):
            # Only the first sub-entries are then sure to correspond.
            unequal += 1
            del lefts[1:]
        for first, second in zip(lefts, rights, strict=False):
            if words := _headwords(first):
                yield from product(words, _headwords(second))
    if unequal:
        logger.info("%s: %d lines with unequal sub-entries give only their first", path, unequal)


def _alternatives(cell: str) -> list[str]:
    """The entries of a cell such as `Haus {n}, Heim` or `to go`. Phrases stay whole."""
    entries = _ALTERNATIVES.split(_without_notes(cell) if " " in cell else cell)
    return [(_headwords(entry) or [entry.strip()])[0] for entry in entries if entry.strip()]


def _column_pairs(path: Path, lines: Numbered, delimiter: str | None) -> Iterator[Pair]:
    """The first two words of each line. A row number, a score or a further column is ignored."""
    for number, line in lines:
        cells = list(map(str.strip, split_row(line, delimiter) if delimiter else line.split()))
        if len(cells) > 2:
            words = [cell for cell in cells if not _SCORE.fullmatch(cell)]
            cells = words if len(words) >= 2 else cells
            if len(cells) > 2 and not cells[0]:  # A sheet that starts in its second column.
                del cells[0]
        # Only a tab or the like tells a further column from a phrase.
        if len(cells) == 1 or (len(cells) > 2 and not delimiter):
            if number == lines[0][0]:  # A title.
                continue
            reason = "expected a word and its translation, with a tab between them"
            raise fault(path, number, f"{reason}, not {quote(line)}")
        if cells[0].isalpha() and cells[1].isalpha():
            yield cells[0], cells[1]
        else:
            yield from product(_alternatives(cells[0]), _alternatives(cells[1]))


def read_dictionary(path: Path | str, encoding: str = "auto") -> list[Pair]:
    """The distinct pairs of a file, as it spells and orders them."""
    path = Path(path)
    lines = [
        (number, line)
        for number, line in enumerate(read_lines(path, encoding), 1)
        if line.strip() and not line.startswith("#")
    ]
    delimiter = common_delimiter([line for _, line in lines], ("::", *"\t;,|="))
    found = _ding_pairs(path, lines) if delimiter == "::" else _column_pairs(path, lines, delimiter)
    pairs = list(dict.fromkeys(found))
    if not pairs:
        raise InputError(f"{path} holds no pairs of words")
    return pairs


def _term_speller(pipeline: Pipeline, words: Collection[str]) -> Speller:
    def spell(entry: str) -> Sequence[str]:
        # In a lower-case list, `haus` is the corpus's noun and not a form of the verb `hausen`.
        term = entry if entry in words else pipeline.term(entry)
        return (term,) if term else ()

    return spell


def _token_speller(language: str, words: Collection[str]) -> Speller:
    """An entry stands for the tokens that it matches but for case, or else those with its lemma."""
    lemma = Lemmatiser(language).lemma
    by_spelling, by_lemma = defaultdict(list), defaultdict(list)
    for word in sorted(words):
        by_spelling[fold(word, language)].append(word)
        by_lemma[lemma(clean(word))].append(word)

    def spell(entry: str) -> Sequence[str]:
        tokens = by_spelling.get(fold(entry, language)) or by_lemma.get(lemma(clean(entry)))
        return tokens or ([] if " " in entry else [entry])

    return spell


def _speller(pipeline: Pipeline, words: Collection[str]) -> Speller:
    if pipeline.tokenized:
        return cache(_token_speller(pipeline.language, words))
    return cache(_term_speller(pipeline, words))


def _count_orders(
    pairs: Sequence[Pair], in_first: Callable[[str], bool], in_second: Callable[[str], bool]
) -> tuple[int, int]:
    """How many pairs fit the corpora only as they stand, and how many only when turned."""
    fits = [(in_first(a) and in_second(b)) - (in_first(b) and in_second(a)) for a, b in pairs]
    return fits.count(1), fits.count(-1)


def orient(
    pairs: Sequence[Pair],
    first: Pipeline,
    first_words: Collection[str],
    second: Pipeline,
    second_words: Collection[str],
) -> list[Pair]:
    """Distinct (first language, second language) pairs of terms, whichever column held which.

    The words of the two corpora decide the order. Pairs outside them are kept.
    """
    firsts, seconds = set(first_words), set(second_words)
    spell_first, spell_second = _speller(first, firsts), _speller(second, seconds)
    # Most headwords are terms already, which settles the order without lemmatising both ways.
    forward, backward = _count_orders(
        pairs, lambda entry: entry.lower() in firsts, lambda entry: entry.lower() in seconds
    )
    if abs(forward - backward) < 100:
        forward, backward = _count_orders(
            pairs,
            lambda entry: not firsts.isdisjoint(spell_first(entry)),
            lambda entry: not seconds.isdisjoint(spell_second(entry)),
        )
    names = f"{first.language}-{second.language}"
    if 2 * min(forward, backward) > max(forward, backward):
        raise InputError(
            f"the dictionary has no clear order: {forward} pairs fit the corpora as "
            f"{names} and {backward} the other way round; keep each language in one column"
        )
    if backward > forward:
        pairs = [(b, a) for a, b in pairs]
    terms = list(
        dict.fromkeys((x, y) for a, b in pairs for x in spell_first(a) for y in spell_second(b))
    )
    usable = [(a, b) for a, b in terms if a in firsts and b in seconds]
    if not usable:
        raise InputError(
            f"none of the dictionary's {len(pairs)} pairs joins a word of the {first.language} "
            f"corpus to one of the {second.language} corpus; is it a {names} dictionary?"
        )
    logger.info(
        "dictionary%s: %d of %d pairs are in the corpora, with %d of %d %s words and %d of %d %s",
        " (columns swapped)" if backward > forward else "",
        *(len(usable), len(terms)),
        *(len({a for a, _ in usable}), len(firsts), first.language),
        *(len({b for _, b in usable}), len(seconds), second.language),
    )
    return terms
