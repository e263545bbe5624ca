"""Several hosts read what one does, and each holds only its own texts."""

import csv
import gzip
import json
import tracemalloc

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.errors import InputError
from jaxmuto.exchange import ALONE, Hosts
from jaxmuto.text import sources
from jaxmuto.text.documents import read_by_language, read_documents
from jaxmuto.text.learning import learn_terms
from jaxmuto.text.parts import ELSEWHERE, file_hosts, is_dealt_here
from jaxmuto.text.records import Request
from jaxmuto.text.settings import ReadSettings, TextSettings
from tests.hosts import on_hosts, started

READING = ReadSettings()
ROWS = [
    {
        "id": f"d{n}",
        "lang": ("en", "de")[n % 2],
        "year": 1990 + n,
        "text": f'Café "{n}" x' * (n % 7),
    }
    for n in range(60)
]
SENTENCE = "1\tdogs\t_\tNOUN\t_\t_\t_\t_\t_\t_\n2\tbark\t_\tVERB\t_\t_\t_\t_\t_\t_\n\n"
CONLLU = "".join(f"# newdoc id = d{n}\n{SENTENCE}" for n in range(9))


def write(path, rows):
    if path.suffix == ".parquet":
        pl.DataFrame(rows).write_parquet(path)
    elif path.suffix == ".csv":
        with path.open("w", encoding="cp1252", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows), rows[0], [""]])
    else:
        text = {
            ".json": json.dumps(rows, indent=1),
            ".tsv": "\n".join("\t".join(map(str, x)) for x in [rows[0], *map(dict.values, rows)]),
            ".txt": "\n".join(str(row["text"]) for row in rows) + "\n\n\n",
            ".conllu": CONLLU,
        }.get(path.suffix, "\n\n".join(map(json.dumps, rows)))
        path.write_bytes((gzip.compress if path.suffix == ".gz" else bytes)(text.encode()))
    return path


def assert_divided(parts, whole):
    assert sorted(place for part in parts for place in part.held()) == list(range(len(whole)))
    for part in parts:
        assert (part.ids, part.metadata) == (whole.ids, whole.metadata)
        own, expected = part.select(part.held()), whole.select(part.held())
        assert own.texts == expected.texts
        assert (own.tags or [None] * len(own)) == (expected.tags or [None] * len(own))


NAMES = ["a.jsonl", "a.jsonl.gz", "a.json", "a.csv", "a.tsv", "a.txt", "a.parquet", "a.conllu"]


@pytest.mark.parametrize("name", [*NAMES, "values"])
def test_each_text_is_on_one_host(name, tmp_path):
    source = write(tmp_path / name, ROWS) if "." in name else ROWS
    parts = on_hosts(3, lambda hosts: read_documents(source, READING, "en", hosts))
    assert_divided(parts, whole := read_documents(source, READING, "en"))
    assert max(len(part.held()) for part in parts) < len(whole) / 2


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl"])
def test_a_table_of_several_languages_is_divided(name, tmp_path):
    path = write(tmp_path / name, ROWS)
    parts = on_hosts(2, lambda hosts: read_by_language(path, "lang", READING, hosts))
    for label, whole in read_by_language(path, "lang", READING).items():
        assert_divided([own[label] for own in parts], whole)


def test_a_host_opens_only_its_own_files_of_a_folder(tmp_path, monkeypatch):
    for number, name in enumerate(NAMES):
        write(tmp_path / f"{number}{name}", ROWS[:20])
    write(tmp_path / "large.jsonl", [{"text": "word " * 999}] * 9)
    (tmp_path / "image.png").write_bytes(b"\x89PNG\0\0\0\xff\xfe\0\xd8" * 9)
    whole, opened, read_blocks = read_documents(tmp_path, READING, "en"), [], sources.read_blocks
    monkeypatch.setattr(sources, "read_blocks", lambda x: opened.append(x) or read_blocks(x))
    assert_divided(on_hosts(3, lambda hosts: read_documents(tmp_path, READING, "en", hosts)), whole)
    counts = {path.name: opened.count(path) for path in tmp_path.iterdir()}
    assert counts.pop("large.jsonl") == 3 and set(counts.values()) == {1}


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.csv", "a.tsv", "a.txt"])
def test_the_others_texts_are_let_go_as_they_are_read(name, tmp_path):
    # Far more text than the 18 MB that telling a format from the first block can take.
    path = write(tmp_path / name, [{"id": n, "text": f"{n} word " * 5000} for n in range(1600)])

    def peak(hosts):
        tracemalloc.start()
        try:
            sources.read_texts(path, Request(READING, "en", hosts=hosts))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert 0.4 * peak(ALONE) > peak(Hosts(1, 8))


