"""The sentences, lexicons and given tags of a fit, as integers."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.tagging.inputs.layout import coarse
from jaxmuto.tagging.inputs.sentences import Sentences, parallel_lengths
from jaxmuto.tagging.inputs.vocabulary import BOUNDARY, TagCounts, Vocabulary
from jaxmuto.text.conllu import NO_VALUE
from jaxmuto.text.lexicon import Lexicon
from jaxmuto.text.normalise import fold

_EVERY_TAG_SEEN = 5_000  # So many tagged tokens show all the tags that a language uses.


@dataclass(frozen=True)
class TrainingText:
    """Parallel text as integers. States number the boundary, then the tags of all languages."""

    vocabularies: list[Vocabulary]
    words: list[Int[np.ndarray, " tokens"]]
    lengths: Int[np.ndarray, "languages sentences"]
    tags: list[str]
    observed: list[Int[np.ndarray, " tokens"]]
    """The state of each token that the user tagged, and 0 for the others."""

    @classmethod
    def create(
        cls,
        sentences: Mapping[str, Sentences],
        lexicons: Mapping[str, Lexicon],
        cased: bool,
        tagged: Mapping[str, Sentences] | None = None,
    ) -> "TrainingText":
        """Encode the text. `tagged` has tags for some sentences, and is empty for the others."""
        given = {name: _given(sentences[name], own) for name, own in (tagged or {}).items()}
        seen = {name: _counts(name, sentences[name], own) for name, own in given.items()}
        vocabularies, words = [], []
        for language, text in sentences.items():
            source = _tag_source(language, lexicons, seen)
            own = lexicons.get(language, {}), source, cased, seen.get(language)
            vocabulary, tokens = Vocabulary.create(language, text, *own)
            vocabularies.append(vocabulary)
            words.append(tokens)
        tags = sorted({tag for vocabulary in vocabularies for tag in vocabulary.tags})
        if len(tags) > limits.TAGS:
            raise InputError(
                f"the lexicons and tagged sentences hold {len(tags)} tags, and the limit is "
                f"{limits.TAGS}; use a coarser tag set (some of the tags: "
                f"{', '.join(map(repr, tags[:5]))})"
            )
        state = {NO_VALUE: 0} | {tag: number for number, tag in enumerate(tags, start=1)}
        observed = [
            np.fromiter(map(state.__getitem__, given[name]), np.int32)
            if name in given
            else np.zeros(len(own), np.int32)
            for name, own in zip(sentences, words, strict=True)
        ]
        return cls(vocabularies, words, parallel_lengths(sentences.values()), tags, observed)

    @property
    def shape(self) -> tuple[int, int, int]:
        """Languages, word types and states, padded as the kernel's tables are."""
        types = coarse(1 + max(len(vocabulary.words) for vocabulary in self.vocabularies))
        return len(self.words), types, -(-(1 + len(self.tags)) // 4) * 4

    def states(self, vocabulary: Vocabulary) -> Int[np.ndarray, " own_states"]:
        """The state of a language's boundary and of each of its tags."""
        return np.append(BOUNDARY, 1 + np.searchsorted(self.tags, vocabulary.tags))


class Guidance(NamedTuple):
    """What the user's tags and counts add to the priors of the untagged text."""

    pseudo_counts: Float[np.ndarray, "languages types states"]
    openness: Float[np.ndarray, "languages states"]
    """A factor on each tag's chance of taking a word that is in no lexicon."""
    fixed: list[Int[np.ndarray, " tokens"]]
    """The states that the chains hold fixed, and 0 for those that they draw."""

    @classmethod
    def none(cls, text: TrainingText) -> "Guidance":
        """Nothing but the tags themselves."""
        ones = np.ones(text.shape[::2], np.float32)
        return cls(np.zeros(text.shape, np.float32), ones, list(text.observed))


def _given(sentences: Sentences, tags: Sentences) -> list[str]:
    """Every token's tag, or `NO_VALUE`."""
    rows = zip(sentences, tags, strict=True)
    return list(chain.from_iterable(own or [NO_VALUE] * len(forms) for forms, own in rows))


def _counts(language: str, sentences: Sentences, tags: list[str]) -> TagCounts:
    counts: dict[str, Counter[str]] = {}
    for (form, tag), n in Counter(zip(chain.from_iterable(sentences), tags, strict=True)).items():
        if tag != NO_VALUE:
            counts.setdefault(fold(form, language), Counter())[tag] += n
    return counts


def _tag_source(
    language: str, lexicons: Mapping[str, Lexicon], seen: Mapping[str, TagCounts]
) -> list[Mapping[str, Iterable[str]]]:
    """The entries whose tags a language may take: its own, or all if those are few and alike."""
    every: list[tuple[str, Mapping[str, Iterable[str]]]] = [*lexicons.items(), *seen.items()]
    own = [source for name, source in every if name == language]
    foreign = {tag for name, src in every if name != language for tag in chain(*src.values())}
    tokens = Counter[str]()
    for counts in seen.get(language, {}).values():
        tokens.update(counts)
    is_alike = sum(tokens[tag] for tag in foreign) >= 0.8 * tokens.total()
    is_whole = language in lexicons or tokens.total() >= _EVERY_TAG_SEEN
    return own if is_whole or not is_alike else [source for _, source in every]
