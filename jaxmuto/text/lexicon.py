"""Tag lexicons: the tags that each word may take."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.text.conllu import NO_VALUE
from jaxmuto.text.files import fault, quote, read_lines, write_lines
from jaxmuto.text.normalise import clean, fold
from jaxmuto.text.records import HEAD_LINES, common_delimiter, split_row
from jaxmuto.text.sources import as_path, is_conllu
from jaxmuto.text.tables import quoted
from jaxmuto.text.treebank import Treebank

Lexicon = dict[str, frozenset[str]]
LexiconSource = str | Path | Mapping[str, str | Iterable[str]]

_WORD_COLUMN = re.compile("(word|form|token)s?", re.IGNORECASE)
_TAG_COLUMN = re.compile("tags?|u?pos", re.IGNORECASE)
_TAG_LIST = re.compile(r"\w[,;]\s*\w")


def _cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return line.split(maxsplit=1)
    cells = split_row(line, delimiter)
    if delimiter == "\t":  # Unquoted one by one, since a lone `"` is a word or a tag.
        cells = [split_row(cell, delimiter)[0] for cell in line.split(delimiter)]
    return [cell.strip() for cell in cells]


def _beneath_header(rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """The word and tag columns, if a header names them; otherwise `rows` as they are."""
    for at, (_, names) in enumerate(rows[:HEAD_LINES]):
        word = [i for i, name in enumerate(names) if _WORD_COLUMN.fullmatch(name)]
        tags = [i for i, name in enumerate(names) if _TAG_COLUMN.fullmatch(name)]
        if len(word) == len(tags) == 1:
            return [
                (number, [cells[i] for i in word + tags if i < len(cells)])
                for number, cells in rows[at + 1 :]
            ]
    return rows


def _entries(path: Path, encoding: str) -> list[tuple[str, list[str]]]:
    lines = list(read_lines(path, encoding))
    if is_conllu(lines):
        raise InputError(f"{path} is a treebank, not a lexicon; read a lexicon off it first")
    filled = [line for line in lines if line.strip() and not line.startswith("#")]
    delimiter = common_delimiter(filled, "\t;,")
    rows = [
        (number, _cells(line, delimiter))
        for number, line in enumerate(lines, 1)
        if not line.startswith("#") or (delimiter and delimiter in line)
    ]
    entries = []
    for number, row in _beneath_header(rows):
        cells = [cell for cell in row if cell]
        if len(cells) == 2 and not _TAG_LIST.search(cells[1]):
            entries.append((cells[0], clean(cells[1]).split()))
        elif cells:
            reason = "expected a word, a tab, and its tags separated by spaces"
            raise fault(path, number, f"{reason}, not {quote(lines[number - 1])}")
    words, tags = {word for word, _ in entries}, {tag for _, own in entries for tag in own}
    # Past the limit, that message says the same.
    if max(20, 2 * len(words)) < len(tags) <= limits.TAGS:
        raise InputError(f"{path} has {len(tags)} tags for {len(words)} words; put the word first")
    return entries


def _mapping_entries(source: object) -> Iterator[tuple[str, list[str]]]:
    if not isinstance(source, Mapping):
        raise InputError(f"a lexicon is a path or a mapping, not {type(source).__name__}")
    for word, value in source.items():
        tags = value.split() if isinstance(value, str) else value
        tags = list(tags) if isinstance(tags, Iterable) else []
        if not (isinstance(word, str) and tags and all(_is_tag(tag) for tag in tags)):
            raise InputError(f"the lexicon must map words to tags, not {word!r} to {value!r}")
        yield word, tags


def _is_tag(tag: object) -> bool:
    return isinstance(tag, str) and tag.split() == [tag]


def _collect(entries: Iterable[tuple[str, Iterable[str]]], language: str, name: str) -> Lexicon:
    """Fold the words, and unite the tags of those that then agree."""
    tags_of: defaultdict[str, set[str]] = defaultdict(set)
    for word, tags in entries:
        tags_of[fold(word, language)].update(tags)
    lexicon = {word: frozenset(tags - {NO_VALUE}) for word, tags in tags_of.items()}
    lexicon = {word: tags for word, tags in lexicon.items() if tags and word.strip()}
    count = len(set(chain.from_iterable(lexicon.values())))
    if count > limits.TAGS:
        raise InputError(
            f"{name} has {count} different tags, over the limit of {limits.TAGS}; "
            "put the word first and use coarser tags"
        )
    return lexicon


def read_lexicon(source: LexiconSource, language: str, encoding: str = "utf-8") -> Lexicon:
    """The tags of each folded word, from a file of `word<TAB>tag tag` lines or from a mapping."""
    path = as_path(source)
    if path is None:
        return _collect(_mapping_entries(source), language, f"the {language} lexicon")
    lexicon = _collect(_entries(path, encoding), language, str(path))
    if not lexicon:
        raise InputError(f"{path} holds no lexicon entries")
    return lexicon


def lexicon_from_treebank(
    treebank: Treebank, language: str, min_count: int = 1, top: int | None = None
) -> Lexicon:
    """Every tag of the folded words seen at least `min_count` times, or of the `top` commonest.

    The papers' "count > 5" is `min_count=6`. Ties for the last places go by spelling.
    """
    if treebank.tags is None:
        raise InputError(f"the {language} text carries no tags to read a lexicon off")
    pairs = Counter(
        zip(chain.from_iterable(treebank.forms), chain.from_iterable(treebank.tags), strict=True)
    )
    counts: Counter[str] = Counter()
    for (form, _), count in pairs.items():
        counts[fold(form, language)] += count
    whole = _collect(((form, [tag]) for form, tag in pairs), language, f"the {language} treebank")
    ranked = sorted(whole, key=lambda word: (-counts[word], word))
    return {word: whole[word] for word in ranked[:top] if counts[word] >= min_count}


def write_lexicon(path: Path | str, lexicon: Mapping[str, Iterable[str]]) -> None:
    """Write the file that `read_lexicon` reads, sorted by word."""

    def cell(text: str) -> str:
        return quoted(text) if text[:1] == '"' and text != '"' else text

    lines = (f"{cell(word)}\t{cell(' '.join(sorted(lexicon[word])))}" for word in sorted(lexicon))
    write_lines(path, lines)
