"""Documents with their ids and metadata, from files, folders, frames or Python values."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from jaxmuto.errors import InputError, suggest
from jaxmuto.exchange import ALONE, Hosts
from jaxmuto.text.conllu import NO_VALUE, Annotated
from jaxmuto.text.files import quote
from jaxmuto.text.ids import complete_ids
from jaxmuto.text.languages import language_code
from jaxmuto.text.metadata import Metadata
from jaxmuto.text.normalise import clean
from jaxmuto.text.parts import ELSEWHERE, check_alike, own_texts
from jaxmuto.text.records import Request, as_label
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.sources import as_path, is_folder, read_folder, read_texts
from jaxmuto.text.texts import Text, Texts

_EXCERPT_CHARACTERS = 200


@dataclass(frozen=True)
class Documents:
    """Documents in input order."""

    ids: list[str]
    texts: list[Text]
    """Running text, or tokens where the source gives them; `ELSEWHERE` if another host has it."""
    tags: list[list[str] | None] | None = None
    """A tag for each token, in the documents that carry tags."""
    metadata: Metadata = field(default_factory=dict)
    """The source's other columns or keys."""

    def __len__(self) -> int:
        return len(self.ids)

    def excerpt(self, index: int) -> str:
        """The start of a document, on one line."""
        for size in (_EXCERPT_CHARACTERS + 20, 4 * _EXCERPT_CHARACTERS):
            start = self.texts[index][:size]
            line = " ".join(start.split() if isinstance(start, str) else start)
            if len(line) > _EXCERPT_CHARACTERS:
                return line[: _EXCERPT_CHARACTERS - 1] + "…"
        return line

    def held(self) -> list[int]:
        """The positions of the documents whose text this host has."""
        return [place for place, text in enumerate(self.texts) if text is not ELSEWHERE]

    def select(self, positions: Sequence[int]) -> "Documents":
        """The documents at `positions`, in that order."""
        return Documents(
            [self.ids[i] for i in positions],
            [self.texts[i] for i in positions],
            self.tags and [self.tags[i] for i in positions],
            {name: [column[i] for i in positions] for name, column in self.metadata.items()},
        )


Source = str | Path | Iterable[Any] | Mapping[Any, Any] | Documents
"""A path, texts, token lists, records, a mapping from ids to texts, or a data frame."""


def _joined(source: Texts, ids: list[str], groups: Sequence[Sequence[Annotated]]) -> Texts:
    """A document from each group of sentences."""
    wholes = [
        Annotated(
            group[0].line,
            forms=list(chain.from_iterable(sentence.forms for sentence in group)),
            tags=list(chain.from_iterable(sentence.tags for sentence in group)),
        )
        for group in groups
    ]
    return Texts(source.name, ids, [whole.forms for whole in wholes], annotated=wholes)


def _is_marked(source: Texts) -> bool:
    return any(sentence.document is not None for sentence in source.annotated or ())


def _whole(file: str, source: Texts) -> Texts:
    """All of a file as one document."""
    if source.annotated:
        return _joined(source, [file], [source.annotated])
    return Texts(source.name, [file], ["\n".join(map(str, source.texts))])


def _as_documents(source: Texts) -> Texts:
    if source.kind == "page":
        return _whole(Path(source.name).name, source)
    if not _is_marked(source):
        return replace(source, ids=source.ids[: len(source)], texts=source.texts[: len(source)])
    groups: list[list[Annotated]] = []
    for sentence in source.annotated or ():
        # Some treebanks repeat `newdoc id` above every sentence of the document.
        is_repeat = groups and sentence.document and sentence.document == groups[-1][0].document
        if groups and (sentence.document is None or is_repeat):
            groups[-1].append(sentence)
        else:
            groups.append([sentence])
    typed = [group[0].document or "" for group in groups]
    ids = complete_ids(typed, [group[0].line for group in groups], source.name)
    return _joined(source, ids, groups)


def _file_in_folder(file: str, source: Texts) -> Texts:
    """A file is one document, under its name, unless it marks documents of its own."""
    if source.kind in ("lines", "page") or (source.annotated and not _is_marked(source)):
        return _whole(file, source)
    documents = _as_documents(source)
    return replace(documents, ids=[f"{file}#{id_}" for id_ in documents.ids])


