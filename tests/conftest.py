import gc
import os
import signal
import sys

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


@pytest.fixture
def count_calls():
    """How many functions `work()` calls: a cost that does not depend on the machine."""

    def count(work):
        made = 0

        def tally(*_):
            nonlocal made
            made += 1

        sys.setprofile(tally)
        try:
            work()
        finally:
            sys.setprofile(None)
        return made

    return count


@pytest.fixture
def watch(monkeypatch):
    """`watch(owner, name)` is a list that gains the result of each later call of that function."""

    def start(owner, name):
        results, function = [], getattr(owner, name)

        def watched(*arguments, **options):
            results.append(result := function(*arguments, **options))
            return result

        monkeypatch.setattr(owner, name, watched)
        return results

    return start
