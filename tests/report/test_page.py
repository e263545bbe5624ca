import copy
import dataclasses
import html
import re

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
from jaxmuto.tagging.evaluation.scores import score_tags
from jaxmuto.tagging.protocol import Evaluation

SCORE = score_tags([["NOUN", "NOUN", "NOUN", "<b>X"]], [["NOUN", "VERB", "VERB", "<b>X"]])


@pytest.fixture
def report(tmp_path):
    def write(model, evaluation=None):
        write_report(model, tmp_path / "report.html", evaluation)
        return (tmp_path / "report.html").read_text("utf-8")

    return write


def test_pages_are_self_contained_and_keep_text_as_text(muto, tagger, report):
    for page in (report(muto, {"<u>": 1}), report(tagger, {"en": SCORE})):
        assert not re.search(r"https?:|<link|url\(|@import|<[^<>]* src=|href=\"(?!#)", page)
        assert not re.search("<img|<script>document|<b>X|<u>|<!--|<i>0<", page)
        assert "{{7*7}}" in page


def test_the_topic_page_in_a_browser(muto, awkward, report, browse, tmp_path):
    report(muto)
    found = browse(
        tmp_path / "report.html",
        """
        const rows = (query) => all(query).map((r) => [...r.cells].map((c) => c.textContent));
        const visible = () => all("article").filter((card) => !card.hidden).map((card) => card.id);
        const found = {
          topics: [0, 1, 2].map((n) => rows(`#topic-${n} tbody tr`)),
          documents: [0, 1, 2].map((n) => texts(`#topic-${n} .source bdi:nth-child(2)`)),
          pairs: rows("#pairs tr"),
          directions: all("blockquote").filter((quote) => /[ا-ي]/.test(quote.textContent))
            .map((quote) => getComputedStyle(quote).direction),
          overflow: document.documentElement.scrollWidth > innerWidth,
        };
        for (const query of ["CAFE", "كلب", "<IMG", "(absent"]) {
          type("#pair-search", query);
          type("#topic-search", query);
          found[query] = [rows("#pairs tr").map((row) => [row[0], +row.at(-1)]), visible()];
        }
        fire(Object.assign(all("#open-all")[0], {checked: true}), "change");
        return {...found, open: all("details[open]").length};
        """,
    )
    for topic in range(3):
        assert found["topics"][topic] == [list(pair) for pair, _ in muto.top_pairs(topic, 8)]
        best = [id for label in muto.languages for id, _ in muto.top_documents(topic, label, 3)]
        assert found["documents"][topic] == best
    assert [row[:3] for row in found["pairs"]] == [list(row[:3]) for row in muto.matching]
    assert set(found["directions"]) == {"rtl"}
    assert (found["overflow"], found["open"]) == (False, 3)
    for query, word in (("CAFE", "Café"), ("كلب", "dog"), ("<IMG", awkward[1])):
        topic = int(muto.word_topics(word, "en").argmax())
        assert found[query][0] == [[word, topic]]
        assert f"topic-{topic}" in found[query][1]
    assert found["(absent"] == [[], []]


def test_the_tagger_page_in_a_browser(tagger, report, browse, tmp_path):
    report(tagger, {"en": SCORE})
    found = browse(
        tmp_path / "report.html",
        """
        const first = ".sentences > :first-child";
        fire(all(`${first} [data-set="2"].token`)[0], "mouseover");
        return {
          words: texts(`${first} .token > bdi`),
          tags: texts(`${first} small bdi`),
          places: all(`${first} .token`).map((token) => token.getBoundingClientRect().left),
          links: all(`${first} path`).length,
          followed: texts(`${first} .token:not(.faded) > bdi`),
          values: texts("#superlingual .name"),
          confusions: all(".counts tr").map((row) => [...row.cells].map((c) => c.textContent)),
          accuracy: texts(".tiles dd")[0],
        };
        """,
    )
    words, tags = tagger.samples[0]["words"], tagger.samples[0]["tags"]
    assert found["words"] == words["en"] + words["ar"]
    assert found["tags"] == tags["en"] + tags["ar"]
    assert (np.diff(found["places"][:4]) > 0).all()
    assert (np.diff(found["places"][4:]) < 0).all()
    assert found["links"] == 4
    assert found["followed"] == [words["en"][1], words["ar"][1]]
    assert set(found["values"]) == {"NOUN", "VERB", "<b>X"}
    assert found["confusions"][1:] == [["<b>X", "1", "", "", "100%"], ["NOUN", "", "1", "2", "33%"]]
    assert found["accuracy"] == "50.0%"


def test_text_that_is_hardly_aligned_is_warned_of(tagger, report, monkeypatch):
    assert "tokens are aligned" not in report(tagger)
    monkeypatch.setitem(tagger.metrics["languages"]["ar"], "aligned", 0.19)
    assert "Only 19% of the ar tokens are aligned" in report(tagger)


def test_warnings_stand_above_the_topics(muto, refitted, report):
    metrics = copy.deepcopy(muto.metrics)
    metrics["languages"]["zh"] |= {"weak": True, "seed_pairs": 3}
    top = report(refitted(metrics=metrics, chain_topics=np.eye(13)[:9].reshape(3, 3, 13)))
    top = top[: top.index('<section id="topics"')]
    assert "1 of the 31 ar documents are empty" in top
    assert "Too little ties en and zh together (3 seed pairs)" in top
    assert "The chains disagree" in top
    assert "Too little" not in report(muto)


def test_union_shows_each_languages_own_words_side_by_side(muto, refitted, report):
    page = report(refitted(settings=muto.settings.model_copy(update={"method": "union"})))
    for own in muto.fitted.languages.values():
        first_row = re.search(r'id="topic-0".*?<tbody>(.*?)</tr>', page, re.DOTALL)[1]
        word = own.vocabulary.words[own.word_topics[:, 0].argmax()]
        assert word in html.unescape(first_row)


def test_a_tagger_without_sets_or_scores_has_no_empty_sections(tagger, report):
    model = copy.copy(tagger)
    model.superlingual = tagger.superlingual[:1, :0]
    model.superlingual_usage = tagger.superlingual_usage[:1, :0]
    model.chain_agreement = tagger.chain_agreement[:1, :1]
    model.trace = {name: values[:1] for name, values in tagger.trace.items()}
    sections = re.findall('<section id="(.*?)"', report(model))
    assert sections == ["sentences", "chains", "details"]


def test_an_evaluation_of_pairs_needs_no_model(report):
    metrics = {}
    for name, value in (("accuracy", 41.0), ("oracle_accuracy", 62.0), ("voting_accuracy", 50.0)):
        metrics |= {name: value, f"{name}_by_language": {"en": value}}
    page = report(None, Evaluation(metrics, {"en": SCORE}, None))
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
        )
    pairing = dataclasses.replace(muto.fitted.pairing, words=np.tile(np.arange(pairs), (3, 1)).T)
    model = refitted(
        languages=languages,
        pairing=pairing,
        scores=np.ones(pairs),
        chain_topics=np.broadcast_to(random.random(pairs, np.float32), (1, topics, pairs)),
        trace={"log_joint": random.random((1, 100_000))},
        trace_sweeps=np.arange(100_000) + 1,
    )
    page = report(model)
    assert len(page.encode()) < 5e6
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