def _read(source: Source, request: Request) -> Documents:
    """With each text on exactly one host."""
    if (hosts := request.hosts).count == 1:
        return _documents(source, request)
    with hosts.together():
        documents = _documents(source, request)
    check_alike(documents.ids, f"documents in {as_path(source) or 'their input'}", hosts)
    texts = own_texts(documents.texts, hosts)
    pairs = zip(texts, documents.tags or (), strict=False)
    tags = [None if text is ELSEWHERE else own for text, own in pairs]
    return replace(documents, texts=texts, tags=tags or None)


def _documents(source: Source, request: Request) -> Documents:
    if isinstance(source, Documents):
        return source
    path = as_path(source)
    if path is not None and is_folder(path):
        found = read_folder(path, request, _file_in_folder)
    else:
        found = _as_documents(read_texts(source, request))
    if path is not None and not found.ids:
        raise InputError(f"{path} holds no documents")
    tags = [
        own.tags if set(own.tags) - {NO_VALUE, "PUNCT"} else None for own in found.annotated or ()
    ]
    return Documents(found.ids, found.texts, tags if any(tags) else None, found.metadata)


def read_documents(
    source: Source, settings: ReadSettings, language: str = "", hosts: Hosts = ALONE
) -> Documents:
    """Read one language's documents. Empty ones keep their place.

    Parameters
    ----------
    source
        A file, a folder, a frame or series, a mapping from ids to texts, or a list of texts, of
        token lists or of records.
    settings
        The format, the encoding and the columns.
    language
        The language's label. It tells which code pages a file that is not Unicode may be in.
    hosts
        The processes that read together. Each gets every id, and its own part of the texts.

    Examples
    --------
    >>> documents = read_documents([{"id": "a", "text": "Dogs.", "year": 1984}], ReadSettings())
    >>> documents.ids, documents.metadata
    (['a'], {'year': [1984]})
    """
    return _read(source, Request(settings, language, hosts=hosts))


def read_by_language(
    table: Source, language_column: str, settings: ReadSettings, hosts: Hosts = ALONE
) -> dict[str, Documents]:
    """Split one table into each language's documents.

    Parameters
    ----------
    table
        A file, a folder of tables, a frame or a list of records.
    language_column
        The column with each row's language. `EN`, `eng` and `en-US` count as one language, under
        the first spelling, unless the table has no other.
    settings
        The format, the encoding and the other columns.
    hosts
        As for `read_documents`.

    Returns
    -------
    dict
        The languages in the order of their first rows. An id may recur in another language.

    Examples
    --------
    >>> rows = [{"lang": "en", "text": "Dogs bark."}, {"lang": "de", "text": "Hunde bellen."}]
    >>> {label: own.ids for label, own in read_by_language(rows, "lang", ReadSettings()).items()}
    {'en': ['1'], 'de': ['2']}
    """
    documents = _read(table, Request(settings, language_column=language_column, hosts=hosts))
    name, metadata = str(as_path(table) or "the table"), dict(documents.metadata)
    if language_column not in metadata:
        hint = suggest(language_column, metadata) if metadata else "it is not a table with a header"
        raise InputError(f"{name} has no column {language_column!r}; {hint}")
    labels = [clean(as_label(cell)).strip(" .") for cell in metadata.pop(language_column)]
    if "" in labels:
        raise InputError(
            f"{name}: {labels.count('')} of {len(labels)} rows have no {language_column!r}, first "
            f"that with the id {quote(documents.ids[labels.index('')])}; fill them in or drop them"
        )
    keys = {label: language_code(label) for label in labels}
    if len(set(keys.values())) == 1:
        keys = {label: label.lower() for label in keys}
    rows: dict[str, list[int]] = {}
    for row, label in enumerate(labels):
        rows.setdefault(keys[label], []).append(row)
    complete_ids(documents.ids, range(1, len(labels) + 1), name, "row", [keys[x] for x in labels])
    documents = replace(documents, metadata=metadata)
    return {labels[own[0]]: documents.select(own) for own in rows.values()}
