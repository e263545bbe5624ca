import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.errors import InputError
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.treebank import read_sentences

SAMPLE = """\
# newdoc id = d
# sent_id = 007
# text = zum New York #
1-2|zum|_|_|_|_|_|_|_|_
1|zu|zu|ADP|APPR|_|3|case|_|_
2|dem|der|DET|ART|Case=Dat|3|det|_|_
3|New\u2028 York|_|PROPN|NE|_|0|root|_|SpaceAfter=No
3.1|ist|_|AUX|_|_|_|_|3:cop|_
4|#|_|SYM|_|_|3|dep|_|_

1|_|_|X|_|_|0|root|_|_

""".replace("|", "\t")
ROW = "\t_" * 8 + "\n"
CELL = st.text(st.characters(exclude_characters="\0\t\n\r", exclude_categories=["Cs"]), min_size=1)
WORD = st.tuples(CELL, CELL, st.sampled_from(["NOUN", "V"]), CELL)


def read(source, **settings):
    return read_sentences(source, "en", ReadSettings(**settings))


@pytest.mark.parametrize("name", ["a.conllu", "a.txt.gz"])
def test_words_are_read_and_all_else_passes_through(saved, name):
    treebank = read(saved(name, SAMPLE))
    assert treebank.ids == ["007", "2"]
    assert treebank.forms == [["zu", "dem", "New\u2028 York", "#"], ["_"]]
    assert treebank.to_conllu(treebank.tags) == SAMPLE
    assert treebank.to_conllu([["ADP", "A", "PROPN", "SYM"], ["X"]]) == SAMPLE.replace("DET", "A")


@given(sentences=st.lists(st.lists(WORD, min_size=1, max_size=4), min_size=1, max_size=3))
def test_conllu_survives_a_round_trip(tmp_path_factory, sentences):
    text = "".join(
        "# a comment\n"
        + "".join(
            f"{i}\t{form}\t{lemma}\t{tag}\t_\t_\t_\t_\t_\t{misc}\n"
            for i, (form, lemma, tag, misc) in enumerate(words, 1)
        )
        + "\n"
        for words in sentences
    )
    path = tmp_path_factory.getbasetemp() / "round.conllu"
    path.write_bytes(text.encode())
    treebank = read(path)
    assert treebank.forms == [[word[0] for word in words] for words in sentences]
    assert treebank.to_conllu(treebank.tags) == text


def test_confidences_join_the_last_column_once(write):
    treebank = read(write("a.conllu", SAMPLE))
    for confidence in (0.25, 0.5):
        text = treebank.to_conllu(treebank.tags, [[confidence] * 4, [1]])
        treebank = read(write("a.conllu", text))
    assert "\tSpaceAfter=No|TagConfidence=0.500\n" in text
    assert text.count("TagConfidence") == 5


def test_raw_text_becomes_valid_conllu(write):
    treebank = read(write("a.txt", "Dogs  bark.\n\nYes\n"))
    assert (treebank.forms, treebank.tags) == ([["Dogs", "bark", "."], [], ["Yes"]], None)
    text = treebank.to_conllu([["N", "V", "P"], [], ["I"]])
    assert "# text = Dogs bark.\n" in text
    assert [line.split("\t")[1] for line in text.split("\n") if "SpaceAfter=No" in line] == ["bark"]
    again = read(write("a.conllu", text))
    assert (again.ids, again.tags) == (["1", "3"], [["N", "V", "P"], ["I"]])


def test_tokenized_lines_and_token_lists_are_kept():
    expected = [["don't", "ﬁx", "a.b"]]
    assert read(["don't ﬁx a.b"], tokenized=True).forms == read(expected).forms == expected


def test_a_very_long_sentence_is_whole(write, conllu):
    assert len(read(write("a.conllu", conllu("a/X " * 5000))).forms[0]) == 5000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n# c\n1 a _ X _ _ _ _ _ _\n", "line 3: .*tabs"),
        (f"1\ta{ROW}1\tb{ROW}", "line 2: expected word number 2"),
        (f"1\ta{ROW}\n2\tb{ROW}", "line 3: expected word number 1"),
        (f"1\t{ROW}", "line 1: .*empty"),
        (f"# sent_id = a\n1\ta{ROW}\n" * 2, "line 4: the id 'a' .* line 1"),
        ("# only a comment\n", "no sentences"),
    ],
)
def test_refusals_name_the_line(write, content, message):
    with pytest.raises(InputError, match=message):
        read(write("a.conllu", content))
