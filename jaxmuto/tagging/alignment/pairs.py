"""Word links for two files, for two lists of sentences, or for every pair of many languages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from jax.sharding import Mesh
from jaxtyping import Int

from jaxmuto.errors import InputError
from jaxmuto.machine import core_count
from jaxmuto.sampling.devices import check_host_memory, device_mesh, platform
from jaxmuto.sampling.isolation import IsolatedPool, isolated
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.tagging.alignment.agreement import HMM, MODEL_ONE, compiled
from jaxmuto.tagging.alignment.conflicts import without_conflicts
from jaxmuto.tagging.alignment.em import LinkPosterior, Training
from jaxmuto.tagging.alignment.settings import AlignSettings
from jaxmuto.tagging.alignment.slips import slipped_lines
from jaxmuto.tagging.alignment.tiles import WIDEST, Shapes, choose_shapes
from jaxmuto.tagging.alignment.words import AlignerSide, encode
from jaxmuto.tagging.inputs.sentences import Sentences, parallel_lengths
from jaxmuto.text.files import write_lines
from jaxmuto.text.language_check import check_languages
from jaxmuto.text.links import write_links
from jaxmuto.text.parallel import ParallelText, Sentence, read_parallel

Links = Int[np.ndarray, "links 3"]
"""Sorted rows of sentence, position in the first language, position in the second."""

_SURE_THRESHOLD = 0.3
_PLENTY_OF_TOKENS = 50_000
_QUICK_ROUNDS: dict[str, Any] = {"model_one_rounds": 2, "hmm_rounds": 2}
"""With plenty of tokens a language, the sure links are found in fewer rounds."""
_PAIRS_AT_ONCE = 8
"""More would only wait for Python's lock."""
_BYTES_PER_CELL = 32
_STAGE = "aligning words"


@dataclass(frozen=True)
class Alignment:
    """A text in two languages, as it was split into words, and the links between them."""

    text: ParallelText
    links: Links

    def save(self, path: str | Path) -> None:
        """Write a line for each sentence pair, with 0-based `i-j` links.

        Parameters
        ----------
        path
            The file to write.
        """
        write_links(Path(path), self.links, len(self.text.ids))

    def save_words(self, path: str | Path) -> None:
        """Write the words that the links count, as `first ||| second`; `_` joins a spaced word.

        Parameters
        ----------
        path
            The file to write.
        """

        def spaced(sentence: Sentence) -> str:
            return " ".join("_".join(word.split()) or "_" for word in sentence)

        pairs = zip(*self.text.sentences.values(), strict=True)
        write_lines(path, (" ||| ".join(map(spaced, pair)) for pair in pairs))


def align(
    sources: Mapping[str, Any],
    *,
    sentence_links: Sequence[Path] = (),
    monitor: Monitor | None = None,
    **settings: Any,
) -> Alignment:
    """Link the words of a text to those of its translation.

    Translations that slip out of line are refused, with the line where they start to.

    Parameters
    ----------
    sources
        Two languages, each with a path or a list of sentences.
    sentence_links
        The alignment files of TEI input.
    monitor
        Progress.
    **settings
        Fields of `AlignSettings`.

    Examples
    --------
    >>> align({"en": "en.txt", "de": "de.txt"}).links.shape[1]
    3
    """
    chosen = AlignSettings(**settings)
    if len(sources) != 2:
        raise InputError(f"word alignment takes exactly two languages, not {len(sources)}")
    text = read_parallel(sources, chosen, sentence_links)
    check_languages(text.sentences)
    _, slipped = slipped_lines(text.sentences, text.ids).values()
    first, second = text.sentences.values()
    links = align_pair(first, second, chosen, monitor or Monitor(), list(sources))
    return Alignment(text, links[~slipped[links[:, 0]]])


@isolated()
def align_pair(
    first: Sentences,
    second: Sentences,
    settings: AlignSettings,
    monitor: Monitor | None = None,
    languages: Sequence[str] = ("und", "und"),
) -> Links:
    """The links between two lists of sentences. `languages` choose the rules for lower case."""
    if len(first) != len(second):
        raise InputError(f"cannot align {len(first)} sentences with {len(second)}")
    mesh = device_mesh(settings.device).local_mesh
    rounds = settings.model_one_rounds + settings.hmm_rounds
    with (monitor or Monitor(progress=False)).bar(_STAGE, rounds) as show:
        sides, shapes = _prepare([first, second], languages, settings, mesh, pairs_at_once=1)
        return _align(sides, shapes, settings, mesh, show)


