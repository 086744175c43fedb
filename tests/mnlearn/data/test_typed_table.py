"""Codes, totals, ticks and groups give the right table or a refusal; ordinary files read."""

import io

import numpy as np
import pandas as pd
import pytest

import mnlearn
from mnlearn import read_table
from mnlearn.analysis.groups import pool
from mnlearn.analysis.resampling import Rows
from mnlearn.cli import main
from mnlearn.data.carried import clusters_of
from mnlearn.data.coding import encode
from mnlearn.data.tables.options import TableOptions
from mnlearn.data.tables.read import load_table
from mnlearn.study.datasets import read_datasets
from mnlearn.study.options import Options
from tests.mnlearn.tables import CHAIN, FAULTS, assert_same, read, said

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

LIKERT = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (200, 3)), columns=list("abc"))
ANSWERS = CHAIN.replace({0: "No", 1: "Yes"})
SOME = CHAIN.index % 10 == 0


def counts(seed, rows=60, columns=6, mean=1.0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.poisson(mean * rng.gamma(2, 0.5, (rows, columns)))).add_prefix("c")


def aside(frame, role, **options):
    table = load_table(frame, TableOptions(aside={role: "z"}, **options))
    return table.data.weights if role == "weights" else table.aside[role]["z"]


@pytest.mark.parametrize(
    ("file", "options", "code"), [("code9.csv", {}, -99), ("likert99.csv", {"binarize": 1}, 99)]
)
def test_a_code_is_refused_until_an_option_says_what_it_is(file, options, code):
    raw = pd.read_csv(FAULTS / file)
    with pytest.raises(ValueError, match=f"--missing={code}; if not, --valid={code}"):
        read_table(FAULTS / file, **options)
    with pytest.raises(ValueError, match=f"--missing={code}"):
        mnlearn.ChowLiu(**options).fit(raw)
    assert np.array_equal(read_table(FAULTS / file, missing=code, **options).isna(), raw == code)
    assert read_table(FAULTS / file, valid=code, **options).notna().all(axis=None)


@pytest.mark.parametrize("code", [7, 9, 99, -9, -8, -1, 88, 98, 888, 999, -77, 9999, 99.9])
@pytest.mark.parametrize("cells", [1, 40])
def test_a_code_beside_a_scale_is_refused(code, cells):
    for scale, rule in [(LIKERT, "median"), (LIKERT - 1, {"*": 2})]:
        with pytest.raises(ValueError, match=f"--missing={code};"):
            read_table(scale.assign(b=scale["b"].mask(scale.index < cells, code)), binarize=rule)


@pytest.mark.parametrize(("code", "cells"), [(-99, 1), (-1, 1), (999, 20)])
def test_a_code_among_incomes_is_refused_even_inside_their_range(code, cells):
    income = pd.Series(np.random.default_rng(0).lognormal(7.3, 0.6, 200).round())
    with pytest.raises(ValueError, match=f"--missing={code};"):
        read_table(LIKERT.assign(z=income.mask(income.index < cells, code)))


def test_all_codes_and_their_columns_are_named_at_once():
    coded = LIKERT.copy()
    coded.iloc[:3] = [[97, 1, -9], [98, 1, 1], [99, 888, 1]]
    with pytest.raises(ValueError, match=r"'a', 'b', 'c'.*--missing=97,98,99,888,-9;"):
        read_table(coded, binarize=2)


def test_a_code_that_recurs_is_refused_beside_a_scale_whose_top_is_rare():
    skewed = counts(0, 300, mean=0.3).clip(upper=3)
    skewed.iloc[5] = 99
    with pytest.raises(ValueError, match="--missing=99;"):
        read_table(skewed, binarize=0)


@pytest.mark.parametrize(("code", "cells"), [(99, 1), (99, 2), (77, 1), (50, 2), (50, 40)])
@pytest.mark.parametrize("bottom", [0, 1])
def test_a_stray_is_refused_where_its_siblings_stop(code, cells, bottom):
    items = np.random.default_rng(cells).choice(4, (400, 8), p=[0.75, 0.17, 0.06, 0.02]) + bottom
    items[:cells, 3] = code
    with pytest.raises(ValueError, match=f"--missing={code};"):
        read_table(items)


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (["north", "south", "east"], "-99"),
        (["1 - Never", "2 - Sometimes", "3 - Often"], "99 - Other"),
        ([0, 1], -1),
    ],
)
def test_a_code_among_labels_or_bits_is_refused(values, code):
    frame = CHAIN.assign(z=pd.Series(np.resize(values, 400)).mask(SOME, code))
    for options in ({}, {"aside": {"covariates": "z"}}):
        with pytest.raises(ValueError, match=f"--missing='?{code}"):
            load_table(frame, TableOptions(**options))


