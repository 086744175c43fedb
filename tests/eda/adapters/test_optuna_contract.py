"""The tests that Optuna ships for samplers."""

import pytest

import eda

cases = pytest.importorskip("optuna.testing.pytest_samplers")


class TestContract(
    cases.BasicSamplerTestCase, cases.RelativeSamplerTestCase, cases.SingleOnlySamplerTestCase
):
    @pytest.fixture
    def sampler(self):
        return lambda: eda.OptunaSampler(seed=0)
