"""One set of tag names over all the lexicons and tagged sentences of a fit."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import chain

from jaxmuto.errors import InputError
from jaxmuto.tagging.inputs.vocabulary import PUNCTUATION
from jaxmuto.text.conllu import NO_VALUE
from jaxmuto.text.lexicon import Lexicon, lexicon_counts, read_lexicon
from jaxmuto.text.treebank import Treebank


def one_tag_set(
    lexicons: Mapping[str, Lexicon],
    tagged: Mapping[str, list[Treebank]],
    languages: Collection[str],
    method: str,
) -> tuple[dict[str, Lexicon], dict[str, list[Treebank]]]:
    """The same sources with `noun` and `NOUN` spelt alike. A language must get tags somewhere."""
    sets = [(name, set(chain.from_iterable(own.values()))) for name, own in lexicons.items()]
    sets += [
        (name, set(chain.from_iterable(treebank.tags or ())) - {NO_VALUE})
        for name, treebanks in tagged.items()
        for treebank in treebanks
    ]
    if not sets:
        raise InputError(
            "give a lexicon or tagged sentences for at least one language: they name the tags"
        )
    names = _spellings([own for _, own in sets])
    if lacking := [name for name in languages if name not in lexicons and name not in tagged]:
        if method != "product":
            raise InputError(
                f"{lacking[0]} has no lexicon and no tagged sentence; only method 'product' can "
                f"do without, not {method!r}"
            )
        _check_shared([(name, {names[tag] for tag in own}) for name, own in sets], lacking[0])
    if all(tag == name for tag, name in names.items()):
        return dict(lexicons), dict(tagged)

    def renamed_lexicon(language: str, lexicon: Lexicon) -> Lexicon:
        counts = lexicon_counts(lexicon)
        entries = {
            word: {names[tag]: counts.get(word, {}).get(tag, 0) for tag in tags}
            for word, tags in lexicon.items()
        }
        return read_lexicon(entries, language)

    def renamed(treebank: Treebank) -> Treebank:
        tags = [[names.get(tag, tag) for tag in row] for row in treebank.tags or ()]
        return replace(treebank, tags=tags)

    return (
        {language: renamed_lexicon(language, own) for language, own in lexicons.items()},
        {language: list(map(renamed, own)) for language, own in tagged.items()},
    )


def _spellings(sets: list[set[str]]) -> dict[str, str]:
    """Each tag's first spelling, unless one source tells the spellings apart itself."""
    first: dict[str, str] = {}
    distinct = set()
    for own in sets:
        folded = [tag.casefold() for tag in own]
        distinct |= {name for name in folded if folded.count(name) > 1}
        first = {tag.casefold(): tag for tag in own} | first
    return {
        tag: tag if tag.casefold() in distinct else first[tag.casefold()] for tag in chain(*sets)
    }


def _check_shared(sets: list[tuple[str, set[str]]], lacking: str) -> None:
    """A language that takes the others' tags must not get two names for each part of speech."""
    by_language: dict[str, set[str]] = {}
    for language, own in sets:
        by_language.setdefault(language, set()).update(own - {PUNCTUATION})
    for language, own in by_language.items():
        others = [name for name in by_language if name != language]
        if others and all(own.isdisjoint(by_language[name]) for name in others):
            mine, theirs = (", ".join(sorted(by_language[n])[:3]) for n in (language, others[0]))
            raise InputError(
                f"the tags of {language} ({mine}...) and of {others[0]} ({theirs}...) share no "
                f"name, and {lacking} has none of its own; use one tag set"
            )
