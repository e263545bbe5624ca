import numpy as np
import pytest

from jaxmuto.errors import InputError
from jaxmuto.text.documents import read_documents
from jaxmuto.text.settings import ReadSettings

JSON_LINES = '{"id": "007", "text": "Bär, Haus"}\n\n{"ID": 1.10, "Text": "Tür\u2028zu"}\n'
SAME_DOCUMENTS = {
    "a.jsonl": JSON_LINES,
    "a.JSONL.gz": JSON_LINES,
    "jsonl.txt": JSON_LINES,
    "a.json": '[\n{"id": "007", "text": "Bär, Haus"},\n{"id": "1.10", "text": "Tür\u2028zu"}\n]\n',
    "a.csv": 'id,text\n007,"Bär, Haus"\n\n1.10,Tür\u2028zu\n',
    "spaced.csv": 'id, text\n007, "Bär, Haus"\n1.10, Tür\u2028zu\n',
    "excel.csv": "sep=;\nReport;;\n;;\n Text ;ID;\nBär, Haus;007;\n;;\nTür\u2028zu;1.10;\n",
    "joined.csv": 'id,text\n007,"Bär, Haus"\n\ufeffid,text\n1.10,Tür\u2028zu\n',
    "a.tsv": "id\tyear\ttext\n007\t1\tBär, Haus\n1.10\t2\tTür\u2028zu\n",
    "tsv.txt": "id\ttext\n007\tBär, Haus\n1.10\tTür\u2028zu\n",
}


def read(source, **settings):
    documents = read_documents(source, ReadSettings(**settings))
    return list(zip(documents.ids, documents.texts, strict=True))


@pytest.mark.parametrize("name", SAME_DOCUMENTS)
def test_every_format_gives_the_same_documents(saved, name):
    assert read(saved(name, SAME_DOCUMENTS[name])) == [
        ("007", "Bär, Haus"),
        ("1.10", "Tür\u2028zu"),
    ]


def test_a_line_is_a_document_under_its_number(saved):
    path = saved("a.txt", "one, text\n\ntwo\u2028still\x0ctwo\x85\n")
    assert read(path) == [("1", "one, text"), ("2", ""), ("3", "two\u2028still\x0ctwo\x85")]


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.jsonl", '{"text": ""}\n{"text": null}\n{"text": NaN}\n', ["", "", ""]),
        ("a.jsonl", '{"text": ["New York", "x"]}\n', [["New York", "x"]]),
        ("a.csv", "id,text\na,\nb,x\n", ["", "x"]),
        ("a.csv", 'text\none, two\n""\nthree\n', ["one, two", "", "three"]),
        ("a.csv", 'id,text\na,"one\r\n\r\n""two"""\n', ['one\n\n"two"']),
        ("a.tsv", 'id\ttext\na\t"one\ntwo"\n', ["one\ntwo"]),
        ("a.tsv", 'id\ttext\na\t"Hi" she said\nb\tx\n', ['"Hi" she said', "x"]),
        ("a.tsv", 'id\ttext\na\t"open\nb\tx\nc\tshut"\n', ['"open', "x", 'shut"']),
    ],
)
def test_empty_and_quoted_texts(write, name, content, texts):
    assert [text for _, text in read(write(name, content))] == texts


def test_a_huge_cell_is_read_whole(write):
    text = "word " * 500_000
    assert read(write("a.csv", f'id,text\na,"{text}"\nb,x\n')) == [("a", text), ("b", "x")]


def test_missing_ids_are_numbered_without_taking_a_typed_one(write):
    path = write("a.csv", "id,text\n,a\n1,b\n,c\n")
    assert [id_ for id_, _ in read(path)] == ["1_", "1", "3"]


