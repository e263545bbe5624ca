"""Names of several words, such as `New York`: found in a corpus, and matched by their lemmas."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np
from jaxtyping import Int8, Int64

from jaxmuto.text.analysis import Case
from jaxmuto.text.cores import in_threads
from jaxmuto.text.languages import capitalises_nouns
from jaxmuto.text.spellings import Block
from jaxmuto.text.word_rules import WordRules
from jaxmuto.text.word_stream import WordStream

Phrase = tuple[str, ...]
"""Words in their own case."""

_LEAST_USES, _LEAST_RATE = 5, 2e-6
_LEAST_DOCUMENTS = 3
_LONGEST_LINK = 3
"""Letters in a word such as the `de` of `Rio de Janeiro`."""
_UNSPACED = ("\u0e00", "\u0eff"), ("\u1000", "\u109f"), ("\u1780", "\u17ff"), ("\u3040", "\u9fff")


def phrase_term(phrase: Phrase, rules: WordRules) -> str:
    """The words folded, and joined as their script joins them."""
    spaced = not any(low <= phrase[0][-1] <= high for low, high in _UNSPACED)
    return (" " if spaced else "").join(map(rules.form, phrase)).replace("' ", "'")


def phrase_keys(phrase: Phrase, rules: WordRules) -> Iterator[Phrase]:
    """The runs of lemmas that are this phrase, whichever words have capitals."""
    spellings = ((word, rules.form(word)) for word in phrase)
    keys = (dict.fromkeys(rules.lemma(word) or pair[1] for word in pair) for pair in spellings)
    return product(*keys)


class PhraseFinder:
    """Finds runs of lemmas in a stream, by walking a trie from every place at once."""

    def __init__(self, stream: WordStream, runs: Iterable[Sequence[int]]) -> None:
        self._keys, self._width = stream.keys, len(stream.key_index)
        edges: dict[int, int] = {}
        labels: dict[int, int] = {}
        starts, is_second = np.zeros(self._width, np.int32), np.zeros(self._width, bool)
        for label, run in enumerate(runs):
            node = 0
            for key in run:
                node = edges.setdefault(node * self._width + key, len(edges) + 1)
            starts[run[0]], is_second[run[1]] = edges[run[0]], True
            labels.setdefault(node, label)
        self._starts = starts[self._keys]
        self._is_start, self._is_second = self._starts > 0, is_second[self._keys]
        self._edges, self._targets = np.array([*sorted(edges.items()), (2**62, 0)]).T.copy()
        self._labels = np.full(len(edges) + 1, -1)
        self._labels[list(labels)] = list(labels.values())

    def find(self, block: Block) -> Int64[np.ndarray, "3 matches"]:
        """The first place, the last place and the label of every match, overlapping ones too."""
        places = np.flatnonzero(self._is_start.take(block.items))
        places = places[self._is_second.take(block.items.take(places + 1))]
        nodes = self._starts[block.items[places]].astype(np.int64)
        found = [np.zeros((3, 0), np.int64)]
        # A block ends with a full stop, which ends every walk.
        while len(places):
            length = len(found)
            wanted = nodes * self._width + self._keys[block.items[places + length]]
            at = np.searchsorted(self._edges, wanted)
            goes_on = self._edges[at] == wanted
            places, nodes = places[goes_on], self._targets[at[goes_on]]
            matches = np.stack([places, places + length, self._labels[nodes]])
            found.append(matches[:, matches[2] >= 0])
        return np.concatenate(found, axis=1)

    def apart(
        self, block: Block, case: Int8[np.ndarray, " items"], needs_capitals: np.ndarray
    ) -> Int64[np.ndarray, "3 matches"]:
        """The matches that are written as their labels need: the leftmost, then the longest.

        A document with no capital at all, such as a typed query, needs none.
        """
        first, last, label = matches = self.find(block)
        fits = ~needs_capitals[label] | (np.minimum(case[first], case[last]) >= Case.TITLE)
        if not fits.all():
            has_capital = np.maximum.reduceat(case, block.offsets) >= Case.TITLE
            fits |= ~has_capital[block.documents(first)]
        matches = matches[:, fits]
        first, last, _ = matches = matches[:, np.lexsort((-matches[1], matches[0]))]
        return matches[:, first > np.maximum.accumulate(np.append(-1, last))[:-1]]


def _candidates(
    stream: WordStream, is_ordinary: np.ndarray, opens: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The common runs of two or three lemmas that could be names, and their counts.

    Each is given as the words of its commonest spelling, with -1 for no middle word. A run at the
    start of a sentence is no evidence if its first word often `opens` one, or if that and the next
    are ordinary words.
    """
    import polars as pl

    total = np.bincount(stream.keys, stream.uses.total)[stream.keys]
    least = max(_LEAST_USES, _LEAST_RATE * stream.size)
    is_common = total >= least
    is_end = is_common & stream.has_lemma & np.isin(stream.case, (Case.TITLE, Case.NONE))
    is_middle = is_end & (stream.case == Case.TITLE)
    for number in np.flatnonzero(is_common & (stream.case == Case.LOWER)).tolist():
        word = stream.words[number]
        is_middle[number] = len(word) <= _LONGEST_LINK and word[0].isalpha()

    has_none = bool((is_end & (stream.case == Case.NONE)).any())

    def runs(block: Block) -> "pl.DataFrame":
        items = np.append(block.items, np.int32(Case.FULL_STOP))
        ends, middles = is_end.take(items), is_middle.take(items)
        places = np.flatnonzero(ends[:-2] & (ends[1:-1] | (middles[1:-1] & ends[2:])))
        first, second = items.take(places), items.take(places + 1)
        is_doubtful = opens[first] | (is_ordinary[first] & is_ordinary[second])
        places = places[(items[places - 1] != Case.FULL_STOP) | ~is_doubtful]
        first, second, third = (items.take(places + step) for step in range(3))
        is_title = stream.case[first] == Case.TITLE
        two = is_end[second] & (stream.case[second] == stream.case[first])
        if has_none:
            # With no capitals to go by, only words that are about as common can be inseparable.
            ratio = total[first] / total[second]
            two &= is_title | ((ratio > 0.5) & (ratio < 2))
        three = is_middle[second] & is_end[third] & is_title
        columns = (
            np.concatenate([first[two], first[three]]),
            np.concatenate([np.full(two.sum(), -1, np.int32), second[three]]),
            np.concatenate([second[two], third[three]]),
        )
        return pl.DataFrame(columns, schema=places_in_run, orient="col")

    places_in_run = ["first", "middle", "last"]
    table = pl.concat(in_threads(runs, stream.blocks)).group_by(places_in_run).len()
    if stream.hosts.count > 1:
        every = np.concatenate(stream.hosts.gather(table.to_numpy()))
        table = pl.DataFrame(every, schema=table.columns, orient="row")
        table = table.group_by(places_in_run).sum()
    spelt, counts = table.drop("len").to_numpy(), table["len"].to_numpy()
    keys = pl.DataFrame(np.append(stream.keys, -1)[spelt], schema=places_in_run, orient="row")
    groups = keys.with_row_index().with_columns(uses=counts).group_by(places_in_run)
    commonest = pl.col("index").filter(pl.col("uses") == pl.col("uses").max())
    common = groups.agg(commonest, pl.col("uses").sum()).filter(pl.col("uses") >= least)

    def spelling(row: int) -> list[str]:
        return [stream.words[word] for word in spelt[row].tolist() if word >= 0]

    # Ties go by spelling, not by the order of the documents.
    rows = [min(tied, key=spelling) for tied in common["index"].to_list()]
    order = np.lexsort(spelt[rows].T)  # The hosts add up their evidence run by run.
    return spelt[rows][order], common["uses"].to_numpy()[order]


