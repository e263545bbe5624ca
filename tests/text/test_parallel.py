import pytest

from jaxmuto.errors import InputError
from jaxmuto.text.parallel import read_parallel, read_parallel_tags
from jaxmuto.text.settings import ReadSettings

SETTINGS = ReadSettings()


@pytest.fixture
def treebank(write, conllu):
    """A file of one-word sentences, each with its word as its id."""

    def treebank(name, words):
        items = [item for word in words for item in (f"# sent_id = {word}", f"{word}/T{word}")]
        return write(f"{name}.conllu", conllu(*items))

    return treebank


@pytest.fixture
def tei(write):
    def tei(name, words):
        body = "".join(
            f'<s xml:id="O{name}.{i}"><w ana="#Nc">{word}</w><c>.</c></s>'
            for i, word in enumerate(words, 1)
        )
        return write(f"{name}.xml.gz", f'<TEI xmlns="http://www.tei-c.org/ns/1.0">{body}</TEI>')

    return tei


@pytest.fixture
def alignment(write):
    def alignment(*links):
        body = "".join(f'<link targets="{link}"/>' for link in links)
        return [write("links.xml", f"<linkGrp>{body}</linkGrp>")]

    return alignment


def test_lines_pair_by_position_and_a_blank_one_is_missing(saved, write):
    sources = {"en": saved("en.txt", "a\u2028b\n\nc.\n"), "DE": write("de.txt", "x\ny\n\n")}
    text = read_parallel(sources, SETTINGS)
    assert text.ids == ["1", "2", "3"]
    assert text.sentences == {"en": [["a", "b"], [], ["c", "."]], "DE": [["x"], ["y"], []]}


def test_unequal_counts_are_refused_with_both(write):
    with pytest.raises(InputError, match=r"de .* 3 sentences but en \(.*en.txt\) has 2"):
        read_parallel({"en": write("en.txt", "a\nb\n"), "de": ["x", "y", "z"]}, SETTINGS)


def test_an_empty_language_is_refused(write):
    with pytest.raises(InputError, match=r"en .* no sentences"):
        read_parallel({"en": write("en.txt", "\n"), "de": ["x"]}, SETTINGS)


def test_conllu_pairs_by_sentence_id(treebank):
    sources = {"en": treebank("en", "abc"), "is": treebank("is", "cda")}
    text = read_parallel(sources, SETTINGS)
    assert text.ids == list("abcd")
    assert text.sentences == {"en": [["a"], ["b"], ["c"], []], "is": [["a"], [], ["c"], ["d"]]}
    assert read_parallel_tags(sources, SETTINGS).sentences["is"] == [["Ta"], [], ["Tc"], ["Td"]]


def test_unrelated_ids_pair_by_position_only_if_the_counts_agree(treebank, caplog):
    text = read_parallel({"en": treebank("en", "ab"), "de": treebank("de", "xy")}, SETTINGS)
    assert text.sentences["de"] == [["x"], ["y"]]
    assert "paired by position" in caplog.text
    with pytest.raises(InputError, match="share no sentence id"):
        read_parallel({"en": treebank("en", "ab"), "de": treebank("de", "xyz")}, SETTINGS)


def test_lines_cannot_join_files_whose_orders_differ(treebank):
    sources = {"en": treebank("en", "ab"), "is": treebank("is", "ba"), "de": ["x", "y"]}
    with pytest.raises(InputError, match="order"):
        read_parallel(sources, SETTINGS)


def test_tei_units_are_the_components_of_the_links(tei, alignment):
    sources = {"bg": tei("bg", "abc"), "sr": tei("sr", "xy")}
    links = alignment(
        "bg.xml#Obg.1 bg.xml#Obg.2 en.xml#Oen.1",
        "en.xml#Oen.1 sr.xml#Osrs.1",
        "bg.xml#Obg.3 en.xml#Oen.2",
    )
    text = read_parallel(sources, SETTINGS, links)
    units = zip(*(map("".join, rows) for rows in text.sentences.values()), strict=True)
    assert sorted(units) == [("", "y."), ("a.b.", "x."), ("c.", "")]
    assert read_parallel_tags(sources, SETTINGS, links).sentences["sr"][0] == ["N", "PUNCT"]


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("bg.xml#Obg.9 sr.xml#Osr.1", "'Obg.9', which is not in bg.xml"),
        ("bg.xml#Obg.1 en.xml#Oen.1", "no alignment file links sr.xml"),
        ("Obg.1 Osr.1", "not FILE#ID"),
    ],
)
def test_links_that_do_not_fit_are_refused(tei, alignment, link, message):
    with pytest.raises(InputError, match=message):
        read_parallel({"bg": tei("bg", "a"), "sr": tei("sr", "x")}, SETTINGS, alignment(link))