@isolated()
def align_all(
    text: ParallelText, mesh: Mesh, monitor: Monitor | None = None
) -> dict[tuple[str, str], Links]:
    """Sure, one-to-one links for every pair of languages."""
    monitor = monitor or Monitor(progress=False)
    slipped = slipped_lines(text.sentences, text.ids)
    tokens = np.median(parallel_lengths(text.sentences.values()).sum(axis=1))
    rounds = _QUICK_ROUNDS if tokens > _PLENTY_OF_TOKENS else {}
    settings = AlignSettings(threshold=_SURE_THRESHOLD, one_to_one=True, **rounds)
    pairs = list(combinations(text.sentences, 2))
    mesh, workers = mesh.local_mesh, min(core_count(), _PAIRS_AT_ONCE, len(pairs))

    def compute() -> dict[str, np.ndarray]:
        found = {}
        # Several pairs at once, so that the host's share of the work uses every core too.
        with monitor.bar(_STAGE, len(pairs)) as show, IsolatedPool(workers) as pool:
            sides, shapes = _prepare(
                list(text.sentences.values()), list(text.sentences), settings, mesh, workers
            )
            one_pair = partial(_align, shapes=shapes, settings=settings, mesh=mesh)
            for number, links in enumerate(pool.map(one_pair, combinations(sides, 2))):
                found[str(number)] = links
                show(len(found))
        return found

    found = monitor.remember(_STAGE, compute) if pairs else {}
    return {
        (first, second): links[~(slipped[first] | slipped[second])[links[:, 0]]]
        for number, (first, second) in enumerate(pairs)
        for links in [found[str(number)]]
    }


def _prepare(
    texts: Sequence[Sentences],
    languages: Sequence[str],
    settings: AlignSettings,
    mesh: Mesh,
    pairs_at_once: int,
) -> tuple[list[AlignerSide], Shapes]:
    """Encode each text while other threads compile the programs that the pairs will need."""
    lengths = parallel_lengths(texts)
    *_, second_longest, longest = np.sort(lengths, axis=0)
    cells = longest @ np.minimum(second_longest, WIDEST) * pairs_at_once
    check_host_memory(_BYTES_PER_CELL * cells, "the number of sentences")
    shapes = choose_shapes(lengths, on_cpu=platform(mesh) == "cpu")
    with IsolatedPool(core_count()) as pool:
        programs = pool.map(partial(compiled, mesh), shapes, shapes.values())
        sides = [
            encode(text, language, settings.stem_count)
            for text, language in zip(texts, languages, strict=True)
        ]
        list(programs)
    return sides, shapes


def _align(
    sides: Sequence[AlignerSide],
    shapes: Shapes,
    settings: AlignSettings,
    mesh: Mesh,
    show: Callable[[int], None] = lambda _: None,
) -> Links:
    first, second = sides
    training = Training(first, second, shapes, mesh)
    models = [MODEL_ONE] * settings.model_one_rounds + [HMM] * settings.hmm_rounds
    for done, model in enumerate(models, start=1):
        training.step(model)
        show(done)
    posterior = training.posterior(settings.threshold)
    i, j = (_one_to_one(posterior) if settings.one_to_one else posterior.tokens).T
    sentence = np.searchsorted(first.offsets, i, side="right") - 1
    links = np.stack([sentence, i - first.offsets[sentence], j - second.offsets[sentence]], axis=1)
    return links[np.lexsort((j, i))].astype(np.int32)


def _one_to_one(posterior: LinkPosterior) -> Int[np.ndarray, "links 2"]:
    """The links that are the best of both their words. The earlier of two equal ones wins."""
    tokens, weights = posterior
    first, second = tokens.astype(np.int64).T
    # A positive float's bits are ordered as it is.
    rank = weights.view(np.int32).astype(np.int64) << 32 | np.arange(len(weights))[::-1]
    return tokens[without_conflicts(np.stack([2 * first, 2 * second + 1]), rank)]
