"""What a corpus teaches its pipeline. The sentences are model-written."""

import json
import random
from itertools import product

import numpy as np
import pytest

from jaxmuto.errors import InputError
from jaxmuto.text import cores, grammar, spellings, word_stream
from jaxmuto.text.documents import Documents, read_documents
from jaxmuto.text.learning import learn_terms
from jaxmuto.text.pipeline import Pipeline
from jaxmuto.text.settings import TextSettings
from tests.text.test_pipeline import decode

ENGLISH = [
    "Envoys of the US and the U.S. Senate told us who may join the WHO in May.",
    "Later, Theresa May said that aid for AIDS clinics in New York is new.",
    "Staff at the White House left the house, and Trump, in white, met Donald Trump's son.",
    "It is thought that Trump admires Gates, though Gates shut a gate on ICE vans on thin ice.",
] * 6
GERMAN = ["Gestern flog May nach New York zur WHO.", "Die Frage stellen Sie im Mai."]


def documents(texts):
    return Documents([str(number) for number in range(len(texts))], list(texts))


def learn(texts, **values):
    return learn_terms([(k, documents(v)) for k, v in texts.items()], TextSettings(**values))


def apply(pipeline, text):
    return decode(pipeline.encode(documents([text])))[0]


@pytest.fixture(scope="module")
def news():
    return learn({"en": ENGLISH, "de": GERMAN})


def test_names_and_acronyms_are_kept_apart_from_words(news):
    assert list(map(", ".join, decode(news["en"].corpus)[:4])) == [
        "envoy, US, US, senate, tell, join, WHO, May",
        "late, theresa, May, say, aid, aids, clinic, new york, new",
        "staff, white house, left, house, trump, white, meet, donald, trump, son",
        "thought, trump, admire, gates, gates, shut, gate, ICE, van, thin, ice",
    ]


def test_a_name_is_spelt_alike_in_a_language_that_could_not_have_learnt_it(news):
    assert decode(news["de"].corpus) == [
        ["gestern", "fliegen", "May", "new york", "WHO"],
        ["frage", "stellen", "mai"],
    ]
    assert "new york" not in learn({"de": GERMAN})["de"].corpus.vocabulary


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("May I see the US?", "see, US"),
        ("GIVE US WHAT WE WANT", "give, want"),
        ("A white house is new. York is old.", "white, house, new, york, old"),
        ("In New, York and New\nYork", "new, york, new york"),
        ("new york", "new york"),
        ("The White House's pets", "white house, pet"),
    ],
)
def test_a_stored_pipeline_reads_new_text_by_its_context(news, text, expected):
    stored = Pipeline.from_json(json.loads(json.dumps(news["en"].pipeline.to_json())))
    assert stored == news["en"].pipeline
    assert ", ".join(apply(stored, text)) == expected


def test_typed_words_find_their_terms(news):
    expected = {"U.S.": "US", "us": None, "May": "May", "may": None, "AIDS": "aids"}
    expected |= {"New York": "new york", "white house": "white house", "Old York": None}
    assert {typed: news["en"].pipeline.term(typed) for typed in expected} == expected


def test_capitals_for_stress_make_no_acronyms():
    texts = ["It is not good and never was, as they told us. " * 5, "It is NOT good, NEVER."]
    texts += ["They sell it in the US."] * 20
    assert learn({"en": texts})["en"].pipeline.names == {"US": "US"}


def test_a_name_may_always_open_or_close_its_sentence():
    texts = ["New Zealand has a new law. We may ask Theresa May. In Wales it rains."] * 5
    assert learn({"en": texts})["en"].pipeline.phrases == (("New", "Zealand"), ("Theresa", "May"))


def test_phrases_can_be_turned_off():
    assert learn({"en": ENGLISH}, phrases=False)["en"].pipeline.phrases == ()


def test_inseparable_words_are_a_name_in_a_script_without_capitals():
    others = ["शहर", "बारिश", "चुनाव", "बाजार", "सड़क", "खबर"]
    texts = [f"{a} न्यू यॉर्क {b}" for a, b in zip(others, others[::-1], strict=True)]
    assert learn({"hi": texts})["hi"].pipeline.phrases == (("न्यू", "यॉर्क"),)


