import os

from jaxmuto.paths import cache_folder


def test_an_account_with_no_home_has_no_cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setattr(os.path, "expanduser", os.fspath)
    assert cache_folder() is None and not list(tmp_path.iterdir())
