"""Tagged sentences, counts and unaligned text. The fits keep to few shapes, to compile little."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pytest

from jaxmuto.errors import InputError
from jaxmuto.tagging.classifier.features import TokenFeatures
from jaxmuto.tagging.estimator import Tagger
from jaxmuto.tagging.fitting import TagProblem
from jaxmuto.tagging.inputs.reading import read_inputs
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.tagging.suggestions import most_useful
from jaxmuto.text.lexicon import lexicon_from_treebank
from jaxmuto.text.treebank import Treebank

TEXTS = {"en": ["a dog barks", "it runs"], "de": ["ein Hund bellt", "er läuft"]}


def part(treebank, rows, rename=lambda tag: tag):
    tags = [list(map(rename, own)) for own in treebank.tags[rows]]
    return Treebank(treebank.ids[rows], treebank.forms[rows], tags)


def fit(invented, **arguments):
    """The last hundred sentences stay new."""
    sources = {name: own.forms[:300] for name, own in invented.treebanks.items()}
    return Tagger(chains=2, sweeps=40).fit(sources, **arguments)


def accuracy(tagger, invented, rename=lambda tag: tag):
    return tagger.score(part(invented.treebanks["qab"], slice(300, None), rename), "qab").accuracy


@pytest.fixture(scope="module")
def source(invented):
    """The tags of the first language's own parallel text, and one sentence with a number."""
    number = Treebank(["n"], [["In", "1984", "%", "!"]], [["ADP", "NUM", "SYM", "PUNCT"]])
    return [part(invented.treebanks["qaa"], slice(300)), number]


@pytest.fixture(scope="module")
def projected(invented, source):
    return fit(invented, tagged={"qaa": source})


def test_tags_reach_a_language_with_none_through_its_translation(projected, invented):
    assert accuracy(projected, invented) > 90
    own = projected.metrics["languages"]["qaa"]
    assert (
        own["tagged_tokens"]
        == own["tokens"]
        == 4 + sum(map(len, invented.treebanks["qaa"].forms[:300]))
    )


def test_numbers_and_marks_that_the_text_never_shows_take_the_sources_tags(projected):
    new = [["2,031", "%", "€", "«", "."]]
    assert projected.predict(new, "qab") == [["NUM", "SYM", "SYM", "PUNCT", "PUNCT"]]


@pytest.mark.parametrize(
    "rename",
    [lambda tag: "ADJ" if tag == "DET" else tag, lambda tag: tag if tag == "PUNCT" else tag[::-1]],
    ids=["a convention", "another tag set"],
)
def test_a_languages_own_sentences_win_over_its_translations(invented, source, rename):
    own = part(invented.treebanks["qab"], slice(20), rename)
    tagger = fit(invented, tagged={"qaa": source, "qab": own})
    assert accuracy(tagger, invented, rename) > 88
    assert "DET" not in chain(*tagger.predict(invented.treebanks["qab"].forms[300:], "qab"))


def test_unaligned_text_joins_the_fit_and_a_saved_tagger_keeps_all_of_it(
    projected, invented, source, tmp_path
):
    new = invented.treebanks["qab"].forms[300:]
    tagger = fit(invented, tagged={"qaa": source}, unaligned={"qab": new})
    assert tagger.transform(new, "qab").unknown_rate == 0
    assert projected.transform(new, "qab").unknown_rate > 0.01
    assert accuracy(tagger, invented) > accuracy(projected, invented) - 2
    tagger.save(tmp_path)
    for language in tagger.languages:
        again = Tagger.load(tmp_path).transform(new, language, True)
        assert again == tagger.transform(new, language, True)


def test_one_stray_tag_does_not_weigh_as_much_as_hundreds(invented):
    lexicons = {name: lexicon_from_treebank(own, name) for name, own in invented.treebanks.items()}
    for name, lexicon in lexicons.items():
        lexicons[name] = {
            word: {**tags.counts, "X": 1} if tags == {"DET"} else tags
            for word, tags in lexicon.items()
        }
    tagger = fit(invented, lexicons=lexicons)
    assert "X" not in chain(*tagger.predict(invented.treebanks["qab"], "qab"))


