import numpy as np
import pytest

from jaxmuto.errors import InputError
from jaxmuto.topics.priors.knowledge import Knowledge
from jaxmuto.topics.settings import TopicSettings
from tests.topics import toy

ALL = slice(None)
TEXTS = {
    "en": ["dog cat house gift poison hotel"],
    "de": ["hund katze haus gift geschenk hotel don"],
    "fr": ["chien chat maison don poison hotel"],
}


def build(languages="en de", dictionary=(), pin=(), forbid=(), function=None, **settings):
    sides = toy.sides({name: TEXTS[name] for name in languages.split()})
    settings = TopicSettings(tokenized=True, **settings)
    knowledge = Knowledge.gather(settings, languages.split(), dictionary, pin, forbid, function)
    return knowledge.language_pairs(sides, settings)


def spelt(pair, edges):
    return {(pair.first.words[i], pair.second.words[j]) for i, j in zip(*edges[:2], strict=True)}


def allowed(pair):
    return spelt(pair, np.nonzero(np.isfinite(pair.prior.log_weights(ALL, ALL))))


def write(path, *lines):
    path.write_text("".join(line + "\n" for line in lines))
    return path


@pytest.mark.parametrize(
    "dictionary",
    [
        [("dog", "Hund"), ("Cat", "Katze")],
        [("hund", "dog"), ("katze", "cat")],
        {"dog": "hund", "cat": ["katze"]},
        iter([["dog", "hund"], ["cat", "katze"]]),
    ],
)
def test_a_dictionary_is_read_in_either_order_and_any_form(dictionary):
    (pair,), _ = build(dictionary=dictionary)
    assert allowed(pair) == {("dog", "hund"), ("cat", "katze")}


def test_an_edited_dictionary_file_is_read_again(tmp_path):
    for word in ("hund", "katze"):
        (pair,), _ = build(dictionary=write(tmp_path / "d.tsv", f"dog\t{word}"))
        assert allowed(pair) == {("dog", word)}


def test_each_dictionary_goes_to_its_language():
    (german, french), _ = build("en de fr", [[("chien", "dog")], {"cat": "katze"}])
    assert (allowed(german), allowed(french)) == ({("cat", "katze")}, {("dog", "chien")})


def test_a_language_without_a_dictionary_is_matched_by_spelling(caplog):
    (_, french), _ = build("en de fr", [("cat", "katze")])
    edit = build("en fr")[0][0].prior.log_weights(ALL, ALL)
    assert np.array_equal(french.prior.log_weights(ALL, ALL), edit)
    assert "en and fr vocabularies" in caplog.text
    (_, french), _ = build("en de fr", [("cat", "katze")], prior="dictionary,edit")
    assert np.array_equal(french.prior.log_weights(ALL, ALL), edit)


def test_priors_multiply():
    def lengths(first, second):
        return -np.abs(np.subtract.outer(*([len(w) for w in own] for own in (first, second))))

    entries = [("dog", "hund"), ("dog", "haus")]
    parts = [build(dictionary=entries), build(), build(function=lengths), build(prior="none")]
    whole = build(dictionary=entries, function=lengths, prior="edit+dictionary")[0][0].prior
    for view in ("log_weights", "evidence"):
        total = sum(getattr(pairs[0].prior, view)(ALL, ALL) for pairs, _ in parts)
        np.testing.assert_allclose(getattr(whole, view)(ALL, ALL), total, atol=1e-5)


def test_a_forbidden_pair_leaves_the_prior_and_the_dictionary(caplog):
    entries = [("gift", "gift"), ("gift", "geschenk")]
    (pair,), (stored,) = build(dictionary=entries, forbid=[("gift", "gift"), ("dgo", "hund")])
    assert allowed(pair) == set(stored) == {("gift", "geschenk")}
    assert "1 of 2 pairs" in caplog.text