def test_lists_of_words_to_drop_and_to_keep(write):
    stop = {"en": ["WHO", "New York", "clinics", "us"]}
    text = "The WHO and US clinics in New York will use C++ for climate change media."
    keep = ["will", "C++", "climate change", "media"]
    for source in (keep, write("keep.txt", "\n".join(keep))):
        pipeline = learn({"en": ENGLISH}, stop_words=stop, keep_words={"eng": source})[
            "en"
        ].pipeline
        assert apply(pipeline, text) == ["US", "will", "use", "c++", "climate change", "media"]
        assert pipeline.kept_terms == set(map(str.lower, keep))
    with pytest.raises(InputError, match="keep_words names 'fr'"):
        learn({"en": ENGLISH}, keep_words={"fr": keep})


def invented(spell=str):
    """Documents with a subject each, among function words that have none."""
    draw = random.Random(0)
    words = ["".join(own) for own in product("kdmt", "aiu", "rsn", ("ana", "ole", "umi", "eza"))]
    function, subjects = ["ga", "wo", "lin", "zesta"], [words[i::8] for i in range(8)]
    texts = [
        " ".join(spell(draw.choice(draw.choice([function, subjects[n % 8]]))) for _ in range(150))
        for n in range(48)
    ]
    return texts, set(function), words


def test_function_words_are_found_where_the_list_is_absent_or_thin():
    texts, function, words = invented()
    for label in ("xx", "ha"):
        pipeline, corpus, *_ = learn({label: texts})[label]
        assert corpus.vocabulary == sorted(words)
        assert pipeline.learnt_stop_words == function - pipeline.stop_words
    assert not learn({"nl": texts}, lemmas=False)["nl"].pipeline.learnt_stop_words
    assert function < set(learn({"xx": texts}, drop_function_words=False)["xx"].corpus.vocabulary)


def test_a_letter_is_optional_only_if_the_corpus_writes_it_both_ways():
    draw = random.Random(1)
    both = invented(lambda word: word.replace("k", draw.choice("kƙ")))[0]
    pipeline, corpus, *_ = learn({"xx": both})["xx"]
    assert pipeline.optional_letters == "ƙ" and pipeline.term("Ƙarana") == "karana"
    assert not any("ƙ" in term for term in corpus.vocabulary)
    always = invented(lambda word: word.replace("k", "ƙ"))[0]
    assert "ƙarana" in learn({"xx": always})["xx"].corpus.vocabulary


def test_grammar_counts_the_neighbours_the_capitals_and_the_endings():
    _, corpus, counts, kinds = learn({"en": ["the dog of the Dogs", "the cat"]})["en"]
    assert corpus.vocabulary == ["cat", "dog"]
    cat, dog = ([row[kinds == kind] for kind in range(6)] for row in counts.toarray())
    assert [own.sum() for own in dog] == [2] * 6
    assert dog[0].max() == 2 and dog[0].argmax() == cat[0].argmax()
    assert dog[1].max() == 1 and dog[4].tolist() == [1, 1] and dog[5][-1] == cat[5][-1] == 1


def test_the_result_depends_on_neither_order_nor_blocks_nor_cores(monkeypatch):
    texts = {"en": ENGLISH + [text.split() for text in ENGLISH[:3]], "xx": invented()[0]}
    monkeypatch.setattr(grammar, "_ENOUGH_ITEMS", 300)
    monkeypatch.setattr(cores, "core_count", lambda: 1)
    alone = learn(texts)
    monkeypatch.setattr(cores, "core_count", lambda: 2)
    monkeypatch.setattr(spellings, "_BLOCK_CHARACTERS", 500)
    monkeypatch.setattr(word_stream, "_WORKER_START", 5)
    shared = learn({label: own[::-1] for label, own in reversed(texts.items())})
    for label, (pipeline, corpus, counts, _) in alone.items():
        assert shared[label].pipeline == pipeline
        assert decode(shared[label].corpus)[::-1] == decode(corpus)
        assert counts.sum() and np.array_equal(shared[label].grammar.toarray(), counts.toarray())
        assert decode(pipeline.encode(documents(texts[label]))) == decode(corpus)


def test_real_news_has_its_names_and_loses_its_function_words(real_data):
    settings = TextSettings()
    paths = {label: real_data / f"topics/african-news/{label}.jsonl.gz" for label in ("en", "ha")}
    learnt = learn_terms(((k, read_documents(v, settings)) for k, v in paths.items()), settings)
    english, hausa = (set(own.corpus.commonest(2500)) for own in learnt.values())
    assert {"covid-19", "new york"} <= english & hausa and {"US", "May", "trump"} <= english
    assert {"najeriya", "cutar", "gwamnati"} <= hausa and hausa.isdisjoint({"daga", "cewa", "aka"})
