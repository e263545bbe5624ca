"""One language's word types, and the tags that each may take."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice

import numpy as np
from jaxtyping import Bool, Float, Int

from jaxmuto.tagging.inputs.sentences import Sentences, distinct_forms, sentence_offsets
from jaxmuto.text.lexicon import Lexicon, lexicon_counts
from jaxmuto.text.normalise import fold

BOUNDARY = 0
"""The number of the tag, and of the word, that stands between sentences."""
PUNCTUATION = "PUNCT"
"""The tag of punctuation where the lexicon lists none."""

# A word type is one of these marks followed by the folded word. UNDECIDED is for a capitalised
# word that has only been seen where a sentence may start.
LOWER, CAPITAL, UNDECIDED = "a", "A", "?"

TagCounts = Mapping[str, Mapping[str, float]]
"""How often each folded word had each tag."""

# The lexicon's words that are not in the text still teach spelling, but each costs sampling time.
_MOST_UNSEEN_WORDS = 10_000


def is_symbol(word: str) -> bool:
    """Whether a word has neither letter nor digit."""
    return not any(map(str.isalnum, word))


def may_end_sentence(form: str) -> bool:
    """Whether a capital after this token says nothing about its word."""
    return is_symbol(form) and form not in ",;"


@dataclass(frozen=True)
class Vocabulary:
    """Tags and word types are numbered from 1, in the order of `tags` and `words`."""

    language: str
    lexicon: Lexicon
    tags: list[str]
    symbol_tags: list[str]
    """The tags for unknown punctuation. Every other unknown word takes one of the rest."""
    cased: bool
    words: list[str]
    """Commonest first."""
    counts: TagCounts = field(default_factory=dict)
    """Those that came with the lexicon."""
    seen: TagCounts = field(default_factory=dict)
    """Those of the user's tagged sentences. A word may take these tags, whatever else holds."""

    @classmethod
    def create(
        cls,
        language: str,
        sentences: Sentences,
        lexicon: Lexicon,
        tag_source: Sequence[Mapping[str, Iterable[str]]],
        cased: bool,
        given: TagCounts | None = None,
    ) -> tuple["Vocabulary", Int[np.ndarray, " tokens"]]:
        """The vocabulary of a text, and the text in it. Tags are those of `tag_source`."""
        entries: Counter[str] = Counter()
        symbols: Counter[str] = Counter()
        for word, tags in chain.from_iterable(source.items() for source in tag_source):
            entries.update(iter(tags))
            if is_symbol(word):
                symbols.update(iter(tags))
        symbol_tags = sorted(tag for tag in symbols if 2 * symbols[tag] > entries[tag])
        symbol_tags = symbol_tags or [PUNCTUATION]

        kinds, tokens = _word_types(sentences, language, cased)
        seen = Counter[str]()
        for kind, count in zip(kinds, np.bincount(tokens).tolist(), strict=True):
            seen[kind] += count
        rank = {kind: rank for rank, (kind, _) in enumerate(seen.most_common())}
        kinds = [_decide_case(kind, rank) for kind in kinds]
        kept = set(kinds)
        words = [kind for kind in rank if kind in kept]
        unseen = sorted(lexicon.keys() - {kind[1:] for kind in words})
        step = len(unseen) // _MOST_UNSEEN_WORDS + 1
        words += [LOWER + word for word in islice(unseen, 0, None, step)]
        tags = sorted({*entries, *symbol_tags})
        counts = lexicon_counts(lexicon) if cased else {}
        vocabulary = cls(language, lexicon, tags, symbol_tags, cased, words, counts, given or {})
        return vocabulary, vocabulary.number(kinds)[tokens]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, start=1)}

    @cached_property
    def folded(self) -> list[str]:
        """Each word type without the mark of its case."""
        return [word[1:] for word in self.words]

    def evidence(self) -> Iterator[tuple[str, Mapping[str, float]]]:
        """The counts of each word that the user gave tags. A lexicon's plain tag counts as 1."""
        for word, tags in self.lexicon.items():
            yield word, self.counts.get(word) or dict.fromkeys(tags, 1)
        yield from self.seen.items()

    def counts_of(self, words: Sequence[str]) -> Float[np.ndarray, "words states"]:
        """The lexicon's counts of some folded words."""
        table = np.zeros((len(words), 1 + len(self.tags)), np.float32)
        state = {tag: number for number, tag in enumerate(self.tags, start=1)}
        for row, word in enumerate(words if self.counts else ()):
            for tag, count in self.counts.get(word, {}).items():
                table[row, state[tag]] = count
        return table

    def number(self, words: Sequence[str]) -> Int[np.ndarray, " words"]:
        """Each word type's number; 0 if it is not in the vocabulary."""
        return np.array([self._numbers.get(word, 0) for word in words], np.int32)

    def encode(self, sentences: Sentences) -> tuple[list[str], Int[np.ndarray, " tokens"]]:
        """The word types of new text, and each token's place in that list."""
        kinds, tokens = _word_types(sentences, self.language, self.cased)
        return [_decide_case(kind, self._numbers) for kind in kinds], tokens

    def known(self, words: Sequence[str]) -> Bool[np.ndarray, " words"]:
        """Which word types the lexicon has."""
        return np.array([word[1:] in self.lexicon for word in words], bool)

    def allowed(self, words: Sequence[str]) -> Bool[np.ndarray, "words states"]:
        """The tags that each word type may take. The first column is the boundary's."""
        return self.allowed_words([word[1:] for word in words])

    def allowed_words(self, words: Sequence[str]) -> Bool[np.ndarray, "words states"]:
        """The same for folded words."""
        for_symbols = frozenset(self.symbol_tags)
        for_words = frozenset(self.tags) - for_symbols or for_symbols
        classes: dict[frozenset[str], int] = {}
        rows = []
        for word in words:
            tags = self.lexicon.get(word) or (for_symbols if is_symbol(word) else for_words)
            tags = tags.union(self.seen[word]) if word in self.seen else tags
            rows.append(classes.setdefault(tags, len(classes)))
        table = [[False, *(tag in tags for tag in self.tags)] for tags in classes]
        return np.array(table, bool).reshape(-1, len(self.tags) + 1)[rows]


def _word_types(
    sentences: Sentences, language: str, cased: bool
) -> tuple[list[str], Int[np.ndarray, " tokens"]]:
    """Word types, perhaps with repeats, and each token's place among them."""
    forms, tokens = distinct_forms(sentences)
    folded = [fold(form, language) for form in forms]
    if not cased or not forms:
        return [LOWER + word for word in folded], tokens
    capital = np.array([form[:1].istitle() for form in forms])[tokens]
    initial = np.roll(np.array(list(map(may_end_sentence, forms)))[tokens], 1)
    initial[np.unique(sentence_offsets(sentences))[:-1]] = True
    codes, tokens = np.unique(3 * tokens + capital * (1 + initial), return_inverse=True)
    marks = (LOWER, CAPITAL, UNDECIDED)
    return [marks[code % 3] + folded[code // 3] for code in codes.tolist()], tokens


def _decide_case(word: str, rank: Mapping[str, int]) -> str:
    """A capital at the start of a sentence says nothing, so take the word's commoner case."""
    if word[0] != UNDECIDED:
        return word
    seen = [variant for variant in (LOWER + word[1:], CAPITAL + word[1:]) if variant in rank]
    return min(seen, key=rank.__getitem__, default=word)
