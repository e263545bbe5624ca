"""What holds for every reader."""

import gzip
import io
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.text import files
from jaxmuto.text.dictionary import read_dictionary
from jaxmuto.text.documents import read_documents
from jaxmuto.text.lexicon import read_lexicon
from jaxmuto.text.links import read_links
from jaxmuto.text.parallel import read_parallel
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.stop_words import read_words
from jaxmuto.text.tei import read_sentence_links
from jaxmuto.text.treebank import read_sentences


def documents(path, encoding):
    return read_documents(path, ReadSettings(encoding=encoding), "de")


def sentences(path, encoding):
    return read_sentences(path, "de", ReadSettings(encoding=encoding))


def parallel(path, encoding):
    return read_parallel({"de": path}, ReadSettings(encoding=encoding))


def dictionary(path, encoding):
    return read_dictionary(path, encoding, ["de", "en"])


def lexicon(path, encoding):
    return read_lexicon(path, "de", encoding)


def links(path, encoding):
    return read_links(path, [2], [2], encoding).tolist()


TEXT_READERS = {
    "documents.jsonl": (documents, '{"id": "a", "text": "Bär"}\n'),
    "documents.csv": (documents, 'id,text\na,"Bär"\n'),
    "documents.tsv": (documents, "id\ttext\na\tBär\n"),
    "documents.html": (documents, "<p>Bär</p>\n"),
    "treebank.conllu": (sentences, "# sent_id = a\n1\tBär\t_\tNOUN" + "\t_" * 6 + "\n\n"),
    "parallel.txt": (parallel, "Der Bär.\n"),
    "ding.txt": (dictionary, "Bär {m} | Bären :: bear | bears\n"),
    "dictionary.txt": (dictionary, "Bär\tbear\n"),
    "lexicon.txt": (lexicon, "Bär\tNOUN\n"),
    "stop.txt": (read_words, "Der König führte Krieg für das Reich\n"),
    "links.txt": (links, "0-0\xa01-1\n"),
}
READERS = {
    **TEXT_READERS,
    "tei.xml": (sentences, '<TEI><s><w ana="#N">Bär</w></s></TEI>'),
    "links.xml": (lambda path, _: read_sentence_links(path), '<a><link targets="a#1 b#1"/></a>'),
}
DAMAGE = st.binary(max_size=3) | st.sampled_from(
    [*(bytes([byte]) for byte in b'\t\n\r ,;"#|[]{}<>-19'), b"::", b"\\ud800", b"text", b""]
)


@pytest.mark.parametrize("name", TEXT_READERS)
def test_every_reader_finds_the_encoding_or_takes_the_one_named(write, name):
    read, sample = READERS[name]
    expected = read(write(name, sample), "auto")
    for encoding in ("cp1252", "utf-16", "utf-32", "utf-8-sig"):
        assert read(write(name, sample.encode(encoding)), "auto") == expected
    for encoding in ("cp850", "utf-16-le"):
        assert read(write(name, sample.encode(encoding)), encoding) == expected
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):  # Unicode beside a file that needs the name.
        assert read(write(name, sample.encode(encoding)), "cp1252") == expected
    with pytest.raises(InputError, match=f"{name} .*--encoding"):
        read(write(name, sample.encode("cp1252")), "utf-8")


@pytest.mark.parametrize(
    ("language", "encoding", "text"),
    [
        ("es", "cp1252", "El niño come mañana."),
        ("en", "cp1252", "The king’s “war”."),
        ("pl", "cp1250", "Koń zjadł żółte jabłko."),
        ("pl", "iso8859_2", "Mąż śpi, a koń zjadł żółte jabłko."),
        ("cs", "cp1250", "Žluťoučký kůň běží přes náš les."),
        ("cs", "iso8859_2", "Žluťoučký kůň běží přes náš les."),
        ("hr", "iso8859_2", "Naša kuća je blizu plaže."),
        ("sk", "cp1250", "Veľa ľudí má rado leto."),
        ("ru", "cp1251", "Собака лает на луну."),
        ("ja", "shift_jis", "犬が月に向かって吠える。"),
        ("zh", "gbk", "狗对着月亮叫，猫在屋里睡觉。"),
        ("", "cp1251", "Собака лает на луну."),
        ("", "shift_jis", "犬が月に向かって吠える。"),
        ("", "gbk", "狗对着月亮叫，猫在屋里睡觉。"),
    ],
)
def test_short_files_in_their_language_s_code_page(write, language, encoding, text):
    assert list(files.read_lines(write("a", text.encode(encoding)), "auto", [language])) == [text]


