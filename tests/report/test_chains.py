import copy
import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxmuto.errors import InputError
from jaxmuto.report.chains import compare_chains, compare_runs
from jaxmuto.report.findings import Finding
from jaxmuto.tagging.estimator import Tagger
from jaxmuto.topics.estimator import MuTo

NOISE = np.random.default_rng(0).normal(size=(3, 200))


def with_trace(refitted, values, **fields):
    sweeps = np.arange(1, values.shape[1] + 1)
    return refitted(trace={"log_joint": values}, trace_sweeps=sweeps, **fields)


def test_fitted_chains_agree_and_the_metrics_are_strict_json(muto, tagger):
    for model in (muto, tagger):
        found = compare_chains(model)
        assert json.loads(json.dumps(found, allow_nan=False)) == found
        assert found["agreement"] == "good"


def test_topics_are_aligned_before_they_are_compared(muto, refitted):
    chains = np.stack([muto.topics, muto.topics[[1, 2, 0]], muto.topics[[2, 1, 0]]])
    found = compare_chains(refitted(chain_topics=chains))
    assert found["topic_stability"] == [1, 1, 1]
    assert "The 3 chains agree:" in found["verdict"]


def test_the_unstable_topic_is_the_one_named(refitted):
    own, other = np.eye(13)[[0, 1, 2]], np.eye(13)[[2, 7, 0]]
    found = compare_chains(refitted(chain_topics=np.stack([own, other, other])))
    assert found["topic_stability"] == [1, 0, 1]
    assert found["topic_grades"] == {"stable": 2, "recognisable": 0, "unstable": 1}
    assert "Unstable: 1." in found["verdict"]


def test_the_verdict_says_which_topics_are_shared_and_which_lean(languages_apart):
    found = compare_chains(languages_apart)
    statuses = {"shared": [0], "partly shared": [1], "one language": [2], "fused": [3]}
    assert found["topic_sharing"] == statuses | {"unconfirmed": []}
    assert found["topic_leaning"] == {"en": [], "fr": [1], "sw": [], "ha": [2]}
    for words in ("1 of the 4 topics is shared", "Shared: 0.", "Fused: 3.", "Leaning to fr: 1."):
        assert words in found["verdict"]


def test_stable_topics_are_not_called_shared(muto, refitted):
    ties = muto.fitted.ties._replace(strength=np.zeros((2, 3)), testable=np.ones((2, 3)))
    found = compare_chains(refitted(ties=ties))
    assert found["topic_grades"]["stable"] == 3
    assert "0 of the 3 topics are shared" in found["verdict"]
    assert "Fused: 0-2." in found["verdict"]


@given(st.sets(st.integers(0, 200), min_size=1))
def test_a_finding_names_or_counts_each_of_its_topics(topics):
    text = str(Finding("", None, "", {"x": sorted(topics)})).removeprefix(" X: ")[:-1]
    runs, _, rest = text.removesuffix(" more").partition(" and ")
    ends = [list(map(int, run.split("-"))) for run in runs.split(", ")]
    named = [topic for own in ends for topic in range(own[0], own[-1] + 1)]
    assert named == sorted(topics)[: len(topics) - int(rest or 0)]


@pytest.mark.parametrize(
    ("shared", "agreement", "words"),
    [(0.3, "partial", "agree only in part"), (0.05, "poor", "chains disagree")],
)
def test_the_verdict_grades_disagreement(refitted, shared, agreement, words):
    own = np.eye(13)[:3]
    other = shared * own + (1 - shared) * np.eye(13)[3:6]
    found = compare_chains(refitted(chain_topics=np.stack([own, other, other])))
    assert found["topic_stability"] == [shared] * 3
    assert found["agreement"] == agreement
    assert words in found["verdict"]


@pytest.mark.parametrize(
    ("values", "mixed", "words"),
    [
        (NOISE, True, "have mixed"),
        (NOISE - 50 * (np.arange(200) < 100), True, "have mixed"),
        (NOISE + 5 * np.arange(3)[:, None], False, "have not mixed"),
        (NOISE[:, :10], None, "only rough"),
        (NOISE[:, :16] + 20 * np.arange(3)[:, None], False, "have not mixed"),
        (NOISE[:, :1], None, "not available"),
        (NOISE * 0, None, "no R-hat"),
        (NOISE * np.nan, None, "no R-hat"),
    ],
)
def test_traces_are_judged_after_the_burn_in(refitted, values, mixed, words):
    found = compare_chains(with_trace(refitted, values))
    assert found["mixed"] is mixed
    assert words in found["verdict"]
    json.dumps(found, allow_nan=False)


