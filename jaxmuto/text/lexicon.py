"""Tag lexicons: the tags that each word may take, with their counts where those are known."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.text.conllu import NO_VALUE
from jaxmuto.text.files import collector_paused, decode_lines, read_blocks, write_lines
from jaxmuto.text.frames import frame_columns
from jaxmuto.text.lexicon_rows import Entry, lexicon_entries
from jaxmuto.text.listings import binary_rows, frame_rows, json_rows, text_rows
from jaxmuto.text.normalise import fold
from jaxmuto.text.records import Request
from jaxmuto.text.rows import HEAD_LINES
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.sources import as_path, is_folder, named_format, parse, text_format
from jaxmuto.text.tables import table_line
from jaxmuto.text.treebank import Treebank, read_tagged, to_treebank

Lexicon = dict[str, frozenset[str]]
LexiconSource = str | Path | Mapping[str, Any] | Treebank
"""A file, a frame, a treebank, or a mapping from each word to its tags or to their counts."""


class CountedTags(frozenset[str]):
    """A word's tags, which remember how often each was seen."""

    counts: Mapping[str, float]


def lexicon_counts(lexicon: Mapping[str, Iterable[str]]) -> dict[str, Mapping[str, float]]:
    """How often each tag was seen with each word, for the words whose source says."""
    return {word: tags.counts for word, tags in lexicon.items() if isinstance(tags, CountedTags)}


def _collect(entries: Iterable[Entry], language: str, name: str) -> Lexicon:
    """Fold the words, and unite the tags of those that then agree. A count of 0 is none."""
    counts_of: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for word, tag, count in entries:
        if tag != NO_VALUE and (folded := fold(word, language)).strip():
            own = counts_of[folded]
            own[tag] = own.get(tag, 0) + count
    lexicon: Lexicon = {}
    for word, own in counts_of.items():
        if any(own.values()):
            lexicon[word] = tags = CountedTags(own)
            tags.counts = own
        else:
            lexicon[word] = frozenset(own)
    count = len(set(chain.from_iterable(lexicon.values())))
    if count > limits.TAGS:
        raise InputError(
            f"{name} has {count} different tags, over the limit of {limits.TAGS}; "
            "put the word first and use coarser tags"
        )
    return lexicon


def _mapping_entries(source: object) -> Iterator[Entry]:
    if not isinstance(source, Mapping):
        raise InputError(f"a lexicon is a path or a mapping, not {type(source).__name__}")
    for word, value in source.items():
        counts = value.counts if isinstance(value, CountedTags) else value
        if isinstance(counts, Mapping):
            items = list(counts.items())
        else:
            tags = value.split() if isinstance(value, str) else value
            items = [(tag, 0) for tag in tags] if isinstance(tags, Iterable) else []
        if not (isinstance(word, str) and items and all(_is_counted_tag(*item) for item in items)):
            raise InputError(f"the lexicon must map words to tags, not {word!r} to {value!r:.60}")
        yield from ((word, tag, float(count)) for tag, count in items)


def _is_counted_tag(tag: object, count: Any) -> bool:
    is_count = isinstance(count, Real) and 0 <= float(count) < float("inf")
    return isinstance(tag, str) and tag.split() == [tag] and is_count


def _treebank_entries(treebank: Treebank) -> list[Entry]:
    forms, tags = chain.from_iterable(treebank.forms), chain.from_iterable(treebank.tags or ())
    return [(form, tag, n) for (form, tag), n in Counter(zip(forms, tags, strict=True)).items()]


def _file_entries(path: Path, language: str, encoding: str) -> list[Entry]:
    settings = ReadSettings(encoding=encoding)
    if is_folder(path) or named_format(path, settings) in ("conll", "conllu", "tei"):
        return _treebank_entries(read_tagged(path, language, settings))
    data, request = b"".join(read_blocks(path)), Request(settings, language)
    if (rows := binary_rows(data, path)) is not None:
        return lexicon_entries(path, rows)
    lines = list(decode_lines([data], path, encoding, [language]))
    if text_format(path, lines[:HEAD_LINES], request) in ("conllu", "tei"):
        treebank = to_treebank(parse(path, [data], request, is_tagged=True), language, True)
        return _treebank_entries(read_tagged(treebank, language, settings))
    if (rows := json_rows(lines, path)) is not None:
        return lexicon_entries(path, rows)
    rows, delimiter = text_rows(lines, "\t;,")
    return lexicon_entries(path, rows, is_spaced=delimiter is None)


@collector_paused()
def read_lexicon(source: LexiconSource, language: str, encoding: str = "auto") -> Lexicon:
    """The tags of each word, in lower case. `lexicon_counts` gives any counts that came with them.

    Parameters
    ----------
    source
        A file or frame with a word and its tags a row, a treebank or its file, or a mapping from
        each word to its tags or to their counts.
    language
        The label that chooses how words are folded.
    encoding
        The encoding of a file that is not Unicode.

    Examples
    --------
    >>> lexicon = read_lexicon({"Run": {"NOUN": 1, "VERB": 3}}, "en")
    >>> sorted(lexicon["run"]), lexicon_counts(lexicon)["run"]["VERB"]
    (['NOUN', 'VERB'], 3.0)
    """
    name = f"the {language} lexicon"
    if isinstance(source, Treebank):
        return lexicon_from_treebank(source, language)
    if (path := as_path(source)) is not None:
        lexicon = _collect(_file_entries(path, language, encoding), language, str(path))
        if not lexicon:
            raise InputError(f"{path} holds no lexicon entries")
        return lexicon
    if (frame := frame_columns(source)) is not None:
        return _collect(lexicon_entries(name, frame_rows(frame)), language, name)
    return _collect(_mapping_entries(source), language, name)


def lexicon_from_treebank(
    treebank: Treebank, language: str, min_count: int = 1, top: int | None = None
) -> Lexicon:
    """Every tag of the folded words seen at least `min_count` times, or of the `top` commonest.

    The papers' "count > 5" is `min_count=6`. Ties for the last places go by spelling.
    """
    if treebank.tags is None:
        raise InputError(f"the {language} text carries no tags to read a lexicon off")
    entries = _treebank_entries(treebank)
    counts: defaultdict[str, float] = defaultdict(float)
    for form, _, count in entries:
        counts[fold(form, language)] += count
    whole = _collect(entries, language, f"the {language} treebank")
    ranked = sorted(whole, key=lambda word: (-counts[word], word))
    return {word: whole[word] for word in ranked[:top] if counts[word] >= min_count}


def write_lexicon(
    path: Path | str, lexicon: Mapping[str, Iterable[str]], counts: bool = False
) -> None:
    """Write the file that `read_lexicon` reads: a row for each word, sorted.

    With `counts`, a third column holds the count of each tag, in the order of the tags.
    """
    known = lexicon_counts(lexicon) if counts else {}

    def row(word: str) -> list[str]:
        tags = sorted(lexicon[word])
        if word not in known:
            return [word, " ".join(tags)]
        return [word, " ".join(tags), " ".join(f"{known[word][tag]:.12g}" for tag in tags)]

    write_lines(path, (table_line(row(word)) for word in sorted(lexicon)))
