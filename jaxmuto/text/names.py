"""Acronyms and names of one word, told from ordinary words by how a corpus capitalises them."""

import re

import numpy as np

from jaxmuto.text.analysis import Case
from jaxmuto.text.languages import capitalises_nouns, read_resource
from jaxmuto.text.word_rules import WordRules
from jaxmuto.text.word_stream import WordStream

_LONGEST_ACRONYM = 4
"""Of those that spell an ordinary word."""
_LEAST_ACRONYM_RATE = 0.002
_ROMAN_NUMBER = re.compile("[IVX]+")
_VOWEL = re.compile("[AEIOUА-Я]")


def learn_names(
    stream: WordStream, rules: WordRules, function_words: frozenset[str]
) -> dict[str, str]:
    """The term of each spelling that would else be dropped, or taken for another word.

    `US` and `May` keep their capitals, since `us` and `may` are words too. `Gates` only escapes
    the lemmatiser.
    """
    uses = stream.uses
    is_function = stream.among(function_words)
    could_be_name = (stream.case >= Case.TITLE) & (is_function | (uses.inner > 1))
    candidates = np.flatnonzero(could_be_name | (stream.case == Case.UPPER))
    lower = np.zeros(len(stream.words), np.int64)
    lower[candidates] = [stream.total(rules.fold(stream.words[n])) for n in candidates.tolist()]
    acronyms = _acronyms(stream, rules, function_words, lower)
    return acronyms | _names(stream, rules, is_function, lower)


def _acronyms(
    stream: WordStream, rules: WordRules, function_words: frozenset[str], lower: np.ndarray
) -> dict[str, str]:
    uses, index = stream.uses, stream.index
    calm = uses.total - uses.shouted
    # Long function words are no acronyms, so they show how often capitals only give stress.
    long = [word for word in function_words if len(word) > _LONGEST_ACRONYM and word in index]
    stressed = sum(calm[index[word.upper()]] for word in long if word.upper() in index)
    stress = stressed / max(1, sum(uses.total[index[word]] for word in long))
    least = max(_LEAST_ACRONYM_RATE, 10 * stress) * lower
    found = (stream.case == Case.UPPER) & (calm > uses.shouted)
    found &= (uses.inner >= least) | (calm >= np.maximum(least, 0.2 * lower))
    acronyms = {}
    for number in np.flatnonzero(found).tolist():
        word, folded = stream.words[number], stream.forms[number]
        if len(word) > _LONGEST_ACRONYM or _ROMAN_NUMBER.fullmatch(word) or not word.isalpha():
            continue
        # `ICE` beside `ice` is two words; `TV` beside `tv` is one.
        if folded in function_words or (
            len(word) > 2
            and max(2, 0.05 * lower[number]) <= calm[number] <= 2 * lower[number]
            and _VOWEL.search(word)
            and rules.lemmatiser.knows(folded)
        ):
            acronyms[word] = word
    return acronyms


def _names(
    stream: WordStream, rules: WordRules, is_function: np.ndarray, lower: np.ndarray
) -> dict[str, str]:
    uses, names = stream.uses, {}
    is_title = (stream.case == Case.TITLE) | (stream.case == Case.LONG_UPPER)

    def lemma_of(word: str) -> str:
        return rules.lemmatiser.cased_lemma(word, rules.fold(word)) if rules.lemmas else word

    polite = (read_resource("polite") or "").split()
    # `The` and `Mr` start names.
    ends_names = (stream.case == Case.TITLE) & (uses.last >= 0.3 * uses.total)
    for number in np.flatnonzero(is_function & ends_names & stream.has_lemma).tolist():
        if (word := stream.words[number]) in polite:
            continue
        lemma = lemma_of(word)
        is_listed = rules.lemmas and lemma[0] == word[0] and rules.lemmatiser.knows(word)
        # `Me` is now and then in a title.
        if uses.last[number] >= (0.01 if is_listed else 0.1) * lower[number]:
            names[word] = lemma if is_listed else word

    # An inflected word shares its lemma with other forms, and a name has just the one.
    of_lemma = np.bincount(stream.keys, uses.inner * is_title)[stream.keys]
    is_name = (uses.inner >= np.maximum(2, lower)) & (uses.inner >= 0.9 * of_lemma)
    for number in np.flatnonzero(is_title & ~is_function & is_name).tolist():
        word, folded = stream.words[number], stream.forms[number]
        if stream.lemmas[number] not in ("", folded):
            is_guess = not (rules.lemmatiser.knows(word) or capitalises_nouns(rules.language))
            if is_guess or lemma_of(word).islower():
                names[word] = folded
    return names