def test_one_short_chain_gets_no_word_on_mixing(muto, refitted):
    found = compare_chains(with_trace(refitted, NOISE[:1, :10], chain_topics=muto.topics[None]))
    assert found["mixed"] is None and "R-hat" not in found["verdict"]


@pytest.mark.parametrize(("slope", "words"), [(0, "cannot reveal"), (0.1, "still drifting")])
def test_one_chain_claims_no_agreement(muto, refitted, slope, words):
    values = NOISE[:1] + slope * np.arange(200)
    found = compare_chains(with_trace(refitted, values, chain_topics=muto.topics[None]))
    assert found["agreement"] is None
    assert found["topic_stability"] is None
    assert "one chain" in found["verdict"]
    assert words in found["verdict"]


def test_superlingual_values_are_aligned_and_tags_judged(tagger):
    model = copy.copy(tagger)
    order = np.random.default_rng(0).permutation(tagger.superlingual.shape[1])
    for name in ("superlingual", "superlingual_usage"):
        first = getattr(tagger, name)[0]
        setattr(model, name, np.stack([first, first[order]]))
    model.chain_agreement = np.array([[100, 60], [60, 100]])
    found = compare_chains(model)
    assert found["value_stability"] == [1 if sets else None for sets in model.superlingual_usage[0]]
    assert found["agreement"] == "poor"
    assert "disagree: two chains give the same tag to 60.0%" in found["verdict"]


def test_runs_are_compared_by_words_whatever_their_numbers(muto, refitted):
    languages = {
        label.upper(): dataclasses.replace(own, word_topics=own.word_topics[:, ::-1])
        for label, own in muto.fitted.languages.items()
    }
    words = muto.fitted.pairing.words[::-1].copy()
    words[[0, 1], 1] = words[[1, 0], 1]
    other = refitted(
        languages=languages, pairing=dataclasses.replace(muto.fitted.pairing, words=words)
    )
    found = compare_runs([muto, muto, other])
    assert found["topic_stability"] == {"mean": 1, "least": 1}
    least = 24 / 26
    expected = {"mean": (1 + 2 * least) / 3, "least": least}
    assert found["matching_agreement"] == pytest.approx(expected, abs=1e-4)
    assert "3 runs agree on the matching" in found["verdict"]


def test_topics_without_a_partner_count_against_two_runs(muto, refitted):
    languages = {
        label: dataclasses.replace(own, word_topics=own.word_topics[:, :2])
        for label, own in muto.fitted.languages.items()
    }
    found = compare_runs([muto, refitted(languages=languages)])
    assert found["topic_stability"]["mean"] == pytest.approx(2 / 3, abs=1e-3)


def test_runs_with_nothing_to_compare_say_so(muto, refitted):
    other = refitted(languages=dict(zip("xyz", muto.fitted.languages.values(), strict=True)))
    assert "no language or word in common" in compare_runs([muto, other])["verdict"]
    for models in ([], [muto]):
        assert "two runs" in compare_runs(models)["verdict"]


def test_taggers_are_compared_by_word_and_by_token(tagger):
    other, hmm = copy.copy(tagger), tagger.hmms["en"]
    lexicon = {word: frozenset(["VERB"]) for word in hmm.vocabulary.lexicon}
    emitted = np.zeros_like(hmm.emitted)
    emitted[:, 1 + hmm.vocabulary.tags.index("VERB")] = hmm.emitted.sum(axis=1)
    vocabulary = dataclasses.replace(hmm.vocabulary, lexicon=lexicon)
    hmm = dataclasses.replace(hmm, emitted=emitted, vocabulary=vocabulary)
    own = dataclasses.replace(tagger.by_language["en"], hmm=hmm, classifier=None)
    other.by_language = tagger.by_language | {"en": own}
    found = compare_runs([tagger, other], {"en": [["dog", "salt"]]})
    assert found["word_tag_overlap"]["mean"] == pytest.approx((1 + 1 / 4) / 2)
    assert found["tag_agreement"]["mean"] == 50
    assert "runs disagree" in found["verdict"]


def test_mixed_kinds_and_unfitted_models_are_refused(muto, tagger):
    with pytest.raises(InputError, match="cannot be compared"):
        compare_runs([muto, tagger])
    for model in (MuTo(), Tagger()):
        with pytest.raises(InputError, match="not fitted"):
            compare_chains(model)
