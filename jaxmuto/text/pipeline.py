"""Documents to terms: split, normalise, lemmatise and filter, once for each distinct spelling."""

import logging
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import compress, count, repeat
from struct import Struct
from typing import Any

import numpy as np

from jaxmuto.text.corpus import Corpus
from jaxmuto.text.documents import Documents
from jaxmuto.text.files import check_tokens
from jaxmuto.text.languages import language_code
from jaxmuto.text.lemmas import Lemmatiser
from jaxmuto.text.markup import without_markup
from jaxmuto.text.normalise import clean, fold, folding
from jaxmuto.text.settings import TextSettings
from jaxmuto.text.stop_words import function_words, read_stop_words
from jaxmuto.text.words import HYPHEN, SIMPLE_CHUNK, is_address, split_chunk

logger = logging.getLogger(__name__)

_CACHED_WORDS = 1 << 18
_LONGEST_WORD = 100
_INDEX = Struct("i")
# These languages set a name's case ending off with an apostrophe.
_ENDING_AFTER_APOSTROPHE = ("az", "tr")


def _is_word(word: str) -> bool:
    """Whether a token is made of letters: no number, mark, address, initial or abbreviation."""
    if len(word) == 1:
        # An ideograph or a syllable can be a word; a letter of an alphabet, or a kana, is not.
        return word.isalpha() and word >= "\u3400" and not word.islower()
    if len(word) > _LONGEST_WORD:
        return False
    return word.isalpha() or (
        any(map(str.isalpha, word))
        and not is_address(word)
        and all(unicodedata.category(c)[0] in "LM" or c in "'-_ ·״׳\u200c\u200d" for c in word)
    )


class _Indices(dict[str, bytes]):
    """The term indices of each spelling as packed int32, worked out when it is first met."""

    def __init__(self, terms: Callable[[str], Sequence[str]], index: Mapping[str, bytes]) -> None:
        self._terms = terms
        self._index = index.__getitem__

    def __missing__(self, spelling: str) -> bytes:
        found = self[spelling] = b"".join(map(self._index, self._terms(spelling)))
        return found


