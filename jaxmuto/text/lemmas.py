"""Dictionary forms of words: simplemma's, without the errors that split or merge common words."""

import re
from collections.abc import Callable
from functools import cached_property

from simplemma.strategies import DEFAULT_DICTIONARY_FACTORY, DefaultStrategy
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from jaxmuto.text.languages import language_code, read_resource
from jaxmuto.text.normalise import fold

_SIMPLEMMA_CODES = {"bs": "hbs", "hr": "hbs", "sr": "hbs", "no": "nb"}
_STRATEGY = DefaultStrategy()
_LONGEST_ACRONYM = 3
# simplemma's German keeps the spelling of before 1996 (`Fluß`) and the genitive of place names.
_OLD_SHARP_S = re.compile("(fa|ha|la|(?<!s)pa|gre|stre|ze|bi|mi|ri|chl?[ou]|flu|gu|ku|nu)ß$")
_PLACE_GENITIVES = ("lands", "iens", "reichs", "ikas", "chinas")


class Lemmatiser:
    """Lemmas for one language. Where simplemma has none, every word is its own lemma."""

    def __init__(self, language: str) -> None:
        self._language = language_code(language)
        self._code = _SIMPLEMMA_CODES.get(self._language, self._language)
        self.available = self._code in SUPPORTED_LANGUAGES
        lines = (read_resource("lemmas", language) or "").splitlines()
        self._corrections = dict(line.split() for line in lines)

    @cached_property
    def _listed(self) -> Callable[[str], str | None]:
        """The word list's lemma for exactly this spelling. The list loads on first use."""
        return DEFAULT_DICTIONARY_FACTORY.get_dictionary(self._code).get

    def knows(self, word: str) -> bool:
        """Whether the language's word list has `word`, as it is or in lower case."""
        return self.available and bool(self._listed(word) or self._listed(word.lower()))

    def lemma(self, word: str) -> str:
        """The folded lemma of a clean word. Case matters: `Stelle` is a noun, `stelle` a verb."""
        lemma = fold(self._cased_lemma(word) if self.available else word, self._language)
        if self._language == "de" and lemma.endswith("ß"):
            lemma = _OLD_SHARP_S.sub(r"\1ss", lemma)
        elif self._language == "de" and lemma.endswith(_PLACE_GENITIVES):
            lemma = lemma[:-1]
        return self._corrections.get(lemma, lemma)

    def _cased_lemma(self, word: str) -> str:
        if word.isupper():
            if len(word) <= _LONGEST_ACRONYM:  # `ISS` is no form of `essen`.
                return word
            word = word[0] + fold(word[1:], self._language)
        lemma = (
            self._listed(word)
            or self._listed(fold(word, self._language))
            or _STRATEGY.get_lemma(word, self._code)
            or word
        )
        # Some entries expand abbreviations (`cm`, `USSR`) instead of removing an ending.
        is_expansion = lemma.count(".") > word.count(".") or len(lemma) > 2 * len(word) + 4
        return word if is_expansion else lemma