def _evidence(stream: WordStream, runs: np.ndarray) -> np.ndarray:
    """For each run: its uses in any case, with capitals, and before another capital; then its
    documents, and the uses of its last word in them."""
    finder = PhraseFinder(stream, ([key for key in run if key >= 0] for run in runs.tolist()))
    is_named = stream.case >= Case.NONE
    is_last = is_named & np.isin(stream.keys, runs[:, 2])
    width = len(stream.key_index)

    def counts(block: Block) -> np.ndarray:
        first, last, label = finder.find(block)
        named = is_named[block.items[first]] & is_named[block.items[last]]
        pairs = np.unique(block.documents(first[named]) * len(runs) + label[named])
        documents, used = np.divmod(pairs, len(runs))
        places = np.flatnonzero(is_last.take(block.items))
        lasts = np.sort(block.documents(places) * width + stream.keys[block.items[places]])
        wanted = documents * width + runs[used, 2]
        nearby = np.searchsorted(lasts, wanted, "right") - np.searchsorted(lasts, wanted)
        goes_on = named & (stream.case[block.items[last + 1]] == Case.TITLE)
        groups = [(own, None) for own in (label, label[named], label[goes_on], used)]
        groups.append((used, nearby))
        return np.stack([np.bincount(*group, minlength=len(runs)) for group in groups])

    return stream.summed(counts)