@pytest.mark.parametrize("rows", [80, 400])
def test_ordinary_columns_keep_every_cell(rows):
    rng = np.random.default_rng(rows)
    scales = [(0, 100), (0, 10), (1, 7), (-3, 3)] * 3
    table = [rng.normal(rng.uniform(a, b), (b - a) / 4, rows).round().clip(a, b) for a, b in scales]
    table.append(np.r_[rng.normal(68, 10, rows - 2).round().clip(18, 98), 88, 99])
    table += [
        rng.choice(doses, rows)
        for doses in ([0, 5, 10, 50], [1, 2, 3, 10, 100], [1, 3, 5, 7, 9], [-1, 0, 1])
    ]
    table += [rng.negative_binomial(0.5, 0.1, rows), rng.normal(3, 3, rows).round()]
    assert read_table(np.transpose(table)).notna().sum().sum() == rows * len(table)


@pytest.mark.parametrize(("name", "code"), [("pay", 9999), ("age", -9), ("sex", -1)])
def test_a_code_is_refused_in_a_small_table_of_wide_or_signed_measures(name, code):
    for rng in map(np.random.default_rng, range(5)):
        table = pd.DataFrame(rng.normal(0, 9, (50, 3)).round(), columns=["u", "v", "w"])
        table = table.assign(pay=rng.integers(900, 8500, 50), age=rng.integers(25, 55, 50))
        table = table.assign(sex=np.arange(50) % 2)[[name, "u", "v", "w"][: 4 - 2 * (code == -1)]]
        table.loc[[3, 20, 41], name] = code
        with pytest.raises(ValueError, match=f"{code} may mark a missing value in '{name}'"):
            read_table(table)


@pytest.mark.parametrize("number", [9, 99])
@pytest.mark.parametrize("mean", [0.5, 2, 20])
def test_a_nine_in_a_table_of_counts_is_a_count(number, mean):
    for seed in range(10):
        table = counts(seed, mean=mean)
        table.iloc[7, 2] = number
        assert_same(read_table(table, binarize=0, columns="*"), table > 0)


@pytest.mark.parametrize(
    "label",
    [
        *("Don't know", "I don’t know", "Refused", "Prefer not to say", "9 - Don't know/Not sure"),
        *(
            "Not applicable (no job)",
            "Unknown",
            "weiß nicht",
            "Keine Angabe",
            "Ne sait pas",
            "NS/NC",
        ),
        *("Não sei", "Не знаю", "不知道", "#DIV/0!"),
    ],
)
def test_a_label_for_no_answer_is_missing(label):
    frame = ANSWERS.assign(focus=ANSWERS["focus"].mask(SOME, label))
    frame.iloc[[0, -1]] = label
    expected = CHAIN.mask(frame == label)
    assert_same(read(frame.to_csv(index=False)), expected)
    assert_same(read(frame.to_csv(index=False), blank=0), expected)
    assert_same(encode(frame).to_frame(), expected)
    assert_same(encode(frame, levels=encode(ANSWERS).levels).to_frame(), expected)
    scores = LIKERT.astype(object).mask(LIKERT == 5, label)
    assert_same(read_table(scores, binarize=2), (LIKERT > 2).mask(LIKERT == 5))
    assert_same(encode(scores, binarize=2).to_frame(), (LIKERT > 2).mask(LIKERT == 5))


def test_dont_know_is_no_second_value():
    table, raw = read_table(FAULTS / "dont_know.csv"), pd.read_csv(FAULTS / "dont_know.csv")
    assert_same(table, (raw == "Yes").mask(raw == "Don't know"))
    assert "read as missing: \"Don't know\" in 'appetite'" in said(table)
    assert read_table(raw, valid="don't know").notna().all(axis=None)


