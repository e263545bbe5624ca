import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from jaxmuto.errors import InputError
from jaxmuto.report.plots import comparison_figure, plot_comparison

ROWS = [
    {"topics": topics, "method": method, "seed": seed, "score": topics + offset + seed}
    for topics in (20, 10)
    for method, offset in (("_first", 0), (r"$\broken{$", 100))
    for seed in (0, 2)
]


def test_a_numeric_setting_gives_lines_of_means_and_deviations():
    figure = comparison_figure(ROWS, "score", ["method", "topics"])
    axes = figure.axes[0]
    means = [bars.lines[0].get_xydata().tolist() for bars in axes.containers]
    assert means == [[[10, 11], [20, 21]], [[10, 111], [20, 121]]]
    (_, low), (_, high) = axes.containers[0].lines[2][0].get_segments()[0]
    assert high - low == pytest.approx(2 * np.std([0, 2], ddof=1))
    assert axes.get_xlabel() == "topics"
    assert figure.legends[0].get_texts()[0].get_text() == "method = _first"


def test_other_settings_give_a_dot_chart_without_the_failed_runs():
    rows = [*ROWS, {"method": "failed"}, {"method": "_first", "score": np.nan}, {"score": 5}]
    axes = comparison_figure(rows, "score", ["method"]).axes[0]
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert labels == ["method = _first", r"method = $\broken{$", "defaults"]
    assert axes.containers[0].lines[0].get_xdata().tolist() == [16, 116, 5]


@pytest.mark.parametrize("settings", [["method", "topics"], ["method"]])
def test_labels_stay_text(tmp_path, settings):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plot_comparison(ROWS, "score", settings, tmp_path / "plot.svg")
    assert r"method = $\broken{$" in ElementTree.parse(tmp_path / "plot.svg").getroot().itertext()


def test_one_run_is_plotted_without_pyplot(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    plot_comparison(ROWS[:1], "score", [], tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_refusals_name_the_cause(tmp_path):
    with pytest.raises(InputError, match="'method'"):
        plot_comparison(ROWS, "method", [], tmp_path / "plot.png")
    with pytest.raises(InputError, match=r"\.png"):
        plot_comparison(ROWS, "score", [], tmp_path / "plot.txt")
    assert not list(tmp_path.iterdir())
