import subprocess
import sys
from itertools import chain
from pathlib import Path

import jax
import numpy as np
import pytest

from jaxmuto import limits
from jaxmuto.errors import InputError
from jaxmuto.sampling.devices import device_mesh
from jaxmuto.sampling.driver import chain_keys, run_chains
from jaxmuto.tagging.estimator import Tagger
from jaxmuto.tagging.extending import tag_posterior
from jaxmuto.tagging.inputs.kernel_data import choose_kernel, tag_data
from jaxmuto.tagging.inputs.layout import in_corpus_order
from jaxmuto.tagging.inputs.linking import find_sets
from jaxmuto.tagging.inputs.training_text import TrainingText
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.text.parallel import ParallelText, read_parallel
from tests.tagging.toy import one_device

TEXTS = {"en": ["a dog barks", "it runs"], "de": ["ein Hund bellt", "er läuft"]}
LEXICONS = {"en": {"dog": "N", "runs": "V"}, "de": {"Hund": "N", "läuft": "V"}}


def same_places(treebanks):
    """Aligned sets that join the words at the same place."""
    tokens = sum(map(len, treebanks["qaa"].forms))
    return np.tile(np.arange(tokens)[:, None], 2)


def test_a_fit_recovers_the_tags_and_stays_within_the_lexicon(tagger, invented):
    for language, treebank in invented.treebanks.items():
        score = tagger.score(treebank, language)
        assert score.accuracy > 95
        assert score.tokens == sum(tag != "PUNCT" for tag in chain(*treebank.tags))
        assert np.trace(score.confusions) == round(score.accuracy * score.tokens / 100)
        tagged = zip(
            chain(*treebank.forms), chain(*tagger.predict(treebank, language)), strict=True
        )
        assert all(tag in invented.lexicons[language].get(form, [tag]) for form, tag in tagged)


def test_a_fit_keeps_what_the_report_shows(tagger):
    assert tagger.superlingual.shape == (2, 32, 2, 8)
    assert (tagger.superlingual_usage.sum(1) == tagger.metrics["aligned_sets"]).all()
    assert 90 < tagger.metrics["tag_agreement"] < 100
    assert tagger.trace["log_likelihood"].shape == (2, len(tagger.trace_sweeps))
    stop = [
        s
        for s in tagger.samples[0]["sets"]
        if tagger.samples[0]["words"]["qaa"][s["members"]["qaa"]] == "."
    ]
    assert tagger.samples[0]["words"]["qab"][stop[0]["members"]["qab"]] == "."


def test_gold_tags_in_the_text_are_not_seen(tagger, invented):
    bare = {language: treebank.forms for language, treebank in invented.treebanks.items()}
    again = Tagger(**tagger.settings.model_dump()).fit(bare, invented.lexicons)
    assert (again.hmms["qab"].emitted == tagger.hmms["qab"].emitted).all()


def test_a_users_jax_settings_change_no_fit(tagger, invented):
    mesh = jax.make_mesh((jax.device_count(),), ("theirs",))
    with (
        jax.enable_x64(True),
        jax.default_prng_impl("rbg"),
        jax.numpy_rank_promotion("raise"),
        jax.threefry_partitionable(False),
        jax.set_mesh(mesh),
    ):
        again = Tagger(**tagger.settings.chosen()).fit(invented.treebanks, invented.lexicons)
    text = invented.treebanks["qab"]
    assert again.transform(text, "qab", True) == tagger.transform(text, "qab", True)


def test_each_method_has_its_own_defaults_and_old_names_are_understood():
    assert (TagSettings().sweeps, TagSettings(method="monolingual", sweeps=None).sweeps) == (
        120,
        60,
    )
    assert TagSettings(anchor=0.2).same_tag_prior == 0.2
    assert not hasattr(TagSettings(method="monolingual"), "copy_weight")


def test_a_language_without_a_lexicon_takes_the_others_tags(tagger, invented):
    alone = Tagger(**tagger.settings.model_dump())
    alone.fit(invented.treebanks, {"QAA": invented.treebanks["qaa"]})
    assert alone.score(invented.treebanks["qab"], "qab").accuracy > 90