@pytest.mark.parametrize(
    "pair",
    [
        "Not tested|Tested",
        "Unknown|Known",
        "Declined|Approved",
        "Healthy|Missing teeth",
        "No|Sometimes",
        "Can't remember|Can remember",
        "Able to decide|Unable to decide",
    ],
)
def test_answers_that_only_resemble_a_gap_are_values(pair):
    no, yes = pair.split("|")
    table = read_table(ANSWERS.assign(focus=np.where(CHAIN["focus"], yes, no)))
    assert table["focus"].value_counts().sort_values().tolist() == sorted(
        CHAIN["focus"].value_counts()
    )


@pytest.mark.parametrize(
    ("usual", "odd"), [(1, 7), (0, 9), (0, -1), ("No", "Ez dakit"), ("Male", "Unknown")]
)
def test_a_value_in_the_place_of_the_usual_one_is_refused(usual, odd):
    table = ANSWERS if isinstance(usual, str) else CHAIN
    frame = table.assign(focus=pd.Series(usual, table.index).mask(SOME, odd))
    with pytest.raises(ValueError, match=f"--missing='?{odd}"):
        read_table(frame)


def test_an_age_of_999_is_refused_and_then_leaves_one_edge(capsys):
    command = ["fit", str(FAULTS / "age999.csv"), "--covariates", "age"]
    assert main(command) == 2
    assert "--missing=999" in capsys.readouterr().err
    assert main([*command, "--missing", "999"]) == 0
    assert "1 edge," in capsys.readouterr().out
    raw = pd.read_csv(FAULTS / "age999.csv")
    items, age = raw.drop(columns="age"), raw["age"].to_numpy()
    for given in ({"covariates": raw[["age"]]}, {"covariates": age}, {"sample_weight": age}):
        with pytest.raises(ValueError, match="999 may mark"):
            mnlearn.BayesianIsing().fit(items, **given)
    assert encode(items, np.ma.array(age)).size == age.sum()
    fit = mnlearn.BayesianIsing().fit(items, covariates=np.ma.masked_equal(age, 999))
    assert fit.graph_.number_of_edges() == 1


@pytest.mark.parametrize(
    ("role", "values", "code"),
    [
        ("covariates", range(18, 80), 99),
        ("covariates", range(18, 100), -9),
        ("covariates", range(20), -1),
        ("covariates", range(18, 86), 0),
        ("covariates", range(1940, 2005), 99),
        ("by", [0, 1], -1),
        ("covariates", np.linspace(17, 41, 90), 99.9),
        ("weights", np.linspace(0.3, 3, 90), 999),
        ("by", [1, 2], 9),
    ],
)
def test_codes_are_no_covariates_weights_or_groups(role, values, code):
    z = pd.Series(np.random.default_rng(0).choice(values, 400))
    assert np.array_equal(aside(CHAIN.assign(z=z), role), z)
    with pytest.raises(ValueError, match=f"--missing={code or 'z=0'};"):  # the items hold 0 too
        aside(CHAIN.assign(z=z.mask(SOME, code)), role)
    for mark, options in [(code, {"missing": code}), ("Refused", {})]:
        found = aside(CHAIN.assign(z=z.astype(object).mask(SOME, mark)), role, **options)
        assert np.array_equal(pd.Series(found).dropna(), z[~SOME])


def test_a_lone_99_is_no_sampling_weight_but_may_be_a_count():
    rng = np.random.default_rng(0)
    counted = np.r_[99, rng.geometric(0.4, 399)]
    assert np.array_equal(aside(CHAIN.assign(z=counted), "weights"), counted)
    with pytest.raises(ValueError, match="--missing=99;"):
        aside(CHAIN.assign(z=np.r_[99, rng.lognormal(0, 0.5, 399).round(3)]), "weights")


def test_ordinary_covariates_are_read():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        ages = np.r_[rng.normal(55, 12, 398).clip(18, 90).round(), 97, 99]
        for z in (
            ages,
            rng.integers(18, 100, 400),
            rng.poisson(2, 400),
            rng.choice([0, *range(3, 19)], 400),
            rng.normal(8, 4, 400).round(),
        ):
            assert np.array_equal(aside(CHAIN.assign(z=z), "covariates"), z)


