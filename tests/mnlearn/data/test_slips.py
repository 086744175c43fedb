"""One odd column, cell or label does not hide what the rest of a table shows."""

import re

import numpy as np
import pandas as pd
import pytest

from mnlearn import read_table
from mnlearn.cli import main
from mnlearn.data.tables.options import TableOptions
from mnlearn.data.tables.read import load_table
from tests.mnlearn.tables import assert_same, read

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

RNG = np.random.default_rng(0)
BITS = pd.DataFrame(1 * (RNG.random((300, 5)) < 0.4)).add_prefix("q")
SEX, SKIPPED = RNG.integers(2, size=300), RNG.random(300) < 0.07
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def text(table):
    return table.to_csv(index=False)


@pytest.mark.parametrize("mark", [1, "Yes"])
def test_a_follow_up_question_does_not_make_gaps_of_unticked_boxes(mark):
    table = BITS.replace({0: None, 1: mark}).assign(sex=SEX, pregnant=BITS.q0.where(SEX > 0))
    with pytest.raises(ValueError, match="--blank q0,q1,q2,q3,q4=0"):
        read(text(table))


@pytest.mark.parametrize("options", [{}, {"blank": 0}])
@pytest.mark.parametrize("place", [0, 4])
def test_the_box_for_none_of_the_options_is_a_box(place, options):
    marks = ["Fever", "Cough", "Rash", "Pain"]
    marks.insert(place, "None")
    table = pd.DataFrame(np.where(BITS, marks, ""), columns=BITS.columns).assign(sex=SEX)
    assert_same(read(text(table), **options), BITS.assign(sex=SEX))


@pytest.mark.parametrize(("mark", "slip"), [("x", "xx"), ("x", "yes"), ("x", 0), (1, 0)])
def test_a_slip_among_ticks_is_refused(mark, slip):
    table = BITS.replace({0: None, 1: mark}).assign(sex=SEX)
    table.loc[6, "q1"] = slip
    with pytest.raises(ValueError, match="use --blank 0"):
        read(text(table))


def test_boxes_that_repeat_their_names_keep_their_header():
    boxes = BITS.apply(lambda box: box.map({1: box.name})).assign(sex=SEX)
    assert_same(read(text(boxes)), BITS.assign(sex=SEX))
    assert_same(read("Symptoms,,,,\n" + text(boxes.drop(columns="sex")), blank=0), BITS)


@pytest.mark.parametrize("answers", [["Yes", "No"], AGREEMENT])
def test_an_unknown_label_beyond_a_complete_scale_is_refused(answers, tmp_path):
    codes = pd.DataFrame(np.random.default_rng(0).integers(len(answers) + 1, size=(200, 3)))
    codes, labels = codes.add_prefix("q"), dict(enumerate([*answers, "Routed past"]))
    codes.to_stata(tmp_path / "a.dta", write_index=False, value_labels=dict.fromkeys(codes, labels))
    with pytest.raises(ValueError, match=f"--missing={len(answers)}"):
        read_table(tmp_path / "a.dta")
    assert read_table(tmp_path / "a.dta", missing=len(answers)).isna().equals(codes == len(answers))
    assert read_table(tmp_path / "a.dta", valid="Routed past").notna().all(axis=None)


@pytest.mark.parametrize(
    "scale", [["Disagree", "Torn", "Agree"], ["Never", "Sometimes", "Often", "Day and night"]]
)
def test_an_unknown_label_within_a_scale_or_at_its_open_end_is_a_level(scale):
    column = pd.Categorical.from_codes(np.arange(300) % len(scale), scale, ordered=True)
    assert list(read_table(BITS.assign(a=column)).attrs["coding"]["a"]) == scale


@pytest.mark.parametrize("code", [0, 3])
def test_a_number_that_only_fills_whole_rows_is_a_code(code):
    with pytest.raises(ValueError, match=f"--missing={code}"):
        read(text((BITS + 1).mask(pd.Series(SKIPPED), code)))


