import bz2
import gzip
import lzma
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import mnlearn
from mnlearn.data import limits
from mnlearn.data.tables import layout
from tests.mnlearn.tables import CLEAN, MESSY, read, saved

TEXT = (MESSY / "clean.csv").read_text(encoding="utf-8")
HEADER, BODY = TEXT.split("\n", 1)

pytestmark = pytest.mark.filterwarnings("ignore::mnlearn.DataWarning")


def assert_clean(table, names=CLEAN.columns):
    assert list(table.columns) == list(names)
    assert np.array_equal(table, CLEAN)


@pytest.mark.parametrize(
    ("file", "one"),
    [
        ("clean.csv", 1),
        ("plus_minus.tsv", 1),
        ("one_two.csv", 2),
        ("yes_no.csv", "yes"),
        ("excel_de.csv", 1),
        ("title_rows.csv", 1),
        ("pandas_index.csv", "True"),
        ("id_column.csv", 1),
    ],
)
def test_messy_files_give_the_clean_table_and_say_what_became_one(file, one):
    table = mnlearn.read_table(MESSY / file)
    assert_clean(table)
    assert table.attrs["coding"]["sleep"][1] == one


def test_a_file_without_a_header_keeps_its_first_row():
    assert_clean(mnlearn.read_table(MESSY / "no_header.txt"), ["x1", "x2", "x3", "x4", "x5"])


def test_an_id_column_is_left_out_with_a_notice():
    with pytest.warns(mnlearn.DataWarning, match="left out.*'id'"):
        table = mnlearn.read_table(MESSY / "id_column.csv")
    assert "'id'" in table.attrs["notices"][0]


def test_a_clean_file_raises_no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert mnlearn.read_table(MESSY / "clean.csv").attrs["notices"] == []


def test_every_spelling_of_a_gap_is_missing_and_no_row_is_dropped():
    table = mnlearn.read_table(MESSY / "no_complete_row.csv")
    assert table.isna().any(axis=1).all()
    assert_clean(table.fillna(CLEAN))


def test_the_house_votes_load_as_they_are(datasets):
    table = mnlearn.read_table(datasets / "house_votes84.csv")
    raw = pd.read_csv(datasets / "house_votes84.csv")
    assert np.array_equal(table.isna(), raw == "?")
    assert np.array_equal(table == 1, raw.isin(["y", "republican"]))
    assert table.attrs["coding"]["party"] == ("democrat", "republican")


def test_the_senate_loads_as_pandas_reads_it(datasets):
    table, raw = (load(datasets / "senate109.csv") for load in (mnlearn.read_table, pd.read_csv))
    assert np.array_equal(table, raw, equal_nan=True)


