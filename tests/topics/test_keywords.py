from dataclasses import replace

import numpy as np
import pytest

from jaxmuto.errors import InputError
from jaxmuto.topics.estimator import MuTo
from jaxmuto.topics.keywords import SeededTopics, read_keywords
from jaxmuto.topics.matching.pairing import Pairing
from tests.topics import toy

EXPECTED = {"sport": ["goal", "de=Fußball"], "New world": ["New York"]}


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.txt", "# mine\nsport: goal, de=Fußball\n\nNew world : New York", "utf-8"),
        (
            "a.tsv",
            "topic\tword\r\nsport\tgoal\r\nsport\tde=Fußball\r\nNew world\tNew York",
            "utf-16",
        ),
        ("a.csv", 'name,keywords\nsport,"goal, de=Fußball"\n"New world",New York,,\n', "cp1252"),
        ("a.json", '{"sport": ["goal", {"de": "Fußball"}], "New world": "New York"}', "utf-8-sig"),
        ("a.toml", 'sport = ["goal", "de=Fußball"]\n"New world" = ["New York"]', "utf-8"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_keywords(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_keywords(tmp_path / name, "auto", ["en", "de"]) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "sep=,\nword,topic,note\ngoal,Sport,ok\n,,\nteam,SPORT,\n",
        "My themes\n\nTopic;Keywords;\nSport;goal, team;\n",
        "topic,words\nSport,goal,team\n",
        "sep=,\nSport:\xa0goal\n,,\nsport,team\n",
    ],
)
def test_a_spreadsheet_s_header_chooses_the_columns(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, "utf-8")
    assert read_keywords(tmp_path / "a.csv", "auto", ["en"]) == {"Sport": ["goal", "team"]}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "sport: goal\nfootball match", "line 2: give a name"),
        ("a.txt", "", "names no topic"),
        ("a.json", '["goal"]', "names no topic"),
        ("a.json", '{"sport": 3}', "must be words, not 3"),
        ("a.toml", "sport = goal", "cannot be read"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_keywords(tmp_path / name, "auto", ["en"])


@pytest.fixture(scope="module")
def sides():
    return toy.sides({"en": ["a a a b b gift rare"], "de": ["x x x gift gift y"]}, vocabulary=2)


def test_an_unmatched_or_rare_keyword_gets_a_pair_of_which_other_languages_say_nothing(sides):
    seeded = SeededTopics({"one": ["a rare"], "two": ["de=gift"]}, sides, 3)
    assert [side.words for side in seeded.sides] == [["a", "b", "rare"], ["x", "gift"]]
    matched = replace(Pairing.certain(np.array([[0, 0]]), [3, 2]), rates=np.ones((2, 1)))
    pairing = seeded.with_pairs(matched)
    assert pairing.words.tolist() == [[0, 0], [2, -1], [-1, 1]]
    assert pairing.rates.tolist() == [[1, 1, 0], [1, 0, 1]]
    assert seeded.pseudocounts(pairing).tolist() == [[3, 1, 0], [0, 0, 2], [0, 0, 0]]
    assert seeded.in_documents.tolist() == [[4, 0, 0], [0, 2, 0]]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"one": ["de=a"]}, r"no keyword of 'one' is a term of the texts \('de=a'\)"),
        ({"one": ["fr=a"]}, "fr"),
        ({"one": ["a"], "two": ["b"]}, "name 2 topics, but topics = 1"),
    ],
)
def test_keywords_that_cannot_seed_a_topic_are_refused(sides, keywords, message):
    with pytest.raises(InputError, match=message):
        SeededTopics(keywords, sides, 1)


def test_english_keywords_name_topics_of_real_french_news(real_data):
    paths = {own: real_data / f"topics/african-news/{own}.jsonl.gz" for own in ("en", "fr")}
    seeds = {"sports": "en=football, en=league", "health": "en=patient, en=disease"}
    model = MuTo(topics=20, chains=1).fit(paths, keywords=seeds)
    french = model.documents["fr"]
    for topic, name in enumerate(seeds):
        top = french.proportions[:, topic].argsort()[-20:]
        assert sum(french.metadata["label"][row] == name for row in top) >= 18
