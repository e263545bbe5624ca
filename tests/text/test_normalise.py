import unicodedata
from itertools import product
from string import ascii_lowercase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxmuto.errors import InputError
from jaxmuto.text import languages, words
from jaxmuto.text.languages import find_language, language_code
from jaxmuto.text.normalise import clean, fold
from jaxmuto.text.words import split_chunk


@pytest.mark.parametrize(
    ("labels", "code"),
    [
        ("en EN English eng en-US en_GB.UTF-8", "en"),
        ("de Deutsch german deu ger DE-ch", "de"),
        ("pt_BR por", "pt"),
        ("zh zho chi cmn zh-Hant", "zh"),
        ("he iw heb", "he"),
        ("no nb nob", "no"),
        ("tl fil tgl", "tl"),
        ("sw swh", "sw"),
        ("kab KAB", "kab"),
        ("genes Genes", "genes"),
    ],
)
def test_labels_of_a_language_give_one_code(labels, code):
    assert {language_code(label) for label in labels.split()} == {code}


def test_the_shortcut_for_two_letters_gives_what_langcodes_gives(monkeypatch):
    labels = list(map("".join, product(ascii_lowercase, repeat=2)))
    quick = list(map(language_code.__wrapped__, labels))
    monkeypatch.setattr(languages, "_SUPERSEDED", set(labels))
    assert quick == list(map(language_code.__wrapped__, labels))


def test_a_label_finds_its_language_unless_it_fits_several():
    assert find_language("eng", ["de", "EN"]) == "EN"
    assert find_language("pt-BR", ["pt-PT", "pt-BR"]) == "pt-BR"
    with pytest.raises(InputError, match="'pt' is not one of the languages"):
        find_language("pt", ["pt-PT", "pt-BR"])


@settings(max_examples=500)
@given(st.from_regex(words.SIMPLE_CHUNK, fullmatch=True))
def test_the_shortcut_for_simple_chunks_gives_what_icu_gives(chunk):
    assert split_chunk(chunk, "en") == words._segments(chunk)


@pytest.mark.parametrize(
    ("word", "language", "folded"),
    [
        ("Cafe\u0301", "fr", "café"),
        ("Straße", "de", "straße"),
        ("İSTANBUL", "tr", "istanbul"),
        ("I\u0307stanbul", "tur", "istanbul"),
        ("IŞIK", "tr", "ışık"),
        ("İzmir", "en", "izmir"),
        ("ΟΔΟΣ", "el", "οδος"),
        ("हिंदी", "hi", "हिंदी"),
        ("Don’t", "en", "don't"),
        ("ﬁnancial", "en", "financial"),
        ("Re\xadgie\u200brung", "de", "regierung"),
        ("ＡＢＣ", "ja", "abc"),
        ("ｶﾞｽ", "ja", "ガス"),
        ("Ţară", "ro", "țară"),
        ("می\u200cروم", "fa", "می\u200cروم"),
        ("m²", "en", "m²"),
    ],
)
def test_fold(word, language, folded):
    assert fold(word, language) == folded


@given(st.text(), st.sampled_from(["en", "tr", "ro"]))
def test_normalisation_is_stable_and_blind_to_composition(text, language):
    assert clean(clean(text)) == clean(text)
    assert fold(unicodedata.normalize("NFD", text), language) == fold(text, language)


@given(st.text(), st.sampled_from(["en", "fr", "it", "zh"]))
def test_splitting_loses_no_character(text, language):
    for chunk in clean(text).split():
        tokens = split_chunk(chunk, language)
        assert "".join(tokens) == chunk
        assert all(tokens)


@pytest.mark.parametrize(
    ("chunk", "language", "tokens"),
    [
        ("(word),", "en", "( word ) ,"),
        ("l'homme", "fr", "l' homme"),
        ("aujourd’hui", "fr", "aujourd’hui"),
        ("dell’acqua", "it", "dell’ acqua"),
        ("don’t", "en", "don’t"),
        ("Orwell's", "en", "Orwell 's"),
        ("м'ясо", "uk", "м'ясо"),
        ("mother-in-law.", "en", "mother-in-law ."),
        ("end.Next", "en", "end . Next"),
        ("3.5%", "en", "3.5 %"),
        ("(https://example.org/a-b).", "en", "( https://example.org/a-b ) ."),
    ],
)
def test_word_boundaries(chunk, language, tokens):
    assert split_chunk(chunk, language) == tokens.split()
