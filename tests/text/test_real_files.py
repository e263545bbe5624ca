import gzip

import pytest

from jaxmuto.text.dictionary import orient, read_dictionary
from jaxmuto.text.documents import read_documents
from jaxmuto.text.parallel import read_parallel, read_parallel_tags
from jaxmuto.text.pipeline import Pipeline
from jaxmuto.text.settings import TextSettings
from jaxmuto.text.treebank import read_sentences

SETTINGS = TextSettings()


def test_common_terms_are_dictionary_words(real_data):
    sides = []
    for language in ("en", "de"):
        path = real_data / f"topics/europarl-speeches-de-en/{language}.jsonl.gz"
        pipeline = Pipeline.create(language, SETTINGS)
        sides += [pipeline, pipeline.encode(read_documents(path, SETTINGS)).commonest(1000)]
    ding = read_dictionary(real_data / "dictionaries/ding/de-en.txt.gz")
    for words, column in ((sides[1], 1), (sides[3], 0)):
        assert len({pair[column].lower() for pair in ding}.intersection(words)) > 930
    pairs = set(orient(ding, *sides))
    assert {("government", "regierung"), ("world", "welt"), ("speak", "sprechen")} <= pairs


@pytest.mark.parametrize(
    ("name", "pair"),
    [
        ("muse/en-ru.txt.gz", ("house", "дом")),
        ("infoctm/ja-en.txt.gz", ("音楽", "music")),
        ("infoctm/ch_en_dict.dat.gz", ("音乐", "music")),
    ],
)
def test_word_lists(real_data, name, pair):
    assert pair in read_dictionary(real_data / "dictionaries" / name)


@pytest.mark.parametrize(("language", "words"), [("ar", 20747), ("cs", 18609), ("fr", 24726)])
def test_pud_round_trip(real_data, language, words):
    path = real_data / f"tagging/pud/{language}.conllu.gz"
    treebank = read_sentences(path, language, SETTINGS)
    assert sum(map(len, treebank.forms)) == words
    assert treebank.to_conllu(treebank.tags).encode() == gzip.decompress(path.read_bytes())


def test_icelandic_pud_is_paired_by_id(real_data):
    paths = {code: real_data / f"tagging/pud/{code}.conllu.gz" for code in ("en", "is")}
    text, icelandic = read_parallel(paths, SETTINGS), read_sentences(paths["is"], "is", SETTINGS)
    assert text.ids != icelandic.ids
    own = dict(zip(icelandic.ids, icelandic.forms, strict=True))
    assert text.sentences["is"] == [own[id_] for id_ in text.ids]


def test_tei_keeps_every_token_and_pairs_nearly_all(real_data):
    folder = real_data / "tagging/multext-east/tei"
    sources = {code: folder / f"oana-{code}.xml.gz" for code in ("bg", "sr")}
    links = [folder / "oalg-bgen.xml.gz", folder / "oalg-ensr.xml.gz"]
    bulgarian, serbian = read_parallel_tags(sources, SETTINGS, links).sentences.values()
    assert (sum(map(len, bulgarian)), sum(map(len, serbian))) == (101173, 108805)
    assert {tag for row in bulgarian for tag in row} == {*"ACIMNPQRSVXY", "PUNCT"}
    assert sum(bool(a and b) for a, b in zip(bulgarian, serbian, strict=True)) > 6400


def test_raw_verses(real_data):
    paths = {code: real_data / f"tagging/bible-nt/{code}.txt.gz" for code in ("gu", "kab")}
    for sentences in read_parallel(paths, SETTINGS).sentences.values():
        assert len(sentences) == 7593
        assert all(sentences)
