"""The pages as a reader meets them."""

import copy
import csv
import io

import numpy as np
import pytest

from jaxmuto.report.page import write_report
from jaxmuto.tagging.evaluation.scores import score_tags

A4 = 688
"""The width of the paper within its margins, in pixels."""
CUT = """
const scrolls = (node) => node.scrollWidth > node.clientWidth + 1;
const right = (node) => node.getBoundingClientRect().right;
const beyond = (node) => right(node) > innerWidth + 1;
const outside = (node) => right(node) > right(node.closest(".card"));
const tables = matchMedia("print").matches ? $(".card table") : [];
return [
  ...[document.documentElement, ...$(".card")].filter(scrolls),
  ...$(".token, .card, .tiles").filter(beyond),
  ...tables.filter(outside),
].map((node) => node.outerHTML.slice(0, 120));
"""


@pytest.fixture
def visit(browser, tmp_path):
    def write_and_open(model, evaluation=None, inputs=None, **view):
        write_report(model, tmp_path / "report.html", evaluation, inputs=inputs)
        return browser.open(tmp_path / "report.html", **view)

    return write_and_open


def test_the_topic_page_shows_the_models_own_words_pairs_and_documents(muto, awkward, visit):
    page = visit(muto)
    for topic in range(3):
        card = f"#topic-{topic}"
        words = [word for label in muto.languages for word, _ in muto.top_words(topic, label)]
        assert page.run(f"return texts('{card} li')") == words
        pairs = [list(pair) for pair, _ in muto.top_pairs(topic)]
        assert page.run(f"return cells('{card} .pairs tbody tr')") == pairs
        best = [id for label in muto.languages for id, _ in muto.top_documents(topic, label, 3)]
        assert page.run(f"return texts('{card} .id')") == best
    assert page.run("return texts('#pairs bdi')") == [x for row in muto.matching for x in row[:3]]
    arabic = "$('blockquote').filter((quote) => /[ا-ي]/.test(quote.textContent))"
    assert set(page.run(f"return {arabic}.map((x) => getComputedStyle(x).direction)")) == {"rtl"}
    assert page.run("set('#open-all', true); return $('article details[open]').length") == 3
    for query, word in (("CAFE", "Café"), ("كلب", "dog"), ("咖啡", "Café"), ("<IMG", awkward[1])):
        found = page.run(f"set('#pair-search', {query!r}); return texts('#pairs :is(bdi, a)')")
        assert [found[0], *found[3:]] == [word, str(muto.word_topics(word, "en").argmax())]
    assert page.run("set('#pair-search', '(absent'); return texts('#pairs tr')") == []
    assert page.run("return document.title").startswith("Topic model")


def test_topics_are_searched_by_word_and_counted(languages_apart, visit):
    page = visit(languages_apart)
    for query, topics in {
        "lied": [0],  # And not the topic of "mitglied".
        "STRASSE": [0],
        "york lied": [0],
        "lied mitglied": [],
        "mitgl": [1],
        "glied": [],
        "guitar": [1],  # It is in a document.
        "w0x11": [0],  # It is typical, but past the words that are shown.
        "2": [2],
    }.items():
        found = page.run(f"set('#topic-search', {query!r}); return [visible(), texts('h2 small')]")
        assert found == [topics, [f"{len(topics)} of 4"] * 2], query
    notes = "return texts('article:not([hidden]) .found')"
    assert page.run(f"set('#topic-search', 'w0x11'); {notes}") == ["Found in “w0x11”"]
    assert page.run(f"set('#topic-search', 'guitar'); {notes}") == [
        "Found in 12 of its top documents"
    ]


def test_the_first_screen_names_inputs_and_links_to_marked_topics(languages_apart, visit):
    page = visit(languages_apart, inputs={"texts": {"en": "news/en.csv", "fr": "news/fr.csv"}})
    assert page.run("return $('.trust')[0].getBoundingClientRect().bottom < innerHeight")
    assert page.run("return texts('td.file')") == ["en.csv", "fr.csv", "–", "–"]
    assert page.run("return texts('.title .badge')") == [
        *("shared", "partly shared: en, fr", "leans to fr", "ha only", "fused"),
    ]
    links = "return $('.group').map((own) => [...own.querySelectorAll('a')].map((a) => a.hash))"
    assert page.run(links)[:4] == [["#topics", f"#topic-{topic}"] for topic in range(4)]
    assert page.run("$('[data-show=\"leaning to fr\"]')[0].click(); return visible()") == [1]
    assert page.run("$('.group [href=\"#topic-3\"]')[0].click(); return visible()") == [0, 1, 2, 3]


def test_each_order_agrees_with_the_numbers_on_the_cards(languages_apart, visit):
    page = visit(languages_apart)
    for order, shown in (("-prevalence", "h3 small"), ("-in3", ".side:last-child > .head")):
        texts = page.run(f"set('#topic-order', '{order}'); return texts('article {shown}')")
        numbers = [float(text.partition("%")[0].split()[-1]) for text in texts]
        assert numbers == sorted(numbers, reverse=True)
        assert page.run("return visible()") != [0, 1, 2, 3]
    assert page.run("set('#topic-order', '-lean'); return visible()")[:2] == [2, 1]
    assert page.run("return texts('#rows a')")[:2] == ["2", "1"]