def test_counts_are_conserved_and_devices_and_blocks_change_nothing(invented):
    sentences = {
        name: [*bank.forms, [] if name == "qaa" else ["."]]
        for name, bank in invented.treebanks.items()
    }
    text, settings = TrainingText.create(sentences, invented.lexicons, True), TagSettings()
    sets, found = same_places(invented.treebanks), []
    kernel = choose_kernel(settings, device_mesh("cpu"))
    unblocked = type(kernel)(kernel.emissions, kernel.adapt, blocked=False)
    for mesh, own in ((device_mesh("cpu"), kernel), (one_device(), unblocked)):
        data = tag_data(text, sets, settings, mesh.size)
        state = run_chains(own, data, chain_keys(0, 2), 12, mesh).state
        found.append(in_corpus_order(state.tags, data.text.numbers))
        totals = {name: counts[0].sum() for name, counts in state.counts.items()}
        assert totals == {
            "emissions": text.lengths.sum(),
            "transitions": text.lengths.sum() + 2 * np.count_nonzero(text.lengths),
            "superlingual": sets.size,
            "sticks": len(sets),
        }
    assert (found[0] == found[1]).all()


def test_saving_changes_no_output(tagger, invented, tmp_path):
    tagger.save(tmp_path)
    loaded, new = Tagger.load(tmp_path), [*invented.treebanks["qab"].forms[:20], ["Never", "seen"]]
    assert loaded.transform(new, "qab", confidence=True) == tagger.transform(new, "qab", True)
    assert (loaded.settings, loaded.metrics) == (tagger.settings, tagger.metrics)
    assert loaded.samples == tagger.samples
    assert (loaded.superlingual == tagger.superlingual).all()


def test_a_model_saved_in_format_one_still_opens():
    tagger = Tagger.load(Path(__file__).parent / "format-1")
    assert tagger.predict(["the cat sleeps."], "en") == [["DET", "NOUN", "VERB", "PUNCT"]]
    assert tagger.settings.sweeps == tagger.trace_sweeps[-1]


