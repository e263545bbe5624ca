"""All the scores of a fitted model, as one dictionary of figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jaxmuto.errors import InputError
from jaxmuto.text.corpus import Corpus
from jaxmuto.topics import lookup, scores
from jaxmuto.topics.evaluation.held_out import complete_documents
from jaxmuto.topics.evaluation.settings import ScoreSettings
from jaxmuto.topics.fitted import Fitted
from jaxmuto.topics.inference import Inference
from jaxmuto.topics.priors.word_lists import WordList, WordPair, joined_language
from jaxmuto.topics.search.index import SearchIndex

ByLanguage = dict[str, dict[str, float]]


def evaluate(
    fitted: Fitted,
    infer: Inference,
    settings: ScoreSettings,
    gold: Sequence[WordList],
    corpora: Mapping[str, Corpus],
    held_out: Mapping[str, Corpus],
) -> dict[str, Any]:
    """Each figure as its mean over languages, and under `NAME_by_language`.

    `corpora` are the documents to match and the reference text of coherence. Without them the
    training documents are matched. A figure of two languages is filed under the later one.
    """
    first = fitted.first
    if settings.paired and corpora and (first not in corpora or len(corpora) < 2):
        raise InputError(f"paired needs documents in {first} and in another language")
    if settings.search and not corpora:
        raise InputError("search is scored on documents; give them for each language")
    words = {
        name: lookup.typical_words(own, settings.top_words)
        for name, own in fitted.languages.items()
    }
    found: ByLanguage = {name: {"diversity": scores.diversity(top)} for name, top in words.items()}
    for label, accuracy in _accuracies(fitted, gold).items():
        found[label]["translation_accuracy"] = accuracy

    ids = {label: own.documents.ids for label, own in fitted.languages.items()}
    proportions = {label: own.documents.shares for label, own in fitted.languages.items()}
    counts = {}
    for label, corpus in corpora.items():
        counts[label] = fitted.languages[label].vocabulary.count(corpus)
        within = scores.coherence(counts[label], words[label])
        found[label].update(coherence=within.npmi, coherence_coverage=within.coverage)
        if settings.paired:
            ids[label] = corpus.ids
            proportions[label] = infer.proportions(label, corpus)

    for label in (corpora or found) if settings.paired else ():
        if label == first:
            continue
        rows = scores.counterparts(ids[first], ids[label])
        found[label] |= scores.document_matching(
            proportions[first], proportions[label], rows
        )._asdict()
        if corpora:
            across = scores.cross_coherence(
                counts[first][rows[0]], words[first], counts[label][rows[1]], words[label]
            )
            found[label].update(
                cross_coherence=across.npmi, cross_coherence_coverage=across.coverage
            )
        if settings.search:
            found[label]["search_top1"] = _search_top1(fitted, infer, corpora, first, label)

    completed = {name: complete_documents(fitted, name, c, infer) for name, c in held_out.items()}
    for label, own in completed.items():
        found[label] |= {f"held_out_{name}": value for name, value in own._asdict().items()}
    return _summary(found)


def _summary(found: ByLanguage) -> dict[str, Any]:
    metrics: dict[str, Any] = {}
    for figure in dict.fromkeys(name for own in found.values() for name in own):
        values = {label: own[figure] for label, own in found.items() if figure in own}
        if figure == "held_out_tokens":
            metrics[figure] = sum(values.values())
        else:
            by_token = figure.startswith("held_out")
            weights = [found[label]["held_out_tokens"] if by_token else 1 for label in values]
            metrics[figure] = float(np.average(list(values.values()), weights=weights))
        metrics[f"{figure}_by_language"] = values
    return metrics


def _accuracies(fitted: Fitted, gold: Sequence[WordList]) -> dict[str, float]:
    """The accuracy of each language that a gold list joins to the first."""
    labels = list(fitted.languages)
    spelt = [[word.lower() for word in own.vocabulary.words] for own in fitted.languages.values()]
    known: dict[int, set[WordPair]] = {}
    for name, pairs in gold:
        number, turned = joined_language(name, pairs, dict(zip(labels, spelt, strict=True)))
        firsts, seconds = set(spelt[0]), set(spelt[number])
        lowered = ((pair[turned].lower(), pair[not turned].lower()) for pair in pairs)
        entries = {(a, b) for a, b in lowered if a in firsts and b in seconds}
        if not entries:
            raise InputError(f"{name} has no pair of words from the model's vocabularies")
        known.setdefault(number, set()).update(entries)
    found = {}
    for number, entries in sorted(known.items()):
        rows = fitted.pairing.words[:, [0, number]]
        pairs = [(spelt[0][i], spelt[number][j]) for i, j in rows.tolist() if min(i, j) >= 0]
        found[labels[number]] = scores.translation_accuracy(pairs, entries)
    return found


def _search_top1(
    fitted: Fitted, infer: Inference, corpora: Mapping[str, Corpus], first: str, second: str
) -> float:
    """The share of counterparts that come first without a tie, as the mean of both directions."""
    shares = []
    for source, target in ((first, second), (second, first)):
        hits = SearchIndex(fitted, infer, target, corpora[target]).rank(corpora[source], source, 2)
        queries, wanted = scores.counterparts(hits.queries, hits.ids)
        alone = (hits.scores[queries, :1] > hits.scores[queries, 1:]).all(axis=1)
        shares.append(np.mean((hits.documents[queries, 0] == wanted) & alone))
    return 100 * float(np.mean(shares))
