"""Each option of `read_table` does what the manual says, and each limit and misuse is refused."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from mnlearn import BayesianIsing, read_table
from mnlearn.data import limits
from mnlearn.data.coding import encode, typed_frame
from mnlearn.data.totals import search
from tests.mnlearn.tables import CHAIN, assert_same, read, said, saved

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

RNG = np.random.default_rng(0)
TEXT, SIZE = CHAIN.to_csv(index=False), len(CHAIN)


def beside(values, name="v"):
    """Return the chain with a column that repeats these values."""
    return CHAIN.assign(**{name: np.resize(np.array(values, object), SIZE)})


@pytest.mark.parametrize(("mark", "sep"), [("!", "!"), ("\t", "tab"), (" ", "space")])
def test_a_separator_may_be_named(mark, sep):
    assert_same(read(CHAIN.to_csv(index=False, sep=mark), sep=sep), CHAIN)


def test_a_first_row_of_words_is_data_without_a_header():
    rows = "rare,odd,new\n" + "a,b,c\n" * 30
    assert len(read(rows, header=None)) == 31


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (TEXT, {"sep": "ab"}, "one character"),
        (TEXT, {"sep": '"'}, "one character"),
        (TEXT, {"header": 1.5}, "header must be"),
        (TEXT, {"header": (1, 2, 3)}, "header must be"),
        (TEXT, {"where": "sleep=1"}, "where must be a dict"),
        (TEXT, {"where": {"sleep": 1, "slee?": 0}}, "no row meets"),
        (TEXT, {"order": [0, 1]}, "order must be a dict"),
        (TEXT, {"order": {"sleep": [0, 1, 0]}}, "two or more different values"),
        (TEXT, {"order": {"sleep": [0, 1, "NA"]}}, "two or more different values"),
        (TEXT, {"order": {"sleep": range(65)}}, "more than the limit of 64"),
        (TEXT, {"binarize": "mean"}, "binarize must be"),
        (TEXT, {"binarize": {"sleep": np.nan}}, "must be finite"),
        (TEXT, {"drop": "*"}, "no column is left"),
        (TEXT, {"baskets": True, "transpose": True}, "does not go with"),
        (",,\n,,\n", {}, "holds no data"),
        (",,\nNA,,\n", {"baskets": True}, "holds no data"),
        ("a,b,c\n", {"header": 1}, "no data rows"),
        ("a,0,1,1\nb,1,0\nc,1,0,1\n", {"transpose": True}, "line 2 has 3 fields"),
        ("id,item\n1,a\n,b\n2,a\n", {"long": "id,item"}, "line 3 has no 'id'"),
        (beside([""]).to_csv(index=False), {"split": "v"}, "lists no option"),
        (beside(["1,200", "2,500", "3,750"]).to_csv(index=False), {"binarize": 2}, "thousands"),
        (saved(CHAIN.to_parquet), {"baskets": True}, "use --long"),
        (saved(lambda f: CHAIN[["sleep"]].to_excel(f, index=False)), {}, "one column.*--sheet"),
        (saved(CHAIN.to_stata), {"transpose": True}, "leave out --transpose"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_misuse_is_refused_with_its_cause(content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("limit", "options"),
    [("MAX_LINE", {}), ("MAX_DIFFERENT_VALUES", {}), ("MAX_DIFFERENT_VALUES", {"baskets": True})],
)
def test_a_file_past_a_limit_is_refused(monkeypatch, limit, options):
    monkeypatch.setattr(limits, limit, 4)
    with pytest.raises(ValueError, match="than the limit"):
        read(TEXT * 5, **options)


def test_the_columns_that_fit_in_memory_tell_the_totals_for_the_rest(monkeypatch):
    counts = pd.DataFrame(RNG.poisson(6, (60, 12))).add_prefix("c")
    monkeypatch.setattr(search, "MAX_HELD_VALUES", 80)
    table = read_table(pd.concat([counts, counts.sum().to_frame().T]), binarize=6)
    assert_same(table, counts > 6)


def test_a_labelled_file_without_rows_is_refused(tmp_path):
    pyreadstat.write_sav(CHAIN[:0].astype(float), tmp_path / "none.sav")
    with pytest.raises(ValueError, match="no data rows"):
        read_table(tmp_path / "none.sav")


def test_a_table_may_come_from_arrow_or_a_pipe():
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    assert_same(read_table(pa.Table.from_pandas(CHAIN)), CHAIN)
    assert_same(read_table(Pipe(TEXT.encode())), CHAIN)


def test_columns_keeps_what_looks_like_a_remark_or_a_row_number():
    table = beside(["called back", "left early"], "notes").assign(rank=np.arange(SIZE))
    assert_same(read_table(table), CHAIN)
    assert {"notes", "rank"} < {*read_table(table, columns=list(table))}


@pytest.mark.parametrize("values", [["yes", "no"], pd.Categorical(["b", "c", "a"], ordered=True)])
def test_answers_are_no_remarks_whatever_their_name(values):
    assert "notes" in read_table(CHAIN.assign(notes=pd.Series(values).iloc[CHAIN.sleep].array))


def test_telephone_numbers_and_a_column_of_no_answers_are_no_variables_or_dates():
    phones = CHAIN.assign(phone=RNG.integers(2_000_000_000, 9_999_999_999, SIZE))
    assert_same(read_table(phones), CHAIN)
    assert read_table(beside(["Refused", "Don't know", "N/A - no partner"])).v.isna().all()


@pytest.mark.parametrize(
    ("values", "options", "codes"),
    [
        (["Checked", ""], {}, [1, 0]),
        (["✓", *[""] * 2], {}, [1, 0, 0]),
        (["x", ""], {"blank": {"v": "NA"}}, [1, np.nan]),
        (["low", "high", ""], {"blank": "nil", "order": {"v": ["nil", "low", "high"]}}, [1, 2, 0]),
        (["yes", "y", "no"], {"most_levels": 2}, [1, 1, 0]),
        (["never", "often"], {"binarize": 3}, [0, 1]),
        ([5], {"binarize": 3}, [1]),
        (["median", "mean", "mode"], {"binarize": {"v": "median"}}, [1, 0, 0]),
        (["No, don't know anyone", "Yes"], {}, [0, 1]),
        (["None", "1", "2", "3 or more"], {}, [0, 1, 2, 3]),
        (["weekly", "once a week or more", "never"], {}, [1, 2, 0]),
        (["1,200.5", "950", "10,000"], {}, [1, 0, 2]),
    ],
)
def test_a_column_gets_these_codes(values, options, codes):
    table = read(beside(values).to_csv(index=False), **options)
    assert np.array_equal(table.v, np.resize(codes, SIZE), equal_nan=True)


def test_blank_leaves_the_gaps_of_two_labels_beside_ticks():
    table = beside(["F", "M", "M", ""], "sex").assign(box=CHAIN.sleep.map({0: "", 1: "x"}))
    found = read(table.to_csv(index=False), blank=0)
    assert found.sex.isna().equals(table.sex == "")
    assert (found.box == CHAIN.sleep).all()


def test_a_box_for_none_of_these_is_a_tick_among_others():
    boxes = pd.DataFrame({name: CHAIN[name].map({0: "", 1: name.title()}) for name in CHAIN})
    none = CHAIN.sum(axis=1) == 0
    table = boxes.add_prefix("q_").assign(q_no=np.where(none, "None", ""), age=CHAIN.focus)
    assert (read(table.to_csv(index=False)).q_no == none).all()


def test_a_split_that_leaves_only_ones_and_gaps_is_refused_until_blank_is_given():
    text = beside([2, 5, "", 3, ""]).to_csv(index=False)
    with pytest.raises(ValueError, match="--blank"):
        read(text, binarize=0)
    assert read(text, binarize=0, blank=0).v[:5].tolist() == [1, 1, 0, 1, 0]


def test_where_keeps_the_rows_with_a_gap():
    assert_same(read_table(beside(["a", None]), where={"v": None}), CHAIN[1::2])


def test_numbered_options_are_split_also_from_a_typed_column():
    table = read_table(beside([1.0, "1 2", 7.0, "2 3", np.nan, "1 3", 2, 3]), split="v", valid=7)
    assert table["1"][:8].tolist() == [1, 1, 0, 0, 0, 1, 0, 0]
    assert table["7"][:8].tolist() == [0, 0, 1, 0, 0, 0, 0, 0]


def test_baskets_skip_codes_and_a_repeated_header():
    lines = "first,second\n" + "tea,milk\nmilk,99\n" * 10
    table = read(lines * 2, baskets=True, header=1, missing=99)
    assert_same(table, pd.DataFrame({"tea": [1, 0] * 20, "milk": 1}))
    frame = pd.DataFrame([["tea", "milk"], ["milk", None]] * 20)
    assert_same(read_table(frame, baskets=True), table)


def test_a_long_table_keeps_its_people_apart_from_their_total():
    counts = pd.DataFrame(RNG.poisson(5, (30, 6)), [f"p{k}" for k in range(30)]).add_prefix("c")
    lines = pd.concat([counts, counts.sum().to_frame("total").T]).stack().reset_index()
    table = read_table(lines.set_axis(["who", "item", "n"], axis=1), long="who,item,n", binarize=5)
    assert_same(table, counts > 5)
    assert table.index.tolist() == counts.index.tolist()


@pytest.mark.parametrize(
    ("last", "kept"),
    [("Zoe", True), ("Total", False), ("Source: ward", False), ("collected in the spring", False)],
)
def test_under_blank_a_last_row_of_only_a_name_is_a_case(last, kept):
    names = ["".join(RNG.choice(list("abcdefgh"), 6)).title() for _ in range(40)]
    ticks = CHAIN[CHAIN.any(axis=1)][:40].map({0: "", 1: "x"}.get).set_axis(names)
    table = read(ticks.to_csv(index_label="name") + last + ",,,,,\n", blank=0)
    assert len(table) == 40 + kept


def test_a_title_across_a_transposed_table_is_skipped():
    lines = CHAIN[:40].T.to_csv(header=False)
    table = read("Symptoms by patient" + "," * 40 + "\n" + lines, transpose=True)
    assert_same(table, CHAIN[:40])
    assert "Symptoms by patient" in said(table)


def test_new_rows_take_the_levels_of_many_labels_and_of_measurements():
    table = beside([*"abcdefghij"], "kind").assign(size=RNG.poisson(RNG.gamma(2, 3, SIZE)))
    coded = read_table(table, binarize={"kind": ["a", "b"]})
    model = BayesianIsing().fit(coded)
    assert model.score(table) == pytest.approx(model.score(coded))
    with pytest.raises(ValueError, match="'size' needs numbers"):
        model.score(table.assign(size="large"))


@pytest.mark.parametrize("odd", [99, 999.9])
def test_a_learner_that_splits_a_frame_of_decimals_refuses_a_code(odd):
    frame = pd.DataFrame(RNG.normal(5, 1, (200, 4))).add_prefix("m")
    assert BayesianIsing(binarize=5).fit(frame).couplings_.shape == (4, 4)
    with pytest.raises(ValueError, match=f"{odd} may mark a missing value in 'm1'"):
        BayesianIsing(binarize=5).fit(frame.assign(m1=frame.m1.mask(frame.index % 20 == 0, odd)))


def test_a_learner_reads_ticks_of_one_and_gaps_as_the_reader_does():
    with pytest.raises(ValueError, match="--blank"):
        BayesianIsing().fit(CHAIN.where(CHAIN == 1))


def test_a_learner_that_splits_a_frame_of_decimals_refuses_a_total():
    frame = pd.DataFrame(RNG.normal(5, 1, (200, 4))).add_prefix("m")
    with pytest.raises(ValueError, match="row 200 is the sum of other rows"):
        BayesianIsing(binarize=5).fit(
            pd.concat([frame, frame.sum().to_frame().T], ignore_index=True)
        )


def test_a_learner_that_splits_a_frame_needs_numbers_and_leaves_the_frame_alone():
    frame = beside([0, 2, None, "3", "Refused", 1])
    before = frame.copy()
    assert encode(frame, binarize=1).spins[:6, -1].tolist() == [-1, 1, 0, 1, 0, -1]
    assert frame.equals(before)
    for cells in ["low", "high"], pd.date_range("2024", periods=3):
        with pytest.raises(ValueError, match="'v' needs numbers to be split"):
            encode(beside(cells), binarize=1)


def test_blank_makes_gaps_of_a_list_that_was_not_asked():
    text = beside(["tea", "tea;milk", "", "milk"]).to_csv(index=False)
    assert np.array_equal(read(text, split="v", blank="NA").tea[:4], [1, 1, np.nan, 0], True)


def test_weights_and_clusters_from_a_read_table_are_their_numbers_and_no_ranks():
    raw = CHAIN.assign(w=RNG.uniform(0.5, 2, SIZE).round(2), ward=RNG.integers(40, size=SIZE))
    fits = [
        BayesianIsing().fit(t[list(CHAIN)], sample_weight=t.w, clusters=t.ward)
        for t in (raw, read_table(raw))
    ]
    assert np.allclose(*(fit.couplings_ for fit in fits))
    assert [fit.evidence_.clusters.max() for fit in fits] == [39, 39]


def test_a_label_for_no_answer_makes_no_categories_of_a_covariate():
    ages = pd.Series(RNG.integers(18, 80, SIZE), dtype=object).mask(CHAIN.index < 9, "Refused")
    typed = typed_frame(pd.DataFrame({"age": ages.astype("category")})).age
    assert typed.dtype == float
    assert typed[9:].tolist() == ages[9:].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_an_item_that_is_left_out_of_baskets_makes_no_negative_edges(seed):
    items = np.random.default_rng(seed).random((3000, 7)) < 0.15
    lines = "\n".join(",".join(np.array([*"abcdefg"])[row]) for row in items if row.any())
    assert BayesianIsing().fit(read(lines, baskets=True, drop="g")).adjacency_.sum() <= 2
    assert BayesianIsing(min_sum=0).fit(read(lines, baskets=True, drop="g")).adjacency_.sum() > 10