@pytest.mark.parametrize(("file", "rows"), [("subtotals.csv", 200), ("subtotals_excel.csv", 60)])
def test_the_samples_lose_their_subtotals(file, rows):
    raw = pd.read_csv(FAULTS / file, index_col=0)
    table = read_table(FAULTS / file, binarize=0)
    assert len(table) == rows
    assert_same(table, raw[~raw.index.str.contains("otal")] > 0)
    for learner in (mnlearn.ChowLiu(binarize=0), mnlearn.BayesianIsing()):
        with pytest.raises(ValueError, match="sum of other rows"):
            learner.fit(raw)


@pytest.mark.parametrize("order", [1, -1])
def test_the_means_of_blocks_are_no_cases(order):
    blocks = [LIKERT[k : k + 40].rename(index="s{}".format) for k in range(0, 200, 40)]
    rows = [part for b in blocks for part in (b, b.mean().round(2).to_frame("Ø").T)[::order]]
    assert_same(read(pd.concat(rows).to_csv()), LIKERT - 1)


@pytest.mark.parametrize("label", ["", "Mediaan", None])
def test_a_row_of_medians_is_no_case(label):
    rows = counts(0, columns=8, mean=9).rename(index="s{}".format)
    text = pd.concat([rows, rows.median().to_frame(label).T]).to_csv(index=label is not None)
    assert_same(read(text, binarize=5), rows > 5)


def test_a_last_case_without_any_symptom_stays():
    table = counts(0, columns=60, mean=0.4).clip(upper=3)
    table.iloc[-1] = 0
    assert len(read_table(table, binarize=0)) == 60


def test_counts_that_leave_out_their_zeros_are_refused_but_skipped_ratings_are_not():
    table = counts(0, 200, mean=2)
    lines = table.reset_index().melt("index").query("value > 0")
    for source, options in [(table[table > 0], {}), (lines, {"long": "index,variable,value"})]:
        with pytest.raises(ValueError, match=r"never 0.*--blank 0"):
            read_table(source, **options)
        assert_same(read_table(source, blank=0, **options), read_table(table))
    assert read_table(table[table > 0].clip(upper=4)).isna().equals(table == 0)


def test_several_marks_for_a_tick_are_no_two_values():
    frame = LIKERT.assign(z=np.resize(["x", "", "✓", ""], 200))
    with pytest.raises(ValueError, match="--blank 0 --binarize 'z=x,✓'"):
        read_table(frame)
    assert read_table(frame, blank=0, binarize={"z": ["x", "✓"]})["z"].tolist() == [1, 0] * 100


@pytest.mark.parametrize("label", ["Yhteensä {}", "", "s9{}", None])
@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize("mean", [0.3, 3])
def test_subtotals_are_found_wherever_they_stand(label, above, mean):
    for seed in range(6):
        data = counts(seed, mean=mean)
        data.iloc[30, 0] = 1  # only its label could tell a subtotal of zeros from a case
        rows = data.rename(index="s{}".format).assign(age=data.index % 37 + 20)
        parts = []
        for k, (start, end) in enumerate([(0, 7), (7, 9), (9, 30), (30, 31), (31, 45), (45, 60)]):
            block = rows[start:end]
            total = block.sum().to_frame((label or "").format(k)).T.assign(age=block["age"].mean())
            parts += [total, block] if above else [block, total]
        if seed % 2:
            parts.insert(len(parts) * (seed > 1), rows.sum().to_frame("All").T.assign(age=40))
        text = pd.concat(parts).to_csv(index=label is not None)
        assert_same(read(text, binarize=0).drop(columns="age"), data > 0)


@pytest.mark.parametrize(("sizes", "label"), [((9, 7, 6, 12, 8), "{} all"), ((9,) * 5, "{}")])
def test_a_subtotal_of_zeros_is_known_by_the_others(sizes, label):
    rows = []
    for k, size in enumerate(sizes):
        block = counts(k, size, mean=2) * (k != 2)
        block.index = ["abcde"[k] + letter for letter in "abcdefghijkl"[:size]]
        rows += [block, block.sum().to_frame(label.format("vwxyz"[k] * 2)).T]
    assert_same(read(pd.concat(rows).to_csv(), binarize=0), pd.concat(rows[::2]) > 0)


@pytest.mark.parametrize("label", ["Clinic {}", None])
@pytest.mark.parametrize("above", [False, True])
def test_subtotals_that_a_later_correction_made_stale_are_no_cases(label, above):
    rows, parts = CHAIN.rename(index="s{}".format), []
    for k, name in enumerate("ABCD"):
        block = rows[100 * k : 100 * k + 100]
        total = block.sum().add([k, 0, -1, 0, 1]).to_frame((label or "").format(name)).T
        parts += [total, block] if above else [block, total]
    assert_same(read(pd.concat(parts).to_csv(index=label is not None)), CHAIN)