@dataclass(frozen=True)
class Pipeline:
    """The steps from one language's text to its terms. A word's term never depends on context."""

    language: str
    tokenized: bool
    lemmas: bool
    stop_words: frozenset[str]
    noun_tags: frozenset[str]
    """The tags kept in tagged input; empty to keep all."""

    @classmethod
    def create(cls, language: str, settings: TextSettings) -> "Pipeline":
        """The pipeline that `settings` describe, with its stop lists read."""
        if settings.tokenized:
            return cls(language, True, False, frozenset(), frozenset())
        lemmas = settings.lemmas and Lemmatiser(language).available
        nouns = frozenset(settings.noun_tags if settings.nouns_only else ())
        plain = cls(language, False, lemmas, frozenset(), nouns)
        stop_words = function_words(language) if settings.drop_function_words else frozenset()
        for label, path in settings.stop_words.items():
            if language_code(label) == language_code(language):
                words = read_stop_words(path, settings.encoding)
                stop_words |= {fold(word, language) for word in words}
                stop_words |= set(filter(None, map(plain.term, words)))
        if settings.drop_function_words and not stop_words:
            logger.warning(
                "%s has no built-in stop list, so its function words stay; "
                "give one with --stop-words %s=FILE",
                language,
                language,
            )
        return replace(plain, stop_words=stop_words)

    def to_json(self) -> dict[str, Any]:
        """Plain values that hold the whole pipeline, its stop list included."""
        return {
            "language": self.language,
            "tokenized": self.tokenized,
            "lemmas": self.lemmas,
            "stop_words": sorted(self.stop_words),
            "noun_tags": sorted(self.noun_tags),
        }

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Pipeline":
        """The inverse of `to_json`."""
        sets = frozenset(values["stop_words"]), frozenset(values["noun_tags"])
        return cls(values["language"], values["tokenized"], values["lemmas"], *sets)

    def __reduce__(self) -> tuple[Any, ...]:
        # Copies and worker processes get the steps without the cache.
        return self.from_json, (self.to_json(),)

    def encode(self, documents: Documents) -> Corpus:
        """Every document over all the terms that survive, which are sorted by spelling."""
        # Joining bytes keeps Python out of the loop over tokens, and leaves no object to collect.
        vocabulary: dict[str, bytes] = defaultdict(map(_INDEX.pack, count()).__next__)
        chunks = _Indices(self._chunk_terms, vocabulary)
        tokens = _Indices(self._token_terms, vocabulary)
        words, offsets, name = array("i"), [0], f"the {self.language} corpus"
        for text, tags in zip(documents.texts, documents.tags or repeat(None), strict=False):
            if isinstance(text, str):
                table, parts = chunks, (text if self.tokenized else without_markup(text)).split()
            elif tags and self.noun_tags:
                table, parts = tokens, list(compress(text, map(self.noun_tags.__contains__, tags)))
            else:
                table, parts = tokens, text
            words.frombytes(b"".join(map(table.__getitem__, parts)))
            offsets.append(len(words))
            check_tokens(len(words), name)
        if self.noun_tags and any(documents.tags or ()):
            logger.log(
                logging.INFO if words else logging.WARNING,
                "%s: the input is tagged, so only nouns (--noun-tags) are kept: %d tokens",
                self.language,
                len(words),
            )
        as_met = Corpus(documents.ids, list(vocabulary), np.asarray(words), np.array(offsets))
        return as_met.restrict(sorted(vocabulary))

    def term(self, entry: str) -> str | None:
        """An entry as the corpus would spell it, or None if it is not one surviving word."""
        entry = entry.strip()
        if len(entry.split()) != 1:
            return None
        terms = self._chunk_terms(entry)
        if len(terms) != 1:
            return None
        # `give-up` is not `give`, though only `give` survives of it.
        is_part = not (self.tokenized or entry.isalpha()) and len(self._parts(clean(entry))) > 1
        return None if is_part else terms[0]

    def _chunk_terms(self, chunk: str) -> Sequence[str]:
        """The terms of running text between two spaces."""
        if self.tokenized:
            return (chunk,)
        if simple := SIMPLE_CHUNK.fullmatch(chunk):
            return self._word_terms(simple[2])
        if not any(map(str.isalpha, chunk)):
            return ()
        return [
            term
            for piece in clean(chunk).split()
            for word in split_chunk(piece, self.language)
            for term in self._word_terms(word)
        ]

    def _token_terms(self, token: str) -> Sequence[str]:
        """The terms of a token whose boundaries the input gives."""
        if self.tokenized:
            return (token,)
        word = " ".join(clean(token).split())
        return self._chunk_terms(word) if "'" in word or "’" in word else self._word_terms(word)

    @cached_property
    def _lemmatiser(self) -> Lemmatiser:
        return Lemmatiser(self.language)

    @cached_property
    def _fold(self) -> Callable[[str], str]:
        return folding(self.language)

    @cached_property
    def _word_terms(self) -> Callable[[str], tuple[str, ...]]:
        """The terms of a clean word, remembered between calls."""

        @lru_cache(_CACHED_WORDS)
        def word_terms(word: str) -> tuple[str, ...]:
            if word.isalpha():
                return (term,) if (term := self._term(word)) else ()
            if is_address(word) or self._fold(word) in self.stop_words:
                return ()
            return tuple(filter(None, map(self._term, self._parts(word))))

        return word_terms

    def _parts(self, word: str) -> list[str]:
        """A hyphenated word whole if the language has it, with or without hyphens, else split."""
        parts = HYPHEN.split(word.strip("_"))
        if len(parts) == 1 or not self.lemmas:
            return parts
        knows = self._lemmatiser.knows
        joined, hyphenated = "".join(parts), "-".join(parts)
        # `infor-mation` and `co-operation` are one word; `well-known` and `so-called` are not.
        is_broken = knows(joined) and not all(len(part) > 3 and knows(part) for part in parts)
        if knows(hyphenated) and not (is_broken and self.stop_words.isdisjoint(parts)):
            return [hyphenated]
        return [joined] if is_broken else parts

    def _term(self, word: str) -> str | None:
        folded = self._fold(word)
        if "'" in folded:
            if language_code(self.language) in _ENDING_AFTER_APOSTROPHE:
                return self._term(re.split("['’ʼ]", word)[0])
            if folded != folded.strip("'"):  # A clitic: `l'`, `'s`.
                return None
        if folded in self.stop_words or not _is_word(folded):
            return None
        term = self._lemmatiser.lemma(word) if self.lemmas else folded
        return None if term in self.stop_words else term