@given(text=st.text(st.characters(exclude_characters="\0\r\ufeff", exclude_categories=["Cs"])))
@example(text="Ça a été à l’été.")
@example(text='<meta charset="iso-8859-1"> für')
def test_utf_8_stays_utf_8(text):
    assert "\n".join(files.decode_lines([f"{text}\n".encode()], Path("a"))) == text


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
@pytest.mark.parametrize("damage", [b"\xc3", b"\xff", "ä".encode("cp1252"), b"\xe2\x80"])
@pytest.mark.parametrize("block", [8, 1000])
def test_damaged_utf_8_is_refused_with_its_line(write, monkeypatch, name, damage, block):
    monkeypatch.setattr(files, "_BLOCK", block)
    path = write(f"in/{name}", '"text"\n"Der König"\n"Die Tür"\n"B'.encode() + damage)
    write("in/other.txt", "Text")
    for source in (path, path.parent):
        with pytest.raises(InputError, match=f"{name}, line 4: a byte is damaged"):
            documents(source, "auto")


def test_an_early_damaged_byte_does_not_choose_a_code_page(write, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 8)
    with pytest.raises(InputError, match="line 2: UTF-8 follows"):
        documents(write("a.txt", b"ein H\xe4nd\n" + "der König".encode()), "auto")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_encoding_may_show_only_far_into_the_file(write, monkeypatch, encoding):
    monkeypatch.setattr(files, "_BLOCK", 8)
    lines = ["ein Hund"] * 9 + ["der König", "die Tür"]
    assert documents(write("a.txt", "\n".join(lines).encode(encoding)), "auto").texts == lines


def test_a_stray_nul_is_a_space(write):
    assert list(files.read_lines(write("a", "für " * 20 + "\0"))) == ["für " * 20 + " "]


def test_a_lone_cr_ends_no_line_where_lf_does(write):
    assert list(files.read_lines(write("a", "a\rb\nc\r\r\nd\r\n"))) == ["a b", "c", "d"]


def test_a_dash_is_standard_input_or_output(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    packed = gzip.compress("id,text\na,Bär\n".encode("cp1252"))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert documents("-", "auto").texts == ["Bär"]
    files.write_lines(Path("-"), ["Bär"])
    files.write_lines("./-", ["file"])
    assert capsys.readouterr().out == "Bär\n"
    assert documents("./-", "auto").texts == ["file"]


@pytest.mark.parametrize("name", READERS)
def test_missing_and_truncated_files_are_named(tmp_path, name):
    read, sample = READERS[name]
    path = tmp_path / f"{name}.gz"
    with pytest.raises(InputError, match=f"{name}.gz: No such file"):
        read(path, "utf-8")
    path.write_bytes(gzip.compress(sample.encode())[:-6])
    with pytest.raises(InputError, match=f"{name}.gz: it is truncated"):
        read(path, "utf-8")


@pytest.mark.parametrize("name", READERS)
@given(edits=st.lists(st.tuples(st.integers(0, 50), st.integers(0, 5), DAMAGE), max_size=5))
def test_damage_never_ends_in_a_traceback(tmp_path_factory, name, edits):
    read, sample = READERS[name]
    data = bytearray(sample.encode() * (1 if name.endswith("xml") else 1 + len(edits) % 2))
    for start, length, replacement in edits:
        data[start : start + length] = replacement
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(data)
    try:
        read(path, "auto")
    except InputError as error:
        assert name in str(error)
        assert len(str(error).splitlines()) == 1


@given(lines=st.lists(st.text("ab \u2028", max_size=9)), end=st.sampled_from(["\n", "\r\n"]))
def test_lines_do_not_depend_on_where_blocks_end(tmp_path_factory, lines, end):
    path = tmp_path_factory.getbasetemp() / "blocks.txt"
    path.write_bytes("".join(line + end for line in lines).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_BLOCK", 3)
        assert list(files.read_lines(path, "utf-8")) == lines


def test_a_line_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 2_000_000)
    with pytest.raises(InputError, match="line 2: over the limit of 2,000,000"):
        documents(write("a.txt", "short\n" + "x" * 2_000_001 + "\nshort\n"), "utf-8")


@pytest.mark.parametrize("encoding", ["utf-9", "base64", ""])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(InputError, match="not a text encoding"):
        ReadSettings(encoding=encoding)
