import pytest
from hypothesis import given
from hypothesis import strategies as st
from simplemma.strategies import DefaultDictionaryFactory

from jaxmuto.text import word_list as module
from jaxmuto.text.word_list import WordList

WORDS = st.text("abß語 ", max_size=4)
word_list = module.word_list.__wrapped__


@pytest.fixture(scope="module")
def malay():
    return dict(DefaultDictionaryFactory().get_dictionary("ms"))


@given(st.dictionaries(WORDS, WORDS), WORDS)
def test_a_word_list_answers_as_its_mapping_does(lemmas, word):
    words = WordList.of(lemmas)
    assert dict(words) == lemmas and len(words) == len(lemmas)
    assert words.get(word) == lemmas.get(word) and (word in words) == (word in lemmas)


def test_the_copy_is_read_in_place_of_simplemma_and_mended_if_damaged(tmp_path, monkeypatch, malay):
    monkeypatch.setattr(module, "cache_folder", lambda: tmp_path)
    assert dict(word_list("ms")) == malay
    [copy] = tmp_path.glob("*/ms.npz")
    whole = copy.read_bytes()
    for damaged in (whole[:1000], whole[:1000] + b"?" + whole[1001:]):
        copy.write_bytes(damaged)
        assert dict(word_list("ms")) == malay and copy.read_bytes() == whole
    monkeypatch.setattr(WordList, "of", None)
    assert dict(word_list("ms")) == malay


@pytest.mark.parametrize("folder", [None, "file"])
def test_lemmas_need_no_cache(folder, tmp_path, monkeypatch, malay):
    (tmp_path / "file").touch()
    monkeypatch.setattr(module, "cache_folder", lambda: folder and tmp_path / folder)
    assert dict(word_list("ms")) == malay
