"""Translations of one text, paired sentence by sentence."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.text.files import fault, read_blocks
from jaxmuto.text.ids import numbered
from jaxmuto.text.records import Request
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.sources import as_path, is_folder, parse, read_texts
from jaxmuto.text.texts import Texts
from jaxmuto.text.treebank import SentenceSource, Treebank, to_treebank
from jaxmuto.text.units import Units, linked_units

logger = logging.getLogger(__name__)

Sentence = list[str]
Resplit = Callable[[str, Treebank], Treebank]
"""From a language and its sentences to the same sentences in other words."""

_SIDES = "|||"


@dataclass(frozen=True)
class ParallelText:
    """Item `i` of every language translates the same thing; it is empty where that is missing."""

    ids: list[str]
    sentences: dict[str, list[Sentence]]


def _by_position(sources: Mapping[str, Texts]) -> Units:
    """Pair line `i` with line `i`. Blank lines that end every file do not count."""
    lengths = {language: len(source) for language, source in sources.items()}
    longest = max(lengths, key=lengths.__getitem__)
    count = lengths[longest]
    for language, source in sources.items():
        if len(source.ids) < count:
            fix = (
                "they share no sentence id, so give the same `sent_id`s, or TEI's alignment files"
                if source.has_ids and sources[longest].has_ids
                else "leave a blank line where a sentence is missing"
            )
            raise InputError(
                f"{longest} ({sources[longest].name}) has {count} sentences but {language} "
                f"({source.name}) has {len(source.ids)}; {fix}"
            )
    named = next((source for source in sources.values() if source.has_ids), sources[longest])
    return Units(named.ids[:count], {language: [[i] for i in range(count)] for language in sources})


def _by_id(sources: Mapping[str, Texts]) -> Units:
    """Pair equal ids, in the order of the first language and then of those that add any."""
    ids = list(dict.fromkeys(id_ for source in sources.values() for id_ in source.ids))
    members = {}
    for language, source in sources.items():
        position = {id_: [i] for i, id_ in enumerate(source.ids)}
        members[language] = [position.get(id_, []) for id_ in ids]
    return Units(ids, members)


def _pair(sources: Mapping[str, Texts], sentence_links: Sequence[Path]) -> Units:
    if sentence_links:
        return linked_units(sources, [Path(path) for path in sentence_links])
    named = {language: source for language, source in sources.items() if source.has_ids}
    if named and all(source.kind == "indexed" for source in sources.values()):
        named = dict(sources)  # Beside a shuffled or filtered index, 0, 1, 2... are ids too.
    ids = {language: set(source.ids) for language, source in named.items()}
    shares_ids = all(
        any(not ids[language].isdisjoint(ids[other]) for other in ids if other != language)
        for language in ids
    )
    if len(named) == len(sources) and shares_ids:
        return _by_id(sources)
    units = _by_position(sources)
    if len({tuple(source.ids) for source in named.values()}) > 1:
        if shares_ids:
            unnamed = ", ".join(source.name for source in sources.values() if not source.has_ids)
            raise InputError(
                f"{unnamed} has no sentence ids, and the other files order theirs differently; "
                "add a `sent_id` to each sentence"
            )
        logger.warning("the files share no sentence id, so they are paired by position")
    return units


def _separator(texts: Texts, marks: Sequence[str]) -> str | None:
    """What stands between the languages, if most lines hold a sentence and its translations."""
    lines = [line for line in texts.texts[:200] if line] if texts.kind == "lines" else []
    return next((m for m in marks if 2 * sum(m in line for line in lines) > len(lines)), None)


def _read_shared(path: Path, languages: list[str], settings: ReadSettings) -> dict[str, Texts]:
    """A file that is given for several languages: `a ||| b` lines, or a column for each."""
    data = list(read_blocks(path))
    texts = {language: parse(path, data, Request(settings, language)) for language in languages}
    if (mark := _separator(texts[languages[0]], (_SIDES, "\t"))) is None:
        return texts
    for at, (language, own) in enumerate(texts.items()):
        rows = [str(line).split(mark) for line in own.texts[: len(own)]]
        for number, row in enumerate(rows, 1):
            if len(row) != len(languages) and "".join(row).strip():
                reason = f"expected {len(languages)} sentences with {mark!r} between them"
                raise fault(path, number, f"{reason}, not {len(row)}")
        side = ["".join(row[at : at + 1]).strip() for row in rows]
        texts[language] = replace(own, ids=own.ids[: len(rows)], texts=list(side))
    return texts


def _read_texts(sources: Mapping[str, SentenceSource], settings: ReadSettings) -> dict[str, Texts]:
    paths = {language: as_path(source) for language, source in sources.items()}
    texts: dict[str, Texts] = {}
    for language, source in sources.items():
        path = paths[language]
        sharing = [other for other in paths if paths[other] == path]
        if isinstance(source, Treebank):
            has_ids = source.ids != numbered(len(source))
            texts[language] = Texts("the treebank", source.ids, list(source.forms), has_ids)
        elif path is None or len(sharing) == 1 or is_folder(path):
            texts[language] = read_texts(source, Request(settings, language))
            if _separator(texts[language], [f" {_SIDES} "]):
                raise InputError(
                    f"{texts[language].name} holds sentence pairs; give the file for each of its "
                    "languages, from left to right"
                )
        elif language not in texts:
            texts |= _read_shared(path, sharing, settings)
    return {language: texts[language] for language in sources}


def _read(
    sources: Mapping[str, SentenceSource], settings: ReadSettings, sentence_links: Sequence[Path]
) -> tuple[dict[str, Treebank], Units]:
    if not 1 <= len(sources) <= limits.LANGUAGES:
        raise InputError(f"give from 1 to {limits.LANGUAGES} languages, not {len(sources)}")
    texts, treebanks = _read_texts(sources, settings), {}
    for language, source in sources.items():
        if not isinstance(source, Treebank):
            source = to_treebank(texts[language], language, settings.tokenized)
        treebanks[language] = source
        if not any(treebanks[language].forms):
            raise InputError(f"{language} ({texts[language].name}) holds no sentences")
    return treebanks, _pair(texts, sentence_links)


def _gather(rows: Mapping[str, list[list[str]]], units: Units) -> ParallelText:
    sentences = {
        language: [
            own[unit[0]] if len(unit) == 1 else [item for i in unit for item in own[i]]
            for unit in units.members[language]
        ]
        for language, own in rows.items()
    }
    return ParallelText(units.ids, sentences)


def read_parallel(
    sources: Mapping[str, SentenceSource],
    settings: ReadSettings,
    sentence_links: Sequence[Path] = (),
    resplit: Resplit | None = None,
) -> ParallelText:
    """Read translations of one text, and pair their sentences. No tag is kept.

    Parameters
    ----------
    sources
        Each language's sentences, paired by id, or else by position. A file of `a ||| b` lines is
        given for each of its languages, from left to right.
    settings
        The format, the encoding and the columns.
    sentence_links
        TEI's alignment files, which then do the pairing.
    resplit
        Applied to each language's sentences before they are paired.

    Examples
    --------
    >>> read_parallel({"en": ["Yes."], "de": ["Ja."]}, ReadSettings()).sentences
    {'en': [['Yes', '.']], 'de': [['Ja', '.']]}
    """
    treebanks, units = _read(sources, settings, sentence_links)
    if resplit:
        treebanks = {language: resplit(language, bank) for language, bank in treebanks.items()}
    text = _gather({language: bank.forms for language, bank in treebanks.items()}, units)
    for language, sentences in text.sentences.items():
        if missing := sentences.count([]):
            logger.info("%s lacks %d of the %d sentences", language, missing, len(sentences))
    return text


def read_parallel_tags(
    sources: Mapping[str, SentenceSource],
    settings: ReadSettings,
    sentence_links: Sequence[Path] = (),
) -> ParallelText:
    """What `read_parallel` returns, with each word's gold tag in its place. For scoring only."""
    treebanks, units = _read(sources, settings, sentence_links)
    tags = {}
    for language, treebank in treebanks.items():
        if treebank.tags is None:
            raise InputError(f"the {language} text carries no tags to score against")
        tags[language] = treebank.tags
    return _gather(tags, units)
