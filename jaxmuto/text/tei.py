"""MULTEXT-East's TEI: tagged sentences, and the files that align them."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from jaxmuto.errors import InputError
from jaxmuto.text.conllu import NO_VALUE, Annotated
from jaxmuto.text.files import open_bytes, quote

_ID = "{http://www.w3.org/XML/1998/namespace}id"
_PUNCTUATION = ("c", "pc")


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _elements(path: Path, name: str) -> Iterator[ElementTree.Element]:
    """Each element called `name`, in any namespace. XML declares its own encoding."""
    with open_bytes(path) as file:
        try:
            for _, element in ElementTree.iterparse(file):
                if _name(element) == name:
                    yield element
                    element.clear()
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise InputError(f"{path} is not well-formed XML ({error})") from None


def _tag(token: ElementTree.Element) -> str:
    """The part of speech, which is the first letter of a morphosyntactic description."""
    if _name(token) in _PUNCTUATION:
        return "PUNCT"
    description = token.get("ana") or token.get("function") or ""
    return token.get("pos") or description.rpartition("#")[2].rpartition(":")[2][:1] or NO_VALUE


def read_tei(path: Path) -> list[Annotated]:
    """The `<s>` elements of a file. Their positions stand for lines."""
    sentences: list[Annotated] = []
    for element in _elements(path, "s"):
        sentence = Annotated(len(sentences) + 1, element.get(_ID) or element.get("id", ""))
        for token in element.iter():
            if _name(token) in ("w", *_PUNCTUATION) and (
                parts := "".join(token.itertext()).split()
            ):
                sentence.forms.append(" ".join(parts))
                sentence.tags.append(_tag(token))
                token.clear()  # A word inside a word is already part of the form.
        sentences.append(sentence)
    if not any(sentence.forms for sentence in sentences):
        raise InputError(f"{path} is not tokenised TEI: it has no <s> sentences of <w> words")
    return sentences


def read_sentence_links(path: Path) -> list[list[tuple[str, str]]]:
    """For each `<link>`, the file name and the id of every sentence that it joins."""
    links = []
    for element in _elements(path, "link"):
        link = []
        for target in (element.get("targets") or element.get("target", "")).split():
            file, _, id_ = target.rpartition("#")
            if not file:
                raise InputError(f"{path}: the link target {quote(target)} is not FILE#ID")
            link.append((Path(file).name, id_))
        links.append(link)
    if not any(links):
        raise InputError(f'{path} is not a TEI alignment: it has no <link targets="...">')
    return links