def test_a_case_that_repeats_the_first_of_its_block_stays():
    rows = CHAIN.rename(index="s{}".format)
    rows.iloc[300:302] = 1
    blocks = [rows[k : k + 100] for k in range(0, 400, 100)]
    table = pd.concat(part for b in blocks for part in (b, b.sum().to_frame("Subtotal").T))
    assert_same(read(table.to_csv()), rows)


def test_sparse_rows_lose_all_their_subtotals_and_no_case():
    rows = ["110", "101", "000", "010", "100", "000", "100", "010", "000"]
    cases = pd.DataFrame(map(list, rows + rows[6:] + ["000", "000", "001"])).astype(int)
    cases = cases.rename(index="s{}".format, columns="c{}".format)
    blocks = [cases[a:b] for a, b in [(0, 6), (6, 9), (9, 12), (12, 15)]]
    table = pd.concat(part for b in blocks for part in (b, b.sum().to_frame("Kokku").T))
    assert_same(read(table.to_csv()), cases)


def test_a_lone_subtotal_a_mean_and_counted_ticks_are_no_cases():
    rows = counts(0).rename(index="s{}".format)
    lone, mean = rows[:4].sum().to_frame("Nord").T, rows.mean().to_frame("South, mean").T
    assert_same(
        read(pd.concat([rows[:4], lone, rows[4:], mean, rows[:0]]).to_csv(), binarize=0), rows > 0
    )
    blocks = [
        (ANSWERS[k : k + 50], CHAIN[k : k + 50].sum().to_frame().T) for k in range(0, 400, 50)
    ]
    assert_same(read_table(pd.concat([part for block in blocks for part in block])), CHAIN)


@pytest.mark.parametrize(("columns", "mean"), [(2, 0.2), (3, 0.5), (8, 2)])
def test_a_case_that_equals_a_sum_stays(columns, mean):
    for seed in range(30):
        table = counts(seed, 12 + 5 * seed, columns, mean)
        table.iloc[3], table.iloc[10] = table[:3].sum(), table[8:10].sum()
        for frame in (table, table.rename(index="s{}".format).reset_index()):
            assert len(read_table(frame, binarize=0)) == len(table)


def test_ticks_beside_an_ordinary_column_are_read():
    raw = pd.read_csv(FAULTS / "ticks_sex.csv")
    raw.loc[0, "sex"] = None
    expected = raw.notna().assign(sex=raw["sex"].map({"F": 0, "M": 1}))
    text = raw.to_csv(index=False)
    for table in (read(text), read(text, blank=0), encode(raw).to_frame()):
        assert_same(table, expected)
    assert_same(encode(raw, levels=encode(raw).levels).to_frame(), expected)
    assert read(text, blank="NA").isna().equals(raw.isna())


@pytest.mark.parametrize("written", ["NA", "."])
def test_blanks_as_r_and_sas_write_them_are_read_like_empty_cells(written):
    raw = pd.read_csv(FAULTS / "ticks_sex.csv")
    raw.loc[0, "sex"] = ""
    assert_same(read(raw.to_csv(index=False, na_rep=written)), read(raw.to_csv(index=False)))
    text = CHAIN.assign(focus=CHAIN["focus"].map({1: 1})).to_csv(index=False, na_rep=written)
    with pytest.raises(ValueError, match=r"'focus'.*--blank 0"):
        read(text)
    assert_same(read(text, blank=0), CHAIN)


@pytest.mark.parametrize("answer", ["Refused", "-99", "99"])
def test_no_answer_is_no_option_of_a_list(answer):
    lists = CHAIN.apply(lambda row: " ".join(map(str, np.flatnonzero(row) + 1)), axis=1)
    frame = pd.DataFrame({"ticked": lists.mask(SOME, answer), "other": CHAIN["focus"]})
    options = {"split": "ticked", "drop": "other"}
    if answer != "Refused":
        with pytest.raises(ValueError, match=f"--missing=ticked={answer};"):
            read_table(frame, **options)
        options["missing"] = answer
    table = read_table(frame, **options).sort_index(axis=1)
    assert np.array_equal(table, CHAIN.mask(np.c_[SOME].repeat(5, axis=1)), equal_nan=True)