def test_only_a_rare_word_may_take_a_tag_that_no_translation_suggests(invented, source):
    sources = {name: own.forms[:300] for name, own in invented.treebanks.items()}
    problem = TagProblem.create(TagSettings(guess_prior=2), sources, tagged={"qaa": source})
    choices = (problem.data(shards=1).emission_prior[1] > 0).sum(1)
    words = problem.text.words[1]
    frequencies = np.bincount(words)[words]
    most = len(problem.text.tags) - len(problem.text.vocabularies[1].symbol_tags)
    assert set(choices[words[frequencies == 1]]) == {most}
    assert 0 < choices[words[frequencies > 60]].max() <= 3


def test_observed_tags_hold_against_the_lexicon_and_are_never_drawn():
    tagged = {"en": [[("dog", "V"), ("runs", "_")]]}
    settings = TagSettings(method="monolingual", spelling=False)
    lexicon = {"en": {"dog": "N", "runs": "N V"}}
    problem = TagProblem.create(settings, {"en": TEXTS["en"]}, lexicon, tagged)
    data = problem.data(shards=1)
    ((_, place),) = np.argwhere(data.text.observed)
    assert problem.text.tags[data.text.observed[0, place] - 1] == "V"
    assert place not in data.text.ambiguous and place + 1 in data.text.ambiguous
    assert data.emission_prior[0, data.text.words[0, place], data.text.observed[0, place]] > 0


def test_another_tools_sentences_and_words_are_found_in_the_parallel_text():
    sources = {"en": ["Go on. I cannot.", "Stay.", "Yes."]}
    tagged = [
        [("Go", "V"), ("on", "P"), (".", "PUNCT")],
        [("I", "N"), ("can", "V"), ("not", "P"), (".", "PUNCT")],
        [("Elsewhere", "P")],
        [("Yes", "P"), (".", "PUNCT")],
    ]
    inputs = read_inputs(TagSettings(), sources, tagged={"en": tagged})
    assert inputs.whole.sentences["en"] == [
        ["Go", "on", ".", "I", "can", "not", "."],
        ["Stay", "."],
        ["Yes", "."],
        ["Elsewhere"],
    ]
    assert list(map(len, inputs.tags["en"])) == [7, 0, 2, 1]
    linked = read_inputs(TagSettings(), sources, tagged={"en": tagged}, keep_words=True)
    assert "cannot" in linked.parallel.sentences["en"][0] and len(linked.whole.ids) == 6


def test_tags_that_differ_only_in_case_are_one_set_and_keep_their_counts():
    lexicons = {"en": {"dog": "NOUN", "runs": "VERB"}, "de": {"Hund": {"noun": 3, "verb": 1}}}
    tagged = {"de": [[("bellt", "Verb")]]}
    inputs = read_inputs(TagSettings(), TEXTS, lexicons, tagged)
    assert inputs.lexicons["de"]["hund"].counts == {"NOUN": 3, "VERB": 1}
    assert inputs.tags["de"][-1] == ["VERB"]
    apart = read_inputs(TagSettings(), TEXTS, {"en": {"dog": "N n"}})
    assert apart.lexicons["en"]["dog"] == {"N", "n"}


def test_tag_sets_with_no_name_in_common_are_refused_only_where_a_language_needs_them():
    lexicons = {"en": {"dog": "NOUN", ".": "PUNCT"}, "de": {"Hund": "NN", ".": "PUNCT"}}
    assert read_inputs(TagSettings(), TEXTS, lexicons).lexicons.keys() == {"en", "de"}
    with pytest.raises(InputError, match=r"en \(NOUN...\) and of de \(NN...\) share no name"):
        read_inputs(TagSettings(), TEXTS | {"fr": ["un chien", "il court"]}, lexicons)


@pytest.mark.parametrize("kind", ["tagged", "unaligned"])
def test_other_text_under_the_wrong_label_is_refused(invented, kind):
    wrong = {kind: {"qab": part(invented.treebanks["qaa"], slice(50))}}
    with pytest.raises(InputError, match=f"the {kind} qab text looks like qaa"):
        read_inputs(TagSettings(), invented.treebanks, invented.lexicons, **wrong)


