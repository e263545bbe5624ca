"""Documents with their ids, from files, folders or Python values."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from jaxmuto.errors import InputError
from jaxmuto.paths import visible_files
from jaxmuto.text.conllu import NO_VALUE, Annotated
from jaxmuto.text.files import read_lines, suffix
from jaxmuto.text.ids import complete_ids
from jaxmuto.text.markup import page_text
from jaxmuto.text.records import Text
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.sources import Texts, as_path, filled_length, named_format, read_texts

_EXCERPT_CHARACTERS = 200
_PAGES = (".htm", ".html", ".xhtml")


@dataclass(frozen=True)
class Documents:
    """Documents in input order."""

    ids: list[str]
    texts: list[Text]
    """Running text, or tokens where the source gives them."""
    tags: list[list[str] | None] | None = None
    """A tag for each token, in the documents that carry tags."""

    def __len__(self) -> int:
        return len(self.ids)

    def excerpt(self, index: int) -> str:
        """The start of a document, on one line."""
        start = self.texts[index][: 4 * _EXCERPT_CHARACTERS]
        line = " ".join(start.split() if isinstance(start, str) else start)
        return line if len(line) <= _EXCERPT_CHARACTERS else line[: _EXCERPT_CHARACTERS - 1] + "…"


Source = str | Path | Iterable[str] | Iterable[Sequence[str]] | Mapping[Any, Any] | Documents


def _join(ids: list[str], groups: Sequence[Sequence[Annotated]]) -> Documents:
    """A document from each group of sentences."""
    tags = [[tag for sentence in group for tag in sentence.tags] for group in groups]
    return Documents(
        ids,
        [[form for sentence in group for form in sentence.forms] for group in groups],
        [row if set(row) - {NO_VALUE} else None for row in tags],
    )


def _documents(source: Texts) -> Documents:
    sentences = source.annotated
    if sentences is None:
        count = filled_length(source.texts) if source.is_lines else len(source.ids)
        return Documents(source.ids[:count], source.texts[:count])
    if all(sentence.document is None for sentence in sentences):
        return _join(source.ids, [[sentence] for sentence in sentences])
    starts = [i for i, sentence in enumerate(sentences) if i == 0 or sentence.document is not None]
    groups = [sentences[start:end] for start, end in pairwise([*starts, len(sentences)])]
    typed = [group[0].document or "" for group in groups]
    return _join(complete_ids(typed, [group[0].line for group in groups], source.name), groups)


def _file_in_folder(path: Path, name: str, settings: ReadSettings) -> Documents:
    """A file is one document, called `name`, unless it marks documents of its own."""
    if named_format(path, settings) == "auto":
        text = "\n".join(read_lines(path, settings.encoding))
        return Documents([name], [page_text(text) if suffix(path) in _PAGES else text])
    source = read_texts(path, settings)
    if source.annotated and all(sentence.document is None for sentence in source.annotated):
        return _join([name], [source.annotated])
    documents = _documents(source)
    return Documents([f"{name}#{id_}" for id_ in documents.ids], documents.texts, documents.tags)


def _read_folder(folder: Path, settings: ReadSettings) -> Documents:
    parts = [
        _file_in_folder(path, path.relative_to(folder).as_posix(), settings)
        for path in visible_files(folder)
    ]
    return Documents(
        list(chain.from_iterable(part.ids for part in parts)),
        list(chain.from_iterable(part.texts for part in parts)),
        list(chain.from_iterable(part.tags or [None] * len(part) for part in parts)),
    )


def read_documents(source: Source, settings: ReadSettings) -> Documents:
    """Read a file, a folder, a mapping from ids to texts, or a list of texts or of token lists.

    Empty documents keep their place. A file or folder with no document at all is refused.
    """
    if isinstance(source, Documents):
        return source
    path = as_path(source)
    # Unlike `Path.is_dir`, this does not raise on a name that is too long.
    if path is not None and os.path.isdir(path):  # noqa: PTH112
        documents = _read_folder(path, settings)
    elif path is not None and suffix(path) in _PAGES:
        documents = _file_in_folder(path, path.name, settings)
    else:
        documents = _documents(read_texts(source, settings))
    if path is not None and not documents:
        raise InputError(f"{path} holds no documents")
    return documents
