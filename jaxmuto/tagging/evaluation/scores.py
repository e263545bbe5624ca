"""Accuracy against gold tags, and voting between taggings."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from jaxmuto.errors import InputError
from jaxmuto.tagging.inputs.sentences import Sentences
from jaxmuto.tagging.inputs.vocabulary import PUNCTUATION
from jaxmuto.text.conllu import NO_VALUE


class TagScore(NamedTuple):
    """A tagging's score. Tokens with no gold tag are left out, and by default `PUNCT` too."""

    accuracy: float
    """In percent."""
    tokens: int
    tags: list[str]
    confusions: list[list[int]]
    """Counts of gold tag (row) against predicted tag (column), in the order of `tags`."""


def score_tags(gold: Sentences, predicted: Sentences, punctuation: bool = False) -> TagScore:
    """Compare two taggings of the same sentences."""
    pairs = Counter(zip(chain.from_iterable(gold), chain.from_iterable(predicted), strict=True))
    unscored = (NO_VALUE,) if punctuation else (NO_VALUE, PUNCTUATION)
    pairs = Counter({pair: n for pair, n in pairs.items() if pair[0] not in unscored})
    if not pairs:
        raise InputError("there is nothing to score: no token has a gold tag other than PUNCT")
    tags = sorted(set(chain.from_iterable(pairs)))
    right = sum(pairs[tag, tag] for tag in tags)
    confusions = [[pairs[row, column] for column in tags] for row in tags]
    return TagScore(100 * right / pairs.total(), pairs.total(), tags, confusions)


def vote(taggings: Sequence[Sentences]) -> list[list[str]]:
    """Each token's commonest tag; the earlier tagging breaks a tie."""
    return [
        [max(tags, key=tags.count) for tags in zip(*sentence, strict=True)]
        for sentence in zip(*taggings, strict=True)
    ]