@pytest.mark.parametrize(("code", "top"), [(-8, 8), (-4, 4), (-2, 2), (-3, 20), (-1, 10)])
def test_a_negative_code_is_no_low_side_of_a_scale_from_zero(code, top):
    rating = np.where(np.arange(300) < 12, code, np.arange(300) % (top + 1))
    with pytest.raises(ValueError, match=f"--missing={code}"):
        read(text(BITS.assign(rating=rating)))


@pytest.mark.parametrize(("low", "high"), [(0, 3), (0, 10), (1, 7)])
@pytest.mark.parametrize("cells", [1, 15])
def test_a_minus_one_is_a_code_where_the_other_items_never_go_below_zero(low, high, cells):
    items = pd.DataFrame(np.random.default_rng(0).binomial(high - low, 0.25, (120, 8)) + low)
    items.iloc[:cells, 2] = -1
    with pytest.raises(ValueError, match="-1 may mark a missing value in 'q2'"):
        read(text(items.add_prefix("q")))


def test_a_few_minus_ones_below_a_wide_range_are_a_code():
    hours = np.where(np.arange(300) < 6, -1, np.arange(300) % 61)
    with pytest.raises(ValueError, match="--missing=-1"):
        read(text(BITS.assign(hours=hours)))


@pytest.mark.parametrize(
    "subtotal",
    [
        lambda block: {name: f"{bits.sum()} ({bits.mean():.0%})" for name, bits in block.items()},
        lambda block: {"q4": block.q4.sum()},
    ],
)
def test_subtotals_with_shares_or_of_one_column_are_skipped(subtotal):
    blocks = (block for _, block in BITS.groupby(np.arange(300) // 75))
    rows = pd.concat([part for b in blocks for part in (b, pd.DataFrame([subtotal(b)]))])
    assert_same(read(text(rows)), BITS)


@pytest.mark.parametrize(
    ("table", "subtotal"),
    [
        (BITS.mask(RNG.random(BITS.shape) < 0.05), lambda block: block.iloc[:, :3].sum()),
        (1 + BITS + BITS.shift(1, fill_value=0), lambda block: block.count()),
    ],
)
def test_subtotals_of_some_columns_or_that_count_few_rows_are_skipped(table, subtotal):
    named = table.set_axis([f"p{k}" for k in table.index])
    blocks = enumerate(named.iloc[rows] for rows in np.split(np.arange(300), [90, 100, 200]))
    parts = (part for k, b in blocks for part in (b, subtotal(b).to_frame("kokku" + "!" * k).T))
    assert_same(read(pd.concat(parts).to_csv(index_label="who")), read(text(table)))


def test_a_dash_or_an_empty_box_is_no_tick():
    assert_same(read(text(BITS.replace({0: "☐", 1: "x"}))), BITS)
    dashed = text(BITS.replace({0: "-"}))
    with pytest.raises(ValueError, match="--blank 0"):
        read(dashed)
    assert_same(read(dashed, blank=0), BITS)


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        (BITS.assign(q0=BITS.q0.mask(SKIPPED, 9), z=4 + np.arange(300) % 6), "--missing=q0=9"),
        (BITS.assign(z=np.where(SKIPPED, "secret", 18 + np.arange(300) % 50)), "--missing=secret"),
    ],
)
def test_the_advice_heeds_covariates(table, advice, tmp_path, capsys):
    table.to_csv(tmp_path / "a.csv", index=False)
    assert main(["fit", str(tmp_path / "a.csv"), "--covariates", "z"]) == 2
    assert advice in capsys.readouterr().err


def temperatures(seed, rows=60):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(rng.uniform(5, 20, 80), 7, (rows, 80)).round()).add_prefix("t")


@pytest.mark.parametrize("seed", range(4))
def test_a_minus_nine_is_a_value_where_measurements_reach_below_zero(seed):
    assert read(text(temperatures(seed))).notna().all(axis=None)


