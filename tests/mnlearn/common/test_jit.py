import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numba
import numpy as np
import pytest
from numba.core.caching import CacheImpl

from mnlearn import IsingModel, L1Neighborhood, StepwiseIsing, analysis
from mnlearn.benchmark.families import make_model
from mnlearn.common import jit
from mnlearn.common.jit import kernel


def sample_and_fit(seed):
    X = make_model("torus", 16, seed=seed).sample(500, sweeps=30, seed=seed)
    return [StepwiseIsing().fit(X).couplings_, L1Neighborhood().fit(X).coef_]


def test_threads_give_the_serial_results():
    expected = [sample_and_fit(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(sample_and_fit, range(4))), expected)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_gives_its_parents_result():
    expected = sample_and_fit(0)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        np.testing.assert_array_equal(pool.submit(sample_and_fit, 0).result(), expected)


def test_a_kernel_compiles_where_no_cache_folder_is_writable(monkeypatch):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])

    @kernel()
    def double(x):
        return 2 * x

    assert double(21) == 42
    assert double.stats.cache_path is None


def test_a_kernel_gives_the_same_bits_before_and_after_it_is_compiled(monkeypatch):
    couplings = np.triu(np.random.default_rng(0).normal(size=(14, 14)).clip(0), 1)
    model, found = IsingModel(couplings + couplings.T), []
    for seconds in (np.inf, -1):
        monkeypatch.setattr(jit, "_INTERPRETED", seconds)
        found.append(analysis.centrality(model).join(analysis.communities(model)))
    assert found[0].equals(found[1])


@numba.njit
def products(Z, size, sums):
    jit.add_products(Z, size, sums)


@pytest.mark.parametrize("size", [0, 1, 3, 7, 8])
def test_products_of_rows_agree_with_numpy(size):
    Z = np.random.default_rng(size).normal(size=(8, 37)).astype(np.float32)
    products(Z, size, sums := np.ones((size + 2, size + 2)))
    expected = 1 + Z[:size] @ Z[:size].T
    np.testing.assert_allclose(np.tril(sums[:size, :size]), np.tril(expected), atol=1e-4)
