"""Whether text and lexicons are in the languages that their labels name.

Function words tell. Only the marks of another language count against a label, never the lack of
its own, so symbols, text without stop words and languages without a list all pass.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence, Set
from functools import cache, cached_property
from heapq import nlargest
from itertools import chain, combinations, permutations

from jaxmuto.errors import InputError
from jaxmuto.exchange import ALONE, Hosts
from jaxmuto.text.languages import language_code, language_name
from jaxmuto.text.normalise import clean
from jaxmuto.text.parts import ELSEWHERE
from jaxmuto.text.stop_words import function_words, listed_languages, script
from jaxmuto.text.words import split_chunk

_PASSAGES, _PASSAGE_CHARACTERS, _CHARACTERS = 150, 200, 30_000
_LEAST_WORDS = 10
"""The distinct function words that it takes to name a language."""
_ODDS = 4
# Stop lists cannot tell these apart, and people label them loosely.
_CLOSE = ("af nl", "bs hr sr", "cs sk", "da nn no", "es gl", "gl pt", "id ms")


@cache
def _markers(code: str) -> frozenset[str]:
    """A language's function words, without the numbers and the alphabet that many lists hold."""
    words = function_words(code)
    return frozenset(w for w in words if w[:1].isalpha() and (len(w) > 1 or not w.isascii()))


def _held(code: str, words: Set[str]) -> float:
    """The proportion of a language's function words that are among `words`."""
    return len(_markers(code) & words) / len(_markers(code))


def _rivals(code: str) -> list[str]:
    close = {code}.union(*(group for group in map(str.split, _CLOSE) if code in group))
    return [other for other in listed_languages() if other not in close]


def _named(label: str) -> str:
    name = language_name(label)
    return f"{name} ({language_code(label)})" if name else label


