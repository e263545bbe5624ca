import dataclasses
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import jaxmuto
from jaxmuto.errors import InputError
from jaxmuto.report.chains import compare_chains
from jaxmuto.report.export import to_arviz, to_pyldavis, write_arviz, write_pyldavis
from jaxmuto.sampling.sites import SiteDraws


@pytest.fixture
def arviz():
    return pytest.importorskip("arviz", minversion="1")


def test_arviz_reads_the_traces_back(arviz, muto, tagger, tmp_path):
    for model in (muto, tagger):
        write_arviz(model, tmp_path / "trace.nc")
        with arviz.from_netcdf(tmp_path / "trace.nc") as tree:
            groups = tree["warmup_sample_stats"], tree["sample_stats"]
            assert np.array_equal(np.hstack([own["draw"] for own in groups]), model.trace_sweeps)
            assert groups[0]["draw"].max() <= model.trace_sweeps[-1] / 2 < groups[1]["draw"].min()
            for name, values in model.trace.items():
                assert np.array_equal(np.hstack([own[name] for own in groups]), values)


def test_r_hat_and_the_effective_sample_size_are_arvizs(arviz, refitted):
    walks = np.random.default_rng(0).standard_t(2, size=(3, 101)).cumsum(axis=1)
    model = refitted(trace={"log_joint": walks}, trace_sweeps=np.arange(101) + 1)
    own, tree = compare_chains(model)["traces"]["log_joint"], to_arviz(model)
    theirs = [float(x(tree, group="sample_stats")["log_joint"]) for x in (arviz.rhat, arviz.ess)]
    assert theirs == pytest.approx([own["r_hat"], own["effective_sample_size"]], abs=1e-4)


def test_topic_draws_are_aligned_and_score_each_held_out_document(arviz, muto, tmp_path):
    held_out = {"en": {"x": "dog cat dog bird", "y": "salt dog soup cat"}, "ZH": ["狗 猫 马 鸟"]}
    write_arviz(muto, tmp_path / "draws.nc", held_out)
    with arviz.from_netcdf(tmp_path / "draws.nc") as tree:
        beta, points = tree["posterior"]["beta"], tree["log_likelihood"]["held_out"]
        assert beta.dims == ("chain", "draw", "topic", "pair")
        assert np.abs(beta.mean("draw") - muto.topics).max() < 0.03
        assert beta.std("draw").sum("pair").min() > 0.01
        dog = beta.sel(pair="dog / كلب / 狗")
        assert (dog.argmax("topic") == muto.word_topics("dog", "en").argmax()).all()
        assert np.array_equal(points["draw"], beta["draw"])
        assert points["document_id"].values.tolist()[:2] == ["x", "y"]
        assert points["document_language"].values.tolist() == ["en", "en", "zh"]
        mean = points.mean(("chain", "draw")).values
        assert mean[:2].sum() / 4 == pytest.approx(muto.score(held_out["en"], "en"), abs=0.1)


def test_tagger_draws_are_named_and_score_each_held_out_sentence(arviz, tagger):
    sentences = [["dog", "salt", "$x$", "cat"], ["$x$", "salt", "salt", "salt"]]
    tree = to_arviz(tagger, {"en": sentences})
    posterior = tree["posterior"].dataset.mean(("chain", "draw"))
    assert posterior["tag_proportions_en"].sel(tag_en="NOUN") == pytest.approx(0.5, abs=0.05)
    assert posterior["transitions_ar"].sel(from_ar="VERB", to_ar="<b>X") > 0.7
    assert posterior["emissions_en"].sel(word_en="dog").idxmax("tag_en") == "NOUN"
    usual, odd = tree["log_likelihood"]["held_out"].values.transpose(2, 0, 1)
    assert usual.shape == tree["posterior"]["emissions_en"].shape[:2]
    assert (usual > odd).all()


def test_own_sites_keep_all_their_draws(arviz, refitted):
    draws = np.random.default_rng(0).normal(size=(3, 200, 2))
    sites = SiteDraws({"slope": draws}, np.zeros((3, 200), bool), {})
    tree = to_arviz(refitted(site_draws=sites))
    r_hat = arviz.rhat(tree, group="sites", var_names="slope")["slope"].values
    assert r_hat == pytest.approx(sites.summary()["r_hat"])