def test_back_restores_the_controls_with_their_lists(languages_apart, visit):
    page = visit(languages_apart)
    state = (
        "return [$('#topic-search')[0].value, visible(), texts('#pair-count'), $('[open]').length]"
    )
    before = page.run(
        "set('#topic-search', 'lied'); set('#pair-search', 'lied'); set('#open-all', true);" + state
    )
    assert page.run("return texts('#pairs small')") == ["1.00"] * 3
    assert before == ["lied", [0], ["1 of 1 pairs"], 4]
    page.load("Page.navigate", url="about:blank")
    page.load("Runtime.evaluate", expression="setTimeout(() => history.back(), 100)")
    assert page.run(state) == before
    assert page.run(f"$('[href=\"#topic-3\"]')[0].click(); {state}")[:2] == ["", [0, 1, 2, 3]]
    assert page.run(f"history.back(); await until('popstate'); {state}") == before


def test_the_table_is_copied_and_downloaded_as_text(languages_apart, visit):
    page = visit(languages_apart)
    copied, latex, (name, downloaded) = page.run(
        """
        const found = [];
        addEventListener("copy", ({clipboardData: own}) =>
          found.push(["plain", "html"].map((type) => own.getData(`text/${type}`))));
        let blob, name;
        URL.createObjectURL = (own) => ((blob = own), "");
        HTMLAnchorElement.prototype.click = function () { name = this.download; };
        set("#topic-order", "-lean");
        for (const id of ["#copy", "#copy-latex", "#download"]) $(id)[0].click();
        return [...found, [name, await blob.text()]];
        """
    )
    assert (name, downloaded) == ("topic-table.tsv", copied[0])
    rows = list(csv.DictReader(io.StringIO(downloaded), delimiter="\t"))
    assert [row["topic"] for row in rows[:2]] == ["2", "1"]
    rows.sort(key=lambda row: row["topic"])
    for row, own in zip(rows, languages_apart.sharing, strict=True):
        assert row["status"].startswith(own.status)
        assert float(row["ha %"]) == pytest.approx(100 * own.prevalence["ha"], abs=0.05)
        assert [label for label in own.prevalence if row[f"{label} words"]] == own.languages
    assert (rows[0]["name"], rows[3]["en words"][:13]) == ('\'=<b>"x"', "'=1+1, 5%_\\x,")
    assert '<td>\'=&lt;b&gt;"x"</td>' in copied[1]
    assert r"& =1+1, 5\%\_\textbackslash{}x," in latex[0]


@pytest.fixture(scope="module")
def wide(tagger):
    """A long sentence, a set with no word in the middle language, and confusions of 40 tags."""
    model = copy.copy(tagger)
    model.by_language = tagger.by_language | {"he": tagger.by_language["ar"]}
    model.superlingual = tagger.superlingual[:, :, [0, 1, 1]]
    model.metrics = copy.deepcopy(tagger.metrics)
    model.metrics["languages"]["he"] = model.metrics["languages"]["ar"]
    model.samples = [
        {
            "id": "s",
            "words": {"en": ["word"] * size, "ar": ["كلمة"] * size, "he": ["מילה"] * size},
            "tags": dict.fromkeys(model.languages, ["NOUN"] * size),
            "sets": [{"value": 0, "members": {"en": 0, "he": 1}}],
        }
        for size in (12, 60)
    ]
    tags = [[f"TAG{n}" for n in range(40)] * 1000]
    return model, dict.fromkeys(("ar", "he"), score_tags(tags, tags))


def test_the_tagger_page_shows_tags_links_and_confusions(tagger, score, visit):
    found = visit(tagger, {"en": score}).run(
        """
        const first = ".sentences > :first-child";
        fire($(`${first} [data-set="2"].token`)[0], "mouseover");
        return {
          words: texts(`${first} .token > bdi`),
          tags: texts(`${first} small bdi`),
          places: $(`${first} .token`).map((token) => token.getBoundingClientRect().left),
          links: $(`${first} path`).length,
          followed: texts(`${first} .token:not(.faded) > bdi`),
          values: texts("#superlingual .name"),
          confusions: cells(".counts tr"),
          accuracy: texts(".tiles :is(dt, dd)").slice(0, 2),
        };
        """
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
    assert found["accuracy"] == ["accuracy in en", "50.0%"]


def test_a_set_is_joined_across_a_language_that_lacks_it(wide, visit):
    misses = visit(*wide).run(
        """
        const [link, from, to] = $(".sentences > :first-child [data-set]")
          .map((own) => own.getBoundingClientRect());
        const middle = (from.left + from.right) / 2;
        return [link.top - from.bottom, link.bottom - to.top, link.left - middle];
        """
    )
    assert misses == pytest.approx([0, 0, 0], abs=2)


def test_on_a_phone_labels_stay_and_text_opens_at_its_start(wide, visit):
    page = visit(*wide, width=390)
    first, last = page.run(
        """
        const row = $(".row[lang=ar]")[0].children;
        return [row[0], row[row.length - 1]].map((own) => own.getBoundingClientRect().toJSON());
        """
    )
    assert 330 < first["right"] < 390
    assert first["top"] < last["top"]
    moved, label = page.run(
        """
        const table = $(".counts")[0];
        table.parentNode.scrollLeft = 500;
        return [table, table.rows[1].cells[0]].map((own) => own.getBoundingClientRect().left);
        """
    )
    assert moved < -400 and 0 < label < 50


@pytest.mark.parametrize("view", [{"width": 390}, {"width": A4, "media": "print"}])
def test_nothing_is_cut_on_a_phone_or_on_paper(muto, languages_apart, wide, visit, view):
    assert visit(muto, **view).run(f"set('#open-all', true); set('#show-pairs', true); {CUT}") == []
    assert visit(languages_apart, **view).run(CUT) == []
    page = visit(*wide, **view)
    assert page.run(CUT) == []
    assert page.run("return $('details[open]').length") == (2 if "media" in view else 1)
