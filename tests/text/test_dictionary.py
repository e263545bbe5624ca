import pytest

from jaxmuto.errors import InputError
from jaxmuto.text.dictionary import orient, read_dictionary
from jaxmuto.text.dictionary_files import read_pair_lists
from jaxmuto.text.pipeline import Pipeline
from jaxmuto.text.settings import TextSettings


def oriented(pairs, english, german, **values):
    first, second = (Pipeline.create(code, TextSettings(**values)) for code in ("en", "de"))
    return orient(pairs, first, english.split(), second, german.split())


@pytest.mark.parametrize(
    "content",
    [
        "bear\tBär\n\ndoor\tTür\n",
        "# a comment\nbear Bär\ndoor   Tür\n",
        'bear,Bär\n"door","Tür"\n',
        "Word list\nbear;Bär;\n;;\ndoor; Tür;\n",
        "bear\tBär\t0.9\ndoor\tTür\t1e-3\n",
        "1,bear,Bär\n2,door,Tür\n",
        "bear\tBär {m}\tnoun\ndoor (of a house)\tTür\tnoun\ncat\t\tnoun\n",
        "bear :: Bär\ndoor :: Tür\n",
        "bear - Bär\ndoor - Tür\n",
        "bear – Bär\ndoor – Tür\n",
        "bear -> Bär\ndoor -> Tür\n",
        "bear: Bär\ndoor: Tür\n",
        "bear ||| Bär ||| 0.9\ndoor ||| Tür ||| 0.8\n",
        "bear Bär\nice cream Eis\ndoor Tür\n",
        "en\tde\tscore\nbear\tBär\t0.9\ndoor\tTür\t0.8\n",
        '{"bear": "Bär", "door": ["Tür"]}\n',
        '[["bear", "Bär"], ["door", "Tür"]]\n',
    ],
)
def test_two_column_lists(saved, content):
    assert read_dictionary(saved("words.txt", content)) == [("bear", "Bär"), ("door", "Tür")]


def test_skipped_phrases_are_counted(write, caplog):
    caplog.set_level("INFO")
    path = write(
        "a", "# CEDICT\n馬 马 [ma3] /horse/CL:匹[pi3]/\n跑 跑 [pao3] /to run/to run away/\n"
    )
    assert read_dictionary(path) == [("馬", "horse"), ("马", "horse"), ("跑", "run")]
    assert read_dictionary(write("b", "馬 [うま] /(n) horse/(P)/\n")) == [("馬", "horse")]
    read_dictionary(write("c", "a b\nc d e\nf g\n"))
    assert "2 glosses are phrases" in caplog.text
    assert "1 lines hold phrases" in caplog.text


@pytest.mark.parametrize("header", ["fr,de,en,note", "FR,word_de,eng,note", "Title\nfr,de-DE,en"])
def test_a_header_chooses_the_columns(write, header):
    path = write("a.csv", f"{header}\nours,Bär,bear,x\n,Tür,door\n")
    german = [("bear", "Bär"), ("door", "Tür")]
    assert read_dictionary(path, languages=["en", "de"]) == german
    assert read_pair_lists(path, languages=["en", "de", "fr"]) == [german, [("bear", "ours")]]
    with pytest.raises(InputError, match=r"columns for fr, de, en, but needs .* ru"):
        read_dictionary(path, languages=["en", "ru"])


def test_ding_format(saved):
    path = saved(
        "de-en.txt",
        "# Version :: 1\n"
        "Tür {f}; Pforte {f} [geh.] | Türen {pl} | die Tür öffnen :: door | doors | to open it\n"
        "etw. sehen {vt} (mit (den) Augen; klar) :: to see sb./sth. {saw; seen}\n"
        "Straße {f} /Str./ :: street /St./; road <raod>\n"
        "Hund | Welpe | Hunde :: dog | dogs\n",
    )
    assert read_dictionary(path) == [
        ("Tür", "door"),
        ("Pforte", "door"),
        ("Türen", "doors"),
        ("sehen", "see"),
        ("Straße", "street"),
        ("Straße", "road"),
        ("Hund", "dog"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tb\nc\td\ne\n", "line 3"),
        ("a b c\nice cream Eis\n", "line 1: .*tab"),
        ("a :: b\nc :: d\ne\n", "line 3"),
        ("# nothing\n", "no pairs"),
    ],
)
def test_refusals_name_the_line(write, content, message):
    with pytest.raises(InputError, match=message):
        read_dictionary(write("words.txt", content))


@pytest.mark.parametrize("step", [1, -1])
def test_either_order_of_columns_gives_the_same_terms(step, caplog):
    caplog.set_level("INFO")
    pairs = [("HOUSES", "Ha\u0308user"), ("house", "haus"), ("the", "die"), ("cats", "Katzen")]
    found = oriented([pair[::step] for pair in pairs], "house tree", "haus")
    assert found == [("house", "haus"), ("cat", "katze")]
    assert "1 of 2 pairs" in caplog.text
    assert ("swapped" in caplog.text) == (step == -1)


def test_a_lower_case_list_still_reaches_german_nouns():
    assert ("power", "macht") in oriented([("power", "macht")], "power", "macht")


def test_tokens_are_matched_by_case_then_by_lemma():
    pairs = [("haus", "house"), ("Baum", "tree"), ("gen-1", "BRCA1")]
    found = oriented(pairs, "House house trees BRCA1", "Haus Häuser Bäume GEN-1", tokenized=True)
    assert found == [("House", "Haus"), ("house", "Haus"), ("trees", "Bäume"), ("BRCA1", "GEN-1")]


def test_a_mixed_or_unrelated_dictionary_is_refused():
    with pytest.raises(InputError, match="no clear order"):
        oriented([("house", "Haus"), ("Baum", "tree")], "house tree", "haus baum")
    with pytest.raises(InputError, match="en-de dictionary"):
        oriented([("house", "maison")], "house", "haus")