class Sample:
    """The words of passages spread evenly over some texts or token lists."""

    def __init__(self, texts: Sequence[Sequence[str]], hosts: Hosts = ALONE) -> None:
        chosen = texts[:: len(texts) // _PASSAGES + 1]
        passages = []
        for text in (own for own in chosen if own is not ELSEWHERE):
            size = _PASSAGE_CHARACTERS // (1 if isinstance(text, str) else 5)
            step = max(size, len(text) * len(chosen) * _PASSAGE_CHARACTERS // _CHARACTERS)
            for start in range(0, len(text), step):
                part = text[start : start + size]
                chunks = clean(part if isinstance(part, str) else " ".join(part)).lower().split()
                if isinstance(part, str) and len(chunks) > 2:  # Pieces of words are no words.
                    chunks = chunks[start > 0 : len(chunks) - (start + size < len(text))]
                words = chain.from_iterable(split_chunk(chunk, "und") for chunk in chunks)
                passages.append([word for word in words if word[0].isalpha()])
        self.passages = list(chain.from_iterable(hosts.gather(passages)))
        self.counts = Counter(chain.from_iterable(self.passages))

    def rate(self, words: Collection[str]) -> float:
        """The proportion of the tokens that are among `words`."""
        found = sum(count for word, count in self.counts.items() if word in words)
        return found / max(self.counts.total(), 1)

    @cached_property
    def script(self) -> str:
        """The script of most of the words."""
        return script(self.counts)

    def prefers(self, other: str, code: str, least: float) -> bool:
        """Whether nearly all of the text has the marks of one language and not of another."""
        own, theirs = _markers(code), _markers(other)
        only_own, only_theirs = own - theirs, theirs - own
        hits = only_theirs & self.counts.keys()
        # Short words, or a few common ones, match by chance.
        is_short = self.script == "LATIN" and sum(len(word) > 3 for word in hits) < 0.15 * len(hits)
        rarer = sorted(map(self.counts.__getitem__, hits))[:-3]
        if len(hits) < _LEAST_WORDS or is_short or sum(rarer) < 0.03 * self.counts.total():
            return False
        if self.rate(theirs) < least or self.rate(only_theirs) < _ODDS * self.rate(only_own):
            return False
        votes = [
            sum(map(only_theirs.__contains__, words)) > sum(map(only_own.__contains__, words))
            for words in self.passages
            if len(words) > 5
        ]
        return sum(votes) >= 0.75 * len(votes)

    def other_language(self, label: str) -> str | None:
        """The language that the text is plainly in, if that is not the label's."""
        code = language_code(label)
        if not _markers(code) or self.rate(_markers(code)) > 0.25:
            return None
        # A list in another script does not speak for romanised text.
        least = 0.25 if self.script == "LATIN" != script(_markers(code)) else 0.12
        rates = {other: self.rate(_markers(other)) for other in _rivals(code)}
        likely = nlargest(3, rates, rates.__getitem__)
        likely = [other for other in likely if self.prefers(other, code, least)]
        # A relative's long list may cover more tokens, but less of it is used.
        words = self.counts.keys()
        return max(likely, key=lambda other: rates[other] * _held(other, words), default=None)


def _is_swap(label: str, sample: Sample, other: str, other_sample: Sample) -> bool:
    """Whether `label` has the text that `other` lacks, which shows even if it has no list."""
    code, other_code = language_code(label), language_code(other)
    own, theirs = _markers(code), _markers(other_code)
    if other_code not in _rivals(code):
        return False
    if own and script(own) == other_sample.script != sample.script == script(theirs):
        return True
    return sample.prefers(other_code, code, max(0.1, 2.5 * other_sample.rate(theirs)))


def check_samples(samples: Mapping[str, Sample]) -> None:
    """Refuse text in another language than its label's, and one text under two languages."""
    for label, sample in samples.items():
        if other := sample.other_language(label):
            raise InputError(
                f"the {label} text looks like {_named(other)}, not {_named(label)}; "
                "check which file has which label"
            )
    for first, second in permutations(samples.items(), 2):
        if _is_swap(*first, *second):
            raise InputError(
                f"the {first[0]} text looks like {_named(second[0])}, and the {second[0]} text "
                "does not; are their labels swapped?"
            )
    for (label, sample), (other, other_sample) in combinations(samples.items(), 2):
        are_two = len({language_name(label), language_name(other)} - {None}) == 2
        if are_two and len(sample.counts) >= 100 and sample.counts == other_sample.counts:
            raise InputError(f"{label} and {other} have the same text; give each language its own")


def _lexicon_language(label: str, words: set[str], samples: Mapping[str, Sample]) -> str | None:
    """The language that a lexicon is plainly of, if that is not the label's."""
    code = language_code(label)
    covered = samples[label].rate(words) if label in samples else 0.0
    rates = {other: sample.rate(words) for other, sample in samples.items() if other != label}
    best = max(rates, key=rates.__getitem__, default=label)
    if label in samples and rates.get(best, 0) > max(0.25, 1.6 * covered):
        return best
    if covered > 0.5:
        return None
    own = _markers(code)
    best = max(_rivals(code), key=lambda other: _held(other, words) * len(words & _markers(other)))
    theirs = _markers(best) - own
    rate, own_rate = (
        len(words & part) / max(len(part), 1) for part in (theirs, own - _markers(best))
    )
    is_plain = len(words & theirs) >= 2 * _LEAST_WORDS and rate > max(_ODDS * own_rate, 0.15)
    return best if own and is_plain else None


def check_languages(
    texts: Mapping[str, Sequence[Sequence[str]]],
    lexicons: Mapping[str, Collection[str]] | None = None,
) -> None:
    """Refuse swapped labels, one text given as two languages, and a lexicon of another language.

    Parameters
    ----------
    texts
        Each label's documents or sentences, as strings or token lists. A sample of them is read.
    lexicons
        The words of each label's lexicon.

    Raises
    ------
    InputError
        With the language that the text or the lexicon looks like.

    Examples
    --------
    >>> check_languages({"en": ["It is what it is said to be."], "genes": ["BRCA1 TP53"]})
    """
    samples = {label: Sample(own) for label, own in texts.items()}
    check_samples(samples)
    for label, words in (lexicons or {}).items():
        if other := _lexicon_language(label, set(map(str.lower, words)), samples):
            raise InputError(
                f"the {label} lexicon looks like {_named(other)}, not {_named(label)}; "
                "check which file has which label"
            )