@pytest.mark.parametrize("kind", ["topics", "tags"])
def test_a_model_of_format_1_gives_its_traces_as_it_did(arviz, kind):
    model = jaxmuto.load(Path(__file__).parents[1] / "fixtures/format-1" / kind)
    tree = to_arviz(model)
    assert {*tree.children} == {"posterior", "warmup_posterior"}
    assert {*tree["posterior"].data_vars} == {*model.trace}
    with pytest.raises(InputError, match="has no draws"):
        to_arviz(model, {"en": ["a b"]})


@pytest.mark.parametrize("language", [None, "ar"])
def test_pyldavis_has_the_models_topic_numbers(muto, language):
    pytest.importorskip("pyLDAvis")
    prepared = pickle.loads(pickle.dumps(to_pyldavis(muto, language)))
    assert prepared.topic_order == prepared.topic_coordinates["topics"].tolist() == [0, 1, 2]
    assert {*prepared.token_table["Topic"]} == {0, 1, 2}
    for topic in range(3):
        term = prepared.sorted_terms(topic)["Term"].iloc[0].split(" / ")[0]
        assert muto.word_topics(term, language or "en").argmax() == topic


def test_pyldavis_tells_lone_words_apart_and_counts_them_at_their_rates(muto, refitted):
    pytest.importorskip("pyLDAvis")
    pairing, place = muto.fitted.pairing, [pair[0] for pair in muto.pairs].index("$x$")
    words = pairing.words.copy()
    words[place - 1] = words[place] * [0, 1, 0] - [1, 0, 1]
    words[place, 1:] = -1
    rates = np.ones((3, 13), np.float32)
    rates[1:, place] = 0
    prepared = to_pyldavis(refitted(pairing=dataclasses.replace(pairing, words=words, rates=rates)))
    totals = prepared.topic_info.groupby("Term")["Total"].max()
    assert "$x$ (ar)" in totals
    assert totals["$x$ (en)"] == pytest.approx(60, rel=0.25)  # A fifth of ten documents of 30.


def test_pyldavis_own_viewer_selects_topic_zero(muto, browser, tmp_path):
    urls = pytest.importorskip("pyLDAvis.urls")
    write_pyldavis(muto, tmp_path / "topics.html")
    assert Path(urls.LDAVIS_LOCAL).read_text() in (tmp_path / "topics.html").read_text("utf-8")
    page = browser.open(tmp_path / "topics.html")
    seen = 'return [texts(".bubble-tool")[0], texts("text.terms")[0], $("#topic")[0].value]'
    assert page.run('return [texts(".txt"), $("[src]").length]') == [["0", "1", "2"], 0]
    for topic in (0, 2, 1, 0):
        # The choice must outlast a visit to another topic.
        other = f'$("circle.dot")[{(topic + 1) % 3}]'
        visit = f'fire({other}, "mouseover"); fire({other}, "mouseout");'
        heading, term, _ = page.run(f'set("#topic", "{topic}", "change"); {visit} {seen}')
        assert f"Topic {topic} " in heading
        assert muto.word_topics(term.split(" / ")[0], "en").argmax() == topic
    radii = page.run(
        """
        fire($("text.terms")[0], "mouseover");
        const dots = $("circle.dot");
        const pause = () => new Promise((done) => d3.timeout(done, 50));
        await pause();
        while (dots.some((dot) => d3.active(dot))) await pause();
        return dots.map((dot) => dot.r.baseVal.value);
        """
    )
    assert np.argmax(radii) == 0
    assert "Salient" in page.run(f'set("#topic", "", "change"); {seen}')[0]
    assert page.run(f'fire($("circle.dot")[1], "click"); {seen}')[2] == "1"


def test_refusals_name_the_cause(muto, tagger, monkeypatch):
    for module, export in (("arviz", to_arviz), ("pyLDAvis", to_pyldavis)):
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(InputError, match=rf"pip install 'jaxmuto\[{module.lower()}\]'"):
            export(muto)
    with pytest.raises(InputError, match="is a tagger"):
        to_pyldavis(tagger)