def test_a_saved_model_tags_without_importing_jax():
    code = (
        "import sys; from jaxmuto import Tagger\n"
        "Tagger.load(sys.argv[1]).predict(['the cat'], 'en'); assert 'jax' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, Path(__file__).parent / "format-1"], check=True)


def test_new_text_keeps_its_places_and_compiles_nothing(tagger, caplog):
    with jax.log_compiles():
        tagged = tagger.transform([["zzz", "."], [], ["<script>", "=1+1"]], "qaa", confidence=True)
        assert tagger.transform([], "qaa") == ([], None, 0)
    assert not caplog.records
    assert list(map(len, tagged.tags)) == list(map(len, tagged.confidences)) == [2, 0, 2]
    assert tagged.unknown_rate == 0.75
    assert tagger.to_conllu([["."]], "qaa").splitlines()[-2].split("\t")[3] == "PUNCT"


def test_given_links_replace_the_aligner_in_either_order(tmp_path):
    (path := tmp_path / "links").write_text("0-1 1-0 2-2\n\n")
    text = read_parallel(TEXTS, TagSettings())

    def sets(method, links):
        found = find_sets(text, TagSettings(method=method), links, None, None, None)
        return sorted(found.tolist())

    assert sets("product", {("en", "de"): path}) == [[0, 1], [1, 0], [2, 2]]
    assert sets("merged", {("en", "de"): path}) == [[0, 1], [2, 2]]
    assert sets("product", {("deu", "EN"): np.array([[1, 0, 1]])}) == [[4, 3]]


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({"method": "paper", "anchor": 1}, {}, "does not use same_tag_prior"),
        ({"method": "monolingual", "concentration": 1}, {}, "does not use concentration"),
        ({"sweep": 3}, {}, "did you mean 'sweeps'"),
        ({"lexicon_min_count": 6}, {}, "read off a treebank"),
        ({"method": "merged"}, {"sources": {"en": TEXTS["en"]}}, "exactly two"),
        ({"method": "paper"}, {"lexicons": {"en": LEXICONS["en"]}}, "de has no lexicon"),
        ({}, {"lexicons": {}}, "at least one language"),
        ({}, {"lexicons": {"fr": {"chien": "N"}}}, "'fr' is not one of"),
        ({}, {"lexicons": {"en": LEXICONS["de"]}}, "en lexicon looks like German"),
        ({}, {"lexicons": {"en": {"N": "dog"}}}, "no word of the en text"),
        ({}, {"lexicons": {"en": LEXICONS["en"]}, "links": {("en", "de"): []}}, "de has neither"),
        ({"method": "monolingual"}, {"links": {("en", "de"): [[0, 0, 0]]}}, "no word links"),
        ({}, {"links": {("en", "de"): [[1, 2, 0]]}}, "outside its sentences"),
        ({}, {"links": {("en", "de"): [[0, 0], [0, 0], [1, 1]]}}, "3 columns: sentence, i and j"),
        ({}, {"links": {("en", "de"): [[0, 0.5, 1]]}}, "must be integers"),
        ({}, {"links": {("en", "de"): [[0, 0, 0], [1]]}}, "3 columns"),
        ({}, {"sets": [[0, 0], [1]]}, "2 columns"),
        ({}, {"sources": ParallelText(["1"], {"en": [["dog"]], "de": [[]]})}, "de has no word"),
        ({}, {"links": {"en-de": []}}, "pair of languages"),
        ({}, {"sets": [[0, 4]]}, "within one sentence"),
        ({}, {"sets": [[0, 0], [0, 1]]}, "share no token"),
        ({}, {"sets": [[9, 9]]}, "within one sentence"),
    ],
)
def test_bad_input_is_refused_by_name(settings, arguments, message):
    arguments = {"sources": TEXTS, "lexicons": LEXICONS, **arguments}
    with pytest.raises(InputError, match=message):
        Tagger(**settings).fit(**arguments)
    with pytest.raises(InputError, match=message):
        tag_posterior(**arguments, **settings)


def test_too_many_tags_or_too_little_memory_is_refused(monkeypatch):
    many = {name: {"dog": [f"{name}{n}" for n in range(limits.TAGS)]} for name in TEXTS}
    with pytest.raises(InputError, match="coarser tag set"):
        Tagger().fit(TEXTS, many)
    monkeypatch.setattr("jaxmuto.sampling.devices.memory_limit", lambda: 1e9)
    with pytest.raises(InputError, match="lower chains"):
        Tagger(chains=100, device="cpu").fit(TEXTS, {"en": {"dog": [f"t{n}" for n in range(100)]}})


def test_an_unfitted_tagger_and_a_wrong_language_say_so(tagger):
    with pytest.raises(InputError, match="not fitted"):
        Tagger().predict(["a"], "en")
    with pytest.raises(InputError, match="'en' is not one of the languages"):
        tagger.predict(["a"], "en")


def test_tiny_priors_an_unused_tag_and_a_huge_sentence_give_finite_results():
    texts = {"en": [["a", "dog"] * 1000, ["runs"], []], "de": [["ein", "Hund"] * 1000, [], ["er"]]}
    lexicons = {**LEXICONS, "en": {**LEXICONS["en"], "oh": "UNUSED"}}
    priors = ("transition_prior_per_tag", "emission_prior_per_word", "coupling_prior_per_tag")
    tagger = Tagger(sweeps=12, **dict.fromkeys(priors, 1e-4))
    tagger.fit(texts, lexicons, sets=np.tile(np.arange(2000)[:, None], 2))
    assert np.isfinite(tagger.trace["log_likelihood"]).all()
    tagged = tagger.transform([*texts["en"], ["oh", "new", "?"]], "en", confidence=True)
    assert tagged.tags[0][1::2] == ["N"] * 1000
    assert tagged.tags[3][::2] == ["UNUSED", "PUNCT"]
    assert all(0 < confidence <= 1 for confidence in chain(*tagged.confidences))
