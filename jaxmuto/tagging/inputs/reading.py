"""All that a fit is given: parallel text, lexicons, tagged sentences and unaligned text."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from jaxmuto.errors import InputError
from jaxmuto.tagging.inputs.splitting import Splitter
from jaxmuto.tagging.inputs.tag_sets import one_tag_set
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.text.conllu import NO_VALUE
from jaxmuto.text.ids import numbered
from jaxmuto.text.language_check import Sample, check_languages
from jaxmuto.text.languages import find_language
from jaxmuto.text.lexicon import Lexicon, LexiconSource, lexicon_counts, read_lexicon
from jaxmuto.text.parallel import ParallelText, Sentence, read_parallel
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.sources import as_path, named_format
from jaxmuto.text.treebank import SentenceSource, Treebank, read_sentences, read_tagged

ParallelSources = Mapping[str, SentenceSource] | ParallelText
LexiconSources = Mapping[str, LexiconSource]
TextSources = Mapping[str, SentenceSource | Sequence[Path]]
"""For some languages, one source of sentences or several paths."""


@dataclass(frozen=True)
class FitInputs:
    """The inputs of a fit, read and split alike."""

    parallel: ParallelText
    whole: ParallelText
    """The parallel sentences, and after them each language's others, with no translation."""
    tags: dict[str, list[Sentence]]
    """The given tags of `whole`, for the languages that have any; empty for a raw sentence."""
    lexicons: dict[str, Lexicon]
    splitters: dict[str, Splitter]
    unaligned: frozenset[str]
    """The languages with raw text that has no translation."""


def read_inputs(
    settings: TagSettings,
    sources: ParallelSources,
    lexicons: LexiconSources | None = None,
    tagged: TextSources | None = None,
    unaligned: TextSources | None = None,
    sentence_links: Sequence[Path] = (),
    keep_words: bool = False,
) -> FitInputs:
    """Read the arguments of `Tagger.fit`. `keep_words` is for text that given links count into."""
    given = sources.sentences if isinstance(sources, ParallelText) else sources
    languages = list(given or tagged or {})
    if not languages:
        raise InputError("give parallel text, or tagged sentences, for at least one language")
    if settings.method == "merged" and len(languages) != 2:
        raise InputError(f"method 'merged' takes exactly two languages, not {len(languages)}")
    reading = ReadSettings(encoding=settings.encoding)
    treebanks: dict[str, list[Treebank]] = {language: [] for language in languages}
    entries = _read_lexicons(lexicons or {}, treebanks, settings)
    gold: dict[str, list[Treebank]] = {}
    for language, source in _each(tagged, languages):
        gold.setdefault(language, []).append(read_tagged(source, language, reading))
        treebanks[language].append(gold[language][-1])
    entries, gold = one_tag_set(entries, gold, languages, settings.method)

    splitters: dict[str, Splitter] = {}

    def resplit(language: str, treebank: Treebank) -> Treebank:
        splitters[language] = Splitter.learn(language, [*treebanks[language], treebank])
        return treebank if settings.tokenized or keep_words else splitters[language].split(treebank)

    if isinstance(sources, ParallelText) or not given:
        parallel = sources if isinstance(sources, ParallelText) else None
        parallel = parallel or ParallelText([], {language: [] for language in languages})
        splitters = {name: Splitter.learn(name, own) for name, own in treebanks.items()}
    else:
        parallel = read_parallel(sources, settings, sentence_links, resplit)

    check_languages({name: own for name, own in parallel.sentences.items() if own}, entries)
    for language, own in gold.items():
        _check_language("tagged", language, own, parallel)

    sentences, tags = dict(parallel.sentences), {}
    others: list[tuple[str, tuple[Sentence, Sentence]]] = []
    for language, own in gold.items():
        sentences[language], tags[language], rest = _attached(sentences[language], own, keep_words)
        others += [(language, sentence) for sentence in rest]
    raw = list(_each(unaligned, languages))
    for language, source in raw:
        treebank = read_sentences(source, language, settings)
        treebank = treebank if settings.tokenized else splitters[language].split(treebank)
        _check_language("unaligned", language, [treebank], parallel)
        others += [(language, (forms, [])) for forms in treebank.forms if forms]

    def extended(rows: Mapping[str, list[Sentence]], column: int) -> dict[str, list[Sentence]]:
        none: Sentence = []
        return {
            language: own + [pair[column] if name == language else none for name, pair in others]
            for language, own in rows.items()
        }

    ids = parallel.ids + numbered(len(parallel.ids) + len(others))[len(parallel.ids) :]
    return FitInputs(
        ParallelText(parallel.ids, sentences),
        ParallelText(ids, extended(sentences, 0)),
        extended(tags, 1),
        entries,
        splitters,
        frozenset(language for language, _ in raw),
    )


