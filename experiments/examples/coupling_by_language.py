"""A coupling strength for each language: how firmly its tags follow the superlingual ones."""

import numpyro
import numpyro.distributions as dist

from jaxmuto import Tagger
from jaxmuto.tagging.synthetic import draw_corpus


def priors(context):
    with numpyro.plate("languages", len(context.languages)):
        strength = numpyro.sample("strength", dist.LogNormal(3, 2))
    # Languages x values x tags: a value's own tag gets the language's strength on top of 1.
    return {"coupling_prior": 1 + strength[:, None, None] * context.same_tag}


def main():
    corpus = draw_corpus(sentences=200)
    tagger = Tagger(sweeps=200).fit(corpus.treebanks, corpus.lexicons, priors=priors)
    for language, draws in zip(tagger.languages, tagger.sites["strength"][0].T, strict=True):
        print(f"{language}: {draws.mean():.0f} ± {draws.std():.0f}")


if __name__ == "__main__":
    main()
