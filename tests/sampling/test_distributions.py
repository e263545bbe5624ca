import jax
import numpy as np

from jaxmuto.sampling.distributions import TableRows
from tests.posterior import FALSE_ALARM, fit_p_value

TABLE = np.array([[[1, 0, 0, 0, 0], [0, 0.2, 0, 0.8, 0]], [[0, 0, 0, 0, 1], [0.2] * 5]])


def test_table_rows_draws_from_the_row_that_it_names():
    place = np.arange(40_000) % 4
    rows = TableRows(TABLE, place // 2, place % 2)
    drawn = np.asarray(jax.jit(rows.sample)(jax.random.key(0)))
    assert not drawn[::4].any() and (drawn[2::4] == 4).all()
    with np.errstate(divide="ignore"):
        assert fit_p_value(drawn[1::4], np.log(TABLE[0, 1])) > FALSE_ALARM
    assert fit_p_value(drawn[3::4], np.zeros(5)) > FALSE_ALARM
    np.testing.assert_allclose(
        np.exp(rows.log_prob(drawn)), TABLE.reshape(4, 5)[place, drawn], 1e-6
    )
