import numpy as np
import pytest

from jaxmuto.errors import InputError
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.tagging.evaluation.scores import score_tags, vote
from jaxmuto.tagging.protocol import GoldCorpus, shuffled
from jaxmuto.tagging.settings import ProtocolSettings, TagSettings


@pytest.fixture(scope="module")
def corpus(invented):
    return GoldCorpus(invented.treebanks)


def accuracy(corpus, protocol, **settings):
    found = corpus.evaluate(TagSettings(**settings), ProtocolSettings(**protocol))
    return found.metrics["accuracy"]


def test_the_references_come_in_order(corpus):
    random, noun, supervised = (
        accuracy(corpus, {"reference": name}) for name in ("random", "noun", "supervised")
    )
    assert 50 < random < noun < 90 < supervised
    smaller = accuracy(corpus, {"reference": "random", "lexicon_top": 10})
    assert smaller < random < accuracy(corpus, {"reference": "random", "lexicon_above": 0})


def test_pairs_report_average_oracle_and_voting(corpus):
    found = corpus.evaluate(TagSettings(method="merged", sweeps=30))
    figures = [found.metrics[f"{kind}accuracy"] for kind in ("", "oracle_", "voting_")]
    assert figures[0] == figures[1] == figures[2] > accuracy(corpus, {"reference": "noun"})
    assert found.tagger.metrics["sentences"] == 300


def test_a_resumed_evaluation_reads_its_links_back(invented, tmp_path, monkeypatch):
    def accuracy():
        monitor = Monitor(progress=False, checkpoints=tmp_path)
        settings = TagSettings(method="merged", sweeps=30)
        return GoldCorpus(invented.treebanks).evaluate(settings, monitor=monitor).metrics

    first = accuracy()
    monkeypatch.delattr("jaxmuto.tagging.alignment.pairs.Training")
    assert accuracy() == first


def test_the_shuffled_control_keeps_the_text_but_not_the_links(corpus):
    tokens = sum(map(len, corpus.text.sentences["qaa"]))
    text, sets = shuffled(corpus.text, np.tile(np.arange(tokens)[:, None], 2), seed=0)
    for name, sentences in text.sentences.items():
        assert sorted(sentences) == sorted(corpus.text.sentences[name]) != sentences
    assert (np.sort(sets, axis=0) == np.arange(tokens)[:, None]).all()
    assert (sets[:, 0] == sets[:, 1]).mean() < 0.25


def test_scores_leave_out_punctuation_and_missing_tags():
    score = score_tags([["N", "V", "PUNCT", "_"]], [["N", "N", "N", "N"]])
    assert score == (50, 2, ["N", "V"], [[1, 0], [1, 0]])
    assert vote([[["N", "A"]], [["V", "B"]], [["V", "C"]]]) == [["V", "A"]]


def test_a_protocol_that_cannot_apply_is_refused(corpus):
    with pytest.raises(InputError, match="reference uses none"):
        ProtocolSettings(reference="noun", shuffle_sets=True)
    with pytest.raises(InputError, match="one must keep its lexicon"):
        accuracy(corpus, {"without_lexicon": ["qaa", "qab"]})
    with pytest.raises(InputError, match="shuffle_sets needs"):
        accuracy(corpus, {"shuffle_sets": True}, method="monolingual")


def test_eight_languages_help_each_other_on_pud(real_data):
    languages = ["en", "de", "es", "fr", "it", "pt", "sv", "cs"]
    corpus = GoldCorpus({name: real_data / f"tagging/pud/{name}.conllu.gz" for name in languages})
    together, alone = (
        corpus.evaluate(TagSettings(method=method)).metrics for method in ("product", "monolingual")
    )
    assert together["accuracy"] > 85
    for name, own in alone["accuracy_by_language"].items():
        assert together["accuracy_by_language"][name] > own - 1
