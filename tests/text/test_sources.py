"""A file's format is found the same way named, unnamed or in a folder, and for both models."""

from dataclasses import replace

import pytest

from jaxmuto.errors import InputError
from jaxmuto.text.conllu import MultiwordToken
from jaxmuto.text.documents import read_documents
from jaxmuto.text.links import read_links
from jaxmuto.text.parallel import read_parallel
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.treebank import read_sentences, read_tagged

SETTINGS = ReadSettings()
FORMS, TAGS = [["Die", "Tür"], ["Zu"]], [["DET", "NOUN"], ["ADP"]]
TAGGED = {
    "a.conll": "Die\tDET\nTür\tNOUN\n\nZu\tADP\n",
    "spaces.conll": "-DOCSTART- -X- O\n\nDie DET O\nTür NOUN B-X\n\nZu ADP O\n",
    "numbered.tsv": "# one\n1\tDie\tder\tDET\n2\tTür\tTür\tNOUN\n\n1\tZu\tzu\tADP\n",
    "header.tsv": "word\ttag\nDie\tDET\nTür\tNOUN\n\nZu\tADP\n",
    "a.vrt": "<s>\nDie\tDET\tder\nTür\tNOUN\tTür\n</s>\n<s>\nZu\tADP\tzu\n</s>\n",
    "a.xml": '<TEI><s><w msd="UPosTag=DET|Case=Nom">Die</w><w ana="#NOUN">Tür</w></s>'
    '<s><w pos="APPR" msd="UPosTag=ADP">Zu</w></s></TEI>',
}
UNTAGGED = {
    "a.html": "<html><script>x</script><p>Die\n<b>T</b>&uuml;r</p><p>Zu</p></html>",
    "raw.xml": "<TEI><teiHeader><p>About</p></teiHeader><p>Die <hi>Tür</hi></p><p>Zu</p></TEI>",
    "a.json": '["Die Tür", "Zu"]',
    "a.csv": "Title\n\nid;full name;text\n1;x;Die Tür\n2;y;Zu\n",
    "wiki_00": '<doc id="1" title="A">\nDie Tür\n</doc>\n<doc id="2" title="B">\nZu\n</doc>\n',
}


@pytest.mark.parametrize("name", TAGGED | UNTAGGED)
def test_a_file_gives_its_words_however_it_is_given(write, name):
    content = (TAGGED | UNTAGGED)[name]
    named = write(f"in/{name}", content)
    for source in (named, named.parent, write("unnamed", content)):
        treebank = read_sentences(source, "de", SETTINGS)
        assert (treebank.forms, treebank.tags) == (FORMS, TAGS if name in TAGGED else None)
        texts = read_documents(source, SETTINGS).texts
        words = [text.split() if isinstance(text, str) else text for text in texts]
        assert words in (FORMS, [["Die", "Tür", "Zu"]])


@pytest.mark.parametrize(
    "content",
    [
        "Call, text, or write\nWe answer\n",
        "Home | Text | About\nA page, saved.\n",
        "Good morning\nGood night\n",
        '["Hello," she said.]\nNo\n',
        "[1] A note\n{b} Another\n",
        "<b>Bold</b> words\n",
    ],
)
def test_prose_is_not_taken_for_a_format(write, content):
    assert read_documents(write("a.txt", content), SETTINGS).texts == content.splitlines()


def test_a_word_or_a_cell_is_not_taken_for_a_header(write):
    path = write("a.txt", "Text\tNOUN\nist\tAUX\ngut\tADJ\n")
    assert read_sentences(path, "de", SETTINGS).forms == [["Text", "ist", "gut"]]
    with pytest.raises(InputError, match="add a header row"):
        read_documents(write("a.csv", "1,de,Hallo\n2,de,Welt\n"), SETTINGS, "de")


def test_a_folder_s_other_files_are_skipped_and_named(write, tmp_path, caplog):
    others = {"a.png": b"\x89PNG\0", "b.pdf": "%PDF-1", "meta.csv": "file,year\nc.txt,1\n"}
    others |= {"meta.json": '{"year": 1}', "logo.svg": "<svg><g/></svg>"}
    for name, content in others.items():
        write(name, content)
    with pytest.raises(InputError, match=r"a\.png is not text"):
        read_documents(tmp_path, SETTINGS)
    write("c.txt", "Tür".encode("cp1252"))
    write("export.txt", "id\ttext\nx\tBär\ny\tzu\n".encode("utf-16"))
    found = read_documents(tmp_path, SETTINGS, "de")
    assert (found.ids, found.texts) == (
        ["c.txt", "export.txt#x", "export.txt#y"],
        ["Tür", "Bär", "zu"],
    )
    assert all(name in caplog.text for name in others)
    write("broken.jsonl", '{"text": "a"}\n{"text"')
    with pytest.raises(InputError, match="line 2"):
        read_documents(tmp_path, SETTINGS)


