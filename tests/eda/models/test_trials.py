import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eda
from eda.models.archive import to_bits
from eda.models.trials import Origin, Trials
from tests.eda.runs import Mutator, N, weighted


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-9, 9), st.booleans())), st.integers(0, 9))
def test_the_index_holds_the_means_of_the_rows_in_use_whenever_it_begins(rows, begin):
    trials, scores = Trials(11), {}
    for row, (point, score, use) in enumerate(rows):
        if row == begin:
            trials.index()
        trials.add(to_bits([400 * point], 11), [score], Origin.GIVEN, np.array([use]))
        if use:
            scores.setdefault(400 * point, []).append(score)
    trials.release()
    assert trials.index().values == pytest.approx({x: np.mean(v) for x, v in scores.items()})
    assert trials.repeats == sum(len(v) - 1 for v in scores.values())
    assert np.array_equal(trials.points(), to_bits([400 * row[0] for row in rows], 11))


def test_a_result_shows_its_own_run_of_a_table_that_several_share():
    optimizer = Mutator(seed=0)
    first = eda.maximize(weighted, N, optimizer, budget=20, x0=[1] * N, y0=[99])
    second = eda.minimize(weighted, N, optimizer, budget=12)
    assert len(optimizer._trials) == 33
    for result in first, second:
        X, values = np.hsplit(result.evaluations.to_numpy(), [N])
        assert len(X) == result.nfev and np.array_equal(weighted(X), values.ravel())


def test_a_result_shows_the_objectives_values_though_the_optimiser_changes_them():
    class Squashing(Mutator):
        def tell(self, X, values):
            super().tell(X, np.log1p(values))

    result = eda.maximize(weighted, N, Squashing(seed=0), budget=20)
    assert result.evaluations["value"].max() == result.fun > result.optimizer.best_value
