"""Tables of every origin, with their ids and other columns."""

import datetime
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.errors import InputError
from jaxmuto.text.dictionary import read_dictionary
from jaxmuto.text.documents import Documents, read_by_language, read_documents
from jaxmuto.text.frames import make_frame
from jaxmuto.text.lexicon import lexicon_counts, read_lexicon
from jaxmuto.text.metadata import parsed
from jaxmuto.text.parallel import read_parallel
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.treebank import read_sentences

SETTINGS = ReadSettings()
COLUMNS = {
    "id": ["007", "007", "b"],
    "Lang": ["en", "de", "EN"],
    "text": ['A "bear",\nso big', "Ein großer Bär", None],
    "year": [1984, None, 2001],
    "price": [1.5, 2.25, None],
    "day": [datetime.date(2024, 1, day) for day in (2, 3, 4)],
    "paid": [True, False, True],
}


def metadata(*rows):
    return dict(
        zip(["year", "price", "day", "paid"], map(list, zip(*rows, strict=True)), strict=True)
    )


EXPECTED = {
    "en": Documents(
        ["007", "b"],
        ['A "bear",\nso big', ""],
        metadata=metadata((1984, 1.5, "2024-01-02", True), (2001, None, "2024-01-04", True)),
    ),
    "de": Documents(
        ["007"], ["Ein großer Bär"], metadata=metadata((None, 2.25, "2024-01-03", False))
    ),
}


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, 1):
                sheet.write_row(number, 1, row)
    return file.getvalue()


def pandas_json(orient):
    frame = pd.DataFrame(COLUMNS).astype({"day": str})
    return lambda: frame.to_json(orient=orient, indent=1)


def written(method):
    getattr(pl.DataFrame(COLUMNS), method)(file := io.BytesIO())
    return file.getvalue()


ROWS = [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]
FILES = {
    "a.csv": lambda: written("write_csv"),
    "excel.csv": lambda: pd.DataFrame(COLUMNS).to_csv(sep=";", decimal=",").encode("cp1252"),
    "a.parquet": lambda: written("write_parquet"),
    "a.feather": lambda: written("write_ipc"),
    "a.xlsx": lambda: workbook(notes=[["See the next sheet"]], data=[["Reviews"], [], *ROWS]),
    "a.jsonl": lambda: written("write_ndjson"),
    **{f"{o}.json": pandas_json(o) for o in ("records", "columns", "index", "split")},
    "wrapped.json": lambda: json.dumps({"n": 3, "items": json.loads(written("write_json"))}),
}


@pytest.mark.parametrize("name", FILES)
def test_a_table_is_the_same_named_unnamed_or_in_a_folder(write, name):
    content = FILES[name]()
    for path in (write(f"in/{name}", content), write("unnamed", content)):
        assert read_by_language(path, "lang", SETTINGS) == EXPECTED
    found = read_by_language(path.parent / "in", "lang", SETTINGS)["en"]
    assert (found.ids, found.metadata) == ([f"{name}#007", f"{name}#b"], EXPECTED["en"].metadata)


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes().set_index("Lang"),
        pd.DataFrame(COLUMNS).set_index("id").rename_axis(None).astype({"day": "datetime64[s]"}),
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS),
        pa.table(COLUMNS),
        pa.record_batch(COLUMNS),
        pl.DataFrame(COLUMNS).to_dicts(),
        COLUMNS,
    ],
    ids=lambda table: type(table).__name__,
)
def test_frames_give_what_files_give(table):
    found = read_by_language(table, "lang", SETTINGS)
    assert found == EXPECTED
    assert json.loads(json.dumps(found["en"].metadata)) == found["en"].metadata


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(["a b", pd.NA], index=[1, 2], dtype="string"),
        pl.Series(["a b", None]),
        pa.array(["a b", None]),
        pa.chunked_array([["a b"], [None]], pa.string()),
        pl.DataFrame({"body": ["a b", None]}),
        pd.DataFrame({"text": ["a b", None]})[["text"]].values,
        ["a b", pd.NA],
        [["a b"], [""]],
    ],
    ids=lambda column: type(column).__name__,
)
def test_one_column_has_a_text_a_row_and_a_missing_one_is_empty(column):
    assert read_documents(column, SETTINGS) == Documents(["1", "2"], ["a b", ""])
    assert read_sentences(column, "en", SETTINGS).forms == [["a", "b"], []]


@pytest.mark.parametrize("name", ["a.json", "unnamed"])
@pytest.mark.parametrize("content", ['["a b", null]', '[\n "a b",\n ""\n]', '[["a b"], [""]]'])
def test_a_json_array_of_strings(write, name, content):
    assert read_documents(write(name, content), SETTINGS).texts == ["a b", ""]


def test_a_list_of_paragraphs_is_no_list_of_tokens(write):
    parts = ["A dog and a cat.", "The sun is up."]
    path = write("a.jsonl", json.dumps({"id": "a", "text": parts}))
    for source in (path, [parts]):
        assert read_documents(source, SETTINGS).texts == ["\n".join(parts)]
    assert read_documents({"text": parts}, SETTINGS).texts == parts