def test_a_pin_is_read_like_the_rest_of_its_list():
    (german, french), _ = build("en de fr", pin=[("chien", "dog"), ("don", "gift")])
    assert spelt(german, german.pinned) == set()
    assert spelt(french, french.pinned) == {("dog", "chien"), ("gift", "don")}
    pairs, _ = build("en de fr", pin=[("hotel", "hotel")])
    assert [spelt(pair, pair.pinned) for pair in pairs] == [{("hotel", "hotel")}] * 2


def test_an_edited_matching_file_can_be_pinned(tmp_path):
    (pair,), _ = build(pin=write(tmp_path / "matching.tsv", "en\tde\tscore", "dog\thund\t0.9"))
    assert spelt(pair, pair.pinned) == {("dog", "hund")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dictionary": [("dog", "hund", "noun")]}, "pairs of words"),
        ({"dictionary": 3}, "pairs of words"),
        ({"dictionary": [("perro", "cane")]}, "is it a en-de dictionary"),
        ({"dictionary": [("dog", "hund")], "prior": "edit"}, "go together"),
        ({"prior": "dictionary"}, "go together"),
        ({"languages": "en de fr", "dictionary": [("hund", "chien")]}, "join de and fr"),
        ({"languages": "en de fr", "dictionary": [("dog", "hund"), ("cat", "chat")]}, "mixes"),
        ({"pin": [("dog", "hund"), ("dog", "haus")]}, "'dog' is pinned to more"),
        ({"pin": [("dog", "hund")], "forbid": [("hund", "dog")]}, "pinned and forbidden"),
        ({"pin": [("dog", "wolf")]}, "wolf"),
        ({"pin": [("dog", "hund"), ("cat", "katze")], "pairs": 1}, "2 pairs are pinned"),
        ({"pin": [("dog", "hund")], "method": "union"}, "uses no"),
        ({"function": "edit"}, r"MuTo\(prior"),
        ({"parallel": {"en": "a", "es": "b"}}, "parallel: 'es' is not one"),
        ({"parallel": {"de": "b"}}, "a file for en"),
    ],
)
def test_unusable_knowledge_is_refused_by_name(arguments, message):
    with pytest.raises(InputError, match=message):
        build(**arguments)


@pytest.fixture
def parallel(tmp_path):
    english = ["dog house", "dog cat", "cat house", "gift", "", "poison"] * 4
    german = ["hund haus", "hund katze", "katze haus", "geschenk", "hund", "gift"] * 4
    return write(tmp_path / "en.txt", *english), write(tmp_path / "de.txt", *german)


def test_parallel_text_implies_the_pmi_prior(parallel):
    (pair,), _ = build(parallel={"DE": parallel[1], "eng": parallel[0]})
    found = spelt(pair, np.nonzero(pair.prior.evidence(ALL, ALL) > 6))
    words = ["dog", "hund", "cat", "katze", "house", "haus", "gift", "geschenk", "poison", "gift"]
    assert found == set(zip(words[::2], words[1::2], strict=True))
    assert ("hotel", "hotel") not in allowed(pair)


def test_swapped_parallel_files_are_refused(parallel):
    with pytest.raises(InputError, match="does not fit the corpora"):
        build(parallel={"en": parallel[1], "de": parallel[0]})


def test_fits_of_the_same_corpora_share_a_prior_until_its_file_changes(parallel):
    sides = toy.sides({name: TEXTS[name] for name in ("en", "de")})
    settings = TopicSettings(
        tokenized=True, parallel=dict(zip(("en", "de"), parallel, strict=True))
    )

    def prior():
        knowledge = Knowledge.gather(settings, ["en", "de"], (), (), (), None)
        return next(iter(knowledge.language_pairs(sides, settings)[0][0].prior.priors))

    before = prior()
    assert prior() is before
    parallel[0].write_text(parallel[0].read_text().replace("poison", "dog"))
    assert prior() is not before