def test_columns_and_format_can_be_named(write):
    path = write("a.dat", "Title\nkey,Review body\nk,good\n")
    assert read(path, format="csv", text_column="review body", id_column="key") == [("k", "good")]
    with pytest.raises(InputError, match="--id-column"):
        read(path, format="csv", text_column="review body", id_column="number")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'id,text\na,"x\ny"\na,z\n', "a.csv, line 4: the id 'a' .* line 2"),
        ("a.jsonl", '{"id": 1, "text": ""}\n{"id": "1", "text": ""}', "line 2: the id '1'"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b"', "line 2: not valid JSON"),
        ("a.jsonl", '{"body": "a"}', "only 'body'.*--text-column"),
        ("a.jsonl", '{"text": {"en": "a"}}', "string or a list of tokens"),
        pytest.param("a.json", "[" * 200_000, "line 1", id="nested"),
        ("a.csv", "id,body\n1,a\n", "body.*--text-column"),
        ("a.csv", "text,text\na,b\n", "2 columns are called 'text'"),
        ("a.csv", "id,text\n1,a, b\n", "line 2: 3 cells where the header has 2"),
        ("a.csv", "id,text\n1,a\nrest of it\n", "line 3: 1 cells"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "line 2: a quoted cell"),
        ("a.csv", "id,text\n", "no documents"),
        ("a.csv", "", "no documents"),
        ("a.txt", "\n\n", "no documents"),
        ("a.xlsx", b"PK\3\4xl/workbook.xml", "damaged"),
        ("a.parquet", b"PAR1\x15", "damaged"),
        ("a.zip", b"PK\3\4", "unpack it"),
        ("a.docx", b"PK\3\4..word/document.xml", "export it"),
        ("a.tar.gz", bytes(257) + b"ustar\0", "unpack it"),
        ("a.pdf", "%PDF-1.4", "export it"),
        ("a.csv", "id,kind,body\n1,text,a\n2,image,b\n", "only 'id', 'kind', 'body'"),
        ("a.csv", ";kind;body\n0;text;a\n", "only '', 'kind', 'body'"),
    ],
)
def test_refusals_name_the_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read(write(name, content))


def test_folder(write, tmp_path):
    write("b.txt", "two\nlines")
    write("sub/a.txt.gz", "deep")
    write("c.html", "<style>p {}</style><p>Caf&eacute;</p><p><b>b</b>old<script>x<y</script>")
    write("d.jsonl", '{"id": "x", "text": "record"}')
    write("empty.txt", "")
    for hidden in (".DS_Store", ".git/config", "Thumbs.db", "__MACOSX/b.txt", "~$b.docx"):
        write(hidden, b"\0\xff")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    assert [(id_, text.split()) for id_, text in read(tmp_path)] == [
        ("b.txt", ["two", "lines"]),
        ("c.html", ["Café", "bold"]),
        ("d.jsonl#x", ["record"]),
        ("empty.txt", []),
        ("sub/a.txt.gz", ["deep"]),
    ]


def test_conllu_documents_follow_newdoc_or_else_sentences(write, conllu):
    marked = conllu("# newdoc id = d", "a/X", "b/X", "# newdoc", "c/X")
    assert read(write("a.conllu", marked)) == [("d", ["a", "b"]), ("2", ["c"])]
    unmarked = write("in/b.conllu", conllu("# sent_id = s", "a/X", "b/X"))
    assert read(unmarked) == [("s", ["a"]), ("2", ["b"])]
    assert read(unmarked.parent) == [("b.conllu", ["a", "b"])]


def test_python_values():
    assert read(text for text in ["a", ("b", "c"), None, np.nan]) == [
        ("1", "a"),
        ("2", ["b", "c"]),
        ("3", ""),
        ("4", ""),
    ]
    assert read({"007": "a", 8: "b"}) == [("007", "a"), ("8", "b")]


@pytest.mark.parametrize(
    "source", [3, None, b"text", {"a", "b"}, [1], [[(0, 2)]], {1: "a", "1": "b"}, "a\nb", "x" * 999]
)
def test_values_that_are_not_documents_are_refused(source):
    with pytest.raises(InputError):
        read(source)


def test_excerpt_is_one_short_line():
    documents = read_documents(["a\n b", "word " * 1000, ["x", "y"]], ReadSettings())
    assert (documents.excerpt(0), documents.excerpt(2)) == ("a b", "x y")
    assert len(documents.excerpt(1)) == 200
