"""A small parallel corpus in invented languages, drawn from the NumPyro program `model.paper`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Int
from numpyro import handlers

from jaxmuto.sampling.isolation import isolated
from jaxmuto.tagging import model
from jaxmuto.tagging.inputs.kernel_data import tag_data
from jaxmuto.tagging.inputs.layout import TagData, in_corpus_order, single_shard
from jaxmuto.tagging.inputs.sentences import by_sentence, sentence_lengths
from jaxmuto.tagging.inputs.training_text import TrainingText
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.text.files import write_lines
from jaxmuto.text.lexicon import Lexicon, lexicon_from_treebank, write_lexicon
from jaxmuto.text.treebank import Treebank

# Each tag's number of words. The tags are in sorted order, as a fit numbers them.
_WORDS = {"ADJ": 80, "ADP": 6, "ADV": 30, "DET": 4, "NOUN": 250, "PRON": 6, "PUNCT": 1, "VERB": 120}
_CLAUSES = ("S VERB O", "S VERB O ADP O", "S ADV VERB O", "S VERB ADP O", "S VERB ADV")
_PHRASES = ("DET NOUN", "DET ADJ NOUN", "NOUN", "ADJ NOUN", "PRON")
_FIDELITY = 0.995
_HOMOGRAPHS = 0.25


class SyntheticCorpus(NamedTuple):
    """Sentences with gold tags, and a lexicon of the words seen more than five times."""

    treebanks: dict[str, Treebank]
    lexicons: dict[str, Lexicon]

    def write(self, folder: Path) -> tuple[dict[str, Path], dict[str, Path]]:
        """Write `LANG.conllu` and `LANG.lexicon.tsv`, and return the two kinds of path."""
        texts = {name: folder / f"{name}.conllu" for name in self.treebanks}
        lexicons = {name: folder / f"{name}.lexicon.tsv" for name in self.treebanks}
        for name, treebank in self.treebanks.items():
            write_lines(texts[name], treebank.to_conllu(treebank.tags or []).splitlines())
            write_lexicon(lexicons[name], self.lexicons[name])
        return texts, lexicons


@isolated()
def draw_corpus(
    languages: Sequence[str] = ("qaa", "qab", "qac"), sentences: int = 600, seed: int = 0
) -> SyntheticCorpus:
    """Translations in which every second language puts adjectives after nouns.

    A toy grammar gives the alignment template and the superlingual values, and the program draws
    tags and words. The program knows nothing of translation, so aligned words with the same tag
    are then given the same meaning, which lets a word aligner find them.
    """
    random = np.random.default_rng(seed)
    tags, plans = list(_WORDS), [_plan(random) for _ in range(sentences)]
    lengths = sentence_lengths(plans)
    values = np.searchsorted(tags, np.concatenate(plans))
    adjectives = np.flatnonzero(values == tags.index("ADJ"))
    sets = np.tile(np.arange(len(values))[:, None], len(languages))
    sets[adjectives, 1::2] += 1
    sets[adjectives + 1, 1::2] -= 1

    states, words = _draw_tags_and_words(languages, lengths, sets, values, seed)
    ids = [f"s{number}" for number in range(1, sentences + 1)]
    treebanks = {}
    for index, language in enumerate(languages):
        own = sets[:, index]
        words[index, own] = np.where(states[index, own] == states[0], words[0], words[index, own])
        forms = _spell(random)[words[index] - 1]
        gold = np.array(tags, object)[states[index] - 1]
        treebanks[language] = Treebank(ids, by_sentence(forms, lengths), by_sentence(gold, lengths))
    lexicons = {
        name: {word: frozenset(iter(x)) for word, x in lexicon_from_treebank(own, name, 6).items()}
        for name, own in treebanks.items()
    }
    return SyntheticCorpus(treebanks, lexicons)


def _draw_tags_and_words(
    languages: Sequence[str],
    lengths: Int[np.ndarray, " sentences"],
    sets: Int[np.ndarray, "sets languages"],
    values: Int[np.ndarray, " sets"],
    seed: int,
) -> Int[np.ndarray, "2 languages tokens"]:
    """Run the program with Zipf's emissions, and with each value all but sure of one tag."""
    tags, sizes = list(_WORDS), np.array(list(_WORDS.values()))
    # The template's words only fix the vocabulary: meaning n is word type n + 1.
    meanings = {f"w{n:04}": frozenset([tag]) for n, tag in enumerate(np.repeat(tags, sizes))}
    template = [["w0000"] * length for length in lengths]
    text = TrainingText.create(
        dict.fromkeys(languages, template), dict.fromkeys(languages, meanings), cased=False
    )
    settings = TagSettings(
        method="paper", superlingual_values=len(tags), transition_prior_per_tag=5
    )
    data = single_shard(tag_data(text, sets, settings))
    zipf = np.zeros(data.emission_prior.shape[1])
    zipf[1 : 1 + sizes.sum()] = np.concatenate([1 / np.arange(1, 1 + size) for size in sizes])
    emissions = (data.emission_prior * (zipf[:, None] + 1e-9)).swapaxes(1, 2)
    table = (data.coupling_prior > 0) * (1 - _FIDELITY) / (len(tags) - 1)
    table[:, np.arange(len(tags)), 1 + np.arange(len(tags))] = _FIDELITY
    given = {
        "emissions": (emissions / emissions.sum(2, keepdims=True)).astype(np.float32),
        "superlingual": table.astype(np.float32),
        "values": values[data.text.set_numbers],
    }

    @jax.jit
    def draw(key: jax.Array, data: TagData, given: dict[str, jax.Array]) -> list[jax.Array]:
        program = handlers.substitute(handlers.uncondition(model.paper), given)
        trace = handlers.trace(handlers.seed(program, key)).get_trace(data)
        return [trace[site]["value"] for site in ("tags", "words")]

    with jax.default_device("cpu"):  # An accelerator would round, and so draw, differently.
        drawn = np.stack(draw(jax.random.PRNGKey(seed), data, given))[:, None]
    return in_corpus_order(drawn, data.text.numbers[None]).reshape(2, len(languages), -1)


def _plan(random: np.random.Generator) -> list[str]:
    parts = random.choice(_CLAUSES).split()
    phrases = [random.choice(_PHRASES) if part in ("S", "O") else part for part in parts]
    return [*" ".join(phrases).split(), "PUNCT"]


def _spell(random: np.random.Generator) -> np.ndarray:
    """A language's word for each meaning. Endings hint at tags, and some verbs are nouns too."""

    def letters(*alphabets: str) -> str:
        return "".join(alphabet[random.integers(len(alphabet))] for alphabet in alphabets)

    syllable = ("bdfgklmnprstvz", "aeiou")
    forms: dict[str, list[str]] = {}
    for tag, size in _WORDS.items():
        is_open = size > 10
        endings = [letters(*syllable), letters(*syllable), "", ""] if is_open else [""]
        shape = (*syllable, *syllable) if is_open else (*syllable, "lnrs")
        stems = [letters(*shape) for _ in range(size)]
        forms[tag] = [stem + random.choice(endings) for stem in stems]
    forms["PUNCT"] = ["."]
    for rank in np.flatnonzero(random.random(_WORDS["VERB"]) < _HOMOGRAPHS):
        forms["VERB"][rank] = forms["NOUN"][rank + 1]
    return np.array([form for own in forms.values() for form in own], object)