def test_confidences_are_near_the_chance_of_being_right(tagger, invented):
    treebank = invented.treebanks["qab"]
    tagged = tagger.transform(treebank, "qab", confidence=True)
    confidences = np.array([*chain(*tagged.confidences)])
    right = np.array([*chain(*tagged.tags)]) == [*chain(*treebank.tags)]
    assert abs(confidences.mean() - right.mean()) < 0.1
    assert confidences[~right].mean() < confidences[right].mean() - 0.1


def test_suggestions_go_to_common_doubtful_words_once_and_skip_what_is_labelled():
    sentences = [["sure"], [], ["often"], ["often"], ["often", "sure"], ["rare"], ["done"] * 3]
    features = TokenFeatures(sentences, "en")
    confidences = np.array([1.0 if word == "sure" else 0.5 for word in chain(*sentences)])
    order = most_useful(features, confidences, {"done": {"X": 9}}, 99).tolist()
    assert order[0] == 2 and order.index(5) < order.index(6)
    assert sorted(order) == [0, 2, 4, 5, 6]


def test_suggestions_are_conllu_that_a_fit_takes_back(projected, invented, tmp_path):
    raw = [" ".join(own) for own in invented.treebanks["qab"].forms]
    chosen = projected.suggest(raw, "qab", count=7)
    assert [raw[int(number) - 1].split() for number in chosen.ids] == chosen.forms
    (path := tmp_path / "todo.conllu").write_text(projected.to_conllu(chosen, "qab", True))
    inputs = read_inputs(TagSettings(), {}, tagged={"qab": [path, path]})
    assert inputs.tags["qab"] == 2 * chosen.tags and len(chosen) == 7
    assert not projected.suggest([], "qab").ids
    with pytest.raises(InputError, match="at least one"):
        projected.suggest(raw, "qab", count=0)


def test_simulated_text_is_like_the_real_text_but_is_not_it(tagger, invented):
    real, drawn = invented.treebanks["qab"], tagger.simulate("qab", 2000, seed=1)
    assert drawn == tagger.simulate("qab", 2000, seed=1) and all(drawn.forms)
    for measure in (len, lambda tags: tags.count("NOUN")):
        means = [np.mean(list(map(measure, own.tags))) for own in (real, drawn)]
        assert means[1] == pytest.approx(means[0], rel=0.1)
    assert tagger.score(drawn, "qab").accuracy > 85
    assert sum(own in real.forms for own in drawn.forms) < 100


def test_draws_vary_and_real_word_order_is_likelier_under_each(tagger, invented):
    treebank = part(invented.treebanks["qab"], slice(30))
    draws = tagger.parameter_draws("qab")
    assert draws["transitions"].shape == (2, 7, 9, 9) and draws["emissions"].shape == (2, 7, 8, 50)
    nouns = draws["tag_proportions"][..., tagger.hmms["qab"].vocabulary.tags.index("NOUN")]
    truth = np.mean([tag == "NOUN" for tag in chain(*invented.treebanks["qab"].tags)])
    assert nouns.std(1).all() and nouns.mean() == pytest.approx(truth, abs=0.02)
    backwards = replace(treebank, forms=[own[::-1] for own in treebank.forms])
    real, wrong = (tagger.log_likelihood(own, "qab") for own in (treebank, backwards))
    assert real.shape == (2, 7, 30) and (wrong < real).all() and (real < 0).all()


def test_the_bible_and_an_english_treebank_tag_wolof(real_data):
    data = real_data / "tagging"
    texts = {"en": data / "low-resource/en.web.txt.gz", "wo": data / "bible-nt/wo.txt.gz"}
    tagger = Tagger().fit(texts, tagged={"en": data / "low-resource/en.train.conllu.gz"})
    for language, least in (("wo", 74), ("en", 94)):
        test = data / f"low-resource/{language}.test.conllu.gz"
        assert tagger.score(test, language, punctuation=True).accuracy > least
    assert tagger.predict(["Kofi ak Obama 2021."], "wo")[0][2:4] == ["PROPN", "NUM"]
