"""The sentences are model-written."""

import gzip
import json
from itertools import combinations, product

import pytest

from jaxmuto.errors import InputError
from jaxmuto.text.documents import Documents
from jaxmuto.text.language_check import check_languages
from jaxmuto.text.learning import learn_terms
from jaxmuto.text.settings import TextSettings
from jaxmuto.text.stop_words import function_words

ENGLISH = [
    "The ferry that we had hoped to take was already gone when they reached the pier.",
    "She would have waited for another one, but there is nothing to do in this harbour.",
    "After an hour some of them went back with their bags, because it was very cold.",
]
GERMAN = [
    "Die Fähre, die wir nehmen wollten, war schon fort, als sie an den Steg kamen.",
    "Sie hätte auf eine andere gewartet, aber in diesem Hafen ist nichts zu tun.",
    "Nach einer Stunde gingen einige mit ihren Taschen zurück, weil es sehr kalt war.",
]
UNLISTED = [
    " ".join(map("".join, product(own, "aeiou", ("ngq", "mbw", "xx")))) for own in "bdfgjkmn"
]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"en": GERMAN, "de": ENGLISH}, r"the en text looks like German \(de\), not English"),
        ({"en": ENGLISH, "deu": ENGLISH}, r"the deu text looks like English \(en\)"),
        ({"fr": [text.split() for text in GERMAN]}, "looks like German"),
        ({"en": UNLISTED, "wo": ENGLISH}, "the wo text looks like English.*swapped"),
        ({"en": ["音乐 电影"], "zh": ["music film"]}, "the en text looks like Chinese.*swapped"),
        ({"wo": UNLISTED, "rw": UNLISTED}, "wo and rw have the same text"),
    ],
)
def test_text_under_the_wrong_label_is_refused(texts, message):
    with pytest.raises(InputError, match=message):
        check_languages(texts)
    with pytest.raises(InputError, match=message):
        learn_terms(((k, Documents([""] * len(v), v)) for k, v in texts.items()), TextSettings())


@pytest.mark.parametrize(
    "texts",
    [
        {"en": ENGLISH, "de": GERMAN},
        {"en": ENGLISH, "de": GERMAN + ENGLISH},
        {"en": ENGLISH, "zu": UNLISTED + ENGLISH},
        {"en": ENGLISH, "sco": ENGLISH[::-1], "en-GB": ENGLISH, "later": ENGLISH},
        {"en": ["a b c d e f g h i j k l m 1 2 3"], "de": UNLISTED},
        {"en": [], "de": [""]},
    ],
)
def test_foreign_passages_relatives_and_symbols_pass(texts):
    assert check_languages(texts) is None


def test_a_lexicon_of_another_language_is_refused():
    texts = {"en": ENGLISH, "de": GERMAN}
    english, german = (" ".join(own).split() for own in texts.values())
    check_languages(texts, {"en": english, "de": german})
    check_languages(texts, {"de": ["Hafen", "in"]})
    with pytest.raises(InputError, match=r"the de lexicon looks like English \(en\)"):
        check_languages(texts, {"de": english})
    with pytest.raises(InputError, match=r"the de lexicon looks like French \(fr\)"):
        check_languages(texts, {"de": function_words("fr")})


def test_real_text_passes_and_its_swaps_do_not(real_data):
    texts = {}
    for path in (real_data / "topics/ntrex").glob("*.jsonl.gz"):
        lines = gzip.decompress(path.read_bytes()).splitlines()
        texts[path.name[:2]] = [json.loads(line)["text"] for line in lines]
    for label in ("eu", "gu", "lv", "uk", "zu"):
        packed = (real_data / f"tagging/bible-nt/{label}.txt.gz").read_bytes()
        texts[label] = gzip.decompress(packed).decode().splitlines()
    check_languages(texts)
    for first, second in combinations(texts, 2):
        with pytest.raises(InputError, match="looks like"):
            check_languages({first: texts[second], second: texts[first]})