def test_an_index_gives_the_ids_and_the_pairing():
    english, german = pd.Series(list("abc")), pd.Series(list("CA"), index=[2, 0])
    assert read_documents(german, SETTINGS).ids == ["2", "0"]
    assert read_parallel({"en": english, "de": german}, SETTINGS).sentences["de"] == [
        ["A"],
        [],
        ["C"],
    ]
    # An index that only counts is not matched against other ids, and hides no lost row.
    numbered = {1: "A", 2: "B", 3: "C"}
    assert read_parallel({"en": english, "de": numbered}, SETTINGS).sentences["de"][0] == ["A"]
    with pytest.raises(InputError, match="3 sentences but de"):
        read_parallel({"en": english, "de": english[:2]}, SETTINGS)


def test_a_saved_index_gives_the_ids(write):
    frame = pd.DataFrame({"text": ["a", "b"]}, index=[9, 4])
    for path in (write("a.csv", frame.to_csv()), write("a.parquet", frame.to_parquet())):
        assert read_documents(path, SETTINGS) == Documents(["9", "4"], ["a", "b"])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"lang": "en", "text": ["a", "b"]}, index=[0, 0]), "row 2: .*reset_index"),
        ({"lang": ["en", "EN", "de"], "id": [1, 1, 1], "text": list("abc")}, "row 2: the id '1'"),
        ({"lang": ["en", None], "text": ["a", "b"]}, "1 of 2 rows have no 'lang'.* '2'"),
        ({"language": ["en"], "text": ["a"]}, "only 'language', 'text'.*--language-column"),
        (["a", "b"], "no column 'lang'"),
        (np.array([["en", "a dog and a cat"]]), "rows of several cells"),
    ],
)
def test_refusals_name_the_cause(table, message):
    with pytest.raises(InputError, match=message):
        read_by_language(table, "lang", SETTINGS)


@pytest.mark.parametrize(
    ("label", "page", "text"), [("pl", "cp1250", "Koń zjadł jabłko"), ("es", "cp1252", "El niño")]
)
def test_a_table_s_labels_choose_its_code_page(write, label, page, text):
    path = write("a.csv", f"lang;text\nen;It’s\n{label};{text}\n".encode(page))
    assert read_by_language(path, "lang", SETTINGS)[label].texts == [text]


def test_varieties_stay_apart_only_where_they_are_all_there_is():
    def labels(*column):
        return list(read_by_language({"l": list(column), "text": list("abc")}, "l", SETTINGS))

    assert labels("en-US", "en-GB", "no") == ["en-US", "no"]
    assert labels("en-US", "en-GB", "en-us") == ["en-US", "en-GB"]


def test_a_sheet_or_a_column_for_each_language(write):
    path = write("a.xlsx", workbook(en=[["text"], ["dog"]], de=[["text"], ["Hund"]]))
    assert read_documents(path, SETTINGS, "de").texts == ["Hund"]
    assert read_documents(path, ReadSettings(sheet="EN")).texts == ["dog"]
    with pytest.raises(InputError, match=r"sheets 'en', 'de'.*--sheet"):
        read_documents(path, SETTINGS)
    path = write("a.csv", "de,en\nHund,dog\n")
    text = read_parallel({"en": path, "de": path}, SETTINGS)
    assert text.sentences == {"en": [["dog"]], "de": [["Hund"]]}


def test_word_lists_come_from_workbooks_and_frames_too(write):
    path = write("a.xlsx", workbook(words=[["de", "fr", "en"], ["Hund", "chien", "dog"]]))
    assert read_dictionary(path, languages=["en", "de"]) == [("dog", "Hund")]
    frame = pd.DataFrame({"tags": [["N", "V"], ["D"]], "word": ["run", "the"]})
    assert read_lexicon(frame, "en") == {"run": {"N", "V"}, "the": {"D"}}
    path = write("b.xlsx", workbook(words=[["run", "N", 12]]))
    assert lexicon_counts(read_lexicon(path, "en")) == {"run": {"N": 12}}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", " 2", "NA", ""], [1, 2, None, None]),
        (["1,5", "2"], [1.5, 2]),
        (["1,500", "2"], ["1,500", "2"]),
        (["1.234,5", "2 000", "#DIV/0!"], [1234.5, 2000, None]),
        (["1,234.5", "２"], [1234.5, 2]),
        (["1.500", "2"], [1.5, 2]),
        (["007", "8"], ["007", "8"]),
        (["NA", "DE", ""], ["NA", "DE", None]),
    ],
)
def test_a_column_is_numbers_only_if_all_of_it_is(cells, values):
    assert parsed(cells) == values


@given(texts=st.lists(st.text('ab ,;"\n\t|é', min_size=1).map(lambda text: f"x{text}"), min_size=1))
def test_what_polars_writes_reads_back(tmp_path_factory, texts):
    frame = pl.DataFrame({"text": texts, "n": range(len(texts))})
    frame.write_csv(path := tmp_path_factory.getbasetemp() / "round.csv")
    assert read_documents(path, SETTINGS) == read_documents(frame, SETTINGS)


def test_results_become_frames():
    columns = {"id": ["007", "b"], "topic_0": np.array([0.25, 1], np.float32)}
    assert make_frame(columns).rows() == [("007", 0.25), ("b", 1)]
    assert make_frame(columns, "pandas").loc[0].tolist() == ["007", 0.25]
    with pytest.raises(InputError, match="did you mean 'pandas'"):
        make_frame(columns, "panda")
