import copy
import dataclasses
import html
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from jaxmuto.errors import InputError
from jaxmuto.report.charts import trace_chart
from jaxmuto.report.page import write_report
from jaxmuto.report.topic_page import top_rows
from jaxmuto.report.wording import direction
from jaxmuto.sampling.sites import SiteDraws
from jaxmuto.tagging.protocol import Evaluation
from jaxmuto.topics.estimator import MuTo
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.matching.ties import Ties


@pytest.fixture
def report(tmp_path):
    def write(model, evaluation=None, inputs=None):
        write_report(model, tmp_path / "report.html", evaluation, inputs=inputs)
        return (tmp_path / "report.html").read_text("utf-8")

    return write


def test_pages_are_self_contained_and_keep_text_as_text(muto, tagger, score, report):
    for page in (report(muto, {"<u>": 1}), report(tagger, {"en": score})):
        assert not re.search(r"https?:|<link|url\(|@import|<[^<>]* src=|href=\"(?!#)", page)
        assert not re.search("<img|<script>document|<b>X|<u>|<!--|<i>0<", page)
        assert "{{7*7}}" in page


def test_inputs_are_named_without_their_folders(muto, refitted, report):
    settings = muto.settings.model_copy(update={"dictionary": (Path("/home/ada/words.tsv"),)})
    texts = {"EN": "/home/ada/en/train.txt", "ar": "/home/ada/ar/train.txt", "zh": "-"}
    page = report(refitted(settings=settings), inputs={"texts": texts, "priors": "/ada/own.py:f"})
    names = re.findall("<bdi>(.*?)</bdi>", page[: page.index("How far to trust")])
    assert {"en/train.txt", "ar/train.txt", "standard input", "words.tsv", "own.py:f"} < {*names}
    assert "ada/" not in page


def test_a_model_of_format_1_gets_a_whole_page_that_claims_no_sharing(report):
    page = report(MuTo.load(Path(__file__).parents[1] / "fixtures/format-1/topics"))
    assert "did not test whether a topic is the same theme" in page
    assert len(re.findall('<article|<a href="#topic-\\d">\\d</a> [<\n]', page)) == 2 * 4
    assert 'data-mark="shared"' not in page.partition("<body>")[2]


def test_own_sites_are_shown_with_their_intervals(refitted, report):
    draws = np.random.default_rng(0).normal(size=(2, 2000))
    sites = {
        "<slope>": 5 + draws,
        "table": np.broadcast_to(draws[..., None, None], (2, 2000, 500, 25)),
    }
    page = report(refitted(site_draws=SiteDraws(sites, np.tile(np.arange(2000) < 50, (2, 1)), {})))
    row = re.search(r"&lt;slope&gt;</th>.*?<td>([\d.]+)</td><td>(.*?) to (.*?)</td>", page)
    assert list(map(float, row.groups())) == pytest.approx([5, 3.04, 6.96], abs=0.1)
    assert "table[1, 24]" in page and "50 of its 12,500 numbers" in page
    assert "100 of the 4,000 draws of the fit&#39;s own sites diverged" in page


def test_a_tagger_without_parallel_text_is_not_warned_of_alignment(tagger, report):
    model = copy.copy(tagger)
    model.metrics = copy.deepcopy(tagger.metrics) | {"sentences": 0, "aligned_sets": 0}
    for own in model.metrics["languages"].values():
        own |= {"aligned": 0.0, "lexicon_words": 0, "tagged_tokens": 123}
    model.samples = [
        own | {"words": own["words"] | {"ar": []}, "tags": own["tags"] | {"ar": []}}
        for own in tagger.samples
    ]
    page = report(model)
    assert page.count("<td>123</td>") == 4
    assert not re.search("are aligned|no translation|only through the alignment|in lexicon", page)
    model.metrics["languages"]["ar"]["tagged_tokens"] = 0
    assert "The tags of ar come only through the alignment" in report(model)
    for own in model.metrics["languages"].values():
        own["tagged_tokens"] = own["tokens"]
    page = report(model)
    assert "no tag was sampled" in page and "chains agree" not in page


def test_text_that_is_hardly_aligned_is_warned_of(tagger, report, monkeypatch):
    assert "tokens are aligned" not in report(tagger)
    monkeypatch.setitem(tagger.metrics["languages"]["ar"], "aligned", 0.19)
    assert "Only 19% of the ar tokens are aligned" in report(tagger)


