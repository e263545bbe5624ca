import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from numpyro import handlers
from numpyro.infer import Predictive, log_likelihood
from scipy.special import gammaln

from experiments.examples import coupling_by_language, hierarchical_tagger
from jaxmuto.sampling.devices import SHARDS
from jaxmuto.sampling.extension import Extended
from jaxmuto.sampling.priors import PriorProgram
from jaxmuto.tagging.coupled import SuperlingualKernel
from jaxmuto.tagging.estimator import Tagger
from jaxmuto.tagging.extending import ExtensibleTags, tag_posterior
from jaxmuto.tagging.gibbs import TagState, language_at
from jaxmuto.tagging.inputs.layout import lay_out, single_shard
from jaxmuto.tagging.priors import adaptation
from jaxmuto.tagging.synthetic import draw_corpus
from tests.posterior import FALSE_ALARM, calibration_p_value
from tests.tagging import toy

EXACT = ExtensibleTags(SuperlingualKernel())
REPLICATES, WARM_UP, THINNING, DRAWS = 150, 60, 20, 4


def strengths():
    with numpyro.plate("two", 2):
        strength = numpyro.sample("strength", dist.LogNormal(0, 1))
    return {"transition_prior": strength[0], "coupling_prior": 0.5 + strength[1] * np.eye(2, 4, 1)}


def open_toy():
    """The toy corpus, in which any token may be any word and have either tag."""
    data = toy.toy_data("product")
    lengths = np.array([list(map(len, own)) for own in toy.SENTENCES.values()])
    words = [np.ones(own.sum(), int) for own in lengths]
    text = lay_out(words, lengths, np.ones(data.emission_prior.shape[:2], bool), toy.SETS, 1)
    no_marks = data.transition_prior * np.float32([1, 1, 0, 1])
    return single_shard(data._replace(text=text, transition_prior=no_marks))


def quantities(sites, words, data):
    """The user's sites, two parameters, and the words' log probability, which needs the data."""
    emitted = sites["emissions"][language_at(data), sites["tags"], words]
    fit = jnp.log(emitted).sum(where=data.text.numbers >= 0)
    own = [fit, sites["transitions"][0, 0, 0, 1], sites["superlingual"][0, 0, 1]]
    return jnp.concatenate([jnp.stack(own), sites.get("strength", jnp.zeros(0))])


def simulated(program, data):
    """Truths and words from the joint, by weighing forward draws for the lengths and the copies."""

    def draw(key):
        def joint():
            EXACT.program(EXACT.with_priors(data, program.priors()))

        trace = handlers.trace(handlers.mask(handlers.seed(joint, key), False)).get_trace()
        sites = {name: site["value"] for name, site in trace.items()}
        tags, is_word, text = sites["tags"], data.text.numbers >= 0, data.text
        ends = sites["transitions"][language_at(data), jnp.roll(tags, 2), jnp.roll(tags, 1), 0]
        weight = jnp.where(is_word, 1 - ends, jnp.where(jnp.roll(is_word, 1), ends, 1)).prod()
        members = np.arange(2), tags[text.members[:2]]
        copies = sites["superlingual"][members[0], sites["values"][:2, None], members[1]]
        weight *= (copies / jnp.asarray(data.background)[members]).prod() ** data.copy_weight
        return weight, sites["words"], quantities(sites, sites["words"], data)

    keys = jax.random.split(jax.random.PRNGKey(0), 12_000)
    weights, words, truths = map(np.asarray, jax.jit(jax.vmap(draw))(keys))
    chances = np.nan_to_num(weights.astype(float))
    chosen = np.random.default_rng(0).choice(len(keys), REPLICATES, p=chances / chances.sum())
    return truths[chosen], np.where(data.text.numbers >= 0, words[chosen], 0)


@pytest.mark.parametrize("priors", [dict, strengths], ids=["stock", "user"])
def test_the_exact_kernel_is_calibrated_and_a_wrong_one_is_not(priors):
    program, data = PriorProgram(priors), open_toy()
    kernel = Extended(EXACT, program, 0, WARM_UP, options={"max_tree_depth": 2})
    truths, words = simulated(program, data)

    def chain(key, words, data):
        stream = language_at(data) * data.emission_prior.shape[1] + words
        data = data._replace(text=data.text._replace(words=stream))

        def sweep(state, number):
            state = kernel.step(jax.random.fold_in(key, number), state, data, number)
            own, under = kernel.current(state, data)
            return state, quantities(own | EXACT.sites(key, state.chain, under), words, data)

        sweeps = jnp.arange(WARM_UP + THINNING * DRAWS)
        return jax.lax.scan(sweep, kernel.init(key, data), sweeps)[1][::-THINNING][:DRAWS]

    on_one_shard = jax.vmap(jax.vmap(chain, (0, 0, None)), None, axis_name=SHARDS, axis_size=1)
    run, keys = jax.jit(on_one_shard), jax.random.split(jax.random.PRNGKey(1), REPLICATES)
    wrong = data._replace(emission_prior=20 * data.emission_prior)
    right, wrong = (calibration_p_value(truths, run(keys, words, own)[0]) for own in (data, wrong))
    assert right > FALSE_ALARM > wrong


