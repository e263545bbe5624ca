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
from jaxmuto.text.records import split_row
from jaxmuto.text.sources import as_path, is_conllu
from jaxmuto.text.treebank import Treebank

Lexicon = dict[str, frozenset[str]]
LexiconSource = str | Path | Mapping[str, str | Iterable[str]]

_HEADER = re.compile(r"(word|form|token)s?\t(tags?|u?pos)", re.IGNORECASE)
_TAG_LIST = re.compile(r"\w[,;]\s*\w")


def _entries(path: Path, encoding: str) -> Iterator[tuple[str, list[str]]]:
    lines = list(read_lines(path, encoding))
    if is_conllu(lines):
        raise InputError(f"{path} is a treebank, not a lexicon; read a lexicon off it first")
    is_first = True
    for number, line in enumerate(lines, 1):
        if not line.strip() or (line.startswith("#") and "\t" not in line):
            continue
        # The word `"` starts no quoted cell, even if its tag is `"` too.
        cells = line.split("\t") if line.startswith('"\t') else split_row(line, "\t")
        cells = [cell.strip() for cell in cells if cell.strip()]
        if len(cells) != 2 or _TAG_LIST.search(cells[1]):
            reason = "expected a word, a tab, and its tags separated by spaces"
            raise fault(path, number, f"{reason}, not {quote(line)}")
        if not (is_first and _HEADER.fullmatch("\t".join(cells))):
            yield cells[0], clean(cells[1]).split()
        is_first = False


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
        return '"' + text.replace('"', '""') + '"' if text[:1] == '"' and text != '"' else text

    lines = (f"{cell(word)}\t{cell(' '.join(sorted(lexicon[word])))}" for word in sorted(lexicon))
    write_lines(path, lines)
