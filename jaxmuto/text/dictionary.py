"""A dictionary's pairs as terms, turned to match two corpora."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache

from jaxmuto.errors import InputError
from jaxmuto.text.dictionary_files import Pair, read_dictionary
from jaxmuto.text.files import collector_paused
from jaxmuto.text.lemmas import Lemmatiser
from jaxmuto.text.normalise import clean, fold
from jaxmuto.text.pipeline import Pipeline

__all__ = ["orient", "read_dictionary"]

logger = logging.getLogger(__name__)

Speller = Callable[[str], Sequence[str]]
"""From a dictionary entry to the terms that it stands for."""


def _term_speller(pipeline: Pipeline, words: Collection[str]) -> Speller:
    def spell(entry: str) -> Sequence[str]:
        # In a lower-case list, `haus` is the corpus's noun and not a form of the verb `hausen`.
        term = entry if entry in words else pipeline.term(entry)
        return (term,) if term else ()

    return spell


def _token_speller(language: str, words: Collection[str]) -> Speller:
    """An entry stands for the tokens that it matches but for case, or else those with its lemma."""
    lemma = Lemmatiser(language).lemma
    by_spelling, by_lemma = defaultdict(list), defaultdict(list)
    for word in sorted(words):
        by_spelling[fold(word, language)].append(word)
        by_lemma[lemma(clean(word))].append(word)

    def spell(entry: str) -> Sequence[str]:
        tokens = by_spelling.get(fold(entry, language)) or by_lemma.get(lemma(clean(entry)))
        return tokens or ([] if " " in entry else [entry])

    return spell


def _speller(pipeline: Pipeline, words: Collection[str]) -> Speller:
    if pipeline.tokenized:
        return cache(_token_speller(pipeline.language, words))
    return cache(_term_speller(pipeline, words))


def _count_orders(
    pairs: Sequence[Pair], in_first: Callable[[str], bool], in_second: Callable[[str], bool]
) -> tuple[int, int]:
    """How many pairs fit the corpora only as they stand, and how many only when turned."""
    fits = [(in_first(a) and in_second(b)) - (in_first(b) and in_second(a)) for a, b in pairs]
    return fits.count(1), fits.count(-1)


@collector_paused()
def orient(
    pairs: Sequence[Pair],
    first: Pipeline,
    first_words: Collection[str],
    second: Pipeline,
    second_words: Collection[str],
) -> list[Pair]:
    """Distinct (first language, second language) pairs of terms, whichever column held which.

    The words of the two corpora decide the order. Pairs outside them are kept.
    """
    firsts, seconds = set(first_words), set(second_words)
    spell_first, spell_second = _speller(first, firsts), _speller(second, seconds)
    # Most headwords are terms already, which settles the order without lemmatising both ways.
    forward, backward = _count_orders(
        pairs, lambda entry: entry.lower() in firsts, lambda entry: entry.lower() in seconds
    )
    if abs(forward - backward) < 100:
        forward, backward = _count_orders(
            pairs,
            lambda entry: not firsts.isdisjoint(spell_first(entry)),
            lambda entry: not seconds.isdisjoint(spell_second(entry)),
        )
    names = f"{first.language}-{second.language}"
    if 2 * min(forward, backward) > max(forward, backward):
        raise InputError(
            f"the dictionary has no clear order: {forward} pairs fit the corpora as "
            f"{names} and {backward} the other way round; keep each language in one column"
        )
    if backward > forward:
        pairs = [(b, a) for a, b in pairs]
    terms = list(
        dict.fromkeys((x, y) for a, b in pairs for x in spell_first(a) for y in spell_second(b))
    )
    usable = [(a, b) for a, b in terms if a in firsts and b in seconds]
    if not usable:
        raise InputError(
            f"none of the dictionary's {len(pairs)} pairs joins a word of the {first.language} "
            f"corpus to one of the {second.language} corpus; is it a {names} dictionary?"
        )
    logger.info(
        "dictionary%s: %d of %d pairs are in the corpora, with %d of %d %s words and %d of %d %s",
        " (columns swapped)" if backward > forward else "",
        *(len(usable), len(terms)),
        *(len({a for a, _ in usable}), len(firsts), first.language),
        *(len({b for _, b in usable}), len(seconds), second.language),
    )
    return terms
