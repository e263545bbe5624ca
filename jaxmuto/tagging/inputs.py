"""What a fit takes besides the text: lexicons, and links between the languages' words."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from jax.sharding import Mesh
from jaxtyping import Int

from jaxmuto.errors import InputError, suggest
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.tagging.alignment.pairs import Links, align_all
from jaxmuto.tagging.alignment.sets import aligned_sets
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.text.languages import language_code
from jaxmuto.text.lexicon import Lexicon, LexiconSource, lexicon_from_treebank, read_lexicon
from jaxmuto.text.links import read_links
from jaxmuto.text.parallel import ParallelText
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.sources import as_path, named_format
from jaxmuto.text.treebank import Treebank, read_sentences

Sets = Int[np.ndarray, "sets languages"]
"""Each member's index among its language's tokens, or -1."""
LinkSources = Mapping[tuple[str, str], str | Path | Links]


def find_language(label: str, languages: Collection[str]) -> str:
    """The one of `languages` that `label` names, however its code is written."""
    same = [other for other in languages if language_code(other) == language_code(label)]
    if label not in languages and len(same) != 1:
        raise InputError(f"{label!r} is not one of the languages; {suggest(label, languages)}")
    return label if label in languages else same[0]


def read_lexicons(
    sources: Mapping[str, LexiconSource | Treebank],
    languages: Collection[str],
    settings: TagSettings,
) -> dict[str, Lexicon]:
    """Each given lexicon, from a file, a mapping or a treebank, under its language's label."""
    lexicons: dict[str, Lexicon] = {}
    reading, used_count = ReadSettings(encoding=settings.encoding), False
    for label, source in sources.items():
        language = find_language(label, languages)
        if language in lexicons:
            raise InputError(f"{language} has two lexicons; join them into one")
        if (path := as_path(source)) and named_format(path, reading) in ("conllu", "tei"):
            source = read_sentences(path, language, reading)
        if isinstance(source, Treebank):
            lexicons[language] = lexicon_from_treebank(source, language, settings.lexicon_min_count)
            used_count = True
            if not lexicons[language]:
                raise InputError(
                    f"no word of the {language} treebank occurs {settings.lexicon_min_count} "
                    "times; lower lexicon_min_count"
                )
        else:
            lexicons[language] = read_lexicon(source, language, settings.encoding)
    if settings.lexicon_min_count > 1 and not used_count:
        raise InputError("lexicon_min_count is for a lexicon read off a treebank, and none is")
    lexicons = {language: lexicon for language, lexicon in lexicons.items() if lexicon}
    if not lexicons:
        raise InputError("give a lexicon for at least one language: it names the tags")
    lacking = [language for language in languages if language not in lexicons]
    if lacking and settings.method != "product":
        raise InputError(
            f"{lacking[0]} has no lexicon; only method 'product' can do without one, "
            f"not {settings.method!r}"
        )
    return lexicons


def find_sets(
    text: ParallelText,
    settings: TagSettings,
    links: LinkSources | None,
    sets: Sets | None,
    mesh: Mesh,
    monitor: Monitor | None,
) -> Sets:
    """The aligned sets that the method needs: as given, from the given links, or by aligning."""
    if links and sets is not None:
        raise InputError("give links or aligned sets, not both")
    if settings.method == "monolingual" or len(text.sentences) == 1:
        if links or sets is not None:
            raise InputError("method 'monolingual', or a single language, uses no word links")
        return np.zeros((0, len(text.sentences)), np.int32)
    if sets is None:
        found = _given_links(text, links, settings) if links else None
        sets = aligned_sets(text, found or align_all(text, settings.seed, mesh, monitor))
    else:
        sets = _checked_sets(np.asarray(sets), text)
    return _without_crossings(sets) if settings.method == "merged" else sets


def sentence_lengths(text: ParallelText) -> Int[np.ndarray, "languages sentences"]:
    """The number of tokens of each sentence in each language."""
    return np.array([list(map(len, own)) for own in text.sentences.values()], np.int64)


def _given_links(
    text: ParallelText, sources: LinkSources, settings: TagSettings
) -> dict[tuple[str, str], Links]:
    lengths = dict(zip(text.sentences, sentence_lengths(text), strict=True))
    links: dict[tuple[str, str], Links] = {}
    for labels, source in sources.items():
        if isinstance(labels, str) or len(labels) != 2:
            raise InputError(f"links go under a pair of languages, not under {labels!r}")
        first, second = (find_language(label, lengths) for label in labels)
        if first == second or {(first, second), (second, first)} & links.keys():
            raise InputError(f"links for {first}-{second}: give each pair of two languages once")
        if path := as_path(source):
            rows = read_links(path, lengths[first], lengths[second], settings.encoding)
        else:
            rows = np.asarray(source, np.int64).reshape(-1, 3)
            at = rows[:, 0].clip(0, len(text.ids) - 1)
            limit = np.stack([at + 1, lengths[first][at], lengths[second][at]], axis=1)
            if ((rows < 0) | (rows >= limit)).any():
                raise InputError(f"a link for {first}-{second} is outside its sentences")
        links[first, second] = rows
    return links


def _checked_sets(sets: np.ndarray, text: ParallelText) -> Sets:
    lengths = sentence_lengths(text)
    if sets.ndim != 2 or sets.shape[1] != len(lengths) or sets.dtype.kind != "i":
        raise InputError(f"aligned sets must be integers in {len(lengths)} columns, one a language")
    sets = sets[(sets >= 0).sum(1) > 1]
    sentence = np.stack(
        [np.searchsorted(e, c, "right") for e, c in zip(lengths.cumsum(1), sets.T, strict=True)], 1
    )
    apart = (sets >= 0) & (sentence != sentence.max(1, keepdims=True))
    repeated = any(
        np.bincount(c[c >= 0]).max(initial=0) > 1 for c in sets.clip(max=lengths.sum(1)).T
    )
    if (sets >= lengths.sum(1)).any() or apart.any() or repeated:
        raise InputError("aligned sets must each lie within one sentence, and share no token")
    return sets


def _without_crossings(pairs: Sets) -> Sets:
    """Drop, from left to right, each link that crosses an earlier one (Snyder et al. 2008)."""
    pairs = pairs[np.argsort(pairs[:, 0])]
    return pairs[pairs[:, 1] == np.maximum.accumulate(pairs[:, 1])]
