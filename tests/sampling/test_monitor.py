import numpy as np

from jaxmuto.sampling.monitor import Monitor


def test_a_finished_stage_is_computed_once_and_drops_its_checkpoint(tmp_path):
    monitor = Monitor(checkpoints=tmp_path)
    monitor.save("stage", {"done": np.array(3)})
    assert monitor.restore("stage") == {"done": 3}
    assert monitor.remember("stage", lambda: {"x": np.array(1)}) == {"x": 1}
    assert Monitor(checkpoints=tmp_path).remember("stage", lambda: {"x": np.array(2)}) == {"x": 1}
    assert monitor.restore("stage") is None


def test_a_damaged_checkpoint_costs_only_its_stage(tmp_path, caplog):
    (tmp_path / "stage result.npz").write_bytes(b"PK")
    assert Monitor(checkpoints=tmp_path).remember("stage", lambda: {"x": np.array(1)}) == {"x": 1}
    assert "starts again" in caplog.text


def test_checkpoints_fall_due_only_with_a_folder(tmp_path):
    assert Monitor(checkpoints=tmp_path, interval=0).due()
    assert not Monitor(checkpoints=tmp_path, interval=1e9).due() and not Monitor(interval=0).due()
