import sys

import numpy as np
import pytest

from jaxmuto.errors import InputError
from jaxmuto.report.export import to_arviz, to_pyldavis, write_arviz, write_pyldavis


def test_arviz_reads_the_traces_back(muto, tagger, tmp_path):
    arviz = pytest.importorskip("arviz", minversion="1")
    for model in (muto, tagger):
        write_arviz(model, tmp_path / "trace.nc")
        with arviz.from_netcdf(tmp_path / "trace.nc") as tree:
            groups = tree["warmup_posterior"], tree["posterior"]
            assert np.array_equal(np.hstack([own["draw"] for own in groups]), model.trace_sweeps)
            assert groups[0]["draw"].max() <= model.trace_sweeps[-1] / 2 < groups[1]["draw"].min()
            for name, values in model.trace.items():
                assert np.array_equal(np.hstack([own[name] for own in groups]), values)


def test_arviz_can_summarise_the_export(refitted):
    arviz = pytest.importorskip("arviz", minversion="1")
    draws = np.random.default_rng(0).normal(size=(3, 200))
    tree = to_arviz(refitted(trace={"log_joint": draws}, trace_sweeps=np.arange(200) + 1))
    assert float(arviz.rhat(tree)["log_joint"]) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("language", [None, "ar"])
def test_pyldavis_has_the_models_topic_numbers(muto, language):
    pytest.importorskip("pyLDAvis")
    prepared = to_pyldavis(muto, language)
    assert prepared.topic_order == prepared.topic_coordinates["topics"].tolist() == [0, 1, 2]
    for topic in range(3):
        term = prepared.sorted_terms(topic)["Term"].iloc[0].split(" / ")[0]
        assert muto.word_topics(term, language or "en").argmax() == topic


def test_the_pyldavis_viewer_selects_topic_zero(muto, browse, tmp_path):
    pytest.importorskip("pyLDAvis")
    write_pyldavis(muto, tmp_path / "topics.html")
    found = browse(
        tmp_path / "topics.html",
        """
        const seen = () => [texts(".bubble-tool")[0], texts("text.terms")[0]];
        const found = [texts(".txt"), seen()];
        for (let n = 0; n < 4; n++) {
          all("button").find((button) => button.textContent === "Next Topic").click();
          found.push(seen());
        }
        fire(all("circle.dot")[0], "click");
        fire(all("circle.dot")[0], "mouseout");
        return [...found, seen(), all("[src]").length];
        """,
    )
    numbers, start, *selected, outside = found
    assert (numbers, outside) == (["0", "1", "2"], 0)
    assert "Salient" in start[0]
    for topic, (heading, term) in zip([0, 1, 2, 2, 0], selected, strict=True):
        assert f"Topic {topic} " in heading
        assert muto.word_topics(term.split(" / ")[0], "en").argmax() == topic


def test_refusals_name_the_cause(muto, tagger, monkeypatch):
    for module, export in (("arviz", to_arviz), ("pyLDAvis", to_pyldavis)):
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(InputError, match=r"pip install 'jaxmuto\[export\]'"):
            export(muto)
    with pytest.raises(InputError, match="is a tagger"):
        to_pyldavis(tagger)
