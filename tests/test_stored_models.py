"""Models that earlier versions saved still open, and say what they said then."""

import json
from pathlib import Path

import numpy as np
import pytest

import jaxmuto
from jaxmuto.storage import FORMAT_VERSION, open_bundle, save_bundle

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_saved_models_give_their_old_answers(version, tmp_path):
    folder = FIXTURES / f"format-{version}"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    model, tagger = jaxmuto.load(folder / "topics"), jaxmuto.load(folder / "tags")
    assert list(map(list, model.pairs[:5])) == expected["first_pairs"]
    shares = model.transform(expected["texts"], "de")
    np.testing.assert_allclose(shares, expected["shares"], atol=1e-3)
    assert tagger.predict(expected["sentences"], "qab") == expected["tags"]
    for name, own in (("topics", model), ("tags", tagger)):
        jaxmuto.save_run(own, tmp_path / name)
        assert (tmp_path / name / "report.html").stat().st_size


@pytest.mark.parametrize(("name", "kind"), [("topics", "topic model"), ("tags", "tagger")])
def test_a_model_that_lacks_a_part_is_refused(name, kind, tmp_path):
    with open_bundle(FIXTURES / f"format-{FORMAT_VERSION}" / name / "model.npz", kind) as parts:
        header, arrays = parts
    changes = [
        ({key: own for key, own in header.items() if key != "languages"}, arrays),
        (header | {"languages": 3}, arrays),
        (header | {"settings": {"colour": "red"}}, arrays),
        (header, {key: own for key, own in arrays.items() if key != "trace_sweeps"}),
    ]
    for change in changes:
        save_bundle(tmp_path / "model.npz", kind, *change)
        with pytest.raises(jaxmuto.InputError, match=r"model\.npz is truncated, damaged"):
            jaxmuto.load(tmp_path)