def _each(sources: TextSources | None, languages: Collection[str]) -> Iterator[tuple[str, Any]]:
    """Each source with its language, as the parallel text labels it."""
    if not isinstance(sources, Mapping | None):
        raise InputError(f"give text under its language, as {{'en': ...}}, not {sources!r:.60}")
    for label, source in (sources or {}).items():
        is_list = isinstance(source, list | tuple) and len(source) > 0
        is_several = is_list and all(isinstance(own, PathLike | Treebank) for own in source)  # type: ignore[union-attr]
        for own in source if is_several else [source]:  # type: ignore[union-attr]
            yield find_language(label, languages), own


def _check_language(
    kind: str, language: str, treebanks: list[Treebank], parallel: ParallelText
) -> None:
    """Refuse a language's other text if it is plainly not of that language."""
    sample = Sample([forms for treebank in treebanks for forms in treebank.forms])
    # The parallel text also shows the languages that have no list of function words.
    words = sample.counts.keys()
    rates = {name: Sample(own).rate(words) for name, own in parallel.sentences.items() if own}
    best = max(rates, key=rates.__getitem__, default=language)
    is_closer = language in rates and rates[best] > max(0.25, 3 * rates[language])
    if other := best if is_closer else sample.other_language(language):
        raise InputError(
            f"the {kind} {language} text looks like {other}; check which file has which label"
        )


def _read_lexicons(
    sources: LexiconSources, treebanks: Mapping[str, list[Treebank]], settings: TagSettings
) -> dict[str, Lexicon]:
    """Each lexicon under its language. One that is a treebank also joins `treebanks`."""
    lexicons: dict[str, Lexicon] = {}
    reading, least = ReadSettings(encoding=settings.encoding), settings.lexicon_min_count
    for label, source in sources.items():
        language = find_language(label, treebanks)
        if language in lexicons:
            raise InputError(f"{language} has two lexicons; join them into one")
        if (path := as_path(source)) and named_format(path, reading) in ("conllu", "tei"):
            source = read_tagged(path, language, reading)
        if isinstance(source, Treebank):
            treebanks[language].append(source)
        lexicons[language] = read_lexicon(source, language, settings.encoding)
    if least > 1:
        counts = {language: lexicon_counts(own) for language, own in lexicons.items()}
        if not any(counts.values()):
            raise InputError(
                "lexicon_min_count is for a lexicon read off a treebank, or with counts; none is"
            )
        for language, own in counts.items():
            rare = {word for word, tags in own.items() if sum(tags.values()) < least}
            lexicons[language] = {w: t for w, t in lexicons[language].items() if w not in rare}
            if rare and not lexicons[language]:
                raise InputError(
                    f"no word of the {language} treebank occurs {least} times; lower "
                    "lexicon_min_count"
                )
    return {language: lexicon for language, lexicon in lexicons.items() if lexicon}


def _attached(
    sentences: list[Sentence], treebanks: list[Treebank], keep_words: bool
) -> tuple[list[Sentence], list[Sentence], list[tuple[Sentence, Sentence]]]:
    """Give each parallel sentence the words and tags of the tagged ones that spell it.

    Also returns the tagged sentences that are left. Another tool may have cut a line into several
    sentences, or into other words, so only the letters are compared.
    """
    tagged = [
        (forms, tags)
        for treebank in treebanks
        for forms, tags in zip(treebank.forms, treebank.tags or (), strict=True)
        if set(tags) - {NO_VALUE}
    ]
    letters = ["".join(forms) for forms, _ in tagged]
    first = {own: index for index, own in reversed(list(enumerate(letters)))}
    sentences, tags, used, following = list(sentences), [], set[int](), 0
    for number, sentence in enumerate(sentences):
        text, start, end, at = "".join(sentence), following, following, 0
        while end < len(letters) and at < len(text) and text.startswith(letters[end], at):
            at, end = at + len(letters[end]), end + 1
        if at < len(text):
            start, end = (first[text], first[text] + 1) if text in first else (0, 0)
        forms, own = ([*chain(*(pair[side] for pair in tagged[start:end]))] for side in (0, 1))
        if not own or (keep_words and forms != sentence):
            own = []
        else:
            sentences[number], following = forms, end
            used.update(range(start, end))
        tags.append(own)
    return sentences, tags, [pair for index, pair in enumerate(tagged) if index not in used]