@pytest.mark.parametrize(("name", "code", "cells"), [("t0", -99, 1), ("t0", -9, 30), ("q", -9, 1)])
def test_signed_measurements_hide_no_code(name, code, cells):
    table = temperatures(0, 300).assign(t0=lambda t: t.t0.abs(), q=np.arange(300) % 5 + 1)
    table.loc[: cells - 1, name] = code
    with pytest.raises(ValueError, match=f"{code} may mark a missing value in '{name}'"):
        read(text(table))


@pytest.mark.parametrize("label", ["pilot {}", ""])
def test_cases_with_odd_labels_are_no_summaries_of_their_neighbours(label):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        symptoms = pd.DataFrame(rng.poisson(rng.gamma(1, 0.4, (60, 1)), (60, 5)).clip(0, 3))
        ids = [label.format(k) if rng.random() < 0.15 else f"p{k}" for k in range(60)]
        assert len(read(symptoms.add_prefix("q").set_axis(ids).to_csv(index_label="id"))) == 60


def test_a_batch_with_other_labels_and_finer_measurements_is_kept():
    sizes = np.random.default_rng(0).normal(50, 10, (100, 5)).round(1)
    sizes[:85] = sizes[:85].round()
    ids = [f"p{k}" if k < 85 else f"lab B-{k}" for k in range(100)]
    assert len(read(pd.DataFrame(sizes, ids).add_prefix("m").to_csv(index_label="id"))) == 100


@pytest.mark.parametrize(("name", "code"), [("v0", -99), ("v0", 99), ("age", 99)])
def test_sliders_about_zero_hide_no_code(name, code):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(0, 25, (200, 6)).clip(-50, 50).round()).add_prefix("v")
    table["age"] = rng.integers(18, 40, 200)
    table.loc[:4, name] = code
    with pytest.raises(ValueError, match=f"{code} may mark a missing value in '{name}'"):
        read(text(table))


def test_boxes_of_minus_one_are_not_read_as_constants():
    with pytest.raises(ValueError, match="--blank 0"):
        read(text(BITS.replace({0: None, 1: -1}).assign(sex=SEX)))


@pytest.mark.parametrize("means", [[1.0] * 6, [0.5, 0.6, 1.5, 2, 2, 2]])
def test_counts_without_zeros_are_refused_though_they_share_a_top(means):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(means, (150, 6)).clip(0, 5))
    with pytest.raises(ValueError, match="never 0"):
        read(text(counts.where(counts > 0).add_prefix("q").assign(sex=SEX[:150])))


def test_skewed_ratings_keep_their_gaps_though_they_share_no_top():
    rng = np.random.default_rng(0)
    ratings = pd.DataFrame(rng.geometric(0.6, (150, 6)).clip(1, [4, 4, 5, 6, 6, 7]))
    gaps = rng.random(ratings.shape) < 0.15
    assert (read(text(ratings.mask(gaps).add_prefix("q"))).isna() == gaps).all(axis=None)


MEASURED = {
    "year": 1950 + np.arange(300) % 60,
    "price": RNG.lognormal(12, 0.6, 300).round(-2),
    "mass": RNG.lognormal(0, 1.5, 300).round(3),
}


@pytest.mark.parametrize("codes", [[-1], [-2], [-1, -2, -5]])
@pytest.mark.parametrize("name", MEASURED)
def test_a_lone_small_negative_is_no_year_price_or_mass(name, codes):
    table = BITS.assign(**{name: np.r_[codes, MEASURED[name][len(codes) :]]})
    with pytest.raises(ValueError, match=f"--missing={','.join(map(str, codes))};"):
        read(text(table))


@pytest.mark.parametrize("cells", [SEX, 1 + np.arange(300) % 12, RNG.random(300).round(3)])
def test_a_lone_99_is_a_count_only_in_a_column_of_counts(cells):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(6, (300, 6))).add_prefix("c")
    counts.loc[0, "c0"] = 99
    with pytest.raises(ValueError, match=r"99 may mark a missing value in 'z'\. "):
        read(text(counts.assign(z=np.r_[99, cells[1:]])))


