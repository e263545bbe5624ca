"""Each topic's prior weight rises or falls with the documents' column `date` or `year`.

jaxmuto topics fit en=en.csv fr=fr.csv --out run \\
    --priors experiments/examples/topics_over_time.py:priors
"""

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist


def priors(corpus):
    year = corpus.metadata["date" if "date" in corpus.metadata else "year"]
    spread = np.nanstd(year) or 1
    time = np.nan_to_num((year - np.nanmean(year)) / spread)  # An undated document is average.
    with numpyro.plate("topics", corpus.topics):
        level = numpyro.sample("level", dist.Normal(np.log(corpus.alpha), 1))
        slope = numpyro.sample("slope", dist.Normal(0, 1))
        numpyro.deterministic("growth_a_year", slope / spread)
    return {"alpha": jnp.exp(level + time[:, None] * slope)}
