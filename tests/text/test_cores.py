import os
import subprocess
import sys

import pytest

from jaxmuto.text import cores
from jaxmuto.text.cores import in_processes, in_threads


def test_threads_keep_the_order_and_read_little_ahead(monkeypatch):
    monkeypatch.setattr(cores, "core_count", lambda: 3)
    items = iter(range(100))
    results = in_threads(str, items)
    assert next(results) == "0" and next(items) < 10
    assert list(in_threads(str, range(100))) == list(map(str, range(100)))


def test_a_script_without_a_guard_runs_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os\nfrom jaxmuto.text.cores import in_processes\n"
        "print(len(set(in_processes(os.getpid, [()] * 3))))"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "3\n"


def test_a_call_whose_worker_fails_is_made_here(monkeypatch, tmp_path):
    with pytest.raises(ValueError, match="invalid literal"):
        in_processes(int, [("1",), ("one",)])
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    assert in_processes(os.getpid, [(), ()]) == [os.getpid()] * 2