def ledger(seed):
    """Return measurements as real tables have them: mixed, signed, gappy, in single precision."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.lognormal([0, 2, 5, 1], 1, (120, 4)).astype("f4")).add_prefix("m")
    table = table.assign(change=rng.normal(0, 9, 120).round(1), visits=rng.poisson(3, 120))
    return table.astype(float).mask(rng.random(table.shape) < 0.03)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "subtotal",
    [
        lambda block: block.sum(),
        lambda block: block.sum().round(1),
        lambda block: block.mean().round(3),
        lambda block: block.std().round(3),
        lambda block: block[["m1", "m2", "change"]].sum(),
        lambda block: block.sum().mask(block.columns == "m2", block.m2.max()),
    ],
)
def test_unlabelled_subtotals_may_be_rounded_means_or_of_some_columns(subtotal, order, seed):
    table = ledger(seed)
    blocks = [table.iloc[rows] for rows in np.split(np.arange(120), [30, 33, 70, 95])]
    parts = [part for b in blocks for part in (b, subtotal(b).to_frame().T)[::order]]
    rows = pd.concat([*parts, subtotal(table).to_frame().T])[table.columns]
    assert read(text(rows)).equals(read(text(table)))


@pytest.mark.parametrize("statistics", [["sum", "mean"], ["count", "mean", "std"]])
def test_a_block_may_have_several_unlabelled_summaries(statistics):
    blocks = [block for _, block in ledger(0).groupby(np.arange(120) // 45)]
    rows = pd.concat([part for b in blocks for part in (b, b.agg(statistics).round(3))])
    assert read(text(rows)).equals(read(text(ledger(0))))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shuffled", [False, True])
def test_subtotals_need_not_stand_beside_their_rows(shuffled, seed):
    rng, cases = np.random.default_rng(seed), BITS[:60].rename(index="p{}".format)
    sums = cases.groupby(rng.choice(["Nord", "Süd", "Ost", "West"], 60)).sum()
    rows = pd.concat([cases, sums, cases.sum().to_frame("Alle").T])
    rows = rows.sample(frac=1, random_state=seed) if shuffled else rows
    assert_same(read(rows.to_csv(index_label="id")), rows.filter(regex="^p", axis=0))


@pytest.mark.parametrize("statistics", [["min", "max"], ["min", "max", "mean"]])
def test_a_least_and_a_greatest_row_are_no_cases(statistics):
    cases = BITS.rename(index="p{}".format)
    assert_same(read(pd.concat([cases, cases.agg(statistics)]).to_csv(index_label="id")), BITS)


@pytest.mark.parametrize("labelled", [False, True])
def test_last_cases_without_a_symptom_are_no_footer_of_the_total_above_them(labelled):
    cases = pd.concat([BITS[:40], 0 * BITS[40:43]]).rename(index="p{}".format)
    rows = pd.concat([cases[:40], cases.sum().to_frame("Kokku").T, cases[40:]])
    assert_same(read(rows.to_csv(index=labelled)), cases)


def test_an_unlabelled_row_of_counts_is_no_case():
    table = ledger(0)[:30].fillna(1)
    assert len(read(text(pd.concat([table, table.agg(["count"])])))) == 30


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("number", [1e300, 5e-324])
def test_an_extreme_number_overflows_nothing(number):
    assert len(read(text(ledger(0).assign(m0=np.r_[number, 1:120])), binarize=1)) == 120


@pytest.mark.parametrize("codes", [[77, 88, 99], [88, 99, 99]])
def test_different_codes_bear_each_other_out(codes):
    days = np.r_[np.random.default_rng(0).negative_binomial(0.4, 0.08, 69).clip(max=30), codes]
    with pytest.raises(ValueError, match=f"--missing={codes[0]},"):
        read(text(BITS[:72].assign(days=days)))


@pytest.mark.parametrize("seed", range(3))
def test_minus_ones_throughout_a_table_of_counts_are_no_low_side(seed):
    rng = np.random.default_rng(seed)
    species = pd.DataFrame(rng.negative_binomial(0.3, 0.015, (60, 10))).add_prefix("s")
    with pytest.raises(ValueError, match="--missing=-1;"):
        read(text(species.mask(rng.random(species.shape) < 0.05, -1)))


def test_a_case_of_zeros_with_a_gap_is_not_like_subtotals_that_leave_columns_out():
    table = BITS.astype(float)
    table.iloc[100] = [0, 0, 0, 0, np.nan]
    blocks = (block for _, block in table.groupby(np.arange(300) // 75))
    rows = pd.concat([part for b in blocks for part in (b, b.iloc[:, :3].sum().to_frame().T)])
    assert_same(read(text(rows)), table)


@pytest.mark.parametrize("seed", range(5))
def test_smooth_repeated_or_cyclic_rows_are_no_subtotals(seed):
    rng = np.random.default_rng(seed)
    price = (50 + rng.normal(0, 0.05, 2000).cumsum()).round(2)
    for table in (
        pd.DataFrame(dict.fromkeys(["open", "high", "low", "close"], price)),
        ledger(seed).iloc[np.arange(360) // 3],
        (100 * ledger(seed)).round().iloc[np.arange(720) // 6],
        pd.DataFrame({"age": np.resize([-2, -1, 0, 1], 300), "wheeze": RNG.random(300) < 0.02}),
        ledger(seed).mask(pd.Series(np.arange(120) < 40), 0),
    ):
        assert len(read(text(table.astype(float)))) == len(table)


@pytest.mark.parametrize("table", [ledger(0), BITS + BITS.shift(1, fill_value=0)])
@pytest.mark.parametrize("labelled", [False, True])
def test_a_footer_of_statistics_holds_no_case(table, labelled):
    rows = pd.concat([table.rename(index="p{}".format), table.describe().round(2)])
    assert read(rows.to_csv(index=labelled)).equals(read(text(table)))


def test_the_last_cases_of_a_sorted_table_are_no_extremes():
    ratings = np.random.default_rng(0).integers(1, [5, 6, 8] * 6, (200, 18))
    table = pd.DataFrame(np.r_[ratings, [[4, 5, 7] * 6, [1] * 18]]).add_prefix("q")
    assert len(read(text(table))) == 202


@pytest.mark.parametrize("gap", ["..", "not measured"])
def test_other_words_for_a_gap_are_no_second_value(gap):
    assert read(text(BITS.assign(z=np.where(SKIPPED, gap, "0")))).z.isna().sum() == SKIPPED.sum()


def test_a_margin_changes_no_first_column():
    table = BITS.set_axis(100_000 + 37 * np.random.default_rng(0).permutation(3000)[:300])
    lines = table.to_csv(index_label="unit").splitlines(keepends=True)
    assert_same(read("".join(f",{line}" for line in lines)), BITS)


def test_a_three_beside_bits_is_a_code_also_in_every_column():
    with pytest.raises(ValueError, match="--missing=3;"):
        read(text(BITS.mask(np.random.default_rng(1).random(BITS.shape) < 0.1, 3)))


@pytest.mark.parametrize("seed", range(4))
def test_a_whole_number_in_a_fine_tail_and_a_rich_household_are_values(seed):
    rng = np.random.default_rng(seed)
    degrees = np.r_[-2, rng.normal(14, 5, 299).round(1).clip(0.1)]
    income = np.repeat(np.r_[3e6, 1e4 * rng.pareto(3, 59)].round(-1), 5)
    assert read(text(BITS.assign(degrees=degrees, income=income))).notna().all(axis=None)


@pytest.mark.parametrize(
    "counts", [BITS, 0 * BITS + RNG.poisson(RNG.gamma(1, 2, (300, 1)), (300, 5))]
)
def test_zeros_typed_in_the_first_rows_alone_do_not_make_gaps_of_the_rest(counts):
    counts = counts.assign(rare=1 * (counts.index == 2))
    table = text(counts.mask((counts == 0) & (counts.index > 5)[:, None]))
    with pytest.raises(ValueError, match="--blank 0"):
        read(table)
    assert_same(read(table, blank=0, binarize=0), counts > 0)


def test_a_refusal_names_lists_of_options_and_bad_weights_along_with_the_codes(tmp_path, capsys):
    lists = RNG.choice(["tea", "tea, milk", "milk", "tea, milk, beer", "beer"], 300)
    table = BITS.assign(q1=BITS.q1.mask(SKIPPED, 99), am=lists, pm=lists[::-1], w=1 - 10 * SKIPPED)
    table.to_csv(file := tmp_path / "table.csv", index=False)
    assert main(["fit", str(file), "--weights", "w"]) != 0
    error = capsys.readouterr().err
    assert all(f"'{name}'" in error for name in ("q1", "am", "pm", "w"))


def test_dates_stay_dates_beside_unknown_ones_and_pick_rows_of_a_workbook(tmp_path):
    days = pd.Series(pd.date_range("2024-01-05", periods=6).repeat(50))
    admitted = days.dt.strftime("%d/%m/%Y").mask(SKIPPED, "unknown")
    assert_same(read(text(BITS.assign(admitted=admitted))), BITS)
    BITS.assign(day=days).to_excel(file := tmp_path / "table.xlsx", index=False)
    assert_same(read_table(file, where={"day": "2024-01-05"}), BITS[:50])


def test_commas_in_quoted_cells_do_not_hide_the_separator():
    bands = ["Less than $10,000", "$10,000 - $19,999", "$20,000 - $49,999", "$50,000 or more"]
    codes = BITS + 2 * BITS[::-1].to_numpy()
    assert_same(read(text(codes.map(bands.__getitem__))), codes)


def test_options_that_share_their_first_word_stay_whole():
    boxes = BITS.set_axis([f"Yes, at {place}" for place in "ABCDE"], axis=1)
    cells = [", ".join(boxes.columns[row > 0]) for row in boxes.to_numpy()]
    assert_same(
        read_table(pd.DataFrame({"sex": SEX, "q": cells}), split="q"), boxes.assign(sex=SEX)
    )


@pytest.mark.parametrize("rule", [None, 3, "median", {"q*": 3}])
def test_a_score_is_left_out_whether_or_not_its_items_are_split(rule):
    items = pd.DataFrame(np.random.default_rng(1).integers(1, 6, (300, 6))).add_prefix("q")
    table = items.assign(part=items.q0 + items.q1 - items.q2, mean=items.mean(axis=1).round(2))
    assert_same(read(text(table), binarize=rule), read(text(items), binarize=rule))
    assert "part" in read(text(table), binarize={"q*": 3, "part": "median"})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("cuts", [[-2], [-2.2, -0.6, 0.4, 1.2, 1.9]])
def test_rare_zeros_amid_gaps_are_answers(cuts, seed):
    rng = np.random.default_rng(seed)
    codes = np.digitize(0.6 * rng.normal(size=(400, 1)) + 0.8 * rng.normal(size=(400, 8)), cuts)
    table = pd.DataFrame(codes).add_prefix("q").mask(rng.random(codes.shape) < 0.3)
    assert read(text(table)).isna().equals(table.isna())


@pytest.mark.parametrize("seed", range(3))
def test_measurements_that_crowd_in_the_high_nineties_are_read(seed):
    rng = np.random.default_rng(seed)
    low, usual = rng.normal(90, 5, 300), rng.normal(97.3, 1.3, 300)
    oxygen = np.where(rng.random(300) < 0.12, low, usual).round().clip(max=100)
    assert read(text(BITS.assign(oxygen=oxygen))).notna().all(axis=None)


def test_item_numbers_that_start_anew_under_each_scale_are_a_header():
    rows = BITS.assign(sex=SEX).to_csv(index=False, header=False)
    table = read("Mood,,,Body,,\n1,2,3,1,2,3\n" + rows)
    assert list(table) == [f"{scale} - {k}" for scale in ("Mood", "Body") for k in (1, 2, 3)]
    assert np.array_equal(table, BITS.assign(sex=SEX))


def test_percentages_beside_shares_and_intervals_below_zero_keep_their_order():
    numbers = np.random.default_rng(2).integers(1, 100, 300)
    clean = BITS.assign(share=numbers / 100, band=pd.qcut(np.log(numbers / 30) * 9, 4))
    mixed = clean.assign(share=clean.share.astype(object).mask(SKIPPED, [f"{n}%" for n in numbers]))
    assert_same(read(text(mixed)), read_table(clean))


@pytest.mark.parametrize("top", ["75+", "75 or older", ">= 75"])
def test_an_open_ended_age_is_its_bound(top):
    ages = pd.Series(np.arange(300) % 62 + 18).clip(upper=75)
    options = TableOptions(aside={"covariates": "age"})
    table = load_table(BITS.assign(age=ages.astype(object).mask(ages == 75, top)), options)
    assert table.aside["covariates"].age.tolist() == ages.tolist()
    with pytest.raises(ValueError, match=re.escape(f"holds {top!r}")):
        load_table(BITS.assign(age=(ages + 9).astype(object).mask(ages == 75, top)), options)


@pytest.mark.parametrize("label", ["Points Possible", "Answer key", "Mode"])
@pytest.mark.parametrize("row", [0, 300])
def test_the_rows_that_a_gradebook_adds_are_no_cases(label, row):
    table = BITS.rename(index="s{}".format)
    added = pd.concat([table[:row], pd.DataFrame(1, [label], table.columns), table[row:]])
    assert_same(read(added.to_csv(index_label="student")), BITS)


@pytest.mark.parametrize("seed", range(5))
def test_a_dozen_among_quantities_is_a_count_but_99_is_not(seed):
    rng, shares = np.random.default_rng(seed), [0.7, 0.15, 0.06, 0.03, 0.02, 0.02, 0.015, 0.005]
    table = pd.DataFrame(rng.choice([0, 1, 2, 3, 4, 6, 12, 24], (400, 12), p=shares))
    table = table.add_prefix("item")
    assert_same(read(text(table), binarize=0), table > 0)
    with pytest.raises(ValueError, match="--missing=99"):
        read(text(table.assign(item0=table.item0.mask(table.index < 9, 99))), binarize=0)


@pytest.mark.parametrize("yes", ["Yes", 1, "present"])
def test_not_reported_may_be_the_no_of_a_column_that_has_no_other(yes):
    def saved(reported):
        return text(BITS.assign(q0=[yes if own else "Not reported" for own in reported]))

    with pytest.raises(ValueError, match=r"--missing='Not reported'.*--valid='Not reported'"):
        read(saved(BITS.q0))
    assert_same(read(saved(BITS.q0), valid="Not reported"), BITS)
    assert read(saved(BITS.index > 2)).q0.isna().sum() == 3


def test_options_with_semicolons_do_not_pass_for_the_columns_of_a_narrow_file():
    ticked = BITS[BITS.sum(axis=1) > 1]
    cells = (";".join(map(str, np.flatnonzero(row) + 1)) for row in ticked.to_numpy())
    lines = "".join(f"{k},{cell}\n" for k, cell in enumerate(cells))
    for header in "id,problems\n", "id, problems\n":
        np.testing.assert_array_equal(read(header + lines, split="problems"), ticked)


def test_a_first_column_that_may_number_the_rows_says_how_to_keep_it():
    table = BITS.copy()
    table.insert(0, "income", np.random.default_rng(0).lognormal(10, 0.7, 300).round())
    assert "--columns" in " ".join(read(text(table)).attrs["notices"])
    assert list(read(text(table), columns="income,q*")) == list(table)