def test_warnings_stand_above_the_topics(muto, refitted, report):
    metrics = copy.deepcopy(muto.metrics)
    metrics["languages"]["zh"] |= {"weak": True, "weak_because": ["3 seed pairs"]}
    top = report(refitted(metrics=metrics, chain_topics=np.eye(13)[:9].reshape(3, 3, 13)))
    top = top[: top.index('<section id="topics"')]
    assert "1 of the 31 ar documents are empty" in top
    assert "Too little ties en and zh together (3 seed pairs)" in top
    assert "The 3 chains disagree" in top
    assert "Too little" not in report(muto)


def test_union_shows_each_languages_own_words_and_no_pairs(muto, refitted, report):
    page = report(refitted(settings=muto.settings.model_copy(update={"method": "union"})))
    card = html.unescape(re.search(r'id="topic-0".*?<details', page, re.DOTALL)[0])
    assert all(muto.top_words(0, label)[0][0] in card for label in muto.languages)
    assert "<table" not in card


def test_a_tagger_without_sets_or_scores_has_no_empty_sections(tagger, report):
    model = copy.copy(tagger)
    model.superlingual = tagger.superlingual[:1, :0]
    model.superlingual_usage = tagger.superlingual_usage[:1, :0]
    model.chain_agreement = tagger.chain_agreement[:1, :1]
    model.trace = {name: values[:1] for name, values in tagger.trace.items()}
    sections = re.findall('<section id="(.*?)"', report(model))
    assert sections == ["overview", "sentences", "chains", "details"]


def test_an_evaluation_of_pairs_needs_no_model(score, report):
    metrics = {}
    for name, value in (("accuracy", 41.0), ("oracle_accuracy", 62.0), ("voting_accuracy", 50.0)):
        metrics |= {name: value, f"{name}_by_language": {"en": value}}
    page = report(None, Evaluation(metrics, {"en": score}, None))
    assert re.findall(r"\d+\.\d%(?=</)", page) == ["41.0%", "41.0%", "62.0%", "50.0%"]
    with pytest.raises(InputError, match="needs a model"):
        report(None)


def test_a_large_model_makes_a_bounded_page(muto, refitted, report):
    topics, pairs, random = 1100, 34_000, np.random.default_rng(0)
    languages = {}
    for label, own in muto.fitted.languages.items():
        words = ["\ud800" + "x" * 10**6, *(f"word{n}" for n in range(1, pairs))]
        shares = random.random((len(own.documents.ids), topics), np.float32)
        languages[label] = dataclasses.replace(
            own,
            vocabulary=dataclasses.replace(own.vocabulary, words=words),
            documents=own.documents._replace(shares=shares),
            candidates=Edges(np.arange(pairs), np.arange(pairs), np.ones(pairs)),
            word_topics=np.broadcast_to(random.random((pairs, 1), np.float32), (pairs, topics)),
        )
    pairing = dataclasses.replace(muto.fitted.pairing, words=np.tile(np.arange(pairs), (3, 1)).T)
    model = refitted(
        languages=languages,
        pairing=pairing,
        scores=np.ones(pairs),
        ties=Ties(*random.random((2, 2, topics))),
        chain_topics=np.broadcast_to(random.random(pairs, np.float32), (1, topics, pairs)),
        trace={"log_joint": random.random((1, 100_000))},
        trace_sweeps=np.arange(100_000) + 1,
    )
    page = report(model)
    assert len(page.encode()) < 6e6
    assert "666 of the 1,100 topics and 33,333 of the 34,000 pairs" in page


@given(st.integers(0, 2**31), st.integers(1, 1500), st.integers(1, 9), st.sampled_from([2, 10**6]))
def test_top_rows_are_those_of_a_stable_sort(seed, rows, count, levels):
    table = np.random.default_rng(seed).integers(levels, size=(rows, 3)).astype(float)
    assert np.array_equal(top_rows(table, count), np.argsort(-table, 0, kind="stable")[:count].T)


@given(arrays(np.float32, st.tuples(st.integers(1, 3), st.integers(1, 6))))
def test_any_trace_stays_inside_its_chart(values):
    chart = trace_chart(np.arange(values.shape[1]) + 1, values, values.shape[1] // 2)
    left, right, top, bottom = chart.box
    for point in " ".join(chart.lines).split():
        x, y = map(float, point.split(","))
        assert left <= x <= right
        assert top <= y <= bottom
    assert 1 <= len(chart.y_ticks) <= 6


def test_direction_follows_most_letters_not_the_first():
    assert direction("BBC أعلنت اليوم") == direction("12 שלום") == "rtl"
    assert direction("שלום means peace") == direction("") == direction("狗") == "ltr"
