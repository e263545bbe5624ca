import pickle
import re

import pytest

from jaxmuto.errors import InputError
from jaxmuto.text.lexicon import lexicon_counts, lexicon_from_treebank, read_lexicon, write_lexicon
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
        "Bär\tNOUN\nder\tDET|PRON\n",
        "Bär\tNOUN\nder\tDET, PRON\n",
        "Bär\tNOUN\nder\tDET/PRON\n",
        "word\tpos_tag\nBär\tNOUN\nder\tDET;PRON\n",
        "NOUN\tBär\nDET PRON\tder\n",
        "Wort\tWortart\nBär\tNOUN\nder\tDET PRON\n",
        ",word,tags\n0,Bär,['NOUN']\n1,der,\"['DET', 'PRON']\"\n",
        "Bär\t{'NOUN'}\nder\tfrozenset({'DET', 'PRON'})\n",
        "0,Bär,NOUN\n1,der,['DET' 'PRON']\n",
        '{"Bär": "NOUN", "der": ["DET", "PRON"]}\n',
    ],
)
def test_files_give_the_same_lexicon(saved, content):
    lexicon = read_lexicon(saved("lexicon.txt", content), "de")
    assert (lexicon, lexicon_counts(lexicon)) == (EXPECTED, {})


@pytest.mark.parametrize(
    "content",
    [
        "Bär NOUN 2\nder DET 3\nder PRON 1\n",
        "Bär\tNOUN\t2\nDer\tDET\t2\nder\tDET\t1\tPRON\t1\n",
        "Bär\tNOUN:2\nder\tDET:3, PRON:1\n",
        "Bär\tNOUN\t2\nder\tDET PRON\t3 1\n",
        "  2 Bär NOUN\n  3 der DET\n  1 der PRON\n",
        "freq;lemma;form;upos\n2;Bär;Bär;NOUN\n3;der;der;DET\n1;der;der;PRON\n",
        "Bär\tCounter({'NOUN': 2})\nder\t{'DET': 3, 'PRON': 1}\n",
        '{"Bär": {"NOUN": 2}, "der": {"DET": 3, "PRON": 1}}',
        "Der\tDET\nBär\tNOUN\nder\tPRON\n\nder\tDET\nder\tDET\nBär\tNOUN\n",
    ],
)
def test_counts_are_kept_and_are_no_tags(write, content):
    lexicon = read_lexicon(write("lexicon.txt", content), "de")
    assert lexicon == EXPECTED
    assert lexicon_counts(lexicon) == {"bär": {"NOUN": 2}, "der": {"DET": 3, "PRON": 1}}


@pytest.mark.parametrize("count", ["1.000", '"1,000"', "1 000"])
def test_counts_may_group_thousands(write, count):
    lexicon = read_lexicon(write("a.csv", f"a,X,{count}\na,Y,3\n"), "en")
    assert lexicon_counts(lexicon) == {"a": {"X": 1000, "Y": 3}}


def test_a_treebank_s_counts_survive_writing_and_copying(write, conllu):
    path = write("treebank", conllu("Run/V run/N run/V"))
    lexicon = read_lexicon(path, "en")
    write_lexicon(path, pickle.loads(pickle.dumps(lexicon)), counts=True)
    for source in (path, lexicon):
        assert lexicon_counts(read_lexicon(source, "en")) == {"run": {"N": 1, "V": 2}}


def test_a_mapping_is_folded_too():
    assert read_lexicon({"BÄR": ["NOUN"], "der": "DET PRON"}, "de") == EXPECTED
    with pytest.raises(InputError, match="map words to tags"):
        read_lexicon({"der": 3}, "de")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tX\nb\n", "line 2"),
        ("dogs\tdog\tNOUN\n", "line 1"),
        ("run\t12\n", "line 1"),
        ("run\tNOUN|Number=Sing\n", "line 1"),
        ("run NOUN VERB ADJ 1 2\n", "line 1: 3 tags have 2 counts"),
        pytest.param("".join(f"N\tw{i}\n" for i in range(200)), "word first", id="swapped"),
        ("", "no lexicon entries"),
    ],
)
def test_refusals_name_the_cause(write, content, message):
    with pytest.raises(InputError, match=message):
        read_lexicon(write("lexicon.tsv", content), "en")


def test_awkward_words_survive_writing_and_are_no_formulas(tmp_path):
    words = ['"', '"a"', "#", "a b", ",", "=sum(a1)", "'=1", "-", "@x", "12", "word"]
    tags = ['"', "PRP$", "$,", "$(", ",", ":", "''", "-LRB-", "ADP+DET"]
    lexicon = {word: frozenset([*tags[at:], "PRP$"]) for at, word in enumerate(words)}
    write_lexicon(path := tmp_path / "lexicon.tsv", lexicon)
    assert read_lexicon(path, "en") == lexicon
    assert not re.search(r'(^|\t)"?[-+=@]', path.read_text(), re.MULTILINE)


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
