import jax
import numpy as np
import pytest
from scipy.special import gammaln, softmax

from jaxmuto.tagging.inputs.kernel_data import tag_data
from jaxmuto.tagging.inputs.training_text import TrainingText
from jaxmuto.tagging.inputs.vocabulary import Vocabulary
from jaxmuto.tagging.priors import adaptation
from jaxmuto.tagging.priors.projection import projected_counts
from jaxmuto.tagging.priors.spelling import Guesser
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.text.lexicon import read_lexicon

ENGLISH = read_lexicon(
    {"walking": "V", "talking": "V", "nation": "N", "station": "N", "run": "N V", ".": "STOP"}, "en"
)


def english(sentences, lexicon=ENGLISH):
    return Vocabulary.create("en", sentences, lexicon, [lexicon], cased=True)


def allowed_tags(vocabulary, form):
    (row,) = vocabulary.allowed(vocabulary.encode([[form]])[0])
    return [tag for tag, allowed in zip(vocabulary.tags, row[1:], strict=True) if allowed]


def test_unknown_words_and_unknown_punctuation_take_different_tags():
    vocabulary, _ = english([["run"]])
    assert allowed_tags(vocabulary, "WALKING") == ["V"]
    assert allowed_tags(vocabulary, "zebra") == ["N", "V"]
    assert allowed_tags(vocabulary, "?!") == ["STOP"]
    assert allowed_tags(english([["run"]], {"run": frozenset("V")})[0], ",") == ["PUNCT"]


def test_a_capital_at_the_start_of_a_sentence_takes_the_commoner_case():
    sentences = [["Run", "to", "Paris", ".", "Paris", "may", "run"], [], ["Never", "in", "May"]]
    vocabulary, tokens = english(sentences)
    kinds = [vocabulary.words[token - 1] for token in tokens]
    assert kinds == [
        "arun",
        "ato",
        "Aparis",
        "a.",
        "Aparis",
        "amay",
        "arun",
        "?never",
        "ain",
        "Amay",
    ]


def test_the_sampler_and_the_decoder_have_one_spelling_prior():
    sentences = [["jumping", "motion", "Oslo", "run", "walking", "1984", "."]]
    text = TrainingText.create({"en": sentences}, {"en": ENGLISH}, cased=True)
    data = tag_data(text, np.zeros((0, 1), int), TagSettings(method="monolingual"))
    (vocabulary,) = text.vocabularies
    real = slice(1, 1 + len(vocabulary.words))
    counts = np.zeros(data.emission_prior.shape, np.int32)
    counts[0, text.words[0], [3, 1, 1, 3, 3, 1, 2]] = 1
    on_device = (jax.jit(adaptation.spelling_prior)(counts, data) - data.spelling.projected) / 0.5
    guesser = Guesser(vocabulary, counts[0, real])
    np.testing.assert_allclose(on_device[0, real], guesser.guess(vocabulary.words), atol=0.005)
    assert guesser.guess(["asinging", "acreation"]).argmax(1).tolist() == [3, 1]


@pytest.mark.parametrize(("has_both_tags", "voted"), [(True, 10), (False, 0)])
def test_only_a_language_with_all_of_a_words_tags_votes_on_them(has_both_tags, voted):
    allowed = np.zeros((2, 3, 3), bool)
    allowed[0, 1, 1:] = allowed[1, 1, 2] = True
    allowed[1, 2, 1] = has_both_tags
    words, sets = [np.ones(10, int)] * 2, np.tile(np.arange(10)[:, None], 2)
    with_sets, alone = (
        projected_counts(words, allowed, allowed.any(2), s, 0.15) for s in (sets, sets[:0])
    )
    expected = np.zeros(allowed.shape)
    expected[0, 1, 2] = voted
    np.testing.assert_allclose(with_sets - alone, expected, atol=1e-4)


def test_a_resampled_concentration_follows_its_posterior():
    random = np.random.default_rng(0)
    counts = random.multinomial([30] * 7 + [5000], random.dirichlet(np.full(6, 0.4), 8))
    grid = np.linspace(0.01, 4, 2000)[:, None]
    log_posterior = (gammaln(6 * grid) - gammaln(6 * grid + counts.sum(1))).sum(1)
    log_posterior += (gammaln(grid + counts.ravel()) - gammaln(grid)).sum(1)
    start = random.choice(grid[:, 0], 800, p=softmax(log_posterior)).astype(np.float32)
    keys = jax.random.split(jax.random.PRNGKey(0), len(start))
    resample = jax.jit(jax.vmap(adaptation.resample_scale, (0, 0, None, None)))
    end = np.asarray(resample(keys, start, counts, np.ones(counts.shape)))
    assert np.corrcoef(start, end)[0, 1] < 0.3
    assert abs(end.mean() - start.mean()) < 4 * start.std() * np.sqrt(2 / len(start))
    assert end.std() == pytest.approx(start.std(), rel=0.2)
