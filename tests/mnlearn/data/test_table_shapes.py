"""Long tables, baskets, multi-select cells and two header rows."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnlearn import read_table
from mnlearn.cli import main
from mnlearn.data.tables.options import TableOptions
from mnlearn.data.tables.read import load_table
from tests.mnlearn.tables import CHAIN, FAULTS, assert_same, read, said, saved

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")

ROLES = ("person", "item", "value")
LONG = CHAIN.rename_axis("person").reset_index().melt("person", var_name="item")
PAIRS = LONG[LONG["value"] == 1].drop(columns="value")
SOME = CHAIN[CHAIN.any(axis=1)]


def listed(table, sep):
    return [sep.join(table.columns[row == 1]) for row in table.to_numpy()]


@pytest.mark.parametrize(
    ("file", "flags", "size"),
    [
        ("long.csv", ["--long", "patient,symptom,present"], "400 rows, 5 variables"),
        ("baskets.csv", ["--baskets"], "176 rows, 8 variables"),
        ("multi_select.csv", ["--split", "Which apply?"], "400 rows, 5 variables"),
    ],
)
def test_the_message_names_the_option_that_reads_the_file(file, flags, size, capsys):
    assert main(["fit", str(FAULTS / file)]) == 2
    message = capsys.readouterr().err
    assert " ".join(flags) in message.replace("'", "")
    assert "--binarize" not in message
    assert main(["fit", str(FAULTS / file), *flags, "--method", "chow-liu"]) == 0
    assert size in capsys.readouterr().out


def test_the_samples_give_the_chain():
    table = read_table(FAULTS / "long.csv", long=("patient", "symptom", "present"))
    assert_same(table, CHAIN)
    assert table.index[7] == "p007"
    table = read_table(FAULTS / "multi_select.csv", split="Which apply?")
    assert_same(table, CHAIN)
    assert list(table) == list(CHAIN)


@pytest.mark.parametrize(
    ("content", "option"),
    [
        (PAIRS.to_csv(index=False), "--long person,item$"),
        (LONG.rename(columns={"person": "id"}).to_csv(), "--long id,item,value$"),
        (LONG.assign(age=LONG["person"] % 50).to_csv(index=False), "--long person,item,value$"),
        (
            LONG.replace({"item": dict(zip(CHAIN, range(5), strict=True))}).to_csv(index=False),
            "--long",
        ),
        (
            pd.Series(listed(SOME, " ")).str.split(expand=True).to_csv(index=False, header=False),
            "--baskets",
        ),
        ("\n".join(listed(SOME.set_axis(list("12345"), axis=1), " ")), "--baskets"),
        (CHAIN.assign(q=listed(CHAIN.set_axis(list("12345"), axis=1), ",")).to_csv(), "--split q"),
        (pd.concat([PAIRS, PAIRS]).to_csv(index=False), "--long person,item$"),
        ("a b,c d,e\nf g,h\ni j\nh,i j,e,a b\ni j\ne,f g\ni j\n" * 5, "--baskets"),
    ],
    ids=["pairs", "ids", "ages", "numbered", "padded", "numbers", "codes", "repeats", "spaces"],
)
def test_other_spellings_of_a_shape_are_named(content, option):
    with pytest.raises(ValueError, match=option):
        read(content)


def test_a_long_table_that_can_be_read_as_a_wide_one_is_refused_until_an_option_tells():
    lines = LONG.rename(columns={"person": "id"})
    for table, rule in [(lines[:800], None), (lines.assign(item=LONG.index // 400), 2)]:
        with pytest.raises(ValueError, match=r"--long id,item,value; if not, .* --columns"):
            read_table(table, binarize=rule)
        assert read_table(table, binarize=rule, columns="*").shape == (len(table), 2)


def test_lists_that_differ_in_every_row_are_not_taken_for_row_labels():
    wide = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (400, 16))).add_prefix("option ")
    frame = CHAIN.assign(q=listed(wide, ";"))
    with pytest.raises(ValueError, match="--split q"):
        read_table(frame)
    assert_same(read_table(frame, split="q", columns="q"), wide)
    names = [f"Name{k % 23}, Other{k % 29}" for k in range(400)]
    assert_same(read_table(CHAIN.assign(name=names)), CHAIN)


@given(st.integers(0, 999), st.sampled_from([(0, 1), ("no", "yes"), (1, 2)]), st.booleans())
def test_a_long_table_is_its_pivot_in_any_order_of_lines(seed, coding, as_text):
    lines = LONG[LONG["person"] < 40].sample(frac=0.9, random_state=seed)
    expected = lines.pivot(index="person", columns="item", values="value")
    lines = lines.assign(value=np.array(coding)[lines["value"]])
    table = read(lines.to_csv(), long=ROLES) if as_text else read_table(lines, long=ROLES)
    assert_same(table, expected)
    assert "20 pairs of person and item with no line" in said(table)


def test_pairs_are_ones_and_a_person_may_have_none():
    assert_same(read(PAIRS.to_csv(index=False), long="person,item"), SOME)
    table = read("who,what\np1,Tea\np1,jam\np2,tea\np2,tea\np3,jam\np4,\n", long="who,what")
    assert table.to_dict("list") == {"Tea": [1, 1, 0, 0], "jam": [1, 0, 1, 0]}
    assert "repeat on 1 line" in said(table)


def test_the_options_for_columns_reach_the_items_of_a_long_table():
    counts = PAIRS.assign(value=PAIRS["person"] % 3 + 1)
    table = read_table(counts, long=ROLES, blank=0, binarize=0, drop="sleep")
    assert_same(table, SOME.drop(columns="sleep"))
    with pytest.raises(ValueError, match=r"'focus'.*line 2002 holds 7"):
        read(LONG.to_csv(index=False) + "400,focus,7\n", long=ROLES)


def test_contradictory_repeats_are_refused_with_both_lines():
    text = "person,item,value\n1,a,yes\n1,b,no\n2,a,no\n2,b,yes\n1,a,NA\n1,a,Y\n"
    assert read(text, long=ROLES)["a"].tolist() == [1, 0]
    with pytest.raises(ValueError, match="line 4 holds 'no' but line 8 holds 'yes'"):
        read(text + "2,a,yes\n", long=ROLES)


def test_columns_set_aside_come_along_from_a_long_table():
    waves = pd.concat([LONG.assign(time=1), LONG.assign(time=2, value=1 - LONG["value"])])
    waves = waves.assign(age=waves["person"] % 50 + 20).reset_index(drop=True)
    aside = {"by": "time", "paired": "person", "covariates": "age"}
    table = load_table(waves, TableOptions(long=ROLES, binarize=3, aside=aside))
    person, time = table.aside["paired"]["person"], table.aside["by"]["time"]
    assert_same(table.data.to_frame()[time == 2], 1 - CHAIN)
    assert person.tolist() == np.repeat(range(400), 2).tolist()
    assert table.aside["covariates"]["age"].equals(person % 50 + 20)
    assert read_table(waves, long="person+time,item,value").index[3] == (1, 2)
    waves.loc[400, "age"] = 99
    with pytest.raises(ValueError, match="row 0 holds 20 but row 400 holds 99"):
        load_table(waves, TableOptions(long=ROLES, aside=aside))


@pytest.mark.parametrize("sep", [",", ", ", ";", "\t", " ", "|"])
def test_baskets_take_any_separator(sep):
    text = "\n".join(listed(CHAIN, sep)) + "\n"
    assert_same(read(text, baskets=True), SOME)
    assert_same(read(text, baskets=True, blank=0), CHAIN)
    for above in ("Shop sales\n\n", "# exported today\n"):
        assert_same(read(above + text.lstrip(), baskets=True), SOME)


def test_baskets_may_have_labels_a_header_and_other_containers():
    baskets = [basket.split() for basket in listed(SOME, " ")]
    frame = (
        pd.Series(listed(SOME, " "))
        .str.split(expand=True)
        .add_prefix("item")
        .rename(index="order {}".format)
    )
    noted = "Sales\n" + frame.to_csv(index_label="id")
    assert_same(table := read(noted, baskets=True), SOME)
    assert "'Sales', 'id', 'item0'" in said(table)
    assert len(read(noted, baskets=True, header=None)) == len(SOME) + 2
    rare = read("caviar\n" + "tea,milk\nmilk,bread,jam\n" * 8 + "oysters,lemon\n", baskets=True)
    assert len(rare) == 18 and rare[["caviar", "oysters", "lemon"]].sum().tolist() == [1, 1, 1]
    for content in (frame.to_csv(), saved(frame.to_excel)):
        assert_same(read(content, baskets=True, header=1), SOME)
    assert_same(read_table(baskets, baskets=True), SOME)


@pytest.mark.parametrize("sep", [",", ", ", ";", "; ", "|", "\n"])
def test_options_may_hold_commas(sep):
    table = CHAIN.set_axis(["Sleep (late, or early)", "Yes, tired", "a", "b", "c"], axis=1)
    assert_same(read(pd.DataFrame({"q": listed(table, sep)}).to_csv(), split="q"), table)


def test_two_split_columns_keep_their_options_apart_and_gaps_stay_gaps():
    table = read('now,ever\n"a,b",a\nNA,"a,b"\n,b\nb,refused\n', split="*", missing="refused")
    expected = {"now - a": [1, None, 0, 0], "now - b": [1, None, 0, 1]}
    assert_same(
        table, pd.DataFrame(expected | {"ever - a": [1, 1, 0, None], "ever - b": [0, 1, 1, None]})
    )


def test_two_header_rows_are_joined():
    file = FAULTS / "two_header_survey.csv"
    raw = pd.read_csv(file, skiprows=2, header=None)
    for header in ("auto", (1, 2)):
        table = read_table(file, blank=0, drop="Rank*", header=header)
        assert list(table)[1:3] == ["Do you cook?", "Which drinks do you buy? - Tea"]
        assert np.array_equal(table, np.c_[raw[[1, 2]] == "Yes", raw[[3, 4, 5, 6]].notna()])
    assert "--header 1,2" in said(read_table(file, blank=0, header=1, columns="Which*,x5"))


def test_a_panel_of_several_measurements_is_not_long():
    panel = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 3)), columns=list("abc"))
    panel = panel.assign(id=np.arange(120) // 4, wave=np.arange(120) % 4)
    assert list(read(panel.to_csv(index=False))) == ["a", "b", "c", "wave"]


def test_a_second_header_row_that_looks_like_ticks_is_no_respondent():
    ticks = CHAIN.apply(lambda cells: cells.map({0: "", 1: cells.name}))
    table = read("ID,Which?,,,,\n" + ticks.to_csv(), blank=0)
    assert_same(table, CHAIN.add_prefix("Which? - "))
    assert_same(read(ticks.to_csv(index=False), blank=0, header=1), CHAIN)


def test_columns_in_two_levels_come_back_from_pandas():
    names = pd.MultiIndex.from_product([["pre", "post"], ["a", "b"]])
    frame = CHAIN.iloc[:, :4].set_axis(names, axis=1)
    for content in (frame.to_csv(), saved(frame.to_excel)):
        assert_same(read(content), frame.set_axis(names.map(" - ".join), axis=1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"long": "person"}, "PERSON,ITEM"),
        ({"long": "person,person"}, "different columns"),
        ({"long": "person,thing"}, "no column 'thing' for --long"),
        ({"long": ROLES, "baskets": True}, "does not go with"),
        ({"split": "thing"}, "no column 'thing' to split"),
        ({"header": (2, 1)}, "in order"),
    ],
)
def test_a_shape_that_is_named_wrongly_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        read(LONG.to_csv(), **options)


def test_row_labels_come_back_beside_the_groups():
    frame = CHAIN.assign(id=2**60 + CHAIN.index % 200 * 100, time=CHAIN.index // 200)
    aside = load_table(
        io.StringIO(frame.to_csv(index=False)), TableOptions(aside={"by": "time"})
    ).aside
    assert aside["labels"]["id"].tolist() == frame["id"].astype(str).tolist()
