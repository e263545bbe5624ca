"""Units of translation: the groups of sentences that TEI's alignment files join."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from jaxmuto.errors import InputError
from jaxmuto.text.files import plain_name, quote
from jaxmuto.text.tei import read_sentence_links
from jaxmuto.text.texts import Texts

logger = logging.getLogger(__name__)


class Units(NamedTuple):
    ids: list[str]
    members: dict[str, list[list[int]]]
    """For each language and unit, the positions of its sentences."""


def _read_links(sources: Mapping[str, Texts], paths: Sequence[Path]) -> list[list[tuple[str, str]]]:
    """Links between (file, id) pairs, with the ids checked in the files that are given."""
    known = {_file(source): set(source.ids) for source in sources.values()}
    # A MULTEXT-East id is a prefix for the file, then the sentence's place. The prefix only
    # repeats the target's file name, and the corpus misspells some.
    by_place = {
        file: {id_.partition(".")[2]: id_ for id_ in ids if "." in id_}
        for file, ids in known.items()
    }
    links = []
    for path in paths:
        for link in read_sentence_links(path):
            for i, (file, id_) in enumerate(link):
                if file in known and id_ not in known[file]:
                    meant = by_place[file].get(id_.partition(".")[2])
                    if meant is None:
                        raise InputError(f"{path} links {quote(id_)}, which is not in {file}")
                    logger.debug("%s: %s is read as %s", path, id_, meant)
                    link[i] = file, meant
            links.append(link)
    linked = {file for link in links for file, _ in link}
    if unlinked := sorted(known.keys() - linked):
        raise InputError(
            f"no alignment file links {unlinked[0]}; they link {', '.join(sorted(linked))}"
        )
    return links


def _file(source: Texts) -> str:
    return plain_name(Path(source.name)).name


def linked_units(sources: Mapping[str, Texts], paths: Sequence[Path]) -> Units:
    """The connected components of the links, in the order of the text.

    A language that is linked but not given still connects the others, as English does in *1984*.
    A sentence in no link is a unit of its own.
    """
    from scipy.cluster.hierarchy import DisjointSet

    if len({_file(source) for source in sources.values()}) < len(sources):
        raise InputError("alignment files tell texts apart by file name, so the names must differ")
    links = _read_links(sources, paths)
    components = DisjointSet(
        [(_file(source), id_) for source in sources.values() for id_ in source.ids]
        + [target for link in links for target in link]
    )
    for link in links:
        for target in link[1:]:
            components.merge(link[0], target)

    places: dict[tuple[str, str], tuple[float, str]] = {}
    positions: dict[str, dict[tuple[str, str], list[int]]] = {language: {} for language in sources}
    for language, source in sources.items():
        file = _file(source)
        for i, id_ in enumerate(source.ids):
            unit = components[file, id_]
            places.setdefault(unit, (i / len(source.ids), id_))
            positions[language].setdefault(unit, []).append(i)
    units = sorted(places, key=places.__getitem__)
    members = {lang: [own.get(unit, []) for unit in units] for lang, own in positions.items()}
    return Units([places[unit][1] for unit in units], members)