def test_consecutive_equal_newdoc_ids_are_one_document(write, conllu):
    marks = [item for id_ in "aab" for item in (f"# newdoc id = {id_}", f"{id_}/X")]
    found = read_documents(write("a.conllu", conllu(*marks)), SETTINGS)
    assert (found.ids, found.texts) == (["a", "b"], [["a", "a"], ["b"]])


def test_marks_alone_do_not_make_tei_tagged(write):
    path = write("a.xml", "<TEI><s><w>Tür</w><pc>.</pc></s></TEI>")
    assert read_documents(path, SETTINGS).tags is read_sentences(path, "de", SETTINGS).tags is None


@pytest.mark.parametrize(
    "content",
    [
        "Die/DET Tür/NOUN\nZu/ADP\n",
        "sentence,tag,word\n1,DET,Die\n1,NOUN,Tür\n2,ADP,Zu\n",
        "sep=,\nword, tag\nDie, DET\nTür, NOUN\n,\nZu, ADP\n",
        "DET\tDie\nNOUN\tTür\n\nADP\tZu\n",
        "Die DET\nTür NOUN\n\n\nZu ADP\n",
    ],
)
def test_tagged_text_in_other_forms(saved, content):
    treebank = read_tagged(saved("a.txt", content), "de", SETTINGS)
    assert (treebank.forms, treebank.tags) == (FORMS, TAGS)


def test_tagged_text_may_repeat_ids_but_must_have_tags(write, conllu):
    twice = write("a.conllu", conllu("# sent_id = 1", "a/X") * 2)
    assert read_tagged(twice, "de", SETTINGS).tags == [["X"], ["X"]]
    for source in (
        write("a.txt", "Die Tür ist zu.\nEs ist sehr kalt.\n"),
        ["Die Tür"],
        [[("a", "_")]],
    ):
        with pytest.raises(InputError, match="tag"):
            read_tagged(source, "de", SETTINGS)


def test_ranges_are_written_and_read_back(write):
    raw = read_sentences(["Va au, bon."], "fr", SETTINGS)
    ranges = [[MultiwordToken(1, 3, "au")]]
    split = replace(raw, forms=[["Va", "à", "le", ",", "bon", "."]], ranges=ranges)
    text = split.to_conllu([["X"] * 6])
    assert "\n2-3\tau" + "\t_" * 7 + "\tSpaceAfter=No\n2\tà\t" in text
    again = read_sentences(write("a.conllu", text), "fr", SETTINGS)
    assert (again.forms, again.ranges, again.is_raw(0)) == (split.forms, ranges, False)


def test_written_ids_stay_distinct(write, conllu):
    for name in "ab":
        folder = write(f"in/{name}.conllu", conllu("# sent_id = 1", "a/X")).parent
    for source, ids in (
        ({"x y": "a", "x_y": "b", "x\ty": "c"}, ["x_y_", "x_y", "x_y__"]),
        (folder, ["a.conllu#1", "b.conllu#1"]),
    ):
        text = read_sentences(source, "en", SETTINGS).to_conllu([["X"]] * len(ids))
        assert read_sentences(write("out.conllu", text), "en", SETTINGS).ids == ids


@pytest.mark.parametrize("mark", [" ||| ", "\t"])
def test_a_file_of_sentence_pairs(saved, mark):
    path = saved("pairs", f"a b{mark}x\n\nc{mark}y z\n")
    text = read_parallel({"en": path, "de": path}, SETTINGS)
    assert text.sentences == {"en": [["a", "b"], [], ["c"]], "de": [["x"], [], ["y", "z"]]}
    with pytest.raises(InputError, match="line 1: expected 3 sentences"):
        read_parallel({"en": path, "de": path, "fr": path}, SETTINGS)


def test_possible_links_are_links(write):
    path = write("links", "0-0 1?1\na b ||| c d ||| 1p0\n")
    assert read_links(path, [2, 2], [2, 2]).tolist() == [[0, 0, 0], [0, 1, 1], [1, 1, 0]]
