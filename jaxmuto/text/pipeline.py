"""Documents to terms: split, normalise, lemmatise, tell names from words, and filter."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain, filterfalse
from pathlib import Path
from typing import Any

import numpy as np

from jaxmuto.exchange import ALONE, Hosts
from jaxmuto.text.analysis import Case, case_of
from jaxmuto.text.corpus import Corpus
from jaxmuto.text.documents import Documents
from jaxmuto.text.files import check_tokens, collector_paused
from jaxmuto.text.languages import language_code, read_resource
from jaxmuto.text.lemmas import Lemmatiser
from jaxmuto.text.normalise import clean
from jaxmuto.text.phrases import Phrase, phrase_keys, phrase_term
from jaxmuto.text.settings import TextSettings, WordSource
from jaxmuto.text.spellings import read_spellings
from jaxmuto.text.stop_words import function_words, read_words
from jaxmuto.text.term_table import TermTable
from jaxmuto.text.word_rules import MARKS, WordRules
from jaxmuto.text.word_stream import WordStream

logger = logging.getLogger(__name__)

_NO_WORDS = frozenset((*MARKS, ""))


@dataclass(frozen=True)
class Pipeline:
    """The steps from one language's text to its terms, with all that they learnt from a corpus.

    `create` makes one from settings, and `learning.learn_terms` fits it too. A document's terms
    never depend on the other documents that are encoded with it.

    Examples
    --------
    >>> pipeline = Pipeline.create("en", TextSettings())
    >>> [pipeline.term(word) for word in ("Houses", "Covid19", "AIDS", "the")]
    ['house', 'covid-19', 'aids', None]
    """

    language: str
    tokenized: bool
    lemmas: bool
    stop_words: frozenset[str] = frozenset()
    """Listed words, which are dropped by form or by lemma unless they are names."""
    noun_tags: frozenset[str] = frozenset()
    """The tags kept in tagged input; empty to keep all."""
    letters_only: bool = False
    """Whether digits and capitals make no terms, as in the models of the first release."""
    dropped_terms: frozenset[str] = frozenset()
    """The user's stop words, which no name escapes."""
    keep_words: frozenset[str] = frozenset()
    """The user's words to keep, as typed."""
    homographs: Mapping[str, Sequence[str]] = field(default_factory=dict, hash=False)
    """For a function word that also spells a noun: that noun, then the words that announce it."""
    optional_letters: str = ""
    """Letters that the corpus writes with and without their marks. Terms have them without."""
    learnt_stop_words: frozenset[str] = frozenset()
    names: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The term of each spelling that is a name or an acronym."""
    phrases: Sequence[Phrase] = ()
    """Names of several words. Of two with the same lemmas, the first gives the term."""

    @classmethod
    def create(cls, language: str, settings: TextSettings) -> "Pipeline":
        """The pipeline that `settings` describe, with its lists read and nothing learnt."""
        if settings.tokenized:
            return cls(language, True, False)

        def entries(lists: Mapping[str, WordSource], phrases: bool) -> list[str]:
            words: list[str] = []
            for label, own in lists.items():
                if language_code(label) == language_code(language):
                    if isinstance(own, Path):
                        own = tuple(read_words(own, settings.encoding, language, phrases))
                    words += own
            return [entry for word in words if (entry := " ".join(clean(word).split()))]

        plain = cls(language, False, settings.lemmas and Lemmatiser(language).available)
        stop, keep = entries(settings.stop_words, False), entries(settings.keep_words, True)
        built_in, fold = function_words(language), plain.rules.fold
        phrases = sorted({plain.words_of(entry) for entry in stop + keep if " " in entry})
        plain = replace(plain, phrases=tuple(phrase for phrase in phrases if len(phrase) > 1))
        terms = chain(map(fold, stop), map(plain.term, stop), map(plain.rules.lemma, stop))
        dropped = set(filter(None, terms))
        # A list that holds `us` means the pronoun; one that holds `US` means that too.
        named = {fold(word) for word in stop if not word.islower()}
        lines = map(str.split, (read_resource("homographs", language) or "").splitlines())
        return replace(
            plain,
            stop_words=frozenset(dropped | (built_in if settings.drop_function_words else set())),
            noun_tags=frozenset(settings.noun_tags if settings.nouns_only else ()),
            dropped_terms=frozenset(dropped - (built_in - named)),
            keep_words=frozenset(keep),
            homographs={form: tuple(rest) for form, *rest in lines},
        )

    def to_json(self) -> dict[str, Any]:
        """Plain values that hold the whole pipeline, its lists included."""
        values = {own.name: getattr(self, own.name) for own in fields(self)}
        return {key: sorted(v) if isinstance(v, frozenset) else v for key, v in values.items()}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Pipeline":
        """The inverse of `to_json`, for the first release's values too."""
        own: dict[str, Any] = {"letters_only": True, **values}
        for key in (each.name for each in fields(cls) if isinstance(each.default, frozenset)):
            own[key] = frozenset(own.get(key, ()))
        own["homographs"] = {form: tuple(v) for form, v in own.get("homographs", {}).items()}
        own["phrases"] = tuple(map(tuple, own.get("phrases", ())))
        return cls(**own)

    def __reduce__(self) -> tuple[Any, ...]:
        # Copies and worker processes get the steps without the caches.
        return self.from_json, (self.to_json(),)

    @cached_property
    def rules(self) -> WordRules:
        """The steps that need no context."""
        plain = WordRules(self.language, self.lemmas, self.stop_words, frozenset(), False)
        kept = frozenset(plain.fold(word) for word in self.keep_words if " " not in word)
        whole = frozenset(word for word in kept if not word.isalpha())
        return replace(
            plain,
            keep_words=whole,
            letters_only=self.letters_only,
            optional_letters=self.optional_letters,
        )

    @cached_property
    def kept_terms(self) -> frozenset[str]:
        """The terms of the user's words to keep."""
        return frozenset(filter(None, map(self.term, self.keep_words)))

    @cached_property
    def _stopped(self) -> frozenset[str]:
        kept = filter(str.islower, self.keep_words)
        listed = self.learnt_stop_words.union(map(self.rules.respell, self.stop_words))
        return listed.difference(map(self.rules.form, kept))

    @cached_property
    def _kept(self) -> dict[str, str]:
        """The term of each kept spelling. One typed in lower case stands for any case."""
        kept: dict[str, str] = {}
        for word in sorted(self.keep_words, reverse=True):
            form = self.rules.form(word)
            spellings = (word, word.capitalize(), word.upper()) if word.islower() else (word,)
            if " " not in word:
                kept |= dict.fromkeys(spellings, word if form in self._stopped else form)
        return kept

    def _word_terms(self, word: str, folded: str, lemma: str, case: int) -> tuple[str, str]:
        """A word's term where its capitals say nothing, and where they do. Empty for none."""
        if kept := self._kept.get(word):
            return kept, kept
        is_stopped = folded in self._stopped
        plain = marked = "" if is_stopped or lemma in self._stopped else lemma
        if case < Case.TITLE or self.letters_only:
            return plain, plain
        if name := self.names.get(word):
            plain, marked = plain and name, name
        elif case == Case.UPPER and lemma and not is_stopped:
            marked = folded  # `AIDS` is no form of `aid`.
        if folded in self.dropped_terms or marked.lower() in self.dropped_terms:
            return "", ""
        return plain, marked

    @cached_property
    def _phrase_terms(self) -> dict[Phrase, tuple[str, bool]]:
        """By their lemmas, the term of each phrase and whether it needs capitals."""
        terms: dict[Phrase, tuple[str, bool]] = {}
        for phrase in self.phrases:
            term = phrase_term(phrase, self.rules)
            is_name = phrase[0][0].isupper() and phrase[-1][0].isupper()
            for keys in phrase_keys(phrase, self.rules):
                terms.setdefault(keys, ("" if term in self.dropped_terms else term, is_name))
        return terms

    def words_of(self, entry: str) -> Phrase:
        """The words of a short text, without its marks."""
        return tuple(filterfalse(_NO_WORDS.__contains__, self.rules.chunk_words(entry)))

    def term(self, entry: str) -> str | None:
        """An entry as the corpus would spell it, or None if it is not one surviving term."""
        entry, rules = entry.strip(), self.rules
        is_one_chunk = len(entry.split()) == 1
        if self.tokenized or not (is_one_chunk or self.phrases):
            return entry if is_one_chunk else None
        words = self.words_of(entry)
        if words == (entry,):
            lower = rules.fold(entry)
            lemma, form = rules.lemma(entry, lower), rules.respell(lower)
            return self._word_terms(entry, form, lemma, case_of(entry))[1] or None
        folded, lemmas = list(map(rules.form, words)), list(map(rules.lemma, words))
        if len(words) > 1:
            keys = tuple(lemma or form for lemma, form in zip(lemmas, folded, strict=True))
            if keys in self._phrase_terms:
                return self._phrase_terms[keys][0] or None
            noun, *announcers = self.homographs.get(folded[-1], ("",))
            if len(words) == 2 and folded[0] in announcers:
                return noun if noun not in self.dropped_terms else None
        own = map(self._word_terms, words, folded, lemmas, map(case_of, words))
        terms = [marked for _, marked in own if marked]
        if len(terms) != 1 or not is_one_chunk or rules.has_parts(entry):
            return None
        return terms[0]

    def read(self, documents: Documents, hosts: Hosts = ALONE) -> WordStream:
        """The words of this host's documents, to learn from or to turn into terms."""
        name, markup = f"the {self.language} corpus", not self.tokenized
        spellings = read_spellings(documents, name, markup=markup, noun_tags=self.noun_tags)
        if self.filters_nouns(documents, hosts):
            tags = (tag for own in documents.tags or () for tag in own or ())
            nouns = sum(hosts.gather(sum(map(self.noun_tags.__contains__, tags))))
            logger.log(
                logging.INFO if nouns else logging.WARNING,
                "%s: the input is tagged, so only nouns (--noun-tags) are kept: %d tokens",
                *(self.language, nouns),
            )
        stream = WordStream.of(spellings, None if self.tokenized else self.rules, hosts)
        # Text without spaces shows its size only now.
        size = sum(len(block.items) - len(block.offsets) for block in stream.blocks)
        check_tokens(sum(hosts.gather(size)), name)
        return stream

    def filters_nouns(self, documents: Documents, hosts: Hosts = ALONE) -> bool:
        """Whether the documents' tags decide which of their words are read."""
        return bool(self.noun_tags) and any(hosts.gather(any(documents.tags or ())))

    def table(self, stream: WordStream) -> TermTable:
        """The steps after `read`, for its words."""
        index = stream.index
        special = np.flatnonzero(stream.case == Case.UPPER).tolist()
        special += [index[word] for word in chain(self.names, self._kept) if word in index]
        terms = (
            self._word_terms(
                stream.words[n], stream.forms[n], stream.lemmas[n], stream.case.item(n)
            )
            for n in special
        )
        nouns = {
            (index[before], index[form]): noun
            for form, (noun, *announcers) in self.homographs.items()
            if form in index and noun not in self.dropped_terms
            for word in announcers
            for typed in (word, word.replace("'", "’"))
            for before in (typed, typed.capitalize())
            if before in index
        }
        is_dropped = stream.among(self._stopped)
        own = zip(special, terms, strict=True)
        return TermTable(stream, is_dropped, own, nouns, self._phrase_terms)

    @collector_paused()
    def encode(self, documents: Documents, hosts: Hosts = ALONE) -> Corpus:
        """Every document over all the terms that survive, which are sorted by spelling."""
        stream = self.read(documents, hosts)
        return self.table(stream).corpus(stream, documents.ids, documents.held())
