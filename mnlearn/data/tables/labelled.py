"""SPSS and Stata files, whose codes have labels and may be declared missing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

from mnlearn.common.wording import listing
from mnlearn.data import limits
from mnlearn.data.cells.column import Column
from mnlearn.data.cells.keys import key_of
from mnlearn.data.tables.base import Source

_CHUNK = 1 << 23  # cells that are read at once, at eight bytes or more each


def labelled_source(
    stream: IO[bytes], program: str, encoding: str | None, notices: list[str]
) -> Source:
    """Open a file of the `program` "SPSS" or "Stata"."""
    import pyreadstat

    def read(**options: Any) -> Any:
        stream.seek(0)
        reader: Any = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
        try:
            return reader(stream, encoding=encoding, **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise ValueError(
                f"this {program} file is damaged, or needs --encoding ({error})"
            ) from None

    _, about = read(metadataonly=True, output_format="dict")
    names, rows = about.column_names, about.number_rows or 1
    limits.check_cells(rows * len(names))

    def load(chosen: list[int]) -> Iterator[Column]:
        declared, step = [], max(1, _CHUNK // rows)
        for start in range(0, len(chosen), step):
            part = [names[j] for j in chosen[start : start + step]]
            table, details = read(usecols=part, user_missing=True)
            if table.empty:
                raise ValueError("the file has no data rows")
            if lettered := details.missing_user_values:
                # After a .a, pyreadstat leaves the cell of a plain . unset: trust only the letters.
                plain, _ = read(usecols=list(lettered))
                for name, letters in lettered.items():
                    table[name] = table[name].where(table[name].isin(letters), plain[name])
            for name in part:
                column = Column.of(name, table[name], lambda row: f"row {row + 1}")
                gaps = [value for value in column.values if _is_declared(value, name, details)]
                declared += [name] * bool(gaps)
                values = ["NA" if v in gaps else v for v in column.values]  # missing, but not blank
                labels = details.variable_value_labels.get(name, {}).items()
                known = {key: label for v, label in labels if (key := key_of(v)) is not None}
                yield replace(column, values=values, labels=known)
        if declared:
            notices.append(f"the codes that the file declares missing occur in {listing(declared)}")

    return Source(names, load)


def _is_declared(value: Any, name: str, about: Any) -> bool:
    return value in about.missing_user_values.get(name, ()) or any(
        isinstance(value, type(span["lo"])) and span["lo"] <= value <= span["hi"]
        for span in about.missing_ranges.get(name, ())
    )