def learn_phrases(
    stream: WordStream, rules: WordRules, function_words: frozenset[str]
) -> list[Phrase]:
    """The names that the corpus uses as one word, each in its commonest spelling.

    A name qualifies if its last word is seldom used without it (`Hong Kong`), or if it is made of
    ordinary words that would mislead (`White House`). `Donald Trump` stays two words, so that it
    shares a term with `Trump`.
    """
    uses, keys = stream.uses, stream.keys
    is_function = stream.among(function_words)
    lower = np.bincount(keys, uses.total * (stream.case == Case.LOWER))
    inner = np.bincount(keys, uses.inner * (stream.case == Case.TITLE))
    named = np.bincount(keys, uses.total * np.isin(stream.case, (Case.TITLE, Case.NONE)))
    is_ordinary = (lower > 0.1 * inner) & (lower > 0)
    opens = is_function | (is_ordinary[keys] & capitalises_nouns(rules.language))
    spelt, counts = _candidates(stream, is_ordinary[keys], opens)
    if not len(spelt):
        return []
    runs = np.append(keys, -1)[spelt]
    first_word, middle_word, last_word = spelt.T
    first, _, last = runs.T
    in_any_case, with_capitals, continued, documents, nearby = _evidence(stream, runs)

    of_first = counts / np.maximum(np.where(is_ordinary, inner, named)[first], 1)
    of_last = with_capitals / named[last]
    is_linked = (middle_word >= 0) & (stream.case[middle_word] == Case.LOWER)
    is_bound = of_last >= np.where(is_linked, 0.9, 0.7)
    is_bound &= of_first >= np.where(is_linked | is_function[first_word], 0.3, 0)
    has_ordinary_end = is_ordinary[last]
    if capitalises_nouns(rules.language):
        # Any two nouns may meet, and a capital says little of the second.
        is_bound &= of_first >= 0.3
        has_ordinary_end = of_first >= 0.7
    misleads = is_ordinary[first] & has_ordinary_end & ~is_linked & ~is_function[first_word]
    misleads &= (with_capitals >= 0.6 * nearby) & (np.maximum(of_first, of_last) >= 0.15)
    is_inseparable = (np.minimum(of_first, of_last) >= 0.7) & ~is_function[first_word]
    is_inseparable &= ~is_function[last_word]
    is_name = np.where(stream.case[first_word] == Case.NONE, is_inseparable, is_bound | misleads)
    is_name &= (documents >= _LEAST_DOCUMENTS) & (with_capitals >= 0.8 * in_any_case)
    is_name &= continued < 0.7 * with_capitals  # `World Health` only starts a name.
    return sorted(tuple(stream.words[n] for n in run if n >= 0) for run in spelt[is_name].tolist())
