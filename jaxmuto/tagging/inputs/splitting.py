"""Raw text split into words as a treebank splits them: contractions, clitics and hyphens."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain

from jaxmuto.text.conllu import MultiwordToken
from jaxmuto.text.normalise import fold, folding
from jaxmuto.text.treebank import Treebank

_LEAST_EXAMPLES = 3
_STEM_LETTERS = 2  # An unseen contraction is known by its last word and this much before it.
_HYPHEN = re.compile(r"(?<=\w)([-‐‑])(?=\w)")
_ENCLITIC = re.compile(r"[^\W\d]?'[^\W\d]{1,3}")
_PROCLITIC = re.compile(r"[^\W\d]{1,6}'")


@dataclass(frozen=True)
class Splitter:
    """One language's rules, over folded words. They apply after the usual word boundaries."""

    language: str
    contractions: dict[str, list[str]] = field(default_factory=dict)
    """The words of a token, such as `à le` for `au`. A key may start with the token before and a
    space, where that decides it; there, no words means that the token stays whole."""
    endings: dict[str, int] = field(default_factory=dict)
    """For other tokens that end so, the length of the word that comes off: 2 for `hacerlo`."""
    clitics: list[str] = field(default_factory=list)
    """Words with an apostrophe that come off a token, such as `n't`, with no range line."""
    hyphens: bool = False
    whole: list[str] = field(default_factory=list)
    """The treebank's words that these rules would split."""

    @classmethod
    def learn(cls, language: str, treebanks: Iterable[Treebank]) -> "Splitter":
        """The rules of the sentences that came as words. Raw sentences teach nothing."""
        sentences = [own for treebank in treebanks for own in _tokens(treebank, language)]
        tokens = Counter(chain.from_iterable(sentences))
        contractions = _contractions(sentences, tokens)
        words = {form: n for (form, parts), n in tokens.items() if not parts}
        dashes = sum(
            own[at][0] == "-" and own[at - 1][0].isalpha() and own[at + 1][0].isalpha()
            for own in sentences
            for at in range(1, len(own) - 1)
        )
        hyphenated = sum(n for word, n in words.items() if _HYPHEN.search(word))
        openers = {own[0][0] for own in sentences if own}
        clitics = [
            word
            for word, n in words.items()
            if n >= _LEAST_EXAMPLES
            and (_PROCLITIC.fullmatch(word) or (_ENCLITIC.fullmatch(word) and word not in openers))
        ]
        hyphens = dashes >= max(_LEAST_EXAMPLES, 2 * hyphenated)
        rules = cls(language, contractions, _endings(contractions, words), sorted(clitics), hyphens)
        whole = (word for word in words if len(rules._pieces(word)) > 1 or rules._cut(word))
        return replace(rules, whole=sorted(whole))

    def split(self, treebank: Treebank) -> Treebank:
        """The raw sentences split further, with a range for each contraction."""
        if not treebank.texts or not (self.contractions or self.clitics or self.hyphens):
            return treebank
        folded, whole = cache(folding(self.language)), set(self.whole)
        pieces = cache(lambda form: [form] if folded(form) in whole else self._pieces(form))
        cut = cache(lambda word: 0 if word in whole else self._cut(word))
        forms = list(treebank.forms)
        ranges = list(treebank.ranges or [[] for _ in forms])
        for index in filter(treebank.is_raw, range(len(forms))):
            words: list[str] = []
            found, before = [], ""
            for form in chain.from_iterable(map(pieces, forms[index])):
                word = folded(form)
                parts = self.contractions.get(f"{before} {word}", self.contractions.get(word))
                if parts:
                    parts = _cased_as(form, word, parts)
                elif parts is None and (length := cut(word)):
                    parts = [form[:-length], form[-length:]]
                if parts:
                    found.append(MultiwordToken(len(words), len(words) + len(parts), form))
                words += parts or [form]
                before = word
            forms[index], ranges[index] = words, found
        return replace(treebank, forms=forms, ranges=ranges if any(ranges) else None)

    def _pieces(self, form: str) -> list[str]:
        word = fold(form, self.language)
        if word in self.contractions or len(word) != len(form):
            return [form]
        if self.hyphens and len(parts := _HYPHEN.split(form)) > 1 and "/" not in form:
            return [piece for part in parts for piece in self._pieces(part)]
        for clitic in self.clitics if "'" in word else ():
            starts = clitic.endswith("'")
            at = len(clitic) if starts else -len(clitic)
            own, rest = (word[:at], word[at:]) if starts else (word[at:], word[:at])
            if own == clitic and rest.isalpha():
                return [form[:at], form[at:]]
        return [form]

    def _cut(self, word: str) -> int:
        lengths = range(min(len(word) - 1, 8), _STEM_LETTERS, -1) if self.endings else ()
        return next((self.endings[word[-n:]] for n in lengths if word[-n:] in self.endings), 0)


Token = tuple[str, tuple[str, ...]]
"""A folded token, and its words if it is a contraction."""


def _tokens(treebank: Treebank, language: str) -> Iterator[list[Token]]:
    folded = cache(folding(language))
    for index, forms in enumerate(treebank.forms):
        if not treebank.is_raw(index):
            tokens: list[Token] = [(folded(form), ()) for form in forms]
            for start, stop, form in reversed(treebank.ranges[index] if treebank.ranges else []):
                tokens[start:stop] = [(folded(form), tuple(map(folded, forms[start:stop])))]
            yield tokens


def _contractions(sentences: list[list[Token]], tokens: Counter[Token]) -> dict[str, list[str]]:
    """Each contracted token's commonest reading, and the tokens after which another is."""
    contracted = {form for form, parts in tokens if parts}
    readings: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for own in sentences if contracted else ():
        for at, (form, parts) in enumerate(own):
            if form in contracted and " " not in form + own[at - 1][0]:
                readings[form][parts] += 1
                readings[f"{own[at - 1][0] if at else ''} {form}"][parts] += 1
    usual = {key: counts.most_common(1)[0] for key, counts in readings.items()}
    return {
        key: list(parts)
        for key, (parts, count) in usual.items()
        if (parts if key in contracted else count > 1 and parts != usual[key.partition(" ")[2]][0])
    }


def _endings(contractions: dict[str, list[str]], words: Iterable[str]) -> dict[str, int]:
    """The endings of many contractions and of few other words."""
    seen = Counter(
        (form[-len(parts[1]) - _STEM_LETTERS :], len(parts[1]))
        for form, parts in contractions.items()
        if len(parts) == 2 and "".join(parts) == form and len(parts[0]) > _STEM_LETTERS
    )
    words = list(words)
    return {
        ending: length
        for (ending, length), count in seen.items()
        if count >= _LEAST_EXAMPLES and count > 3 * sum(word.endswith(ending) for word in words)
    }


def _cased_as(form: str, word: str, parts: list[str]) -> list[str]:
    """A contraction's words in the token's own letters if they spell it, or else in its case."""
    if "".join(parts) == word and len(word) == len(form):
        letters = iter(form)
        return ["".join(next(letters) for _ in part) for part in parts]
    if len(form) > 1 and form.isupper():
        return [part.upper() for part in parts]
    return [parts[0].capitalize(), *parts[1:]] if form[0].istitle() else parts
