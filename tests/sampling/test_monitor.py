import numpy as np

from jaxmuto.sampling.driver import chain_keys, run_chains
from jaxmuto.sampling.monitor import Monitor
from tests.sampling import toy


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


def test_a_state_of_another_version_is_not_resumed(tmp_path, monkeypatch):
    def states(seed):
        arguments = toy.Kernel(), toy.corpus(1), chain_keys(seed, 50), 5, toy.one_device()
        return run_chains(*arguments, monitor=Monitor(False, tmp_path, 0)).state.z

    first = states(0)
    assert (states(1) == first).all()
    monkeypatch.setattr("jaxmuto.sampling.driver.__version__", "another")
    assert (states(1) != first).any()