def test_an_option_that_is_ticked_with_others_stays_whatever_it_says():
    options = np.array(["Cost", "Don't know where to go", "No time", "Not available", "Shame"])
    lists = CHAIN.apply(lambda row: "; ".join(options[row == 1]), axis=1)
    table = read_table(pd.DataFrame({"z": lists, "y": CHAIN["focus"]}), split="z", drop="y")
    assert np.array_equal(table[options], CHAIN)


def test_rows_that_count_answers_are_no_cases():
    blocks = [LIKERT[k : k + 50].rename(index="s{}".format) for k in range(0, 200, 50)]
    rows = [part for b in blocks for part in (b, (b > 1).sum().to_frame("n yes").T)]
    assert_same(read(pd.concat(rows).to_csv()), LIKERT - 1)


def test_most_levels_loses_no_item_for_a_code():
    frame = CHAIN.assign(focus=CHAIN["focus"].mask(SOME, 9), rating=np.resize([1, 2, 3, 99], 400))
    with pytest.raises(ValueError, match=r"in 'focus'\. If so, use --missing=9;"):
        read_table(frame, most_levels=2)
    assert list(read_table(frame, most_levels=2, missing=9)) == list(CHAIN)


@pytest.mark.parametrize("mark", [1, "Yes"])
def test_ticks_that_may_be_answers_are_refused(mark):
    frame = CHAIN.assign(**{k: CHAIN[k].map({1: mark}) for k in ("focus", "worry")})
    for reader in (read_table, encode):
        with pytest.raises(ValueError, match=r"'focus', 'worry'.*--blank 0"):
            reader(frame)
    assert_same(read_table(frame, blank=0), CHAIN)
    skipped = CHAIN.assign(focus=pd.Series(mark, CHAIN.index).mask(CHAIN.index < 9))
    assert read_table(skipped)["focus"].isna().sum() == 9


def test_two_files_with_other_labels_are_refused_until_the_ones_are_listed(capsys):
    files = [str(FAULTS / f"labels_{side}.csv") for side in ("north", "south")]
    command = ["compare", *files, "--permutations", "19", "--group-resamples", "0", "--jobs", "1"]
    assert main(command) == 2
    assert "column 'b' holds" in capsys.readouterr().err
    assert main([*command, "--binarize", "b=1,sick", "--method", "chow-liu"]) == 0


@pytest.mark.parametrize(
    ("first", "second", "ones"),
    [
        ("0 1", "no yes", [0, 1, 0, 1]),
        ("0 1", "absent present", [0, 1, 0, 1]),
        ("sick well", "sick sick", [0, 1, 0, 0]),
        ("sick sick", "well sick", [0, 0, 1, 0]),
        ("cat cat", "dog dog", [0, 0, 0, 0]),  # which only marks the groups
        ("1 2", "1 1", [0, 1, 0, 0]),
        ("0 1", "1 2", None),
        ("no yes", "1 2", None),
        ("f m", "man woman", None),
        ("cat dog", "cat ant", None),
        ("cat dog", "fox fox", None),
    ],
)
def test_groups_get_one_coding_or_a_refusal(first, second, ones):
    tables = [pd.DataFrame({"a": own.split(), "b": [0, 1], "c": [1, 0]}) for own in (first, second)]
    groups = [Rows(encode(table)) for table in tables]
    if ones is None:
        with pytest.raises(ValueError, match="column 'a' holds"):
            pool(groups)
    else:
        assert pool(groups).data.to_frame()["a"].tolist() == ones


def test_brackets_in_a_pattern_are_literal():
    assert list(read_table(FAULTS / "brackets.csv", columns="*[focus]")) == ["Which apply? [focus]"]
    assert read_table(FAULTS / "brackets.csv", columns="* [*]").shape == (300, 4)


def test_a_raw_export_names_its_unordered_columns_and_most_levels_keeps_its_items():
    raw = pd.read_csv(FAULTS / "mixed_export.csv")
    with pytest.raises(ValueError, match="--most-levels 2") as refusal:
        read_table(FAULTS / "mixed_export.csv")
    table = read_table(FAULTS / "mixed_export.csv", most_levels=2)
    assert_same(table, raw[list(CHAIN)] == "Yes")
    assert "'town'" in str(refusal.value)
    assert "'device'" in str(refusal.value)
    for name in raw.columns[2:].difference(CHAIN.columns):
        assert repr(name) in said(table)


