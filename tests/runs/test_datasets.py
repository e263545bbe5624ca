"""Downloads, from a server that the test starts on loopback."""

import gzip
import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from jaxmuto.cli.main import main
from jaxmuto.errors import InputError
from jaxmuto.runs import datasets
from jaxmuto.runs.datasets import DATASETS, Dataset, File, fetch
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.treebank import read_sentences

TEXT = b"dog Hund\n"
DIGEST = hashlib.sha256(TEXT).hexdigest()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Its address, and the paths that it has been asked for."""
    served, asked = tmp_path / "served", []
    served.mkdir()
    (served / "a.txt").write_bytes(TEXT)
    (served / "b.gz").write_bytes(gzip.compress(TEXT))
    (served / "cut.gz").write_bytes(gzip.compress(TEXT)[:-9])
    with zipfile.ZipFile(served / "c.zip", "w") as archive:
        archive.writestr("corpus/c", TEXT)
        archive.writestr("corpus/d", TEXT)

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as own:
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{own.server_port}", asked
        own.shutdown()


def test_files_are_fetched_once_with_licence_and_credit(server, tmp_path, monkeypatch, capsys):
    url, asked = server
    files = {
        "a.gz": File(f"{url}/a.txt", DIGEST),
        "b.gz": File(f"{url}/b.gz"),
        **{f"in/{name}.gz": File(f"{url}/c.zip", DIGEST, name) for name in "cd"},
    }
    monkeypatch.setattr(datasets, "DATASETS", {"toy": Dataset("Toy", "CC0", "Ada", "toy", files)})
    monkeypatch.setenv("JAXMUTO_DATA", str(tmp_path / "data"))
    assert main(["data"]) == 0 and not asked
    assert main(["data", "toy"]) == main(["data", "all"]) == 0
    assert asked == ["/a.txt", "/b.gz", "/c.zip"]
    assert "licence: CC0\n  credit: Ada" in capsys.readouterr().out
    assert all(gzip.decompress((tmp_path / "data/toy" / n).read_bytes()) == TEXT for n in files)
    monkeypatch.delenv("JAXMUTO_DATA")
    assert main(["data", "toy"]) == 1 and "JAXMUTO_DATA" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (File("a.txt", "0" * 64), "wrong checksum"),
        (File("lost"), "HTTP 404"),
        (File("cut.gz"), "not the archive"),
        (File("c.zip", None, "lost"), "not the archive"),
    ],
)
def test_a_bad_download_is_not_kept(file, cause, server, tmp_path):
    files = {"a.gz": file._replace(url=f"{server[0]}/{file.url}")}
    with pytest.raises(InputError, match=cause):
        fetch(Dataset("", "", "", "toy", files), tmp_path / "data")
    assert not (tmp_path / "data").exists()


def test_the_checksums_are_those_of_the_real_files(real_data):
    for dataset in DATASETS.values():
        for name, file in dataset.files.items():
            contents = (real_data / dataset.folder / name).read_bytes()
            if file.sha256:
                contents = gzip.decompress(contents) if name.endswith(".gz") else contents
                assert hashlib.sha256(contents).hexdigest() == file.sha256


def test_the_tei_files_give_the_parallel_corpus(real_data, tmp_path):
    dataset = DATASETS["multext-east"]
    (tmp_path / "tei").symlink_to(real_data.absolute() / dataset.folder / "tei")
    dataset.finish(tmp_path)
    for language in ("ro", "sr"):
        ours, expected = (
            read_sentences(folder / f"parallel/{language}.conllu.gz", language, ReadSettings())
            for folder in (tmp_path, real_data / dataset.folder)
        )
        assert (ours.ids, ours.forms, ours.tags) == (expected.ids, expected.forms, expected.tags)
