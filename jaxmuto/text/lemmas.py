"""Dictionary forms of words, from simplemma."""

from simplemma.strategies import DefaultDictionaryFactory, DefaultStrategy
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from jaxmuto.text.languages import language_code
from jaxmuto.text.normalise import fold

_SIMPLEMMA_CODES = {"bs": "hbs", "hr": "hbs", "sr": "hbs", "no": "nb"}
_DICTIONARIES = DefaultDictionaryFactory()
_STRATEGY = DefaultStrategy(dictionary_factory=_DICTIONARIES)


class Lemmatiser:
    """Lemmas for one language. Where simplemma has none, every word is its own lemma."""

    def __init__(self, language: str) -> None:
        self._language = language_code(language)
        self._code = _SIMPLEMMA_CODES.get(self._language, self._language)
        self.available = self._code in SUPPORTED_LANGUAGES

    def knows(self, word: str) -> bool:
        """Whether the language's word list has `word`."""
        return self.available and _STRATEGY.is_dictionary_member(word, self._code)

    def lemma(self, word: str) -> str:
        """The folded lemma of a clean word."""
        lemma = _STRATEGY.get_lemma(word, self._code) if self.available else None
        return fold(lemma or word, self._language)
