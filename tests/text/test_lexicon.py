import pytest

from jaxmuto.errors import InputError
from jaxmuto.text.lexicon import lexicon_from_treebank, read_lexicon, write_lexicon
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.treebank import read_sentences

EXPECTED = {"bär": {"NOUN"}, "der": {"DET", "PRON"}}


@pytest.mark.parametrize(
    "content",
    [
        "Bär\tNOUN\nder\tDET PRON\n",
        "# a comment\nBa\u0308r\tNOUN\t\n\nDer\tDET\nder \t PRON\n",
        'Bär,NOUN\nder,"DET PRON"\n',
        "Bär NOUN\nder DET PRON\n",
        "My lexicon;;\nTags;Word;Note\nNOUN;Bär;animal\nDET PRON;der;\n",
    ],
)
def test_files_give_the_same_lexicon(saved, content):
    assert read_lexicon(saved("lexicon.txt", content), "de") == EXPECTED


def test_a_mapping_is_folded_too():
    assert read_lexicon({"BÄR": ["NOUN"], "der": "DET PRON"}, "de") == EXPECTED
    with pytest.raises(InputError, match="map words to tags"):
        read_lexicon({"der": 3}, "de")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tX\nb\n", "line 2"),
        ("dogs\tdog\tNOUN\n", "line 1"),
        ("run\tNOUN,VERB\n", "separated by spaces"),
        ("1\ta\t_\tX" + "\t_" * 6, "treebank"),
        pytest.param("".join(f"X\tw{i}\n" for i in range(200)), "word first", id="swapped"),
        ("", "no lexicon entries"),
    ],
)
def test_refusals_name_the_cause(write, content, message):
    with pytest.raises(InputError, match=message):
        read_lexicon(write("lexicon.tsv", content), "en")


def test_awkward_words_survive_writing(tmp_path):
    words = ['"', '"a"', "#", "a b", ",", "=1", "word"]
    lexicon = {word: frozenset(['"', "PRP$"]) for word in words}
    write_lexicon(tmp_path / "lexicon.tsv.gz", lexicon)
    assert read_lexicon(tmp_path / "lexicon.tsv.gz", "en") == lexicon


def test_lexicon_is_read_off_folded_counts(write, conllu):
    path = write("a.conllu", conllu("Run/V run/N b/X a/X", "c/_ c/_"))
    treebank = read_sentences(path, "en", ReadSettings())
    assert lexicon_from_treebank(treebank, "en", min_count=2) == {"run": {"N", "V"}}
    assert list(lexicon_from_treebank(treebank, "en", top=2)) == ["run", "a"]


def test_a_small_lexicon_with_the_tag_first_is_refused(tmp_path):
    path = tmp_path / "swapped.tsv"
    path.write_text("".join(f"{'NV'[n % 2]}\tword{n}\n" for n in range(30)))
    with pytest.raises(InputError, match="30 tags for 2 words; put the word first"):
        read_lexicon(path, "en")