SAME_TABLE = {
    "gzip": gzip.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "xlsx": saved(CLEAN.to_excel),
    "xlsx with margins": saved(lambda f: CLEAN.astype(bool).to_excel(f, startrow=3, startcol=2)),
    "parquet": saved(CLEAN.to_parquet),
    "parquet with an index": saved(CLEAN.astype("boolean").rename(index=str).to_parquet),
    "structured npy": saved(lambda f: np.save(f, CLEAN.to_records(index=False))),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16 without a mark": TEXT.encode("utf-16-le"),
    "utf-32": TEXT.encode("utf-32"),
    "decomposed accents": TEXT.replace("é", "e\u0301"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "pipes": TEXT.replace(",", "|"),
    "colons": TEXT.replace(",", ":"),
    "aligned": CLEAN.to_string(),
    "spaces and tabs": TEXT.replace(",", " \t  ").replace("\t", "", 700),
    "spaces and decimal commas": CLEAN.astype(float).to_csv(sep=" ", decimal=",", index=False),
    "accountants' minus": CLEAN.replace(0, "(1)").to_csv(index=False),
    "an index with a gap": CLEAN.rename(index={7: None}).to_csv(),
    "shuffled numbers as ids": CLEAN.set_axis(np.arange(400) * 37 % 1009).to_csv(index_label="key"),
    "padded": TEXT.replace(",", " , "),
    "quoted": CLEAN.to_csv(index=False, quoting=1),
    "trailing separators": TEXT.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "R row names": CLEAN.rename(index=str).to_csv(sep=" ", index_label=False, quoting=2),
    "savetxt": saved(lambda f: np.savetxt(f, CLEAN, header=" ".join(CLEAN), encoding="utf-8")),
    "sep line": "sep=;\n" + TEXT.replace(",", ";"),
    "export details": "Survey\nExported,2020-01-02\nWave,1\n\n" + TEXT,
    "wordy title": "One, two, three, four, five\n\n" + TEXT,
    "groups above the names": "Body,,Mind,,\n" + TEXT,
    "questions below the names": HEADER + "\nSleep?,Tired?,Focus?,Worry?,Eat?\n" + BODY,
    "footnotes": TEXT + "\nSource: a survey\n",
    "totals": CLEAN.to_csv() + "Total,201,202,203,204,205\n",
    "comments and blank rows": HEADER + "\n" + BODY[:500] + "# later\n  \n,,,,\n" + BODY[500:],
    "two files joined": HEADER + "\n" + BODY[:500] + HEADER + "\n" + BODY[500:],
    "repeated ids": CLEAN.assign(subject_id=np.arange(400) // 4).to_csv(index=False),
    "time stamps": CLEAN.assign(at=pd.date_range("2020", periods=400, freq="h")).to_csv(),
}


@pytest.mark.parametrize("kind", SAME_TABLE)
def test_the_way_a_table_is_saved_does_not_change_it(kind):
    assert_clean(read(SAME_TABLE[kind]))


@pytest.mark.parametrize("names", [range(5), range(2001, 2006), "ynxtf"])
def test_names_that_look_like_values_are_still_a_header(names):
    assert_clean(read(CLEAN.set_axis(list(names), axis=1).to_csv(index=False)), map(str, names))


@pytest.mark.parametrize("name", ["é", "Größe", "año", "æøå", "“€”", "ação"])
def test_short_western_files_keep_their_accents(name):
    assert read(f"{name};b\n0;1\n1;0\n".encode("cp1252")).columns[0] == name


@pytest.mark.parametrize("end", ["", "\x1a"])
def test_a_short_ascii_file_is_read_without_a_notice(end):
    assert read("a,b\r\n0,1\r\n1,0\r\n" + end).attrs["notices"] == []


def test_an_accent_after_the_first_megabyte_is_read_as_utf_8():
    table = read("a,b\n" + f"no,{' ' * 1000}1\n" * 1100 + "sí,0\n")
    assert table.attrs["coding"]["a"] == ("no", "sí")


def test_other_encodings_can_be_named():
    assert read("сон,b\n0,1\n1,0\n".encode("cp1251"), encoding="cp1251").columns[0] == "сон"


@given(
    st.integers(0, 999),
    st.integers(2, 5),
    st.integers(4, 30),
    st.sampled_from(",;\t| "),
    st.sampled_from([("0", "1"), ("-1", "1"), ("1", "2"), ("No", "Yes"), ("cat", "dog")]),
    st.booleans(),
    st.booleans(),
)
def test_small_tables_come_back_as_written(seed, n, m, sep, coding, header, title):
    rng = np.random.default_rng(seed)
    bits = rng.permuted(np.tile(np.arange(m) % 2, (n, 1)), axis=1).T
    frame = pd.DataFrame(np.array(coding)[bits], columns=list("abcde")[:n])
    table = read("Survey\n" * title + frame.to_csv(sep=sep, index=False, header=header))
    assert np.array_equal(table, bits)
    assert table.columns[0] == ("a" if header else "x1")


def test_a_first_row_of_gaps_is_data():
    for header in ("", HEADER + "\n"):
        assert read(header + "NA,NA,NA,NA,NA\n" + BODY).shape == (401, 5)


@pytest.mark.parametrize("batch", [1, 7, 64])
def test_batches_join_up(monkeypatch, batch):
    monkeypatch.setattr(layout, "_BATCH", batch)
    assert_clean(mnlearn.read_table(MESSY / "id_column.csv"))


def test_a_column_outgrows_one_byte_and_then_two():
    rng = np.random.default_rng(0)
    few = rng.integers(0, 200, (1000, 2)) / 100
    table = pd.DataFrame(np.r_[few, rng.uniform(0, 2, (66_000, 2))], columns=["a", "b"])
    assert np.array_equal(read(table.to_csv(index=False), binarize=1), table > 1)


def test_tables_in_memory_and_npy_take_the_same_options():
    assert_clean(mnlearn.read_table(CLEAN.assign(age=np.arange(400) % 7), drop="age"))
    assert_clean(mnlearn.read_table(sparse.csr_array(CLEAN.T), transpose=True), range(5))
    stored = saved(lambda f: np.save(f, CLEAN.to_numpy() > 0))
    assert np.array_equal(read(stored, columns=["x3", "x1"]), CLEAN[["focus", "sleep"]])


def test_columns_are_picked_and_dropped_by_name_or_pattern():
    assert list(read(TEXT, columns="worry,f*", drop=["focus"])) == ["worry", "fatigue"]


def test_columns_are_binarised_by_threshold_or_label():
    worry = pd.read_csv(MESSY / "likert.csv")["worry"]
    for rule in (1, {"worry": 1}, {"w*": [2, 3]}):
        table = mnlearn.read_table(MESSY / "likert.csv", binarize=rule)
        assert np.array_equal(table, CLEAN.assign(worry=worry > 1))
    table = read("pet,b\ncat,0\ndog,1\nfox,1\ncat,0\n", binarize={"pet": "Cat"})
    assert table["pet"].tolist() == [1, 0, 0, 1]
    assert table.attrs["coding"]["pet"] == ("dog or fox", "cat")


def test_a_threshold_for_the_whole_table_takes_no_counts_for_row_labels():
    counts = np.random.default_rng(0).integers(0, 10_000, (30, 3))
    assert np.array_equal(mnlearn.read_table(counts, binarize=5000), counts > 5000)


def test_missing_codes_can_be_named():
    table = read("a,b\n-9,refused\n0,1\n1,0\n-9.0,1\n", missing=[-9, "Refused"])
    assert table.isna().sum().tolist() == [2, 1]


def test_blanks_in_a_presence_table_are_absences_only_when_the_user_says_so():
    ticks = CLEAN.astype(object).replace({0: "", 1: "x"}).to_csv(index=False)
    with pytest.raises(ValueError, match="--blank 0"):
        read(ticks)
    assert_clean(read(ticks, blank=0))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.T.to_csv(),
        CLEAN.T.to_csv(header=False),
        "A title\n" + CLEAN.T.add_prefix("site").to_csv(index_label="species"),
        saved(CLEAN.T.add_prefix("site").reset_index().to_parquet),
        CLEAN.T.add_prefix("site").to_csv().replace("\n", "\n" + ",kg" * 400 + "\n", 1),
    ],
    ids=["numbered", "bare", "titled", "parquet", "units"],
)
def test_variables_may_be_in_the_rows(content):
    assert_clean(read(content, transpose=True))


