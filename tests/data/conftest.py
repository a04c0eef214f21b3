import pytest

from bayeslang.data import source


@pytest.fixture(params=["held", "engine"])
def size(request, monkeypatch):
    """Each table in memory, and then with an engine that holds only the module's `SAMPLE_ROWS`, or two."""
    if request.param == "engine":
        monkeypatch.setattr(source, "SAMPLE_ROWS", getattr(request.module, "SAMPLE_ROWS", 2))
