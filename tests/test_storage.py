import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.errors import InputError
from jaxmuto.storage import FORMAT_VERSION, bundle_kind, open_bundle, save_bundle

ARRAYS = {"a": np.arange(5), "b/c": np.ones((2, 3), np.float32)}


def read(path, kind="toy"):
    with open_bundle(path, kind) as (header, arrays):
        return header["note"], {name: arrays[name].tolist() for name in ARRAYS}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle") / "model.npz"
    save_bundle(path, "toy", {"note": "ß"}, ARRAYS)
    return path


def test_a_bundle_survives_a_round_trip(bundle):
    assert read(bundle) == ("ß", {name: array.tolist() for name, array in ARRAYS.items()})


def test_every_truncation_is_refused(bundle, tmp_path):
    whole = bundle.read_bytes()
    for length in range(0, len(whole), 7):
        (tmp_path / "cut.npz").write_bytes(whole[:length])
        with pytest.raises(InputError, match="truncated"):
            read(tmp_path / "cut.npz")


@given(place=st.integers(0, 10**6), bits=st.integers(1, 255))
def test_a_changed_byte_is_refused_or_harmless(bundle, place, bits):
    damaged, path = bytearray(bundle.read_bytes()), bundle.with_name("damaged.npz")
    damaged[place % len(damaged)] ^= bits
    path.write_bytes(damaged)
    try:
        assert read(path) == read(bundle)
    except InputError as error:
        assert "damaged" in str(error)


def test_missing_foreign_and_newer_files_are_told_apart(bundle, tmp_path):
    np.savez(tmp_path / "foreign.npz", a=np.arange(3))
    save_bundle(tmp_path / "newer.npz", "toy", {"format_version": FORMAT_VERSION + 1}, {})
    for path, kind, cause in [
        (tmp_path / "lost.npz", "toy", "is missing"),
        (tmp_path / "foreign.npz", "toy", "not jaxmuto's"),
        (tmp_path / "newer.npz", "toy", "upgrade jaxmuto"),
        (bundle, "tagger", "holds a toy, not a tagger"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(path, kind)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "model.npz").touch(0o600)
    save_bundle(tmp_path / "model.npz", "toy", {}, ARRAYS)
    assert (tmp_path / "model.npz").stat().st_mode & 0o777 == 0o600


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "model.npz", a=np.array([{}]))
    with zipfile.ZipFile(tmp_path / "model.npz", "a") as archive:
        archive.writestr("header.json", json.dumps({"kind": "toy", "format_version": 1}))
    with pytest.raises(InputError, match="allow_pickle"):
        read(tmp_path / "model.npz")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_write_that_runs_out_of_room_keeps_the_earlier_file(tmp_path):
    path = tmp_path / "model.npz"
    save_bundle(path, "toy", {"note": "earlier"}, ARRAYS)
    code = """
import pathlib, resource, sys
from jaxmuto import errors, storage
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
try:
    storage.save_bundle(pathlib.Path(sys.argv[1]), "toy", {}, {"a": range(10_000)})
except OSError as error:
    print(errors.describe(error))
"""
    ended = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)
    assert ended.stdout == f"{path}: File too large\n"
    assert read(path)[0] == "earlier" and list(tmp_path.iterdir()) == [path]


def test_a_tilde_means_the_home_in_writing_as_in_reading(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    for typed, meant in [("~/a.npz", "home/a.npz"), ("~nobody-at-all.npz", "~nobody-at-all.npz")]:
        save_bundle(Path(typed), "model", {}, {})
        assert (tmp_path / meant).is_file() and bundle_kind(Path(typed)) == "model"
