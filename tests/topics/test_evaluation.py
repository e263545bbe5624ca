import json

import numpy as np
import pytest

from jaxmuto.errors import InputError
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.topics.evaluation import protocol
from jaxmuto.topics.evaluation.settings import TopicProtocolSettings
from jaxmuto.topics.settings import TopicSettings
from tests.topics import toy


def test_every_figure_is_a_number_for_the_right_languages():
    gold = [[(b.upper(), a) for a, b in toy.translations("de")], toy.translations("fr")[::2]]
    found = toy.model().evaluate(toy.texts(40, 2), gold=gold, paired=True, search=True)
    json.dumps(found, allow_nan=False)
    assert found["translation_accuracy_by_language"]["de"] == 100
    assert 40 <= found["translation_accuracy_by_language"]["fr"] <= 60
    assert list(found["top1_by_language"]) == ["de", "fr"]
    assert found["misranked"] < 10
    assert found["search_top1"] > found["top1"]
    assert min(found["coherence"], found["cross_coherence"]) > 0.3
    assert found["diversity"] == 100
    assert found["held_out_tokens"] == 3 * 40 * 75


def test_training_documents_score_as_they_do_when_read_again():
    stored, again = (toy.model().evaluate(given, paired=True) for given in (None, toy.texts()))
    assert (stored["misranked"], stored["top1"]) == (again["misranked"], again["top1"])


def test_numbered_documents_are_not_taken_for_counterparts_unasked():
    assert "top1" not in toy.model().evaluate()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"gold": [("no", "nein")]}, "no pair of words"),
        ({"search": True}, "set paired"),
        ({"search": True, "paired": True}, "give them"),
        ({"paired": True, "sources": {"de": ["a"]}}, "needs documents in en"),
        ({"pared": True}, "did you mean 'paired'"),
    ],
)
def test_impossible_scores_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        toy.model().evaluate(**arguments)


@pytest.mark.parametrize("language", ["en", "fr"])
def test_completion_is_a_distribution_over_the_whole_vocabulary(language):
    words = toy.lexicon()[language]
    assert len(toy.model().pairs) < len(words), "some words must be unmatched"
    chances = [np.exp(toy.model().score([f"{words[0]} {word}"], language)) for word in words]
    assert sum(chances) == pytest.approx(1, abs=1e-5)


def test_topics_predict_better_than_frequencies_only_where_there_are_topics():
    texts = list(toy.texts(40, 2)["de"].values())
    found = toy.model().held_out(texts, "de")
    assert found.log_likelihood > found.unigram_log_likelihood + 0.2
    assert found.unknown_rate == pytest.approx(1 / 151)
    mixed = np.random.default_rng(0).permutation(" ".join(texts).split()).reshape(40, -1)
    found = toy.model().held_out(mixed.tolist(), "de")
    assert found.log_likelihood < found.unigram_log_likelihood + 0.01
    with pytest.raises(InputError, match="none is scored"):
        toy.model().score(["unknown words", ""], "de")


def test_disjoint_halves_hide_every_counterpart(tmp_path):
    gold = tmp_path / "gold.tsv"
    gold.write_text("".join(f"{a}\t{b}\n" for a, b in toy.translations("de")))
    corpus = protocol.TopicCorpus({name: toy.texts()[name] for name in ("en", "de")})
    settings = TopicSettings(**toy.SETTINGS, method="prior-only", dictionary=gold)
    split = TopicProtocolSettings(gold=gold, paired=True, disjoint_halves=True, held_out_share=0.2)
    metrics, model = corpus.evaluate(settings, split, Monitor(False))
    english, german = (set(own.ids) for own in model.documents.values())
    assert (len(english), len(german), len(english | german)) == (60, 60, 120)
    assert metrics["held_out_tokens"] == 2 * 90 * 75
    assert metrics["translation_accuracy"] == 100
    assert metrics["misranked"] < 15
    assert corpus.corpora(settings) is corpus.corpora(TopicSettings(**toy.SETTINGS, seed=3))
    assert corpus.corpora(settings) is not corpus.corpora(TopicSettings(tokenized=True))


def test_the_split_does_not_depend_on_the_order_of_documents():
    def kept(order):
        sources = {name: dict(order(own.items())) for name, own in toy.texts().items()}
        corpora = {side.language: side.corpus.ids for side in toy.sides(sources)}
        rows = protocol._training_rows(corpora, TopicProtocolSettings(disjoint_halves=True))
        return {name: set(np.array(corpora[name])[rows[name]]) for name in rows}

    assert kept(list) == kept(reversed)
