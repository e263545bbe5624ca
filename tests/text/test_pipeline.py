import copy
import json
import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.text.documents import Documents, read_documents
from jaxmuto.text.learning import learn_terms
from jaxmuto.text.pipeline import Pipeline
from jaxmuto.text.settings import TextSettings
from jaxmuto.text.stop_words import function_words


def decode(corpus):
    return [[corpus.vocabulary[i] for i in corpus.words[a:b]] for a, b in pairwise(corpus.offsets)]


def terms(source, language, **values):
    settings = TextSettings(**values)
    return decode(Pipeline.create(language, settings).encode(read_documents(source, settings)))


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "The world's computers don’t work in 2024!", "world computer work"),
        ("eng", "CHILDREN were playing, growing and singing", "child play grow sing"),
        ("en-US", "co-operation on oil-producing states", "cooperation oil produce state"),
        ("en", "so-called in-formation", "so-called information"),
        ("en", "ﬁsh infor-\nmation gov\xad\nernment", "fish information government"),
        ("en", '<p class="x">Caf&eacute;<br/>_tree_</p> \x1b[32mdog\x1b[0m', "café tree dog"),
        ("en", "see https://example.org/page or jo@example.org, 3rd e.g. x 😀", "see"),
        ("de", "Die Häuser an den Flüssen Russlands", "haus fluss russland"),
        ("de", "Der Prozeß, die Prozesse, große Maße", "prozess prozess groß maß"),
        ("de", "Ich stelle die Stelle der ISS", "stellen stelle iss"),
        ("fr", "L'homme qu’on voit à l’école", "homme voir école"),
        ("it", "L'acqua dell'isola", "acqua isola"),
        ("ru", "Это были большие города", "большой город"),
        ("en", "COVID-19, Covid19 and post-covid-19", "covid-19 covid-19 post covid-19"),
        ("de", "Covid-19-Welle, CO₂-Preis im 5G-Netz", "covid-19 welle co2 preis 5g netz"),
        ("fr", "Le G20, le G-20 et le SARS-CoV-2", "g20 g20 sars-cov-2"),
        ("zh", "5G网络和H1N1", "5g 网络 h1n1"),
        ("en", "1990s 21ST 10km 5g £5M 9AM m² km2 under-18 2020-21 v2.0 12-year", "year"),
        ("en", "AIDS aids NGOs N.A.T.O. AT&T's R&D", "aids aid ngo nato at&t r&d"),
        ("fr", "Or il a été dit que l'or brille l’été", "dire or briller été"),
        ("xx", "Kept, Words", "kept words"),
    ],
)
def test_default_terms(language, text, expected):
    assert terms([text], language) == [expected.split()]
    assert terms([unicodedata.normalize("NFD", text)], language) == [expected.split()]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("tr", "İstanbul’da IŞIK", "istanbul ışık"),
        ("es", "La era que era nueva", "era nueva"),
        ("fi", "YK:lle ja G20:n", "yk g20"),
        ("hu", "az EU-ban", "eu"),
        ("sr", "Она је била код реке", "код реке"),
        ("tr", "COVID-19'un", "covid-19"),
        ("hi", "हिंदी किताब।", "हिंदी किताब"),
        ("zh", "我们喜欢音乐和水。", "喜欢 音乐 水"),
        ("zh-TW", "他們對於這個電影", "電影"),
        ("ja", "東京の大学でコーヒーを飲む", "東京 大学 コーヒー 飲む"),
        ("th", "แมวกินปลา", "แมว กิน ปลา"),
    ],
)
def test_words_are_whole_in_any_script(language, text, expected):
    assert terms([text], language, lemmas=False) == [expected.split()]


@pytest.mark.parametrize(
    ("language", "article", "content"),
    [
        ("en", "the", "world system computer year work"),
        ("de", "der", "jahr zeit mensch tag"),
        ("es", "el", "trabajo lugar tiempo"),
        ("it", "il", "governo mondo città"),
        ("pt", "os", "sistema trabalho"),
        ("ru", "это", "война человек год"),
    ],
)
def test_built_in_lists_hold_no_content_words(language, article, content):
    assert article in function_words(language)
    assert function_words(language).isdisjoint(content.split())


