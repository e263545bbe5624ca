"""TEI as MULTEXT-East and ParlaMint have it: tagged sentences, and the files that align them."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from jaxmuto.errors import InputError
from jaxmuto.text.conllu import NO_VALUE, UNIVERSAL_TAGS, Annotated
from jaxmuto.text.files import NoTextError, quote, read_blocks

_ID = "{http://www.w3.org/XML/1998/namespace}id"
_PUNCTUATION = ("c", "pc")
_UNIVERSAL_TAG = re.compile(r"UPosTag=(\w+)", re.IGNORECASE)


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _elements(path: Path, data: bytes, *names: str) -> Iterator[ElementTree.Element]:
    """Each element with one of `names`, in any namespace. XML declares its own encoding."""
    try:
        for _, element in ElementTree.iterparse(io.BytesIO(data.lstrip())):
            if _name(element) in names:
                yield element
                tail = element.tail
                element.clear()
                element.tail = tail
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not well-formed XML ({error})") from None


def _tag(token: ElementTree.Element) -> str:
    """The part of speech. In a morphosyntactic description it is the first letter."""
    if _name(token) in _PUNCTUATION:
        return "PUNCT"
    features = token.get("msd", "")
    if found := _UNIVERSAL_TAG.search(features):
        return found[1]
    description = token.get("ana") or token.get("function") or features * ("=" not in features)
    description = description.strip().partition(" ")[0].rpartition("#")[2].rpartition(":")[2]
    tag = description if description in UNIVERSAL_TAGS else description[:1]
    return token.get("pos") or token.get("upos") or tag or NO_VALUE


def read_tei(path: Path, data: bytes) -> list[Annotated]:
    """The `<s>` elements of a file, with their words. Their positions stand for lines."""
    sentences: list[Annotated] = []
    for element in _elements(path, data, "s"):
        sentence = Annotated(len(sentences) + 1, element.get(_ID) or element.get("id", ""))
        for token in element.iter():
            if _name(token) in ("w", *_PUNCTUATION) and (
                parts := "".join(token.itertext()).split()
            ):
                sentence.forms.append(" ".join(parts))
                sentence.tags.append(_tag(token))
                token.clear()  # A word inside a word is already part of the form.
        sentences.append(sentence)
    if all(tag in (NO_VALUE, "PUNCT") for sentence in sentences for tag in sentence.tags):
        for sentence in sentences:  # Marks alone do not make a text tagged.
            sentence.tags = [NO_VALUE] * len(sentence.forms)
    return sentences if any(sentence.forms for sentence in sentences) else []


def read_raw_tei(path: Path, data: bytes) -> list[tuple[str, str]]:
    """The id and the text of each sentence of TEI that marks no words, or else each paragraph."""
    for names in (("s",), ("p", "ab", "head", "l", "seg", "u")):
        found: list[tuple[str, str]] = []
        for element in _elements(path, data, "teiHeader", *names):
            if _name(element) == "teiHeader":  # It describes the text.
                del found[len(found) - sum(_name(inner) in names for inner in element.iter()) :]
            else:
                text = " ".join("".join(element.itertext()).split())
                found.append((element.get(_ID) or element.get("id", ""), text))
        if any(text for _, text in found):
            return found
    raise NoTextError(f"{path} is not TEI: it has no <s> sentences and no <p> paragraphs")


def read_sentence_links(path: Path) -> list[list[tuple[str, str]]]:
    """For each `<link>`, the file name and the id of every sentence that it joins."""
    links = []
    for element in _elements(path, b"".join(read_blocks(path)), "link"):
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