@pytest.mark.parametrize("name", ["transition_prior", "emission_prior", "coupling_prior"])
def test_the_evidence_of_a_million_tokens_is_accurate_in_single_precision(name):
    random, data = np.random.default_rng(0), toy.toy_data("product")
    site, axis, weight = {
        "transition_prior": ("transitions", -1, 1),
        "emission_prior": ("emissions", 1, 1),
        "coupling_prior": ("superlingual", -1, 0.75),
    }[name]
    old = (random.random((2, 40, 20)) > 0.2) * np.float32(0.3)
    cells = (old * random.gamma(0.1, size=old.shape)).ravel().astype(float)
    counts = random.multinomial(10**6, cells / cells.sum()).reshape(old.shape)
    tables = dict.fromkeys(["transitions", "emissions", "superlingual"], 0 * counts)
    state = TagState(*[None] * 4, tables | {site: counts}, None, None)
    evidence = EXACT.evidence(state, data._replace(**{name: old}))[name]

    def exact(value):
        prior, seen = np.where(old > 0, float(value), 0), weight * counts
        cells = gammaln(seen + prior + (old == 0)) - gammaln(prior + (old == 0))
        return cells.sum() - (gammaln((seen + prior).sum(axis)) - gammaln(prior.sum(axis))).sum()

    new, reference = np.float32(0.303), np.float32(0.3)
    found = jax.jit(evidence)(new, reference)
    assert found == pytest.approx(exact(new) - exact(reference), abs=2e-3)


@pytest.mark.parametrize("adapt", ["spelling", "concentrations"])
def test_a_users_prior_is_never_rescaled(adapt):
    posterior = tag_posterior({"en": ["a b c"]}, {"en": {"a": "X", "b": "Y"}}, method="monolingual")
    model, data = posterior.model, jax.tree.map(jnp.asarray, posterior.data)
    counts = {
        "transitions": 7 * (data.transition_prior > 0),
        "emissions": 7 * (data.emission_prior > 0) * jnp.arange(4),
    }

    @jax.jit
    def rescaled(data):
        first = adaptation.first_scales(adapt, data)
        scales = adaptation.next_scales(adapt, jax.random.PRNGKey(0), counts, first, data)
        return [(scale != 1).any() for scale in scales[:2]]

    assert rescaled(data) == [adapt == "concentrations", True]
    given = model.with_priors(data, {"transition_prior": 2.0, "emission_prior": 2.0})
    assert rescaled(given) == [False, False]
    assert ((given.emission_prior > 0) == (data.emission_prior > 0)).all()


def test_a_setting_reaches_the_exact_kernel():
    posterior = tag_posterior(toy.SENTENCES, toy.LEXICONS, sets=toy.SETS, exact=True, device="cpu")
    assert posterior.model == EXACT


def test_a_fit_finds_the_language_whose_links_are_noise_and_keeps_its_sites(tmp_path):
    corpus = draw_corpus(("qaa", "qab", "qac"), sentences=100)
    lengths = list(map(len, corpus.treebanks["qaa"].forms))
    sentence = np.repeat(np.arange(len(lengths)), lengths)
    sets = np.tile(np.arange(len(sentence))[:, None], 3)
    sets[:, 1] = np.lexsort((np.random.default_rng(0).random(len(sets)), sentence))
    tagger = Tagger(sweeps=120).fit(
        corpus.treebanks, corpus.lexicons, sets=sets, priors=coupling_by_language.priors
    )
    tagger.save(tmp_path)
    loaded = Tagger.load(tmp_path)
    strength = loaded.sites["strength"]
    assert strength.shape == (1, 60, 3) and (strength == tagger.sites["strength"]).all()
    assert strength[..., 1].max() < np.median(strength[..., ::2])
    assert np.log(strength).std(1).min() > 0.05
    assert loaded.metrics["resolved"]["priors"].startswith("priors-")


def test_the_hierarchical_example_learns_a_base_and_its_program_predicts_new_words():
    posterior, samples = hierarchical_tagger.main()
    text, tags = posterior.data.text, np.asarray(samples["tags"][-1])
    bigrams, real = np.zeros(samples["base"].shape[1:]), np.asarray(text.numbers) >= 0
    np.add.at(bigrams, (tags[real], np.roll(tags, -1)[real]), 1)
    base = np.asarray(samples["base"]).mean(0)
    unseen = (bigrams == 0) & bigrams.any(1)[:, None] & bigrams.any(0)
    assert base[bigrams > 50].mean() > 3 * base[unseen].mean()

    program, last = posterior.model.program, {name: own[-3:] for name, own in samples.items()}
    training = np.asarray(text.words) % posterior.data.emission_prior.shape[1]
    words = np.asarray(Predictive(program, last)(jax.random.PRNGKey(0), posterior.data)["words"])
    assert 0.1 < (words == training)[:, real].mean() < 0.6
    pointwise = np.asarray(log_likelihood(program, last, posterior.data)["words"])
    emitted = np.asarray(last["emissions"][-1])[language_at(posterior.data), tags, training]
    np.testing.assert_allclose(pointwise[-1], np.log(emitted) * real, atol=1e-4)
