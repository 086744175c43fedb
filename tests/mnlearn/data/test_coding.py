import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from mnlearn.data.coding import encode

BITS = np.array([[0, 1, 1], [1, 0, 1], [0, 0, 0], [1, 1, 0]])
SPINS = 2 * BITS - 1
CODINGS = [
    (0, 1),
    (-1, 1),
    (1, 2),
    (0.0, 0.5),
    (False, True),
    ("no", "yes"),
    ("N", "Y"),
    ("F", "T"),
    ("0", "1"),
    ("2", "10"),
    ("nein", "ja"),
    ("disagree", "agree"),
    ("female", "male"),
    ("no pain", "aching"),
    ("none", "mild"),
    ("-", "+"),
]


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "u8", ">i4", "f2", "f4", "f8", "O", "U1", "S1"])
@pytest.mark.parametrize("order", "CF")
def test_arrays_of_any_dtype_give_the_same_spins(dtype, order):
    data = encode(BITS.astype(dtype, order=order))
    assert np.array_equal(data.spins, SPINS)
    assert data.spins.dtype == np.int8
    assert data.spins.flags.c_contiguous
    assert data.names == (0, 1, 2)


@pytest.mark.parametrize(
    "container",
    [
        np.ndarray.tolist,
        sparse.csr_matrix,
        sparse.coo_array,
        sparse.dok_array,
        lambda X: sparse.csc_array(3 * X),
        lambda X: (X + 1).astype(">f2"),
        lambda X: pd.DataFrame(X).astype("boolean"),
        lambda X: pd.DataFrame(X).astype("Int8"),
        lambda X: pd.DataFrame(X).astype("category"),
        lambda X: pd.DataFrame(X).astype("Sparse[int]"),
        lambda X: pd.DataFrame(X).astype("int8[pyarrow]"),
        lambda X: pd.DataFrame(X).astype({0: bool, 1: float, 2: str}),
        lambda X: dict(enumerate(X.T)),
        lambda X: np.rec.fromarrays(X.T),
    ],
)
def test_containers_give_the_same_spins(container):
    assert np.array_equal(encode(container(BITS)).spins, SPINS)


@given(st.lists(st.sampled_from(CODINGS), min_size=1, max_size=5), st.integers(0, 99))
def test_each_column_may_have_its_own_coding_and_gaps(codings, seed):
    spins = np.random.default_rng(seed).integers(-1, 2, (12, len(codings)))
    spins[:2] = [[-1], [1]]
    frame = pd.DataFrame(
        {j: [(None, high, low)[s] for s in spins[:, j]] for j, (low, high) in enumerate(codings)}
    )
    data = encode(frame)
    assert np.array_equal(data.spins, spins)
    for row in range(12):
        assert np.array_equal(encode(frame[row : row + 1], levels=data.levels).spins[0], spins[row])


def test_case_spaces_and_synonyms_are_one_value():
    data = encode([[" Yes"], ["y"], ["NO "], ["yes"], ["yes"], ["n"], ["n"], ["?"]])
    assert data.spins[:, 0].tolist() == [1, 1, -1, 1, 1, -1, -1, 0]
    assert data.levels == (("NO", "yes"),)


def test_letters_that_only_look_like_synonyms_are_not_merged():
    with pytest.raises(ValueError, match="holds 'f', 't', but row 1 holds 'n'"):
        encode([["f"], ["n"], ["t"]])


def test_an_ordered_categorical_keeps_its_order():
    severity = pd.Categorical(["bad", "fine", "bad"], ["fine", "bad"], ordered=True)
    assert encode(pd.DataFrame({"s": severity})).levels == (("fine", "bad"),)


def test_a_constant_column_follows_the_coding_of_the_others():
    assert encode([[1, 1, 2], [2, 1, 2]]).spins.tolist() == [[-1, -1, 1], [1, -1, 1]]


def test_nan_and_masks_are_missing():
    expected = np.where(np.eye(4, 3), 0, SPINS)
    for X in (np.where(np.eye(4, 3), np.nan, SPINS), np.ma.array(BITS, mask=np.eye(4, 3))):
        assert np.array_equal(encode(X).spins, expected)


def test_held_out_rows_keep_the_earlier_coding_or_are_plain_bits():
    levels = encode(BITS + 1).levels
    assert encode([[1, 1, 1]], levels=levels).spins.tolist() == [[-1, -1, -1]]
    assert encode([[0, 1, 1]], levels=levels).spins.tolist() == [[-1, 1, 1]]
    with pytest.raises(ValueError, match="column 2 was coded as 1 and 2, but row 0 holds 3"):
        encode([[1, 2, 3]], levels=levels)


def test_a_value_unseen_in_a_constant_column_takes_the_free_side():
    levels = encode([["cat"], ["cat"]]).levels
    assert encode([["cat"], ["dog"]], levels=levels).spins.tolist() == [[1], [-1]]


def test_binarize_splits_at_the_threshold_and_keeps_gaps():
    assert encode([[0.2, 0.5, 3, np.nan]], binarize=0.5).spins.tolist() == [[-1, -1, 1, 0]]


def test_rows_of_weight_zero_are_left_out():
    data = encode(BITS, [2, 0, 1, 0.5])
    assert np.array_equal(data.spins, SPINS[[0, 2, 3]])
    assert data.size == 3.5


@pytest.mark.parametrize(
    ("X", "weights", "message"),
    [
        ([[0], [1], [1], [0], [7]], None, "column 0 holds 0, 1, but row 4 holds 7"),
        ([[0.0], [np.inf]], None, "row 1 holds inf"),
        ([0, 1], None, "2-D"),
        ([[0, 1], [0]], None, "differ in length"),
        (np.empty((0, 3)), None, "empty"),
        ("votes.csv", None, "read_table"),
        (pd.DataFrame(BITS, columns=list("aba")), None, "repeat: 'a'"),
        (pd.DataFrame({"a": [[0], [1]]}), None, "column 'a' holds lists"),
        (BITS, [1, 2], "4 rows"),
        (BITS, [1, -2, 1, 1], "row 1 has -2"),
        (BITS, [1, 1, np.nan, 1], "row 2 has nan"),
        (BITS, [0, 0, 0, 0], "zero"),
    ],
)
def test_bad_input_is_refused_with_its_cause(X, weights, message):
    with pytest.raises(ValueError, match=message):
        encode(X, weights)


def test_plain_tables_are_coded_without_large_temporaries():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (20_000, 100)).astype(np.float32))
    tracemalloc.start()
    spins = encode(X).spins
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.25 * spins.nbytes
