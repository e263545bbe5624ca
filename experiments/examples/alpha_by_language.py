"""Each language has its own concentration: are its documents about few topics, or about many?

jaxmuto topics fit en=en.jsonl de=de.jsonl --out run \\
    --priors experiments/examples/alpha_by_language.py:priors
"""

import numpyro
import numpyro.distributions as dist


def priors(corpus):
    with numpyro.plate("languages", len(corpus.languages)):
        alpha = numpyro.sample("alpha", dist.LogNormal(-2, 1))
    return {"alpha": alpha[corpus.language, None]}  # documents x 1: the same for every topic
