import gc
import os
import signal

# The tests run in a process for each core, so the threads of BLAS would only wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

# A run that was started in the background ignores Ctrl-C, and so would the processes that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """The collector would otherwise go through every library and test again and again."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def quiet_floats():
    """The layers below the session expect what it gives them: infinities and NaNs without warnings."""
    with np.errstate(all="ignore"):
        yield