@pytest.mark.parametrize("name", ["folder", "a.jsonl"])
def test_a_fault_in_one_hosts_part_stops_all(name, tmp_path):
    (tmp_path / "folder").mkdir()
    for number in range(8):
        write(tmp_path / f"folder/{number}.jsonl", ROWS)
    rows = [*ROWS[:4], {"text": {"a": "b"}}, *ROWS[4:]]
    write(tmp_path / "folder/3.jsonl", rows), write(tmp_path / "a.jsonl", rows)
    for host in started(3, lambda hosts: read_documents(tmp_path / name, READING, "en", hosts)):
        with pytest.raises(InputError, match=r"\.jsonl, line 9: 'text' must be a string"):
            host.result()


@pytest.mark.parametrize("inside", ["", "a.jsonl"])
def test_hosts_with_different_input_are_refused(inside, tmp_path):
    for host in range(2):
        (tmp_path / str(host)).mkdir()
        write(tmp_path / f"{host}/a.jsonl", ROWS[host:])

    def read(hosts):
        return read_documents(tmp_path / str(hosts.number) / inside, READING, "en", hosts)

    for host in started(2, read):
        with pytest.raises(InputError, match="hosts 0 and 1 find different"):
            host.result()


@given(st.integers(2, 9), st.integers(1, 12))
def test_rows_of_any_period_are_dealt_evenly(count, period):
    places = range(0, 2000 * period, period)
    sizes = [sum(is_dealt_here(x, Hosts(n, count)) for x in places) for n in range(count)]
    assert sum(sizes) == 2000 and max(sizes) < 1.1 * min(sizes)


@given(st.lists(st.integers(0, 99)), st.integers(1, 5))
def test_files_are_dealt_evenly(sizes, count):
    loads = np.bincount(np.int64(file_hosts(sizes, Hosts(0, count))), sizes, count)
    assert np.ptp(loads) <= max(sizes, default=0)


def assert_learnt_alike(given, count, settings):
    def learn(hosts):
        read = ((x, read_documents(own, settings, x, hosts)) for x, own in given.items())
        learnt = learn_terms(read, settings, hosts)
        return {
            x: own._replace(corpus=(own.corpus, own.corpus.whole())) for x, own in learnt.items()
        }

    alone, parts = learn(ALONE), on_hosts(count, learn)
    for label, (pipeline, (corpus, _), grammar, _) in alone.items():
        assert sum(len(part[label].corpus[0].words) for part in parts) == len(corpus.words)
        for own in (part[label] for part in parts):
            assert own.pipeline.to_json() == pipeline.to_json()
            assert own.corpus[1].vocabulary == corpus.vocabulary
            assert (own.corpus[1].offsets == corpus.offsets).all()
            assert (own.corpus[1].words == corpus.words).all()
            assert not (own.grammar != grammar).nnz
    return alone


SENTENCES = [
    "They flew to Hong Kong in May.",
    "It may be that the US told us.",
    "We saw Hong Kong and Rio de Janeiro",
    "AIDS is no aid, said Gates.",
    "",
]


@given(st.lists(st.lists(st.sampled_from(SENTENCES), max_size=9), min_size=1), st.integers(2, 4))
def test_any_hosts_learn_the_terms_of_one(documents, count):
    texts = [" ".join(own) for own in documents]
    assert_learnt_alike({"en": texts}, count, TextSettings(lemmas=False))


def test_a_name_that_no_one_host_has_often_enough_is_learnt():
    learnt = assert_learnt_alike({"en": [SENTENCES[0]] * 6}, 3, TextSettings(lemmas=False))
    assert "hong kong" in learnt["en"].corpus[0].vocabulary


def test_tags_in_one_hosts_files_filter_nouns_for_all(tmp_path):
    write(tmp_path / "a.conllu", ROWS), write(tmp_path / "b.txt", ROWS)
    learnt = assert_learnt_alike({"en": tmp_path}, 3, TextSettings(lemmas=False))
    assert learnt["en"].corpus[0].vocabulary == ["café", "dogs", "xcafé"]


def test_real_news_is_learnt_alike(real_data):
    folder = real_data / "topics/african-news"
    files = {code: folder / f"{code}.jsonl.gz" for code in ("en", "ha")}
    hausa = assert_learnt_alike(files, 3, TextSettings())["ha"].pipeline
    assert hausa.optional_letters and hausa.learnt_stop_words and hausa.phrases


def test_a_text_is_never_taken_for_the_mark():
    assert read_documents([str.__str__(ELSEWHERE)], READING).held() == [0]
