"""What can be said of a spelling without its context: the words in it, and the lemma of each."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

from jaxmuto.text.codes import code_term, with_numbers_joined
from jaxmuto.text.languages import language_code
from jaxmuto.text.lemmas import Lemmatiser
from jaxmuto.text.normalise import bare_letter, clean, folding
from jaxmuto.text.words import HYPHEN, SIMPLE_CHUNK, is_address, split_chunk

# Marks stand among the words as halves of surrogate pairs, which no clean text holds.
# No name reaches across one, and after a full stop or a quotation mark any word may have a capital.
MARKS = FULL_STOP, PAUSE, NUMBER = "\ud800", "\ud801", "\ud802"

_LONGEST_WORD = 100
_OPENS_SENTENCE = frozenset('.!?:"“”„«»‘…|•–—¿¡。！？')
_AROUND_WORD = "\"'“”„«»‘’()[].,;:!?"
_DIGIT = re.compile(r"\d")
_SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
_NEEDS_PREPARING = re.compile(r"[:₀-₉]|\d['’]")
_AFTER_NUMBER = re.compile(r"(?<=\d)['’][^\W\d_]+")
_DOTTED = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]\.?")
_WITH_AMPERSAND = re.compile(r"\b([A-Z]{1,3}&[A-Z]{1,3})\b")
_AFTER_COLON = re.compile(r"(\w):([^\W\d_]{1,7})\b")
# These languages set the case ending of a name or an acronym off with a mark.
_ENDING_AFTER_APOSTROPHE = ("az", "tr")
_ENDING_AFTER_COLON = ("fi", "se", "sv")
_ENDING_AFTER_HYPHEN = "bg bs cs et eu hr hu hy ka kk mk pl ro sk sl sq sr"
_LONGEST_ENDING = 4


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


def _mark(marks: str) -> str:
    if marks.isdigit():
        return NUMBER
    return PAUSE if _OPENS_SENTENCE.isdisjoint(marks) else FULL_STOP


@dataclass(frozen=True)
class WordRules:
    """The rules of one language. They are small, so a worker process can be sent them."""

    language: str
    lemmas: bool
    stop_words: frozenset[str]
    keep_words: frozenset[str]
    """Folded words with digits or symbols, which stay whole."""
    letters_only: bool
    """Whether to know nothing of acronyms and of words with digits, as the first release did."""
    optional_letters: str = ""
    """Letters that terms spell without their accents or hooks."""

    def __getstate__(self) -> dict[str, object]:
        return {own.name: getattr(self, own.name) for own in fields(self)}

    @cached_property
    def lemmatiser(self) -> Lemmatiser:
        """The language's lemmatiser, whether or not terms are lemmas."""
        return Lemmatiser(self.language)

    @cached_property
    def fold(self) -> Callable[[str], str]:
        """The language's lower case."""
        return folding(self.language)

    @cached_property
    def _code(self) -> str:
        return language_code(self.language)

    @cached_property
    def _bare_letters(self) -> dict[int, str]:
        return {ord(letter): bare_letter(letter) for letter in self.optional_letters}

    def respell(self, folded: str) -> str:
        """A folded word without the optional letters."""
        return folded.translate(self._bare_letters) if self.optional_letters else folded

    def form(self, word: str) -> str:
        """The spelling by which a word is listed: folded, and without the optional letters."""
        return self.respell(self.fold(word))

    def chunk_words(self, chunk: str) -> Sequence[str]:
        """The words and marks of running text between two spaces."""
        if simple := SIMPLE_CHUNK.fullmatch(chunk):
            before, word, after = simple.groups()
            words = self._words(word)
            if before:
                words.insert(0, _mark(before))
            if after:
                words.append(_mark(after))
            return words
        return [word for piece in chunk.split() for word in self._piece_words(piece)]

    def token_words(self, token: str) -> Sequence[str]:
        """The words or the mark of a token whose boundaries the input gives."""
        word = " ".join(clean(token).split())
        if "'" in word or "’" in word:
            return self.chunk_words(word)
        return self._words(self._prepared(word))

    def has_parts(self, entry: str) -> bool:
        """Whether hyphens divide an entry. `give-up` is not `give`, though only that survives."""
        if entry.isalpha() or self.fold(entry) in self.keep_words:
            return False
        return len(self._parts(clean(entry))) > 1

    def _piece_words(self, piece: str) -> list[str]:
        if self.keep_words and self.fold(bare := piece.strip(_AROUND_WORD)) in self.keep_words:
            before, _, after = piece.partition(bare)
            return [*map(_mark, before), clean(bare), *map(_mark, after)]
        if not any(map(str.isalpha, piece)):
            return [_mark(piece[-1])]
        words = []
        for part in self._prepared(clean(piece)).split():
            has_acronym = "&" in part and not self.letters_only and not is_address(part)
            for number, run in enumerate(_WITH_AMPERSAND.split(part) if has_acronym else [part]):
                for token in [run] if number % 2 else split_chunk(run, self.language):
                    words += self._words(token)
        return words

    def _prepared(self, text: str) -> str:
        """What ICU would cut wrongly: `YK:lle` as `YK`, `G20'nin` as `G20`, and `CO₂` as `CO2`."""
        if self.letters_only or not _NEEDS_PREPARING.search(text):
            return text
        text = text.translate(_SUBSCRIPTS)
        if self._code in _ENDING_AFTER_APOSTROPHE:
            text = _AFTER_NUMBER.sub("", text)

        def without(found: re.Match[str]) -> str:
            last, ending = found.groups()
            is_ending = ending.islower() and (
                self._code in _ENDING_AFTER_COLON
                or (last.isupper() and (len(ending) == 1 or not self.lemmatiser.knows(ending)))
            )
            return last if is_ending else found[0]

        return _AFTER_COLON.sub(without, text)

    def _words(self, token: str) -> list[str]:
        """The words of one clean token: itself, its parts, or a mark."""
        if token.isalpha():
            if token[-2:].islower() and "ʼ" not in token:
                return [token]
            parts = [token]
        elif self.keep_words and self.fold(token) in self.keep_words:
            return [token]
        elif not any(map(str.isalpha, token)):
            return [_mark(token[-1:])]
        elif is_address(token):
            return [PAUSE]
        elif self.fold(token) in self.stop_words:
            return [token]
        else:
            parts = self._parts(token)
        return list(map(self._bare, parts))

    def _parts(self, word: str) -> list[str]:
        """A hyphenated word whole if the language has it, with or without hyphens, else split."""
        parts = HYPHEN.split(word.strip("_"))
        if len(parts) == 1:
            return parts
        if not self.letters_only:
            if (
                self._code in _ENDING_AFTER_HYPHEN.split()
                and (parts[-2].isupper() or parts[-2].isdecimal())
                and parts[-1].islower()
                and len(parts[-1]) <= _LONGEST_ENDING
                and any(map(str.isupper, parts))
            ):
                del parts[-1]
            if _DIGIT.search(word):
                return with_numbers_joined(parts, self.stop_words)
        if len(parts) == 1 or not self.lemmas:
            return parts
        knows = self.lemmatiser.knows
        joined, hyphenated = "".join(parts), "-".join(parts)
        # `infor-mation` and `co-operation` are one word; `well-known` and `so-called` are not.
        is_broken = knows(joined) and not all(len(part) > 3 and knows(part) for part in parts)
        if knows(hyphenated) and not (is_broken and self.stop_words.isdisjoint(parts)):
            return [hyphenated]
        return [joined] if is_broken else parts

    def _bare(self, word: str) -> str:
        """A word without the ending of a name, or the dots and the plural of an acronym."""
        if self._code in _ENDING_AFTER_APOSTROPHE:
            word = re.split("['’ʼ]", word)[0]
        if self.letters_only:
            return word
        if "." in word and word.isupper() and _DOTTED.fullmatch(word):
            return word.replace(".", "")
        is_plural = word[-1:] == "s" and len(word) > 2 and word[:-1].isupper()
        return word[:-1] if is_plural and self.lemmas and word.isalpha() else word

    def lemma(self, word: str, folded: str | None = None) -> str:
        """The term of a word, were it no stop word and no name. It is empty for what is no word."""
        lemma = folded = folded or self.fold(word)
        if folded in self.keep_words:
            pass
        elif "'" in folded and folded != folded.strip("'"):  # A clitic: `l'`, `'s`.
            return ""
        elif _is_word(folded):
            lemma = self.lemmatiser.lemma(word, folded) if self.lemmas else folded
        elif self.letters_only:
            return ""
        elif not _WITH_AMPERSAND.fullmatch(word):
            lemma = code_term(word, folded)
        return self.respell(lemma) if self.optional_letters else lemma
