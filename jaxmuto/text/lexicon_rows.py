"""The rows of a lexicon as people write them: which cell is the word, a tag, or a count."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.text.files import fault, quote
from jaxmuto.text.listings import NUMBER
from jaxmuto.text.metadata import number_readings
from jaxmuto.text.normalise import clean
from jaxmuto.text.rows import Row, header_position, width
from jaxmuto.text.word_tags import TAG_COLUMN, WORD_COLUMN, are_familiar, is_header

Entry = tuple[str, str, float]
"""A word as written, a tag, and a count, which is 0 where none is given."""

_COUNT_COLUMN = re.compile(r"(\w+[ _])?(counts?|freq\w*|prob\w*|weights?|n)", re.IGNORECASE)
_COLLECTION = re.compile(r"""(?:\w*\()*[\[{(]\s*[\w'"].*[\]})]""")
_COLLECTED = re.compile(r"""'([^']+)'|"([^"]+)"|([^\s,:\[\]{}()]++)(?!\()""")
_COUNTED = re.compile(r"(?<=\S)[:=/(]([0-9][0-9.]*)\)?(?=$|[\s,;|])")
# Only between tags: `,` and `$,` are tags themselves.
_SEPARATOR = re.compile(r"(?:(?<=\w)|(?<=\w\$))(?:[,;|/](?=[\w\s$])|[,;|]$)| [|/;] ")


@cache
def _items(cell: str) -> tuple[tuple[str, ...], tuple[float, ...]]:
    """The tags and the numbers of a cell such as `NOUN|VERB`, `NOUN:12` or `['NOUN', 'VERB']`."""
    cell = clean(cell)
    if _COLLECTION.fullmatch(cell):
        items = ["".join(groups) for groups in _COLLECTED.findall(cell)]
    else:
        items = _SEPARATOR.sub(" ", _COUNTED.sub(r" \1", cell)).split()
    numbers = [item for item in items if NUMBER.fullmatch(item)]
    tags = tuple(item for item in items if item not in numbers)
    return tags, tuple(float(number.replace(",", ".")) for number in numbers)


def _named(names: Sequence[str], pattern: re.Pattern[str]) -> list[int]:
    return [at for at, name in enumerate(names) if pattern.fullmatch(name)]


def _body(rows: list[Row]) -> tuple[list[Row], bool]:
    """The rows of entries with the word first, and whether a header chose their cells."""
    if (at := header_position((cells for _, cells in rows), is_header)) is not None:
        names = rows[at][1]
        tag = min(_named(names, TAG_COLUMN), key=lambda i: names[i].lower().startswith("x"))
        columns = [*_named(names, WORD_COLUMN), tag, *_named(names, _COUNT_COLUMN)[:1]]
        body = (row for row in rows[at + 1 :] if any(row[1]) and row[1] != names)
        return [(n, [cells[i] for i in columns if i < len(cells)]) for n, cells in body], True
    rows = [(number, [cell for cell in cells if cell]) for number, cells in rows if width(cells)]
    while len(rows) > 1 and len(rows[0][1]) == 1:  # A title.
        del rows[0]

    def is_lower(row: Row) -> bool:
        return any(cell != cell.upper() and not _COLLECTION.match(cell) for cell in row[1][1:])

    # A header in other words, such as `Wort, Wortart`, is the one row that lacks tags in capitals.
    is_odd = len(rows) > 1 and is_lower(rows[0]) and not any(map(is_lower, rows[1:]))
    if is_odd and not are_familiar(" ".join(rows[0][1][1:]).upper().split()):
        del rows[0]
    firsts, seconds = (" ".join(c[at] for _, c in rows[:200] if c[1:]).split() for at in (0, 1))
    if are_familiar(firsts) and not are_familiar(seconds) and all(len(c) == 2 for _, c in rows):
        rows = [(number, cells[::-1]) for number, cells in rows]
    if rows and all(len(cells) > 2 and cells[0].isdecimal() for _, cells in rows):
        # A leading number numbers the rows, or else it is a count, as `uniq -c` writes it.
        first = int(rows[0][1][0][:9])
        is_index = first <= 1 and all(c[0] == str(i) for i, (_, c) in enumerate(rows, first))
        rows = [(number, cells[1:] + cells[:1] * (not is_index)) for number, cells in rows]
    return rows, False


def _without_thousands(body: list[Row]) -> list[Row]:
    """The rows with `1.200` or `1,200` as 1200, if that makes all their last cells whole counts."""
    cells = {row[-1] for _, row in body if len(row) > 2}
    if not all(map(str.isdecimal, cells)) and any(map(str.isdecimal, cells)):
        for counts in sorted(number_readings(cells), key=lambda own: -sum(own.values())):
            if all(count.is_integer() for count in counts.values()):
                digits = {cell: f"{count:.0f}" for cell, count in counts.items()}
                return [(n, [*row[:2], *(digits.get(x, x) for x in row[2:])]) for n, row in body]
    return body


def lexicon_entries(name: Path | str, rows: list[Row], is_spaced: bool = False) -> list[Entry]:
    """The entries of a lexicon's rows. Where they are split at spaces, any cell may be a tag."""
    body, has_header = _body(rows)
    entries: list[Entry] = []
    for number, (word, *cells) in (row for row in _without_thousands(body) if row[1]):
        parts = [_items(" ".join(cells))] if is_spaced else [_items(cell) for cell in cells]
        tags = [tag for own, _ in parts for tag in own]
        counts = [count for _, own in parts for count in own]
        # Without a header, a further column may be a lemma or a second tag set.
        has_further = sum(bool(own) for own, _ in parts) > 1 and len(counts) != len(tags)
        is_feature = any("=" in tag[1:-1] for tag in tags)
        if not (word and tags) or has_further or is_feature or min(counts, default=0) < 0:
            reason = (
                "expected a word, a tab, its tags separated by spaces, and perhaps their counts"
            )
            hint = "; name the columns `word` and `tags` in a header" * (
                has_further and not has_header
            )
            raise fault(name, number, f"{reason}, not {quote(' '.join([word, *cells]))}{hint}")
        if len(counts) != len(tags):
            if len(counts) > 1:
                raise fault(name, number, f"{len(tags)} tags have {len(counts)} counts")
            counts = [0] * len(tags)  # The word's own count says nothing of its tags.
        entries += zip([word] * len(tags), tags, counts, strict=True)
    words, tag_set = {entry[0] for entry in entries}, {entry[1] for entry in entries}
    # Past the limit, that message says the same.
    if max(20, 2 * len(words)) < len(tag_set) <= limits.TAGS:
        raise InputError(
            f"{name} has {len(tag_set)} tags for {len(words)} words; put the word first"
        )
    # Rows that often repeat, with blank lines between sentences, are a tagged text.
    is_text = len(set(entries)) < 0.9 * len(entries) and body[-1][0] - body[0][0] >= len(body)
    if is_text and not any(entry[2] for entry in entries):
        return [(word, tag, 1) for word, tag, _ in entries]
    return entries
