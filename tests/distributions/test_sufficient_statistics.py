"""What a family declares of its sufficient statistics holds of SciPy's density. Subclasses inherit it."""

import numpy as np
import pytest
from scipy import stats

from bayeslang.distributions import families

DECLARING = [family for family in map(families.find, families.names()) if family.sufficient]


@pytest.mark.parametrize("family", DECLARING)
def test_the_log_density_is_linear_in_the_statistics(family):
    power, with_log, is_normal = family.sufficient
    x, reference = np.linspace(0.5, 4, 12), family(*(3, 2)[: len(family.parameters)]).in_scipy(stats)
    y = x**power if power else np.log(x)
    terms = np.column_stack([x**0, y, np.log(x) * with_log, y**2 * is_normal])
    log = reference.logpdf(x)
    assert terms @ np.linalg.lstsq(terms, log)[0] == pytest.approx(log)
    if family.is_memoryless:
        assert reference.logsf(x) == pytest.approx(x * reference.logsf(1))
