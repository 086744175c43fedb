import math

import pytest

from mnlearn.cli import console


@pytest.fixture(autouse=True)
def _endless_patience(monkeypatch):
    """What a command prints must not depend on the load of the machine."""
    monkeypatch.setattr(console, "PATIENCE", math.inf)