def test_a_language_without_a_stop_list_is_told_how_to_give_one(caplog):
    learn_terms([("kab", Documents(["1"], ["azul fell-awen"]))], TextSettings())
    assert "--stop-words kab=FILE" in caplog.text


def test_steps_can_be_turned_off():
    assert terms(["The Dogs"], "en", lemmas=False, drop_function_words=False) == [["the", "dogs"]]


def test_given_tokens_keep_their_boundaries():
    assert terms([["New York", "the", "Dogs", "42", "l'"]], "en") == [["new york", "dog"]]


@given(st.lists(st.text()))
def test_tokenized_text_is_only_split(texts):
    assert terms(texts, "en", tokenized=True) == [text.split() for text in texts]


@given(st.lists(st.text(st.characters()), max_size=4))
def test_a_documents_terms_do_not_depend_on_its_neighbours(texts):
    assert terms(texts, "en") == [terms([text], "en")[0] for text in texts]


def test_stop_list_is_normalised_like_the_corpus_and_saved_with_the_pipeline(saved):
    path = saved("stop.txt", "# animals\nDOGS | a comment\n\ncafe\u0301, cat\n")
    assert terms(["dog"], "xx", stop_words={"en": path}) == [["dog"]]
    settings = TextSettings(stop_words={"ENG": path})
    pipeline = Pipeline.create("en", settings)
    path.unlink()
    documents = read_documents(["The dog and cats, animals in a Café"], settings)
    assert decode(pipeline.encode(documents)) == [["animal"]]
    loaded = Pipeline.from_json(json.loads(json.dumps(pipeline.to_json())))
    assert loaded == pipeline == copy.deepcopy(pipeline)
    assert decode(loaded.encode(documents)) == [["animal"]]


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("stop.csv", '"","word","lexicon"\n"1","dog","smart"\n"2","cat","smart"\n', "word smart"),
        ("stop.tsv", "Stop words\ndog\ncat\n", "word smart"),
        ("stop.csv", "word,dog,cat\n", "smart"),
        ("stop.csv", "dog\nword\ncat\n", "smart"),
        ("stop.txt", "word\ndog\ncat\n", "smart"),
    ],
)
def test_a_stop_lists_header_and_other_columns_are_no_stop_words(write, name, text, left):
    listed = {"en": write(name, text)}
    assert terms(["dog word cat smart"], "en", stop_words=listed) == [left.split()]


def test_tokenized_text_takes_no_stop_list():
    with pytest.raises(InputError, match="stop_words"):
        TextSettings(tokenized=True, stop_words={"en": "stop.txt"})


def test_noun_filter_applies_only_where_there_are_tags(write, conllu):
    tagged = write("a.conllu", conllu("Dogs/NOUN chase/VERB Paris/PROPN", "run/VERB", "walk/_"))
    assert terms(tagged, "en") == [["dog", "paris"], [], ["walk"]]
    assert terms(tagged, "en", noun_tags=["VERB"])[0] == ["chase"]
    assert terms(tagged, "en", nouns_only=False)[0] == ["dog", "chase", "paris"]
    assert terms(tagged, "en", tokenized=True)[0] == ["Dogs", "chase", "Paris"]


def test_an_entry_is_a_term_only_if_it_is_one_surviving_word():
    entries = [" Houses ", "the", "give up", "dog-house-in", "42", ""]
    assert list(map(Pipeline.create("en", TextSettings()).term, entries)) == ["house", *[None] * 5]


def test_a_pipeline_of_the_first_release_gives_its_old_terms():
    stored = {"language": "en", "tokenized": False, "lemmas": True, "noun_tags": []}
    pipeline = Pipeline.from_json(stored | {"stop_words": ["us", "the", "will"]})
    text = "The US will fight COVID-19, AIDS and CO2 with the will of U.S. NGO:s at AT&T"
    old = "fight aid and with of at at"
    for own in (pipeline, copy.deepcopy(pipeline)):
        assert decode(own.encode(Documents(["1"], [text]))) == [old.split()]


def test_a_long_document_is_not_cut():
    lengths = map(len, terms(["dog", "cat bird " * 200_000, "the"], "en"))
    assert list(lengths) == [1, 400_000, 0]


def test_too_many_tokens_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "TOKENS", 2)
    with pytest.raises(InputError, match="limit of 2 tokens"):
        terms(["dog cat bird"], "en")