def test_where_keeps_rows_and_its_column_is_no_variable(capsys):
    file = FAULTS / "unopened_form.csv"
    raw = pd.read_csv(file)
    with pytest.raises(ValueError, match="--where symptoms_complete=2"):
        read_table(file)
    table = read_table(file, where={"symptoms_complete": 2})
    assert_same(table, raw[raw["symptoms_complete"] == 2].filter(like="sym_"))
    assert main(["fit", str(file), "--where", "symptoms_complete=2"]) == 0
    assert "0 edges" in capsys.readouterr().out
    with pytest.raises(ValueError, match="never holds 3, but 0, 2"):
        read_table(file, where={"symptoms_complete": 3})
    both = read_table(
        ANSWERS.assign(k=CHAIN.index % 3), where={"sleep": True, "k": [0, 2]}, drop="k"
    )
    assert_same(both, CHAIN[(CHAIN["sleep"] == 1) & (CHAIN.index % 3 != 1)].drop(columns="sleep"))


def test_where_splits_at_commas_only_what_the_column_does_not_hold():
    frame = CHAIN.assign(town=np.resize(["Paris", "Texas", "Paris,Texas", "Rome"], 400))
    for given, found in [("Paris,Texas", ["Paris,Texas"]), ("Rome,Texas", ["Rome", "Texas"])]:
        table = load_table(frame, TableOptions(where={"town": given}))
        assert table.kept == {"town": dict.fromkeys(found, True)}
        assert len(table.data.spins) == 100 * len(found)


def test_where_refuses_a_word_that_no_table_holds_but_not_a_number():
    frame = CHAIN.assign(town=np.resize(["Leeds", "York", "Hull", "Bath"], 400), age=CHAIN.index)
    with pytest.raises(ValueError, match="'town' never holds 'Yrok'"):
        read_table(frame, where={"town": "Leeds,Yrok"})
    assert len(read_table(frame, where={"age": range(300, 500)}, drop="town,age")) == 100

    def kept(towns):
        options = Options.of({"where": {"town": towns}, "drop": "town,age"})
        return read_datasets([frame[::2], frame[1::2]], options)[1]

    assert kept("Leeds,York") == {"town": ["Leeds", "York"]}
    with pytest.raises(ValueError, match="'town' never holds 'Hul'"):
        kept("Leeds,York,Hul")


def test_an_identifier_that_repeats_travels_with_the_rows():
    ids = pd.Series(CHAIN.index // 4)
    table = read_table(io.StringIO(CHAIN.assign(id=ids).to_csv(index=False)))
    shuffled = table.sample(300, random_state=0).drop(columns="sleep")
    assert clusters_of(shuffled).tolist() == ids[shuffled.index].tolist()
    renumbered = table.sample(frac=1, random_state=0).reset_index(drop=True)
    cells = [t.assign(id=clusters_of(t)).to_numpy().tolist() for t in (table, renumbered)]
    assert sorted(cells[0]) == sorted(cells[1])
    assert clusters_of(read_table(CHAIN.assign(id=CHAIN.index))) is None


@pytest.mark.parametrize("statistic", ["count", "mean", "std", "var"])
@pytest.mark.parametrize("options", [{"drop": "site"}, {"columns": [*CHAIN]}])
def test_rows_of_counts_or_means_need_no_label(statistic, options):
    blocks = [CHAIN[start:stop] for start, stop in ((0, 70), (70, 190), (190, None))]
    parts = [
        part.assign(site="abc"[k])
        for k, block in enumerate(blocks)
        for part in (block, block.agg([statistic]).round(2))
    ]
    assert_same(read(pd.concat(parts).to_csv(index=False), **options), CHAIN)


def test_the_least_and_greatest_in_a_footer_are_no_cases():
    frame = pd.concat([CHAIN, CHAIN.agg(["count", "mean", "std", "min", "max"])])
    assert_same(read(frame.to_csv(index_label="id")), CHAIN)


def test_a_large_case_amid_the_table_is_no_sum_of_the_few_above_it():
    table = counts(0, 200, 3)
    table.iloc[100] = table[85:100].sum()
    assert len(read_table(table)) == 200