def test_the_header_and_the_sheet_can_be_named():
    assert list(read("0,1\n0,1\n1,0\n", header=1)) == ["0", "1"]

    def write(file):
        with pd.ExcelWriter(file) as book:
            pd.DataFrame({"About": ["A survey"]}).to_excel(book, sheet_name="cover")
            (1 - CLEAN).to_excel(book, sheet_name="before", index=False)
            CLEAN.to_excel(book, sheet_name="after", index=False)

    assert_clean(read(saved(write), sheet="after"))
    assert "read sheet 'before'" in read(saved(write)).attrs["notices"][0]


BAD = {
    "typo": ((MESSY / "typo.csv").read_bytes(), {}, "'focus'.*line 43 holds 11"),
    "typo in the first row": ("a,b\n0,11\n" + "0,1\n1,0\n" * 9, {}, "'b'.*line 2 holds 11"),
    "typo in the last row": ("a,b\n" + "0,1\n1,0\n" * 9 + "l,0\n", {}, "'a'.*line 20 holds 'l'"),
    "typo without a header": ("0,11\n" + "0,1\n1,0\n" * 9, {}, "line 1.*11"),
    "typo below a title": ("Title\n\n" + TEXT + "0,0,7,0,0\n", {}, "line 404 holds 7"),
    "typo among synonyms": (
        "a,b\n" + "y,0\nno,1\nyes,1\n" * 9 + "yse,0\nn,1\n",
        {},
        "line 29 holds 'yse'",
    ),
    "a last row of codes": (TEXT + "9,9,9,9,9\n", {}, "line 402 holds 9"),
    "a first row of codes": (HEADER + "\n9,9,9,9,9\n" + BODY, {}, "line 2 holds 9"),
    "short row": (TEXT + "0,1\n", {}, "line 402 has 2 fields"),
    "long row": (HEADER + "\n" + BODY[:50] + "0,1,1,1,1,1\n" + BODY, {}, "line 7 has 6 fields"),
    "short header": ("a,b,c,d\n" + BODY, {}, "header on line 1 has 4 fields"),
    "open quote": (HEADER + '\n0,0,0,0,"1\n' + BODY, {}, "line 2 .* quotes"),
    "same name twice": ("a,a\n0,1\n1,0\n", {}, "repeat: 'a'"),
    "empty": ("", {}, "empty"),
    "header only": (HEADER, {}, "no data rows"),
    "one column": ("0101\n1100\n", {}, "--sep"),
    "binary": (bytes(range(256)), {}, "not text"),
    "cut gzip": (SAME_TABLE["gzip"][:-30], {}, "damaged"),
    "cut xlsx": (SAME_TABLE["xlsx"][:-30], {}, "damaged"),
    "cut parquet": (SAME_TABLE["parquet"][:-30], {}, "Parquet"),
    "zip": (saved(lambda f: np.savez(f, CLEAN)), {}, "unpack"),
    "pickle": (saved(lambda f: np.save(f, CLEAN.to_numpy(object))), {}, "pickled"),
    "unknown column": (TEXT, {"drop": "slep"}, "no column 'slep'.*'sleep'"),
    "unknown encoding": (TEXT, {"encoding": "morse"}, "unknown encoding"),
    "unknown sheet": (SAME_TABLE["xlsx"], {"sheet": "b"}, "no sheet 'b'"),
    "unknown label": (TEXT, {"binarize": {"sleep": ["yes"]}}, "never holds 'yes'"),
    "threshold on words": ("a,b\nlo,0\nhi,1\n", {"binarize": {"a": 1}}, "line 2 holds 'lo'"),
    "unclear comma": ("a;b\n1,200;0\n7;1\n9;1\n7;1\n", {"binarize": 8}, "decimals or thousands"),
    "header zero": (TEXT, {"header": 0}, "from 1"),
    "too wide": ("0," * 10_000 + "1\n", {}, "10,001 columns.*--transpose"),
}


@pytest.mark.parametrize("kind", BAD)
def test_what_is_ambiguous_or_broken_is_refused_with_its_cause(kind):
    content, options, message = BAD[kind]
    with pytest.raises(ValueError, match=message):
        read(content, **options)


@pytest.mark.parametrize("kind", ["pipes", "gzip", "parquet", "xlsx"])
def test_too_many_cells_are_refused(monkeypatch, kind):
    monkeypatch.setattr(limits, "MAX_CELLS", 1000)
    with pytest.raises(ValueError, match="limit of 1,000"):
        read(SAME_TABLE[kind])
