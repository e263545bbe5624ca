"""Dictionary forms of words: simplemma's, without the errors that split or merge common words."""

import re
from collections.abc import Callable
from functools import cached_property
from types import SimpleNamespace

from simplemma.strategies import DefaultStrategy
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from jaxmuto.text.languages import language_code, read_resource
from jaxmuto.text.normalise import folding
from jaxmuto.text.word_list import word_list

_SIMPLEMMA_CODES = {"bs": "hbs", "hr": "hbs", "sr": "hbs", "no": "nb"}
_STRATEGY = DefaultStrategy(dictionary_factory=SimpleNamespace(get_dictionary=word_list))
_LONGEST_ACRONYM = 3
# simplemma's German keeps the spelling of before 1996 (`Fluß`) and the genitive of place names.
_OLD_SHARP_S = re.compile("(fa|ha|la|(?<!s)pa|gre|stre|ze|bi|mi|ri|chl?[ou]|flu|gu|ku|nu)ß$")
_PLACE_GENITIVES = ("lands", "iens", "reichs", "ikas", "chinas")


class Lemmatiser:
    """Lemmas for one language. Where simplemma has none, every word is its own lemma."""

    def __init__(self, language: str) -> None:
        self._language = language_code(language)
        self._code = _SIMPLEMMA_CODES.get(self._language, self._language)
        self._fold = folding(language)
        self.available = self._code in SUPPORTED_LANGUAGES
        lines = (read_resource("lemmas", language) or "").splitlines()
        self._corrections = dict(line.split() for line in lines)

    @cached_property
    def _listed(self) -> Callable[[str], str | None]:
        """The word list's lemma for exactly this spelling. The list loads on first use."""
        return word_list(self._code).get

    def knows(self, word: str) -> bool:
        """Whether the language's word list has `word`, as it is or in lower case."""
        return self.available and bool(self._listed(word) or self._listed(word.lower()))

    def lemma(self, word: str, folded: str | None = None) -> str:
        """The folded lemma of a clean word. Case matters: `Stelle` is a noun, `stelle` a verb."""
        lemma = folded or self._fold(word)
        if self.available and (cased := self.cased_lemma(word, lemma)) != word:
            lemma = self._fold(cased)
        if self._language == "de" and lemma.endswith("ß"):
            lemma = _OLD_SHARP_S.sub(r"\1ss", lemma)
        elif self._language == "de" and lemma.endswith(_PLACE_GENITIVES):
            lemma = lemma[:-1]
        return self._corrections.get(lemma, lemma)

    def cased_lemma(self, word: str, folded: str) -> str:
        """The lemma as the word list spells it: with a capital for a name or a German noun."""
        if word.isupper():
            if len(word) <= _LONGEST_ACRONYM:  # `ISS` is no form of `essen`.
                return word
            word = word[0] + self._fold(word[1:])
            folded = self._fold(word)
        lemma = (
            self._listed(word)
            or (folded != word and self._listed(folded))
            or _STRATEGY.get_lemma(word, self._code)
            or word
        )
        # Some entries expand abbreviations (`cm`, `USSR`) instead of removing an ending.
        gains_dots = "." in lemma and lemma.count(".") > word.count(".")
        return word if gains_dots or len(lemma) > 2 * len(word) + 4 else lemma
